#include "formats/source/source.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 256 << 20 };

static bool is_file(const char *path, struct stat *status)
{
    return !stat(path, status) && S_ISREG(status->st_mode);
}

static char *find(const char *recorded, const string_vec *folders, struct stat *status)
{
    for (const char *end = recorded; *(end += strspn(end, "/")); end = strchrnul(end, '/')) {
        VEC_FOREACH (folder, *folders) {
            SCOPED(free_pointer) char *path = concat(*folder, "/", end, NULL);
            if (is_file(path, status))
                return TAKE(path);
        }
    }
    /* To file_read, "-" is standard input. */
    return is_file(recorded, status) ? xstrdup(strcmp(recorded, "-") ? recorded : "./-") : NULL;
}

bool source_init(struct source *source, const char *recorded_path, const string_vec *folders,
                 struct error *error)
{
    struct stat status;
    source->path = find(recorded_path, folders, &status);
    if (!source->path)
        return error_set(error, "%s: source file not found", recorded_path);
    if (status.st_size > LARGEST_SOURCE)
        return error_set(error, "%s: a source file may have at most %d MiB", source->path,
                         LARGEST_SOURCE >> 20);
    source->modified_ns = file_modified_ns(&status);
    /* Files in /proc claim to be empty too, and reading some of them never ends. */
    if (!status.st_size)
        return true;
    char *rest = file_read_text(source->path, &source->bytes, error);
    if (!rest)
        return false;
    while (rest && *rest)
        VEC_PUSH(source->lines, strsep(&rest, "\n"));
    return true;
}

void source_deinit(struct source *source)
{
    free(source->path);
    vec_deinit(&source->lines);
    vec_deinit(&source->bytes);
    *source = (struct source){0};
}

bool source_is_newer(const struct source *source, int64_t binary_modified_ns)
{
    return binary_modified_ns && source->modified_ns > binary_modified_ns;
}
