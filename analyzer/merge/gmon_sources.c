#include "analyzer/merge/gmon_sources.h"

#include "analyzer/gmon/file_name.h"
#include "analyzer/gmon/threads.h"
#include "base/options.h"

#include <ctype.h>
#include <dirent.h>
#include <libgen.h>
#include <sys/param.h>
#include <sys/stat.h>

struct finder {
    struct gmon_sources *sources;
    const struct merge_options *options;
    struct resolver *resolver;
    struct error *error;
};

static bool open_module(const struct finder *finder, const char *path)
{
    struct binary *binary = binary_open(path, &finder->options->search, finder->error);
    if (!binary)
        return false;
    const struct binary_info *info = binary_info(binary);
    SCOPED(free_pointer) char *real = lrealpath(path);
    struct module module = {lbasename(real), real, info->build_id,
                            .modified_ns = info->modified_ns};
    VEC_PUSH(finder->sources->modules,
             {binary, gmon_matcher_open(binary), resolver_module(finder->resolver, module, binary),
              gmon_thread_starter(binary) != NULL});
    return true;
}

static void add_missing_module(const struct finder *finder, const char *name)
{
    VEC_PUSH(finder->sources->modules,
             {.id = resolver_module(finder->resolver, (struct module){name, name, ""}, NULL)});
    VEC_PUSH(finder->sources->warnings,
             xasprintf("%s: not found, so its rows are %s; name its folder with %s", name,
                       placeholder_name(FUNCTION_UNKNOWN), option_name(OPTION_SEARCH_PATH)));
}

/* The caller frees it; null if the folder has no such file. */
static char *find_in(const char *folder, const char *name)
{
    DIR *listing = opendir(folder);
    char *path = NULL;
    for (struct dirent *entry; listing && !path && (entry = readdir(listing));)
        if (!strcasecmp(entry->d_name, name))
            path = concat(folder, "/", entry->d_name, NULL);
    if (listing)
        closedir(listing);
    return path;
}

static char *find_module(const struct merge_options *options, const char *name)
{
    SCOPED(free_pointer) char *executable = xstrdup(options->executable);
    char *path = NULL;
    VEC_FOREACH (folder, options->search.folders)
        path = path ?: find_in(*folder, name);
    return path ?: find_in(dirname(executable), name);
}

static uint32_t number_name(struct gmon_sources *sources, const char *name)
{
    SCOPED(free_pointer) char *key = xstrdup(name);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return intern_add_string(&sources->module_names, key);
}

static bool add_module(const struct finder *finder, const char *name)
{
    SCOPED(free_pointer) char *path = find_module(finder->options, name);
    if (!path)
        add_missing_module(finder, name);
    return !path || open_module(finder, path);
}

static uint32_t join_process(struct gmon_sources *sources, const char *path, uint32_t module)
{
    SCOPED(free_pointer) char *stem = lrealpath(path);
    struct stat status = {0};
    stat(path, &status);
    int64_t written_ns = file_modified_ns(&status);
    stem[gmon_parse_file_name(stem).stem_length] = 0;
    uint32_t id = intern_add_string(&sources->stems, stem);
    if (id == sources->processes.count)
        VEC_PUSH(sources->processes, {0, written_ns});
    struct gmon_process *process = &sources->processes.items[id];
    process->started_ns = MIN(process->started_ns, written_ns);
    if (!strcasecmp(strrchr(path, '.'), ".exe"))
        process->executable = module;
    return id;
}

bool gmon_sources_init(struct gmon_sources *sources, const struct merge_options *options,
                       const path_vec *paths, struct resolver *resolver, struct error *error)
{
    struct finder finder = {sources, options, resolver, error};
    if (!options->executable)
        return true;
    if (!open_module(&finder, options->executable))
        return false;
    number_name(sources, lbasename(options->executable));
    bool is_windows = binary_info(sources->modules.items[0].binary)->platform != PLATFORM_ELF;
    VEC_FOREACH (path, *paths) {
        const char *name = is_windows ? gmon_parse_file_name(*path).module : NULL;
        uint32_t module = name ? number_name(sources, name) : 0;
        if (name && module == sources->modules.count && !add_module(&finder, name))
            return false;
        VEC_PUSH(sources->inputs, {module, name ? join_process(sources, *path, module) : NO_ID});
    }
    return true;
}

void gmon_sources_deinit(struct gmon_sources *sources)
{
    VEC_FOREACH (module, sources->modules) {
        gmon_matcher_close(module->matcher);
        intern_deinit(&module->arc_keys);
        vec_deinit(&module->calls);
    }
    vec_deinit(&sources->modules);
    vec_deinit(&sources->processes);
    vec_deinit(&sources->inputs);
    intern_deinit(&sources->module_names);
    intern_deinit(&sources->stems);
    paths_deinit(&sources->warnings);
}
