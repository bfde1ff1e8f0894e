/* SPDX-License-Identifier: MIT */
#include "runtime/process/environment.h"

#include "runtime/process/abi.h"
#include "runtime/process/image.h"
#include "runtime/process/module.h"
#include "runtime/process/sandbox.h"
#include "runtime/process/variables.h"
#include "runtime/support/lines.h"
#include "runtime/support/pages.h"
#include "runtime/support/warning.h"

#include <fcntl.h>
#include <paths.h>
#include <sys/param.h>
#include <unistd.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"

enum { VARIABLE_COUNT = 6 + MAX_FILTERS, ABI_PATH_ROOM = 64, UNKNOWN_NS = -1 };

/* PARENT_VARIABLE holds this in hex. */
struct lineage {
    unsigned char image[16];
    int32_t pid;
    /* The rest is for the next image of the same process. */
    uint32_t next_file_number;
    int64_t thread_ns, process_ns;
};

_Static_assert(2 * sizeof(struct lineage) == sizeof PARENT_NONE - 1, "they have one width");

static char run_setting[sizeof RUN_VARIABLE + 2 * sizeof image.record.run + 1];
static char rate_setting[sizeof RATE_VARIABLE + 8]; /* empty for the usual rate */
static char folder_setting[sizeof FOLDER_VARIABLE + PATH_MAX];
static char *count_setting; /* null unless calls are counted without -pg */
static uint64_t given_folder_hash;
static char runtime_path[PATH_MAX]; /* of the native one; empty unless the runtime was preloaded */
static const char *native_abi;

static char *value_if_named(char *setting, const char *name)
{
    size_t length = strlen(name);
    return !strncmp(setting, name, length) && setting[length] == '=' ? setting + length + 1 : NULL;
}

char *environment_find(char *const *environment, const char *name)
{
    char *value = NULL;
    while (environment && *environment && !value)
        value = value_if_named(*environment++, name);
    return value;
}

static uint64_t hash_of(const char *text)
{
    return dump_hash(0, text, strlen(text));
}

/* Any text names a run. */
static void parse_run(const char *value, unsigned char run[16])
{
    uint64_t words[2] = {hash_of(value), dump_hash(1, value, strlen(value))};
    if (!hex_parse(value, run, sizeof words))
        memcpy(run, words, sizeof words);
}

static void add_lineage(struct text *text, enum environment_use use)
{
    struct lineage lineage = {.pid = image.record.pid, .thread_ns = UNKNOWN_NS};
    memcpy(lineage.image, image.record.image, sizeof lineage.image);
    if (use == FOR_EXEC) {
        lineage.next_file_number = LOAD(image.next_file_number);
        lineage.thread_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        lineage.process_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    }
    text_add_hex(text, &lineage, sizeof lineage);
}

/* Tells the programs that are started past the wrappers, as by system() or a raw system call. The
 * string must stay where it is: programs that set their title rely on the original layout. */
static void rewrite_lineage(char *value)
{
    if (!value || strlen(value) != sizeof PARENT_NONE - 1)
        return;
    struct text text = text_in(value, sizeof PARENT_NONE);
    add_lineage(&text, FOR_CHILD);
}

static void read_lineage(const char *value)
{
    struct lineage lineage;
    if (!value || !hex_parse(value, &lineage, sizeof lineage))
        return;
    memcpy(image.record.parent_image, lineage.image, sizeof lineage.image);
    if (lineage.pid != image.record.pid)
        return;
    image.next_file_number = lineage.next_file_number;
    image.thread_base_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    image.process_base_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (lineage.thread_ns != UNKNOWN_NS) {
        image.thread_base_ns = MIN(image.thread_base_ns, lineage.thread_ns);
        image.process_base_ns = MIN(image.process_base_ns, lineage.process_ns);
    }
}

/* Copies a list of libraries without those of the given file name, and says if there were any. */
static bool add_other_libraries(struct text *text, const char *list, const char *name)
{
    bool has_name = false;
    for (size_t name_length = strlen(name); *list; list += *list != 0) {
        const char *start = list, *base = list;
        for (; *list && *list != ':' && *list != ' '; list++)
            if (*list == '/')
                base = list + 1;
        if ((size_t)(list - base) == name_length && !strncmp(base, name, name_length))
            has_name = true;
        else
            text_add_bytes(text, start, list - start + (*list != 0));
    }
    return has_name;
}

static bool lists_library(const char *list, const char *path)
{
    char nothing[1];
    struct text text = TEXT_IN(nothing);
    return list && add_other_libraries(&text, list, base_name(path));
}

static bool lists_library_starting(const char *list, const char *name)
{
    while (list && (list = strchr(list, '/')))
        if (!strncmp(++list, name, strlen(name)))
            return true;
    return false;
}

bool environment_names_valgrind(char *const *environment)
{
    return lists_library_starting(environment_find(environment, PRELOAD_VARIABLE),
                                  "vgpreload_core-");
}

/* Turns LIBDIR/mtgprof/ABI/NAME into LIBDIR/////NAME, wherever it stands in the text. */
static bool rename_as_native(char *text)
{
    char ending[ABI_PATH_ROOM];
    struct text own = TEXT_IN(ending);
    TEXT_ADD(&own, "/" ABI_FOLDER "/", abi_own(), "/" RUNTIME_NAME);
    for (; *text; text++)
        if (!strncmp(text, ending, own.length))
            return memset(text, '/', own.length - strlen(RUNTIME_NAME));
    return false;
}

/* The shell of system() gets the environment as it is, and would fail on this runtime if that is
 * for another ABI. The string must stay where it is. */
static void leave_native_preloaded(char *list)
{
    native_abi = abi_own();
    if (!rename_as_native(runtime_path))
        return;
    rename_as_native(list);
    native_abi = abi_of_program(AT_FDCWD, _PATH_BSHELL) ?: "";
}

static void read_preload(char *list)
{
    image.is_checked_for_races = lists_library_starting(list, "vgpreload_helgrind-") ||
                                 lists_library_starting(list, "vgpreload_drd-");
    struct module self;
    struct text text = TEXT_IN(runtime_path);
    if (module_find((uintptr_t)read_preload, &self) && *self.name && lists_library(list, self.name))
        path_add_absolute(&text, self.name, image.first_folder);
    leave_native_preloaded(list);
}

static void read_folder(const char *value)
{
    given_folder_hash = hash_of(value);
    struct text text = TEXT_IN(image.dump_folder);
    path_add_absolute(&text, value, image.first_folder);
    text = TEXT_IN(folder_setting);
    TEXT_ADD(&text, FOLDER_VARIABLE "=", image.dump_folder);
}

static void read_run(const char *value)
{
    if (value && *value)
        parse_run(value, image.record.run);
    struct text text = TEXT_IN(run_setting);
    TEXT_ADD(&text, RUN_VARIABLE "=");
    text_add_hex(&text, image.record.run, sizeof image.record.run);
}

static void read_rate(const char *value)
{
    const char *end = value;
    uint64_t rate = parse_number(&end, 10);
    image.rate_is_usual = *end || end - value > 9 || rate < LEAST_RATE || rate > MOST_RATE;
    if (image.rate_is_usual) {
        rate = USUAL_RATE;
        if (*value)
            warn_once("cannot use", RATE_VARIABLE, 0, "give a whole number from 1 to 10000");
    }
    image.period_ns = NS_PER_SECOND / rate;
    image.record.tick_ns = MAX(image.tick_ns, image.period_ns);
    if (image.rate_is_usual)
        return;
    struct text text = TEXT_IN(rate_setting);
    TEXT_ADD(&text, RATE_VARIABLE "=");
    text_add_number(&text, rate, 10);
}

static void read_count(const char *value)
{
    size_t size = sizeof COUNT_VARIABLE + 1 + strlen(value ?: "");
    if (!value || !*value || !(count_setting = pages_alloc(size)))
        return;
    struct text text = text_in(count_setting, size);
    TEXT_ADD(&text, COUNT_VARIABLE "=", value);
}

const char *environment_count_settings(void)
{
    return count_setting ? count_setting + sizeof COUNT_VARIABLE : NULL;
}

void environment_read(char *const *environment)
{
    read_count(environment_find(environment, COUNT_VARIABLE));
    read_folder(environment_find(environment, FOLDER_VARIABLE) ?: "");
    read_run(environment_find(environment, RUN_VARIABLE));
    read_rate(environment_find(environment, RATE_VARIABLE) ?: "");
    image.is_under_valgrind = environment_names_valgrind(environment);
    read_preload(environment_find(environment, PRELOAD_VARIABLE));
    read_lineage(environment_find(environment, PARENT_VARIABLE));
    rewrite_lineage(environment_find(environment, PARENT_VARIABLE));
}

void environment_begin_child(void)
{
    if (!image.is_secure)
        rewrite_lineage(environment_find(__environ, PARENT_VARIABLE));
}

static size_t count_settings(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

static size_t text_room(char *const *environment)
{
    return ABI_PATH_ROOM + sizeof PARENT_VARIABLE + sizeof PARENT_NONE + sizeof PRELOAD_VARIABLE +
           2 + strlen(environment_find(environment, PRELOAD_VARIABLE) ?: "") + strlen(runtime_path);
}

size_t environment_room(char *const *environment)
{
    return (count_settings(environment) + VARIABLE_COUNT + 1) * sizeof(char *) +
           text_room(environment);
}

/* Replaces the variable, or adds it to the end. */
static void put(char **settings, char *setting)
{
    size_t name_size = strchr(setting, '=') + 1 - setting;
    while (*settings && strncmp(*settings, setting, name_size) != 0)
        settings++;
    if (!*settings)
        settings[1] = NULL;
    *settings = setting;
}

static void add_runtime_for(struct text *text, const char *abi)
{
    text_add_bytes(text, runtime_path, base_name(runtime_path) - runtime_path);
    TEXT_ADD(text, ABI_FOLDER "/", abi, "/" RUNTIME_NAME);
}

/* A loader complains of a runtime that is for another ABI, or out of reach after chroot or setuid.
 * An empty list is the host's way to leave a program out. False if no runtime fits. */
static bool pass_on_preload(char **settings, const char *abi, struct text *text)
{
    const char *list = environment_find(settings, PRELOAD_VARIABLE);
    if (!*runtime_path || (list && !*list))
        return true;
    bool is_foreign = abi && strcmp(abi, native_abi) != 0;
    char *setting = text->bytes + text->length;
    TEXT_ADD(text, PRELOAD_VARIABLE "=");
    bool was_listed = add_other_libraries(text, list ?: "", base_name(runtime_path));
    char *others_end = text->bytes + text->length;
    TEXT_ADD(text, list ? ":" : "");
    const char *path = text->bytes + text->length;
    if (is_foreign)
        add_runtime_for(text, abi);
    else
        TEXT_ADD(text, runtime_path);
    /* Where a filter forbids asking, the loader will tell. */
    bool is_in_reach = !SYS_IS_SAFE(faccessat, AT_FDCWD, path, R_OK)
                           ? !is_foreign
                           : !SYS(faccessat, AT_FDCWD, path, R_OK);
    if (!is_in_reach)
        *others_end = 0;
    if (is_foreign ? was_listed || is_in_reach : was_listed != is_in_reach)
        put(settings, setting);
    return is_in_reach || !is_foreign;
}

static void pass_on_filters(char **settings)
{
    filter_set own = filters_own();
    for (unsigned i = 0; own; i++, own >>= 1)
        if (own & 1 && sandbox_setting(i))
            put(settings, sandbox_setting(i));
}

/* As when the host is `mtgprof record`. */
static bool names_another_run(char *const *environment)
{
    unsigned char run[sizeof image.record.run];
    const char *value = environment_find(environment, RUN_VARIABLE);
    if (!value || !*value)
        return false;
    parse_run(value, run);
    return memcmp(run, image.record.run, sizeof run) != 0;
}

static void pass_on_run(char **settings, enum environment_use use, struct text *text)
{
    const char *folder = environment_find(settings, FOLDER_VARIABLE);
    if (!folder || !*folder || hash_of(folder) == given_folder_hash)
        put(settings, folder_setting);
    if (!*(environment_find(settings, RUN_VARIABLE) ?: ""))
        put(settings, run_setting);
    if (count_setting && !environment_find(settings, COUNT_VARIABLE))
        put(settings, count_setting);
    if (*rate_setting && !environment_find(settings, RATE_VARIABLE))
        put(settings, rate_setting);
    TEXT_ADD(text, PARENT_VARIABLE "=");
    add_lineage(text, use);
    text_add_bytes(text, "", 1);
    put(settings, text->bytes);
}

struct passed_environment environment_pass_on(char *const *environment, enum environment_use use,
                                              const char *abi, void *room)
{
    if (image.is_secure || !*run_setting)
        return (struct passed_environment){(char **)environment};
    size_t count = count_settings(environment);
    char **settings = room;
    for (size_t i = 0; i <= count; i++)
        settings[i] = i < count ? environment[i] : NULL;
    pass_on_filters(settings);
    if (names_another_run(environment))
        return (struct passed_environment){settings};
    struct text text = text_in((char *)&settings[count + VARIABLE_COUNT + 1], text_room(settings));
    pass_on_run(settings, use, &text);
    return (struct passed_environment){settings, !pass_on_preload(settings, abi, &text)};
}
