/* SPDX-License-Identifier: MIT */
#include "runtime/patch/settings.h"

#include "runtime/support/bytes.h"
#include "runtime/support/pages.h"

static const char *fields[SETTING_COUNT], *first_glob, *end;

bool settings_read(const char *value)
{
    size_t size = strlen(value) + 1, count = 0;
    char *copy = pages_alloc(size);
    if (!copy)
        return false;
    for (size_t i = 0; i < size; i++)
        copy[i] = value[i] == SETTING_SEPARATOR ? 0 : value[i];
    end = copy + size;
    for (first_glob = copy; first_glob < end && count < SETTING_COUNT;
         first_glob += strlen(first_glob) + 1)
        fields[count++] = first_glob;
    return count == SETTING_COUNT;
}

const char *setting(enum count_setting which)
{
    return fields[which];
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

bool is_system_path(const char *path)
{
    static const char *const folders[] = {SYSTEM_FOLDERS};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (starts_with(path, folders[i]))
            return true;
    return false;
}

/* The rest of the glob if its first element, which is no star, matches the byte; or null. */
static const char *match_byte(const char *glob, unsigned char byte)
{
    const char *at = glob + 1 + (*glob == '[' && (glob[1] == '!' || glob[1] == '^'));
    const char *close = *glob == '[' && *at ? strchr(at + 1, ']') : NULL;
    if (!close) {
        bool is_escaped = *glob == '\\' && glob[1];
        return *glob == '?' || (unsigned char)glob[is_escaped] == byte ? glob + is_escaped + 1
                                                                       : NULL;
    }
    bool is_wanted = at == glob + 1, is_listed = false;
    for (; at < close; at++) {
        unsigned char low = *at;
        if (at + 2 < close && at[1] == '-')
            at += 2;
        is_listed |= low <= byte && byte <= (unsigned char)*at;
    }
    return is_listed == is_wanted ? close + 1 : NULL;
}

/* libc's fnmatch may allocate, and a sanitizer's is not ready yet. */
static bool matches(const char *glob, const char *name)
{
    const char *after_star = NULL, *retry = NULL, *rest;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = name;
        } else if ((rest = match_byte(glob, *name))) {
            glob = rest;
            name++;
        } else if (after_star) {
            glob = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (*glob == '*')
        glob++;
    return !*glob;
}

/* Git, for one, starts copies of itself from another folder, and merge makes one module of them. */
bool settings_choose(const char *path)
{
    const char *command = fields[SETTING_COMMAND], *name = base_name(path);
    if (!is_system_path(path) || (starts_with(command, name) && !command[strlen(name)]))
        return true;
    for (const char *glob = first_glob; glob < end; glob += strlen(glob) + 1)
        if (matches(glob, strchr(glob, '/') ? path : name))
            return true;
    return false;
}
