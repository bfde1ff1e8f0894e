#include "analyzer/merge/inputs.h"

#include <dirent.h>
#include <fnmatch.h>

static int is_profile(const struct dirent *entry)
{
    return entry->d_type != DT_DIR &&
           (!fnmatch("*.gmon", entry->d_name, 0) || !fnmatch("gmon.out*", entry->d_name, 0));
}

static bool add_input(const char *input, path_vec *paths, struct error *error)
{
    struct dirent **entries;
    int count = scandir(input, &entries, is_profile, versionsort);
    if (count < 0) {
        VEC_PUSH(*paths, xstrdup(input)); /* reading it will say what is wrong, if anything is */
        return true;
    }
    for (int index = 0; index < count; index++) {
        const char *slash = input[strlen(input) - 1] == '/' ? "" : "/";
        VEC_PUSH(*paths, concat(input, slash, entries[index]->d_name, NULL));
        free(entries[index]);
    }
    free(entries);
    if (count)
        return true;
    error_set(error, "%s: the folder holds no *.gmon or gmon.out* file", input);
    return error_set_cure(error, "collect some with 'mtgprof record --dumps %s -- PROGRAM'", input);
}

bool list_inputs(const string_vec *inputs, path_vec *paths, struct error *error)
{
    VEC_FOREACH (input, *inputs)
        if (!add_input(*input, paths, error))
            return false;
    return true;
}
