#include "analyzer/merge/numbering.h"

static void extend_unused(id_vec *map, size_t count)
{
    while (map->count < count)
        VEC_PUSH(*map, NO_ID);
}

static void use(id_vec *map, uint32_t id)
{
    if (id != NO_ID)
        map->items[id] = 0;
}

#define FOR_USED(id, map)                                                                          \
    for (uint32_t id = 0; (id) < (map).count; (id)++)                                              \
        if ((map).items[id] != NO_ID)

void numbering_init(struct numbering *numbering, const struct catalog *catalog)
{
    *numbering = (struct numbering){0};
    extend_unused(&numbering->modules, catalog->draft.modules.count);
    extend_unused(&numbering->files, intern_count(&catalog->files));
    extend_unused(&numbering->functions, catalog->draft.functions.count);
    extend_unused(&numbering->arcs, catalog->draft.arcs.count);
    extend_unused(&numbering->sites, catalog->draft.sites.count);
    extend_unused(&numbering->stacks, intern_count(&catalog->stacks));
}

void numbering_deinit(struct numbering *numbering)
{
    vec_deinit(&numbering->modules);
    vec_deinit(&numbering->files);
    vec_deinit(&numbering->functions);
    vec_deinit(&numbering->arcs);
    vec_deinit(&numbering->sites);
    vec_deinit(&numbering->stacks);
    vec_deinit(&numbering->frame_arcs);
}

void numbering_use_function(struct numbering *numbering, uint32_t function)
{
    use(&numbering->functions, function);
}

void numbering_use_stack(struct numbering *numbering, uint32_t stack)
{
    use(&numbering->stacks, stack);
}

void numbering_use_costs(struct numbering *numbering, const struct costs *costs)
{
    VEC_FOREACH (cost, costs->functions)
        use(&numbering->functions, cost->function);
    VEC_FOREACH (cost, costs->arcs)
        use(&numbering->arcs, cost->arc);
    VEC_FOREACH (cost, costs->sites)
        use(&numbering->sites, cost->site);
    VEC_FOREACH (cost, costs->stacks) {
        use(&numbering->stacks, cost->stack);
        use(&numbering->sites, cost->site);
    }
}

/* Whatever a used thing refers to is used too. */
static void use_referenced(struct numbering *numbering, const struct catalog *catalog)
{
    const struct profile *draft = &catalog->draft;
    FOR_USED (id, numbering->stacks) {
        uint32_t depth;
        const uint32_t *frames = catalog_frames(catalog, id, &depth);
        while (depth)
            use(&numbering->functions, frames[--depth]);
    }
    FOR_USED (id, numbering->arcs) {
        use(&numbering->functions, draft->arcs.items[id].caller);
        use(&numbering->functions, draft->arcs.items[id].callee);
    }
    FOR_USED (id, numbering->sites) {
        use(&numbering->functions, draft->sites.items[id].function);
        use(&numbering->functions, draft->sites.items[id].callee);
        use(&numbering->files, draft->sites.items[id].file);
    }
    FOR_USED (id, numbering->functions) {
        use(&numbering->modules, draft->functions.items[id].module);
        use(&numbering->files, draft->functions.items[id].file);
    }
}

struct function renumbered_function(const struct numbering *numbering, struct function function)
{
    function.module = mapped(&numbering->modules, function.module);
    function.file = mapped(&numbering->files, function.file);
    return function;
}

struct arc renumbered_arc(const struct numbering *numbering, struct arc arc)
{
    arc.caller = mapped(&numbering->functions, arc.caller);
    arc.callee = mapped(&numbering->functions, arc.callee);
    return arc;
}

struct site renumbered_site(const struct numbering *numbering, struct site site)
{
    site.function = mapped(&numbering->functions, site.function);
    site.callee = mapped(&numbering->functions, site.callee);
    site.file = mapped(&numbering->files, site.file);
    return site;
}

/* What the steps below share. Each kind is numbered after the kinds that it refers to. */
struct step {
    struct numbering *numbering;
    struct catalog *catalog;
    struct profile *profile;
    id_vec order; /* the draft ids of the kind just sorted */
    int (*compare)(const struct step *step, uint32_t left, uint32_t right);
};

static int compare_draft_ids(const void *left, const void *right, void *context)
{
    const struct step *step = context;
    return step->compare(step, *(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_used(struct step *step, id_vec *map,
                      int (*compare)(const struct step *, uint32_t, uint32_t))
{
    step->order.count = 0;
    step->compare = compare;
    FOR_USED (id, *map)
        VEC_PUSH(step->order, id);
    if (step->order.count)
        qsort_r(step->order.items, step->order.count, sizeof(uint32_t), compare_draft_ids, step);
    for (uint32_t final = 0; final < step->order.count; final++)
        map->items[step->order.items[final]] = final;
}

static int compare_modules(const struct step *step, uint32_t left, uint32_t right)
{
    const struct catalog *catalog = step->catalog;
    return strcmp(catalog->draft.modules.items[left].name, catalog->draft.modules.items[right].name)
               ?: strcmp(intern_key(&catalog->module_keys, left),
                         intern_key(&catalog->module_keys, right));
}

static int compare_files(const struct step *step, uint32_t left, uint32_t right)
{
    return strcmp(intern_key(&step->catalog->files, left),
                  intern_key(&step->catalog->files, right));
}

static int compare_functions(const struct step *step, uint32_t left, uint32_t right)
{
    struct function a =
        renumbered_function(step->numbering, step->catalog->draft.functions.items[left]);
    struct function b =
        renumbered_function(step->numbering, step->catalog->draft.functions.items[right]);
    return COMPARE(a.module, b.module) ?: COMPARE(a.address, b.address) ?: strcmp(a.name, b.name);
}

static int compare_arcs(const struct step *step, uint32_t left, uint32_t right)
{
    struct arc a = renumbered_arc(step->numbering, step->catalog->draft.arcs.items[left]);
    struct arc b = renumbered_arc(step->numbering, step->catalog->draft.arcs.items[right]);
    return COMPARE(a.caller, b.caller) ?: COMPARE(a.callee, b.callee);
}

static int compare_sites(const struct step *step, uint32_t left, uint32_t right)
{
    struct site a = renumbered_site(step->numbering, step->catalog->draft.sites.items[left]);
    struct site b = renumbered_site(step->numbering, step->catalog->draft.sites.items[right]);
    int place = COMPARE(a.function, b.function) ?: COMPARE(a.file, b.file) ?: COMPARE(a.line, b.line);
    return place ?: strcmp(a.inlined ?: "", b.inlined ?: "") ?: COMPARE(a.callee, b.callee);
}

static int compare_stacks(const struct step *step, uint32_t left, uint32_t right)
{
    uint32_t left_depth, right_depth;
    const uint32_t *a = catalog_frames(step->catalog, left, &left_depth);
    const uint32_t *b = catalog_frames(step->catalog, right, &right_depth);
    const uint32_t *functions = step->numbering->functions.items;
    for (uint32_t depth = 0; depth < left_depth && depth < right_depth; depth++)
        if (a[depth] != b[depth])
            return COMPARE(functions[a[depth]], functions[b[depth]]);
    return COMPARE(left_depth, right_depth);
}

/* Also uses the arc between each two frames: it has time even if none of its calls was counted. */
static void add_stack(struct step *step, uint32_t id)
{
    struct numbering *numbering = step->numbering;
    struct stack stack = {.first_frame = step->profile->frames.count};
    const uint32_t *frames = catalog_frames(step->catalog, id, &stack.depth);
    VEC_PUSH(step->profile->stacks, stack);
    for (uint32_t depth = 0; depth < stack.depth; depth++) {
        uint32_t arc = NO_ID;
        if (depth)
            arc = catalog_arc(step->catalog, (struct arc){frames[depth - 1], frames[depth]});
        extend_unused(&numbering->arcs, step->catalog->draft.arcs.count);
        use(&numbering->arcs, arc);
        VEC_PUSH(numbering->frame_arcs, arc);
        VEC_PUSH(step->profile->frames, numbering->functions.items[frames[depth]]);
    }
}

void numbering_finish(struct numbering *numbering, struct catalog *catalog, struct profile *profile)
{
    struct step step = {numbering, catalog, profile};
    use_referenced(numbering, catalog);
    sort_used(&step, &numbering->modules, compare_modules);
    VEC_FOREACH (id, step.order)
        VEC_PUSH(profile->modules, catalog->draft.modules.items[*id]);
    sort_used(&step, &numbering->files, compare_files);
    VEC_FOREACH (id, step.order)
        VEC_PUSH(profile->files, {intern_key(&catalog->files, *id)});
    sort_used(&step, &numbering->functions, compare_functions);
    VEC_FOREACH (id, step.order)
        VEC_PUSH(profile->functions,
                 renumbered_function(numbering, catalog->draft.functions.items[*id]));
    sort_used(&step, &numbering->sites, compare_sites);
    VEC_FOREACH (id, step.order)
        VEC_PUSH(profile->sites, renumbered_site(numbering, catalog->draft.sites.items[*id]));
    sort_used(&step, &numbering->stacks, compare_stacks);
    VEC_FOREACH (id, step.order)
        add_stack(&step, *id);
    sort_used(&step, &numbering->arcs, compare_arcs);
    VEC_FOREACH (id, step.order)
        VEC_PUSH(profile->arcs, renumbered_arc(numbering, catalog->draft.arcs.items[*id]));
    VEC_FOREACH (arc, numbering->frame_arcs)
        *arc = mapped(&numbering->arcs, *arc);
    vec_deinit(&step.order);
}

void numbering_tally(const struct numbering *numbering, const struct costs *draft,
                     struct tally *tally)
{
    VEC_FOREACH (cost, draft->functions) {
        struct function_cost final = *cost;
        final.function = numbering->functions.items[cost->function];
        tally_function(tally, final);
    }
    VEC_FOREACH (cost, draft->arcs)
        tally_arc(tally,
                  (struct arc_cost){numbering->arcs.items[cost->arc], cost->calls, cost->ns});
    VEC_FOREACH (cost, draft->sites)
        tally_site(tally,
                   (struct site_cost){numbering->sites.items[cost->site], cost->calls, cost->ns});
    VEC_FOREACH (cost, draft->stacks)
        tally_stack(tally, (struct stack_cost){numbering->stacks.items[cost->stack],
                                               mapped(&numbering->sites, cost->site), cost->samples,
                                               cost->ns});
}
