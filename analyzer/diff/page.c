#include "analyzer/diff/page.h"

#include "analyzer/export/exporter.h"
#include "formats/export/page_comparison.h"
#include "model/stacks.h"

struct diff_page {
    const struct diff *diff;
    struct comparison comparison;
    struct profile names; /* a function for each row, and last the mark of estimated paths */
    struct intern modules;
    struct pair_index stacks;
    string_vec labels;
};

static void diff_page_deinit(struct diff_page *page)
{
    vec_deinit(&page->comparison.functions);
    vec_deinit(&page->comparison.stacks);
    profile_deinit(&page->names);
    intern_deinit(&page->modules);
    pair_index_deinit(&page->stacks);
    vec_deinit(&page->labels);
}

static void add_name(struct diff_page *page, const struct diff_row *row)
{
    struct profile *names = &page->names;
    uint32_t module = intern_add_string(&page->modules, row->module), file = NO_ID;
    if (module == names->modules.count)
        VEC_PUSH(names->modules, {row->module});
    if (row->file && row->has_namesake) {
        file = names->files.count;
        VEC_PUSH(names->files, {row->file});
    }
    VEC_PUSH(names->functions, {row->name, row->name, module, file, .kind = row->kind});
    if (!row->selected)
        choice_drop(&names->selection.functions, names->functions.count - 1);
}

static void copy_module_kinds(struct profile *names, const struct diff_profile *side)
{
    for (size_t id = 0; id < side->row_by_function.count; id++) {
        uint32_t module = side->profile->functions.items[id].module;
        uint32_t shown = names->functions.items[side->row_by_function.items[id]].module;
        names->modules.items[shown].kind = side->profile->modules.items[module].kind;
    }
}

static struct compared_function compare_function(const struct diff_row *row)
{
    struct compared_function function = {.noise_ns = row->noise_ns};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        function.is_listed |= row->selected && row->costs[side].ran;
        function.lacks_counts |= row->costs[side].ran && !row->costs[side].is_counted;
        function.self_ns[side] = row->costs[side].self_ns;
        function.total_ns[side] = row->costs[side].total_ns;
        function.calls[side] = row->costs[side].calls;
    }
    if (diff_presence(row))
        function.presence = row->costs[DIFF_NEW].ran ? PRESENCE_NEW : PRESENCE_VANISHED;
    return function;
}

static void add_functions(struct diff_page *page)
{
    VEC_FOREACH (row, page->diff->rows) {
        add_name(page, row);
        VEC_PUSH(page->comparison.functions, compare_function(row));
    }
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        copy_module_kinds(&page->names, &page->diff->sides[side]);
    profile_add_placeholder(&page->names, FUNCTION_ESTIMATED, placeholder_name(FUNCTION_ESTIMATED));
    export_label_functions(&page->names, true, &page->labels, &page->names.strings);
}

static uint32_t row_of(const struct diff_page *page, enum diff_side side, uint32_t function)
{
    const id_vec *rows = &page->diff->sides[side].row_by_function;
    return function < rows->count ? rows->items[function] : page->names.functions.count - 1;
}

static uint32_t extend_stack(struct diff_page *page, uint32_t caller, uint32_t row)
{
    uint32_t id = pair_add(&page->stacks, caller, row);
    if (id == page->comparison.stacks.count)
        VEC_PUSH(page->comparison.stacks, {caller, row});
    return id;
}

/* Gives each of one side's stacks the comparison's. A call from a function to a clone or part of
 * itself is no frame in the other build, and so none here. */
static void share_stacks(struct diff_page *page, enum diff_side side, const struct stacks *stacks,
                         id_vec *shared)
{
    VEC_FOREACH (stack, stacks->all) {
        uint32_t row = row_of(page, side, stack->function), caller = NO_ID;
        bool is_clone = false;
        if (stack->caller != NO_ID) {
            uint32_t calling = stacks->all.items[stack->caller].function;
            caller = shared->items[stack->caller];
            is_clone = calling != stack->function && row_of(page, side, calling) == row;
        }
        VEC_PUSH(*shared, is_clone ? caller : extend_stack(page, caller, row));
    }
}

static bool add_stacks(struct diff_page *page, enum diff_side side, struct error *error)
{
    SCOPED(exporter_deinit) struct exporter exporter = {0};
    SCOPED(observations_deinit) struct observations observations = {0};
    if (!exporter_init(&exporter, page->diff->sides[side].store, EXPORT_PATHS, error) ||
        !export_observe(&exporter.input, ALL_THREADS, &observations, error))
        return false;
    SCOPED(stacks_deinit) struct stacks stacks = {exporter.input.profile};
    SCOPED(vec_deinit) stack_time_vec times = {0};
    SCOPED(vec_deinit) id_vec shared = {0};
    stacks_sum(&stacks, &observations, &times);
    share_stacks(page, side, &stacks, &shared);
    VEC_FOREACH (time, times)
        page->comparison.stacks.items[shared.items[time->stack]].ns[side] += time->ns;
    return true;
}

static struct compared_profile describe_side(const struct diff_profile *side, const char *name)
{
    const struct profile *profile = side->profile;
    struct compared_profile compared = {name, .sample_ns = side->sample_ns};
    VEC_FOREACH (cost, side->costs.functions) {
        compared.ns += cost->self_ns;
        compared.samples += cost->samples;
    }
    VEC_FOREACH (process, profile->processes) {
        const struct run *run = &profile->runs.items[process->run];
        compared.estimated |=
            process_is_selected(profile, process) && process_is_estimated(process);
        if (process_is_selected(profile, process) && run->has_outcome && run->exit_status)
            compared.exit_status = run->exit_status;
    }
    VEC_FOREACH (loss, profile->losses)
        compared.losses[loss->kind] += loss_is_selected(profile, loss) ? loss->count : 0;
    return compared;
}

bool diff_page_gather(const struct diff *diff, const char *selectors, struct packer *packer,
                      struct error *error)
{
    const struct diff_profile *old = &diff->sides[DIFF_OLD], *new = &diff->sides[DIFF_NEW];
    SCOPED(free_pointer)
    char *title = concat(lbasename(old->path), " → ", lbasename(new->path), NULL);
    SCOPED(diff_page_deinit)
    struct diff_page page = {diff,
                             {title,
                              selectors,
                              new->profile->perspective,
                              {describe_side(old, "Before"), describe_side(new, "After")}}};
    add_functions(&page);
    if (!add_stacks(&page, DIFF_OLD, error) || !add_stacks(&page, DIFF_NEW, error))
        return false;
    SCOPED(page_catalog_deinit) struct page_catalog catalog = {&page.names, &page.labels, packer};
    page_comparison_pack(&page.comparison, &catalog);
    return true;
}
