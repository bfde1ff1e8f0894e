#include "analyzer/merge/numbering.h"

#include "base/sort.h"
#include "base/tree.h"

static void init_unused(id_vec *map, size_t count)
{
    VEC_RESIZE(*map, count);
    VEC_FOREACH (id, *map)
        *id = NO_ID;
}

/* Looking first leaves the cache line shared among the workers. */
static void use(id_vec *map, uint32_t id)
{
    if (id != NO_ID && __atomic_load_n(&map->items[id], __ATOMIC_RELAXED))
        __atomic_store_n(&map->items[id], 0, __ATOMIC_RELAXED);
}

#define FOR_USED(id, map)                                                                          \
    for (uint32_t id = 0; (id) < (map).count; (id)++)                                              \
        if ((map).items[id] != NO_ID)

void numbering_init(struct numbering *numbering, const struct catalog *catalog)
{
    const struct profile *draft = &catalog->draft;
    struct id_map *map = &numbering->map;
    *numbering = (struct numbering){0};
    init_unused(&map->modules, draft->modules.count);
    init_unused(&map->files, draft->files.count);
    init_unused(&map->objects, draft->objects.count);
    init_unused(&map->functions, draft->functions.count);
    init_unused(&map->inlined_functions, draft->inlined_functions.count);
    init_unused(&map->lines, draft->lines.count);
    init_unused(&map->locations, draft->locations.count);
    init_unused(&map->backtraces, draft->backtraces.count);
    init_unused(&map->calls, draft->calls.count);
    VEC_RESIZE(numbering->activities, draft->backtraces.count);
}

void numbering_deinit(struct numbering *numbering)
{
    id_map_deinit(&numbering->map);
    vec_deinit(&numbering->activities);
}

void numbering_use_function(struct numbering *numbering, uint32_t function)
{
    use(&numbering->map.functions, function);
}

void numbering_use_backtrace(struct numbering *numbering, uint32_t backtrace, unsigned activities)
{
    use(&numbering->map.backtraces, backtrace);
    if (backtrace != NO_ID &&
        activities & ~__atomic_load_n(&numbering->activities.items[backtrace], __ATOMIC_RELAXED))
        __atomic_fetch_or(&numbering->activities.items[backtrace], activities, __ATOMIC_RELAXED);
}

void numbering_use_observations(struct numbering *numbering,
                                const struct observations *observations, bool estimated)
{
    /* Where a thread ran, apportion.h may also put its system time and its waits for a core. */
    enum { ON_THE_CPU = CPU_ACTIVITIES | 1 << ACTIVITY_RUNNABLE };
    VEC_FOREACH (call, observations->calls)
        use(&numbering->map.calls, call->call);
    VEC_FOREACH (sample, observations->samples) {
        unsigned activities = is_waiting(sample->activity) ? 1U << sample->activity : ON_THE_CPU;
        numbering_use_backtrace(numbering, sample->backtrace, estimated ? 0 : activities);
        use(&numbering->map.objects, sample->object);
    }
}

static void use_function_parts(struct id_map *map, const struct function *function)
{
    use(&map->modules, function->module);
    use(&map->files, function->file);
}

/* Whatever a used thing refers to is used too. */
static void use_referenced(struct id_map *map, const struct profile *draft)
{
    for (uint32_t id = draft->backtraces.count; id--;) {
        if (map->backtraces.items[id] == NO_ID)
            continue;
        use(&map->backtraces, draft->backtraces.items[id].caller);
        use(&map->locations, draft->backtraces.items[id].location);
    }
    FOR_USED (id, map->calls) {
        use(&map->locations, draft->calls.items[id].from);
        use(&map->locations, draft->calls.items[id].to);
    }
    FOR_USED (id, map->locations) {
        const struct location *location = &draft->locations.items[id];
        use(&map->functions, location->function);
        for (uint32_t depth = 0; depth < location->line_count; depth++)
            use(&map->lines, location_lines(draft, location)[depth]);
    }
    FOR_USED (id, map->lines) {
        use(&map->files, draft->lines.items[id].file);
        use(&map->inlined_functions, draft->lines.items[id].inlined);
    }
    FOR_USED (id, map->inlined_functions)
        use_function_parts(map, &draft->inlined_functions.items[id]);
    FOR_USED (id, map->functions)
        use_function_parts(map, &draft->functions.items[id]);
}

struct ranked {
    uint32_t group, id;
};

/* What the stages below share. Each kind is numbered after the kinds that it refers to. */
struct stage {
    struct id_map *map;
    const struct catalog *catalog;
    const struct profile *draft;
    VEC(struct ranked) order; /* the draft ids of the kind just sorted */
    int (*compare)(const struct stage *stage, uint32_t left, uint32_t right);
};

static int compare_ranked(const void *left, const void *right, void *context)
{
    const struct stage *stage = context;
    return stage->compare(stage, ((const struct ranked *)left)->id,
                          ((const struct ranked *)right)->id);
}

/* Sorting by group takes linear time, and leaves little for the comparisons. */
static void sort_groups(struct stage *stage, id_vec *map,
                        int (*compare)(const struct stage *, uint32_t, uint32_t))
{
    struct ranked *order = stage->order.items;
    stage->compare = compare;
    VEC_SORT_BY_ID(stage->order);
    for (size_t first = 0, end = 0; first < stage->order.count; first = end) {
        while (end < stage->order.count && order[end].group == order[first].group)
            end++;
        if (end - first > 1)
            qsort_r(order + first, end - first, sizeof *order, compare_ranked, stage);
    }
    for (uint32_t final = 0; final < stage->order.count; final++)
        map->items[order[final].id] = final;
}

/* Numbers a kind by `group`, an expression of the draft `id`, and then by a comparison. */
#define SORT_USED(stage, kind, group, compare)                                                     \
    do {                                                                                           \
        (stage)->order.count = 0;                                                                  \
        FOR_USED (id, (stage)->map->kind)                                                          \
            VEC_PUSH((stage)->order, {group, id});                                                 \
        sort_groups(stage, &(stage)->map->kind, compare);                                          \
    } while (0)

static int compare_modules(const struct stage *stage, uint32_t left, uint32_t right)
{
    const struct intern *keys = &stage->catalog->module_keys;
    return strcmp(stage->draft->modules.items[left].name, stage->draft->modules.items[right].name)
               ?: strcmp(intern_key(keys, left), intern_key(keys, right));
}

static int compare_files(const struct stage *stage, uint32_t left, uint32_t right)
{
    return strcmp(stage->draft->files.items[left].path, stage->draft->files.items[right].path);
}

static int compare_objects(const struct stage *stage, uint32_t left, uint32_t right)
{
    return strcmp(stage->draft->objects.items[left], stage->draft->objects.items[right]);
}

static int compare_functions(const struct stage *stage, uint32_t left, uint32_t right)
{
    const struct function *a = &stage->draft->functions.items[left];
    const struct function *b = &stage->draft->functions.items[right];
    return COMPARE(a->address, b->address) ?: strcmp(a->name, b->name);
}

static int compare_inlined_functions(const struct stage *stage, uint32_t left, uint32_t right)
{
    struct function a = mapped_function(stage->map, stage->draft->inlined_functions.items[left]);
    struct function b = mapped_function(stage->map, stage->draft->inlined_functions.items[right]);
    int name = strcmp(a.name, b.name) ?: strcmp(a.symbol, b.symbol);
    return name ?: COMPARE(a.file, b.file) ?: COMPARE(a.line, b.line);
}

/* Adding one wraps NO_ID to the front. */
static int compare_lines(const struct stage *stage, uint32_t left, uint32_t right)
{
    struct code_line a = mapped_line(stage->map, stage->draft->lines.items[left]);
    struct code_line b = mapped_line(stage->map, stage->draft->lines.items[right]);
    return COMPARE(a.file, b.file) ?: COMPARE(a.number, b.number) ?: COMPARE(a.inlined + 1, b.inlined + 1);
}

static int compare_locations(const struct stage *stage, uint32_t left, uint32_t right)
{
    const struct location *a = &stage->draft->locations.items[left];
    const struct location *b = &stage->draft->locations.items[right];
    int order = COMPARE(a->address, b->address) ?: COMPARE(a->kind, b->kind);
    order = order ?: COMPARE(a->line_count, b->line_count);
    for (uint32_t depth = 0; !order && depth < a->line_count; depth++)
        order = COMPARE(stage->map->lines.items[location_lines(stage->draft, a)[depth]],
                        stage->map->lines.items[location_lines(stage->draft, b)[depth]]);
    return order;
}

static int compare_calls(const struct stage *stage, uint32_t left, uint32_t right)
{
    return COMPARE(stage->map->locations.items[stage->draft->calls.items[left].to],
                   stage->map->locations.items[stage->draft->calls.items[right].to]);
}

static void number_names(struct stage *stage, struct profile *profile)
{
    const struct profile *draft = stage->draft;
    const struct id_map *map = stage->map;
    SORT_USED(stage, modules, 0, compare_modules);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->modules, draft->modules.items[next->id]);
    SORT_USED(stage, files, 0, compare_files);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->files, draft->files.items[next->id]);
    SORT_USED(stage, objects, 0, compare_objects);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->objects, draft->objects.items[next->id]);
    SORT_USED(stage, functions, map->modules.items[draft->functions.items[id].module],
              compare_functions);
    VEC_RESERVE(profile->functions, stage->order.count);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->functions, mapped_function(map, draft->functions.items[next->id]));
    SORT_USED(stage, inlined_functions,
              map->modules.items[draft->inlined_functions.items[id].module],
              compare_inlined_functions);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->inlined_functions,
                 mapped_function(map, draft->inlined_functions.items[next->id]));
}

static void number_places(struct stage *stage, struct profile *profile)
{
    const struct profile *draft = stage->draft;
    const struct id_map *map = stage->map;
    SORT_USED(stage, lines, map->functions.items[draft->lines.items[id].function], compare_lines);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->lines, mapped_line(map, draft->lines.items[next->id]));
    SORT_USED(stage, locations, map->functions.items[draft->locations.items[id].function],
              compare_locations);
    VEC_RESERVE(profile->locations, stage->order.count);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->locations, mapped_location(map, draft, draft->locations.items[next->id],
                                                     &profile->location_lines));
    SORT_USED(stage, calls, map->locations.items[draft->calls.items[id].from], compare_calls);
    VEC_FOREACH (next, stage->order)
        VEC_PUSH(profile->calls, mapped_call(map, draft->calls.items[next->id]));
}

static void number_backtraces(struct numbering *numbering, const struct profile *draft,
                              struct profile *profile)
{
    struct id_map *map = &numbering->map;
    SCOPED(vec_deinit) VEC(struct tree_node) nodes = {0};
    SCOPED(vec_deinit) id_vec order = {0};
    VEC_RESERVE(nodes, draft->backtraces.count);
    VEC_RESERVE(profile->backtraces, draft->backtraces.count);
    VEC_FOREACH (backtrace, draft->backtraces)
        VEC_PUSH(nodes, {backtrace->caller, map->locations.items[backtrace->location]});
    VEC_PREORDER(nodes, &order);
    VEC_FOREACH (id, order) {
        if (map->backtraces.items[*id] == NO_ID)
            continue;
        map->backtraces.items[*id] = profile->backtraces.count;
        VEC_PUSH(profile->backtraces, {mapped(&map->backtraces, nodes.items[*id].parent),
                                       nodes.items[*id].key, numbering->activities.items[*id]});
    }
}

void numbering_finish(struct numbering *numbering, const struct catalog *catalog,
                      struct profile *profile)
{
    struct stage stage = {&numbering->map, catalog, &catalog->draft};
    use_referenced(stage.map, stage.draft);
    number_names(&stage, profile);
    number_places(&stage, profile);
    number_backtraces(numbering, stage.draft, profile);
    vec_deinit(&stage.order);
}
