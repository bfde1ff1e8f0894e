#include "cli/record/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *name, struct error *error)
{
    error_set_errno(error, "%s: cannot write dumps there", name);
    return error_set_cure(error, "name a writable place with -o STORE or --dumps DIR");
}

static void make_parents(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool resolve(struct folder *folder, struct error *error)
{
    SCOPED(free_pointer) char *inside = concat(folder->name, "/.", NULL);
    folder->path = realpath(folder->name, NULL);
    return (folder->path && !eaccess(inside, W_OK)) || cannot_write(folder->name, error);
}

bool folder_init(struct folder *folder, const char *name, struct error *error)
{
    folder->name = xstrdup(name);
    make_parents(folder->name);
    folder->is_new = !mkdir(name, 0777);
    return folder->is_new || errno == EEXIST ? resolve(folder, error) : cannot_write(name, error);
}

/* What root starts may become another user and then run a program. Any user can write to this inner
 * folder, but only the run's processes learn its name. */
static bool open_to_descendants(struct folder *folder)
{
    folder->cover = folder->name;
    folder->name = concat(folder->cover, "/XXXXXX", NULL);
    return mkdtemp(folder->name) && !chmod(folder->name, 01733) && !chmod(folder->cover, 0711);
}

bool folder_init_private(struct folder *folder, const char *store, struct error *error)
{
    folder->name = concat(store, ".dumps-XXXXXX", NULL);
    folder->is_new = mkdtemp(folder->name);
    if (!folder->is_new || (geteuid() == 0 && !open_to_descendants(folder)))
        return cannot_write(folder->name, error);
    return resolve(folder, error);
}

void folder_deinit(struct folder *folder)
{
    free(folder->name);
    free(folder->path);
    free(folder->cover);
    *folder = (struct folder){0};
}

static size_t visit_files(const struct folder *folder, const char *pattern, bool remove)
{
    size_t count = 0;
    DIR *entries = opendir(folder->path);
    if (!entries)
        return 0;
    for (struct dirent *entry; (entry = readdir(entries));)
        if (!fnmatch(pattern, entry->d_name, 0))
            count += !remove || !unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
    return count;
}

size_t folder_count_dumps(const struct folder *folder)
{
    return visit_files(folder, "*.gmon", false);
}

void folder_remove(const struct folder *folder)
{
    visit_files(folder, "*", true);
    rmdir(folder->path);
    if (folder->cover)
        rmdir(folder->cover);
}
