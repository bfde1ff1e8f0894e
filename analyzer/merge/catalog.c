#include "analyzer/merge/catalog.h"

#include "base/file.h"

#include <inttypes.h>
#include <sys/param.h>

char *catalog_module_key(const struct module *module)
{
    if (*module->build_id)
        return xasprintf("%s/%s", module->build_id, module->name);
    return xasprintf("/%" PRId64 "/%s/%s", module->modified_ns, module->name, module->path);
}

void catalog_note_coverage(struct catalog *catalog, uint32_t module, uint32_t function_count,
                           uint32_t counted_count)
{
    struct module *kept = &catalog->draft.modules.items[module];
    if ((COMPARE(function_count, kept->function_count)
             ?: COMPARE(counted_count, kept->counted_count)) > 0) {
        kept->function_count = function_count;
        kept->counted_count = counted_count;
    }
}

uint32_t catalog_module(struct catalog *catalog, struct module module)
{
    struct arena *strings = &catalog->draft.strings;
    SCOPED(free_pointer) char *key = catalog_module_key(&module);
    uint32_t id = intern_add_string(&catalog->module_keys, key);
    if (id == catalog->draft.modules.count)
        VEC_PUSH(catalog->draft.modules, {.name = arena_string(strings, module.name),
                                          .build_id = arena_string(strings, module.build_id),
                                          .kind = module.kind});
    struct module *kept = &catalog->draft.modules.items[id];
    if (!kept->path || strcmp(module.path, kept->path) < 0)
        kept->path = arena_string(strings, module.path);
    if (module.modified_ns > kept->modified_ns)
        kept->modified_ns = module.modified_ns;
    kept->origin = MAX(kept->origin, module.origin);
    catalog_note_coverage(catalog, id, module.function_count, module.counted_count);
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
    uint32_t id = intern_add_string(&catalog->file_keys, simple ?: path);
    if (id == catalog->draft.files.count)
        VEC_PUSH(catalog->draft.files, {intern_key(&catalog->file_keys, id)});
    return id;
}

uint32_t catalog_object(struct catalog *catalog, const char *name)
{
    uint32_t id = name ? intern_add_string(&catalog->object_keys, name) : NO_ID;
    if (id == catalog->draft.objects.count)
        VEC_PUSH(catalog->draft.objects, intern_key(&catalog->object_keys, id));
    return id;
}

/* One node may have had debug files that another lacked. */
static bool describes_better(const struct function *new, const struct function *old)
{
    int detail = COMPARE(new->kind, old->kind) ?: COMPARE(new->file == NO_ID, old->file == NO_ID);
    return (detail ?: strcmp(new->symbol, old->symbol) ?: strcmp(old->aliases ?: "", new->aliases ?: "")) < 0;
}

static struct function copy_function(struct catalog *catalog, struct function function)
{
    struct arena *strings = &catalog->draft.strings;
    function.name = arena_string(strings, function.name);
    function.symbol = strcmp(function.symbol, function.name)
                          ? arena_string(strings, function.symbol)
                          : function.name;
    function.aliases = arena_string(strings, function.aliases);
    return function;
}

uint32_t catalog_function(struct catalog *catalog, struct function function)
{
    struct {
        uint64_t address;
        uint32_t module, is_placeholder;
    } key = {function.address, function.module, function_is_placeholder(&function)};
    uint32_t id = intern_add(&catalog->function_keys, &key, sizeof key);
    if (id == catalog->draft.functions.count)
        VEC_PUSH(catalog->draft.functions, copy_function(catalog, function));
    struct function *kept = &catalog->draft.functions.items[id];
    bool is_counted = kept->is_counted || function.is_counted;
    if (describes_better(&function, kept))
        *kept = copy_function(catalog, function);
    kept->is_counted = is_counted;
    return id;
}

/* It has no address of its own, so it is known by its name and its definition. */
uint32_t catalog_inlined_function(struct catalog *catalog, struct function function)
{
    SCOPED(free_pointer)
    char *key = xasprintf("%u/%u/%u/%s\n%s", function.module, function.file, function.line,
                          function.symbol, function.name);
    uint32_t id = intern_add_string(&catalog->inlined_keys, key);
    if (id == catalog->draft.inlined_functions.count)
        VEC_PUSH(catalog->draft.inlined_functions, copy_function(catalog, function));
    return id;
}

uint32_t catalog_line(struct catalog *catalog, struct code_line line)
{
    uint32_t id = intern_add(&catalog->line_keys, &line, sizeof line);
    if (id == catalog->draft.lines.count)
        VEC_PUSH(catalog->draft.lines, line);
    return id;
}

uint32_t catalog_location(struct catalog *catalog, struct location location, const uint32_t *lines)
{
    id_vec *key = &catalog->key;
    key->count = 0;
    VEC_PUSH(*key, location.address);
    VEC_PUSH(*key, location.address >> 32);
    VEC_PUSH(*key, location.function);
    VEC_PUSH(*key, location.kind);
    for (uint32_t depth = 0; depth < location.line_count; depth++)
        VEC_PUSH(*key, lines[depth]);
    uint32_t id = intern_add(&catalog->location_keys, key->items, key->count * sizeof *key->items);
    if (id < catalog->draft.locations.count)
        return id;
    location.first_line = catalog->draft.location_lines.count;
    for (uint32_t depth = 0; depth < location.line_count; depth++)
        VEC_PUSH(catalog->draft.location_lines, lines[depth]);
    VEC_PUSH(catalog->draft.locations, location);
    return id;
}

uint32_t catalog_backtrace(struct catalog *catalog, uint32_t caller, uint32_t location)
{
    uint32_t id = pair_add(&catalog->backtraces, caller, location);
    if (id == catalog->draft.backtraces.count)
        VEC_PUSH(catalog->draft.backtraces, {caller, location});
    return id;
}

uint32_t catalog_call(struct catalog *catalog, struct call call)
{
    uint32_t id = pair_add(&catalog->calls, call.from, call.to);
    if (id < catalog->draft.calls.count)
        return id;
    VEC_PUSH(catalog->draft.calls, call);
    catalog->draft.functions.items[catalog->draft.locations.items[call.to].function].is_counted =
        true;
    return id;
}

void catalog_make_room(struct catalog *catalog, size_t locations, size_t calls)
{
    struct profile *draft = &catalog->draft;
    VEC_RESERVE(draft->locations, draft->locations.count + locations);
    VEC_RESERVE(draft->calls, draft->calls.count + calls);
    intern_reserve(&catalog->location_keys, draft->locations.count + locations);
}

static uint32_t add_placeholder(struct catalog *catalog, uint32_t module, enum function_kind kind)
{
    const char *name = placeholder_name(kind);
    return catalog_function(catalog, (struct function){name, name, module, NO_ID, .kind = kind});
}

uint32_t catalog_unknown(struct catalog *catalog, uint32_t module)
{
    return add_placeholder(catalog, module, FUNCTION_UNKNOWN);
}

uint32_t catalog_placeholder(struct catalog *catalog, enum function_kind kind)
{
    struct module module = {placeholder_name(kind), "", "", MODULE_PLACEHOLDER};
    return add_placeholder(catalog, catalog_module(catalog, module), kind);
}

static uint32_t add_whole_function(struct catalog *catalog, uint32_t caller, uint32_t function)
{
    struct location location = {catalog->draft.functions.items[function].address, function,
                                LOCATION_FUNCTION};
    return catalog_backtrace(catalog, caller, catalog_location(catalog, location, NULL));
}

uint32_t catalog_placeholder_backtrace(struct catalog *catalog, uint32_t under,
                                       enum function_kind kind)
{
    uint32_t caller = under == NO_ID ? NO_ID : add_whole_function(catalog, NO_ID, under);
    return add_whole_function(catalog, caller, catalog_placeholder(catalog, kind));
}

void catalog_drop_places(struct catalog *catalog)
{
    intern_deinit(&catalog->function_keys);
    intern_deinit(&catalog->line_keys);
    intern_deinit(&catalog->location_keys);
    pair_index_deinit(&catalog->calls);
    pair_index_deinit(&catalog->backtraces);
    vec_deinit(&catalog->draft.functions);
    vec_deinit(&catalog->draft.locations);
    vec_deinit(&catalog->draft.backtraces);
}

void catalog_deinit(struct catalog *catalog)
{
    catalog_drop_places(catalog);
    intern_deinit(&catalog->module_keys);
    intern_deinit(&catalog->file_keys);
    intern_deinit(&catalog->inlined_keys);
    intern_deinit(&catalog->object_keys);
    profile_deinit(&catalog->draft);
    vec_deinit(&catalog->key);
}
