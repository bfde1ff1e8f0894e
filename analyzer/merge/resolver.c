#include "analyzer/merge/resolver.h"

#include "analyzer/gmon/matcher.h"
#include "analyzer/symbols/split_stacks.h"

#include <inttypes.h>

struct resolved_place {
    const struct symbol *symbol;
    uint32_t function;
    bool is_profiler, is_miscounted;
    uint32_t locations[LOCATION_KIND_COUNT]; /* plus one; made when first needed */
};

/* A call from one place into one function. */
struct resolved_call {
    uint32_t from;                       /* an index into `places` */
    uint32_t first_hidden, hidden_count; /* the functions between the two, outermost first */
    uint32_t counted;                    /* the catalog's call; NO_ID until it is needed */
    uint32_t first_doubt, doubt_count;
    bool may_be_in_doubt; /* as it was last settled */
    bool needs_scope;
    bool is_reentry; /* `from` is no frame: it only moved the callee to another stack */
    /* The call as the latest thread's counts have it. */
    uint64_t settled_serial;
    uint32_t settled;
};

uint32_t resolver_module(struct resolver *resolver, struct module module, struct binary *binary)
{
    if (binary) {
        const struct binary_info *info = binary_info(binary);
        module.pointer_size = info->pointer_size;
        module.big_endian = info->big_endian;
        module.origin = info->origin;
        module.outside_caller = gmon_outside_caller(info);
    }
    VEC_PUSH(resolver->modules, {binary, catalog_module(resolver->catalog, module)});
    return resolver->modules.count - 1;
}

void resolver_note_counted(struct resolver *resolver, uint32_t module,
                           const struct dump_module *recorded)
{
    struct resolver_module *owner = &resolver->modules.items[module];
    if (!recorded->counted || !owner->binary)
        return;
    SCOPED(vec_deinit) id_vec added = {0};
    coverage_add(&owner->coverage, owner->binary, recorded, &added);
    catalog_note_coverage(resolver->catalog, owner->id, owner->coverage.function_count,
                          owner->coverage.counted_count);
    struct profile *draft = &resolver->catalog->draft;
    VEC_FOREACH (index, added)
        if (*index < owner->functions.count && owner->functions.items[*index])
            draft->functions.items[owner->functions.items[*index] - 1].is_counted = true;
}

struct binary *resolver_binary(const struct resolver *resolver, uint64_t module)
{
    return module == NO_ID ? NULL : resolver->modules.items[module].binary;
}

void resolver_enter(struct resolver *resolver, const struct link_scope *scope, uint32_t scope_id,
                    struct witness *witness)
{
    resolver->scope = scope;
    resolver->scope_id = scope_id;
    resolver->witness = witness;
    resolver->serial++;
}

void resolver_leave(struct resolver *resolver)
{
    resolver_enter(resolver, NULL, 0, NULL);
}

static uint32_t add_function(struct resolver *resolver, uint32_t module,
                             const struct symbol *symbol)
{
    const struct resolver_module *owner = &resolver->modules.items[module];
    struct description described = binary_describe(owner->binary, symbol);
    return catalog_function(
        resolver->catalog,
        (struct function){described.name, described.symbol, owner->id,
                          catalog_file(resolver->catalog, described.definition.file),
                          described.definition.line, symbol->address, symbol->size,
                          symbol->is_unnamed ? FUNCTION_NAMELESS : FUNCTION_COMPILED,
                          described.aliases,
                          coverage_has(&owner->coverage, owner->binary, symbol) ||
                              binary_calls_hook(owner->binary, symbol)});
}

static uint32_t find_function(struct resolver *resolver, uint32_t module,
                              const struct symbol *symbol)
{
    struct resolver_module *owner = &resolver->modules.items[module];
    const struct binary_info *info = binary_info(owner->binary);
    VEC_RESIZE(owner->functions, info->symbols.count);
    uint32_t *known = &owner->functions.items[symbol - info->symbols.items];
    if (!*known)
        *known = add_function(resolver, module, symbol) + 1;
    return *known - 1;
}

static struct resolved_place look_up_place(struct resolver *resolver, struct place place)
{
    struct catalog *catalog = resolver->catalog;
    struct binary *binary = resolver_binary(resolver, place.module);
    const struct symbol *symbol = binary ? binary_symbol_at(binary, place.address) : NULL;
    if (place.module == NO_ID)
        return (struct resolved_place){NULL, catalog_placeholder(catalog, FUNCTION_UNKNOWN)};
    if (!symbol)
        return (struct resolved_place){
            NULL, catalog_unknown(catalog, resolver->modules.items[place.module].id)};
    if (is_profiler_symbol(symbol->name))
        return (struct resolved_place){NULL, catalog_placeholder(catalog, FUNCTION_PROFILER), true};
    return (struct resolved_place){symbol, find_function(resolver, place.module, symbol),
                                   .is_miscounted = binary_hook_is_misplaced(binary, symbol)};
}

static uint32_t find_place(struct resolver *resolver, struct place place)
{
    if (place.module == NO_ID)
        place.address = 0;
    uint32_t id = intern_add(&resolver->place_keys, &place, sizeof place);
    if (id == resolver->places.count)
        VEC_PUSH(resolver->places, look_up_place(resolver, place));
    return id;
}

uint32_t resolve_function(struct resolver *resolver, struct place place)
{
    uint32_t id = find_place(resolver, place);
    return resolver->places.items[id].function;
}

uint32_t resolve_named(struct resolver *resolver, uint32_t module, const char *name)
{
    struct binary *binary = resolver_binary(resolver, module);
    const struct symbol *symbol = binary ? binary_symbol_named(binary, name) : NULL;
    return symbol ? resolve_function(resolver, (struct place){symbol->address, module}) : NO_ID;
}

static char *name_lock(struct resolver *resolver, struct place place)
{
    if (place.module == NO_ID)
        return xasprintf("%#" PRIx64, place.address);
    struct resolver_module *module = &resolver->modules.items[place.module];
    if (module->binary && !module->has_variables)
        binary_list_variables(module->binary, &module->variables);
    module->has_variables = true;
    const char *module_name = resolver->catalog->draft.modules.items[module->id].name;
    return variables_name_at(&module->variables, place.address)
               ?: xasprintf("%s+%#" PRIx64, module_name, place.address);
}

uint32_t resolve_object(struct resolver *resolver, const char *name, struct place place)
{
    SCOPED(free_pointer) char *lock = !name && place.address ? name_lock(resolver, place) : NULL;
    return catalog_object(resolver->catalog, name ?: lock);
}

static uint32_t add_inlined(struct resolver *resolver, uint32_t module,
                            const struct inlined_copy *copy)
{
    return catalog_inlined_function(
        resolver->catalog,
        (struct function){copy->name, copy->symbol, resolver->modules.items[module].id,
                          catalog_file(resolver->catalog, copy->definition.file),
                          copy->definition.line, .kind = FUNCTION_INLINED});
}

static void add_line(struct resolver *resolver, uint32_t function, struct source_line source,
                     uint32_t inlined)
{
    struct code_line line = {function, catalog_file(resolver->catalog, source.file),
                             source.file ? source.line : 0, inlined};
    if (source.file || inlined != NO_ID)
        VEC_PUSH(resolver->lines, catalog_line(resolver->catalog, line));
}

/* Each function's line is the one on which the next one in was inlined. */
static void find_lines(struct resolver *resolver, struct place place, uint32_t function)
{
    struct binary *binary = resolver_binary(resolver, place.module);
    uint32_t inlined = NO_ID;
    binary_inline_chain(binary, place.address, &resolver->chain);
    for (size_t depth = resolver->chain.count; depth--;) {
        add_line(resolver, function, resolver->chain.items[depth].call, inlined);
        inlined = add_inlined(resolver, place.module, &resolver->chain.items[depth]);
    }
    add_line(resolver, function, binary_plain_line_at(binary, place.address), inlined);
}

static uint32_t add_location(struct resolver *resolver, uint32_t id, enum location_kind kind)
{
    struct place place = *(const struct place *)intern_key(&resolver->place_keys, id);
    const struct resolved_place *resolved = &resolver->places.items[id];
    resolver->lines.count = 0;
    if (resolved->is_profiler)
        place.address = 0;
    else if (resolved->symbol && kind == LOCATION_FUNCTION)
        place.address = resolved->symbol->address;
    else if (resolved->symbol)
        find_lines(resolver, place, resolved->function);
    return catalog_location(
        resolver->catalog,
        (struct location){place.address, resolved->function, kind, 0, resolver->lines.count},
        resolver->lines.items);
}

/* `id` is an index into `places`. */
static inline uint32_t find_location(struct resolver *resolver, uint32_t id,
                                     enum location_kind kind)
{
    uint32_t *known = &resolver->places.items[id].locations[kind];
    if (!*known)
        *known = add_location(resolver, id, kind) + 1;
    return *known - 1;
}

static uint32_t module_of(const struct resolver *resolver, const struct binary *binary)
{
    uint32_t module = 0;
    while (resolver->modules.items[module].binary != binary)
        module++;
    return module;
}

uint32_t resolve_location(struct resolver *resolver, struct call_place place)
{
    return find_location(resolver, find_place(resolver, place.place), place.kind);
}

bool resolver_trusts_counts(struct resolver *resolver, struct place place)
{
    uint32_t id = find_place(resolver, place);
    const struct resolved_place *resolved = &resolver->places.items[id];
    if (!resolved->is_miscounted)
        return true;
    const struct resolver_module *owner = &resolver->modules.items[place.module];
    return coverage_has(&owner->coverage, owner->binary, resolved->symbol) &&
           place.address == resolved->symbol->address;
}

/* A call is first followed without the counts, which shows what they would be asked. */
static enum testimony note_doubt(void *context, struct binary *binary,
                                 const struct symbol *function)
{
    struct resolver *resolver = context;
    VEC_PUSH(resolver->doubts,
             {module_of(resolver, binary), function, binary_calls_hook(binary, function)});
    return NOT_COUNTED;
}

static enum testimony next_answer(void *context, struct binary *binary,
                                  const struct symbol *function)
{
    (void)binary, (void)function;
    return *(*(const unsigned char **)context)++;
}

/* `to` is an index into `places`. `answers` may be null. */
static void find_hidden(struct resolver *resolver, struct place from, uint32_t to,
                        const unsigned char *answers, struct resolved_call *call)
{
    const struct place *callee = intern_key(&resolver->place_keys, to);
    struct tail_calls *query = &resolver->tail_calls;
    *query = (struct tail_calls){resolver_binary(resolver, from.module),
                                 from.address + 1,
                                 resolver_binary(resolver, callee->module),
                                 resolver->places.items[to].symbol,
                                 resolver->scope,
                                 answers ? next_answer : note_doubt,
                                 answers ? (void *)&answers : resolver,
                                 .steps = {query->steps.items, 0, query->steps.capacity}};
    if (!query->caller || !query->callee)
        return;
    call->first_doubt = resolver->doubts.count;
    tail_calls_find(query);
    call->doubt_count = resolver->doubts.count - call->first_doubt;
    call->needs_scope = query->needed_scope;
    call->is_reentry = binary_call_reenters(query->caller, query->return_address);
    call->hidden_count = query->steps.count;
    VEC_FOREACH (step, query->steps) {
        struct place jump = {step->jump ?: step->function->address,
                             module_of(resolver, step->binary)};
        VEC_PUSH(resolver->hidden,
                 resolve_location(resolver, (struct call_place){jump, LOCATION_JUMP}));
    }
}

static void add_call(struct resolver *resolver, struct call_place from, uint32_t place, uint32_t to,
                     const unsigned char *answers)
{
    struct resolved_call call = {place, resolver->hidden.count, .counted = NO_ID};
    if (from.kind == LOCATION_CALL)
        find_hidden(resolver, from.place, to, answers, &call);
    VEC_PUSH(resolver->calls, call);
}

/* These two return an index into `calls`. This one's call knows of no scope and no counts. */
static uint32_t file_call(struct resolver *resolver, struct call_place from, uint32_t to)
{
    uint32_t place = find_place(resolver, from.place);
    const struct resolved_place *entered = &resolver->places.items[to];
    /* Code with no symbol keeps its address, so that it can be resolved again. */
    uint32_t callee = entered->symbol ? 2 * entered->function : 2 * to + 1;
    uint32_t id = pair_add(&resolver->call_index, place, callee * LOCATION_KIND_COUNT + from.kind);
    if (id == resolver->calls.count)
        add_call(resolver, from, place, to, NULL);
    return id;
}

/* A `scope` or `answers` of NO_ID makes no difference to the call. */
struct variant {
    uint32_t call, scope, answers;
};

static uint32_t file_variant(struct resolver *resolver, struct call_place from, uint32_t to,
                             struct variant variant)
{
    uint32_t id = pair_add(&resolver->call_index, NO_ID,
                           intern_add(&resolver->variant_keys, &variant, sizeof variant));
    if (id == resolver->calls.count)
        add_call(resolver, from, resolver->calls.items[variant.call].from, to,
                 variant.answers == NO_ID ? NULL
                                          : intern_key(&resolver->answer_keys, variant.answers));
    return id;
}

static uint32_t ask_witness(struct resolver *resolver, struct place from,
                            const struct resolved_call *call)
{
    resolver->answers.count = 0;
    for (uint32_t i = 0; i < call->doubt_count; i++)
        VEC_PUSH(resolver->answers, witness_ask(resolver->witness, from.module, from.address + 1,
                                                &resolver->doubts.items[call->first_doubt + i]));
    return intern_add(&resolver->answer_keys, resolver->answers.items, resolver->answers.count);
}

static uint32_t settle_call(struct resolver *resolver, struct call_place from, uint32_t to,
                            uint32_t id)
{
    struct variant variant = {id, NO_ID, NO_ID};
    if (resolver->calls.items[id].needs_scope) {
        variant.scope = resolver->scope ? resolver->scope_id : NO_ID - 1;
        id = file_variant(resolver, from, to, variant);
    }
    const struct resolved_call *call = &resolver->calls.items[id];
    resolver->calls.items[variant.call].may_be_in_doubt = call->doubt_count;
    if (!call->doubt_count || !resolver->witness)
        return id;
    variant.answers = ask_witness(resolver, from.place, call);
    return file_variant(resolver, from, to, variant);
}

/* Most answers hold in any process and thread. */
static struct resolved_call *find_call(struct resolver *resolver, struct call_place from,
                                       uint32_t to)
{
    uint32_t id = file_call(resolver, from, to);
    struct resolved_call *call = &resolver->calls.items[id];
    if (!call->needs_scope && !call->doubt_count)
        return call;
    if (call->settled_serial != resolver->serial + 1) {
        uint32_t settled = settle_call(resolver, from, to, id);
        call = &resolver->calls.items[id];
        call->settled = settled;
        call->settled_serial = resolver->serial + 1;
    }
    resolver->was_in_doubt |= call->may_be_in_doubt;
    return &resolver->calls.items[call->settled];
}

/* Only the last jump gets the calls: the ones before it were counted when they were made. */
static uint32_t find_counted_call(struct resolver *resolver, struct call_place from,
                                  uint32_t entered)
{
    struct resolved_call *call = find_call(resolver, from, entered);
    if (call->counted != NO_ID)
        return call->counted;
    uint32_t origin = call->hidden_count
                          ? resolver->hidden.items[call->first_hidden + call->hidden_count - 1]
                          : find_location(resolver, call->from, from.kind);
    call->counted =
        catalog_call(resolver->catalog,
                     (struct call){origin, find_location(resolver, entered, LOCATION_FUNCTION)});
    return call->counted;
}

uint32_t resolve_call(struct resolver *resolver, struct call_place from, struct place to)
{
    return find_counted_call(resolver, from, find_place(resolver, to));
}

/* Each call has a place of its own, and there are fewer callees than calls. */
static void make_room_for_calls(struct resolver *resolver, size_t count)
{
    VEC_RESERVE(resolver->places, resolver->places.count + 2 * count);
    VEC_RESERVE(resolver->calls, resolver->calls.count + count);
    intern_reserve(&resolver->place_keys, resolver->places.count + 2 * count);
    catalog_make_room(resolver->catalog, 2 * count, count);
}

/* The callees lie all over memory. Finding them first lets all that they lead to be fetched ahead.
 */
void resolve_calls(struct resolver *resolver, const struct call_ends *ends, size_t count,
                   uint32_t *calls)
{
    make_room_for_calls(resolver, count);
    for (size_t i = 0; i < count; i++) {
        if (i + INTERN_LOOKAHEAD < count)
            resolver_expect(resolver, ends[i + INTERN_LOOKAHEAD].to);
        calls[i] = find_place(resolver, ends[i].to);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + INTERN_LOOKAHEAD < count) {
            const struct resolved_place *places = resolver->places.items;
            resolver_expect(resolver, ends[i + INTERN_LOOKAHEAD].from.place);
            prefetch(&places[calls[i + INTERN_LOOKAHEAD]]);
            prefetch(&resolver->place_keys.keys.items[calls[i + INTERN_LOOKAHEAD]]);
            prefetch(places[calls[i + INTERN_LOOKAHEAD / 2]].symbol);
            prefetch(intern_key(&resolver->place_keys, calls[i + INTERN_LOOKAHEAD / 2]));
        }
        calls[i] = find_counted_call(resolver, ends[i].from, calls[i]);
    }
}

uint32_t resolve_backtrace(struct resolver *resolver, const struct call_place *frames, size_t depth)
{
    id_vec *locations = &resolver->frames;
    uint32_t inner = find_place(resolver, frames[0].place), backtrace = NO_ID;
    VEC_PUSH(*locations, find_location(resolver, inner, frames[0].kind));
    /* The stub that leads to the hook is the profiler's, and so in no function's total. */
    for (size_t at = 1; at < depth && !resolver->places.items[inner].is_profiler; at++) {
        const struct resolved_call *call = find_call(resolver, frames[at], inner);
        if (call->is_reentry)
            continue;
        for (uint32_t left = call->hidden_count; left; left--)
            VEC_PUSH(*locations, resolver->hidden.items[call->first_hidden + left - 1]);
        inner = call->from;
        VEC_PUSH(*locations, find_location(resolver, inner, frames[at].kind));
    }
    while (locations->count)
        backtrace =
            catalog_backtrace(resolver->catalog, backtrace, locations->items[--locations->count]);
    return backtrace;
}

uint32_t resolve_hidden_frames(struct resolver *resolver, uint32_t backtrace,
                               struct call_place from, struct place to)
{
    const struct resolved_call *call = find_call(resolver, from, find_place(resolver, to));
    for (uint32_t i = 0; i < call->hidden_count; i++)
        backtrace = catalog_backtrace(resolver->catalog, backtrace,
                                      resolver->hidden.items[call->first_hidden + i]);
    return backtrace;
}

void resolver_deinit(struct resolver *resolver)
{
    VEC_FOREACH (module, resolver->modules) {
        binary_close(module->binary);
        vec_deinit(&module->functions);
        vec_deinit(&module->variables);
        coverage_deinit(&module->coverage);
    }
    vec_deinit(&resolver->modules);
    intern_deinit(&resolver->place_keys);
    pair_index_deinit(&resolver->call_index);
    intern_deinit(&resolver->variant_keys);
    intern_deinit(&resolver->answer_keys);
    vec_deinit(&resolver->places);
    vec_deinit(&resolver->calls);
    vec_deinit(&resolver->hidden);
    vec_deinit(&resolver->frames);
    vec_deinit(&resolver->lines);
    vec_deinit(&resolver->chain);
    vec_deinit(&resolver->doubts);
    vec_deinit(&resolver->answers);
    vec_deinit(&resolver->tail_calls.steps);
}
