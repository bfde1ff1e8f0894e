#include "analyzer/merge/catalog.h"

#include "base/file.h"

#include <inttypes.h>
#include <sys/param.h>

/* A build is the same module wherever a host keeps it. Without a build id, only the path and the
 * time of the file can tell. */
static char *module_key(const struct module *module)
{
    if (*module->build_id)
        return xasprintf("%s/%s", module->build_id, module->name);
    return xasprintf("/%" PRId64 "/%s/%s", module->modified_ns, module->name, module->path);
}

uint32_t catalog_module(struct catalog *catalog, struct module module)
{
    struct arena *strings = &catalog->draft.strings;
    SCOPED(free_pointer) char *key = module_key(&module);
    uint32_t id = intern_add_string(&catalog->module_keys, key);
    if (id == catalog->draft.modules.count)
        VEC_PUSH(catalog->draft.modules, {.name = arena_string(strings, module.name),
                                          .build_id = arena_string(strings, module.build_id)});
    struct module *kept = &catalog->draft.modules.items[id];
    if (!kept->path || strcmp(module.path, kept->path) < 0)
        kept->path = arena_string(strings, module.path);
    if (module.modified_ns > kept->modified_ns)
        kept->modified_ns = module.modified_ns;
    if (module.pointer_size) {
        kept->pointer_size = module.pointer_size;
        kept->big_endian = module.big_endian;
        kept->outside_caller = MAX(kept->outside_caller, module.outside_caller);
    }
    return id;
}

uint32_t catalog_file(struct catalog *catalog, const char *path)
{
    if (!path)
        return NO_ID;
    /* A header is one file, from whichever folder it was included. */
    SCOPED(free_pointer) char *simple = strstr(path, "./") ? path_simplified(path) : NULL;
    return intern_add_string(&catalog->files, simple ?: path);
}

/* One node may have had debug files that another lacked. */
static bool describes_better(const struct function *new, const struct function *old)
{
    return (COMPARE(new->file == NO_ID, old->file == NO_ID) ?: strcmp(new->symbol, old->symbol)) <
           0;
}

uint32_t catalog_function(struct catalog *catalog, struct function function)
{
    struct {
        uint64_t address;
        uint32_t module, is_bracketed;
    } key = {function.address, function.module, *function.name == '['};
    uint32_t id = intern_add(&catalog->function_keys, &key, sizeof key);
    if (id < catalog->draft.functions.count &&
        !describes_better(&function, &catalog->draft.functions.items[id]))
        return id;
    function.name = arena_string(&catalog->draft.strings, function.name);
    function.symbol = strcmp(function.symbol, function.name)
                          ? arena_string(&catalog->draft.strings, function.symbol)
                          : function.name;
    VEC_RESIZE(catalog->draft.functions, intern_count(&catalog->function_keys));
    catalog->draft.functions.items[id] = function;
    return id;
}

uint32_t catalog_arc(struct catalog *catalog, struct arc arc)
{
    uint32_t key[] = {arc.caller, arc.callee};
    uint32_t id = intern_add(&catalog->arc_keys, key, sizeof key);
    if (id == catalog->draft.arcs.count)
        VEC_PUSH(catalog->draft.arcs, arc);
    catalog->draft.arcs.items[id].tail |= arc.tail;
    return id;
}

uint32_t catalog_site(struct catalog *catalog, struct site site)
{
    uint32_t inlined =
        site.inlined ? intern_add_string(&catalog->inlined_names, site.inlined) : NO_ID;
    uint32_t key[] = {site.function, site.file, site.line, site.callee, inlined};
    uint32_t id = intern_add(&catalog->site_keys, key, sizeof key);
    if (id == catalog->draft.sites.count) {
        site.inlined = site.inlined ? intern_key(&catalog->inlined_names, inlined) : NULL;
        VEC_PUSH(catalog->draft.sites, site);
    }
    return id;
}

uint32_t catalog_stack(struct catalog *catalog, const uint32_t *frames, size_t depth)
{
    return intern_add(&catalog->stacks, frames, depth * sizeof *frames);
}

const uint32_t *catalog_frames(const struct catalog *catalog, uint32_t stack, uint32_t *depth)
{
    *depth = catalog->stacks.keys.items[stack].size / sizeof(uint32_t);
    return intern_key(&catalog->stacks, stack);
}

static uint32_t add_bracketed(struct catalog *catalog, uint32_t module, const char *name)
{
    return catalog_function(
        catalog, (struct function){.name = name, .symbol = name, .module = module, .file = NO_ID});
}

uint32_t catalog_unknown(struct catalog *catalog, uint32_t module)
{
    return add_bracketed(catalog, module, UNKNOWN_FUNCTION);
}

uint32_t catalog_bracketed(struct catalog *catalog, const char *name)
{
    struct module module = {.name = name, .path = "", .build_id = ""};
    return add_bracketed(catalog, catalog_module(catalog, module), name);
}

uint32_t catalog_bracketed_stack(struct catalog *catalog, uint32_t under, const char *name)
{
    uint32_t frames[] = {under, catalog_bracketed(catalog, name)};
    return under == NO_ID ? catalog_stack(catalog, frames + 1, 1)
                          : catalog_stack(catalog, frames, 2);
}

void catalog_deinit(struct catalog *catalog)
{
    profile_deinit(&catalog->draft);
    intern_deinit(&catalog->module_keys);
    intern_deinit(&catalog->function_keys);
    intern_deinit(&catalog->arc_keys);
    intern_deinit(&catalog->site_keys);
    intern_deinit(&catalog->files);
    intern_deinit(&catalog->inlined_names);
    intern_deinit(&catalog->stacks);
}
