/* Gives the samples, calls and basic blocks of classic files to entries. */
#include "analyzer/gprof/job.h"
#include "analyzer/symbols/branches.h"

#include <elf.h>
#include <sys/param.h>

static uint32_t entry_at(const struct code_map *map, uint64_t address)
{
    size_t at = map_find(map, address);
    return at == NO_ID ? map->unknown : map->entries.items[at];
}

static uint32_t function_at(const struct code_map *map, uint64_t address)
{
    size_t at = map_find(map, address);
    return at == NO_ID ? map->unknown : map->functions.items[at];
}

static void add_grid(struct gprof_job *job, const struct gmon_grid *grid)
{
    SCOPED(vec_deinit) classic_share_vec shares = {0};
    classic_share_out_grid(job->classic, grid, job->map.ranges.items, job->map.ranges.count,
                           &shares);
    double scale = (double)job->tables->rate / grid->shape.rate;
    VEC_FOREACH (share, shares)
        job_add_samples(
            job, share->range == NO_ID ? job->map.unknown : job->map.entries.items[share->range],
            share->samples * scale);
}

void attribute_samples(struct gprof_job *job)
{
    if (!job->sum.grids.count)
        return;
    const struct gmon_histogram *first = &job->sum.grids.items[0].shape;
    job->tables->rate = first->rate;
    job->tables->unit = job->sum.unit;
    job->tables->bin_bytes = MAX(1, (first->high - first->low) / 2 / MAX(1, first->bin_count) * 2);
    VEC_FOREACH (grid, job->sum.grids)
        add_grid(job, grid);
}

/* Whether every call that may have been recorded as `from`, which lies in that range, is in one
 * function. Most are, and then no function has to be decoded whole. */
static bool has_sure_caller(const struct gprof_job *job, size_t at, uint64_t from)
{
    enum { WIDEST_ROUNDING = 16 };
    const struct code_map *map = &job->map;
    uint32_t function = map->functions.items[at];
    while (++at < map->ranges.count && map->ranges.items[at].start - from < WIDEST_ROUNDING)
        if (map->functions.items[at] != function &&
            classic_may_call(job->classic, (struct code_range){map->ranges.items[at].start,
                                                               from + WIDEST_ROUNDING}))
            return false;
    return from > job->tables->entries.items[function].address;
}

/* Where the recorded address is in the right function, its line is the one that gprof shows. */
static uint32_t find_caller(struct gprof_job *job, struct gmon_arc arc)
{
    size_t at = map_find(&job->map, arc.from);
    if (at != NO_ID && has_sure_caller(job, at, arc.from))
        return job->map.entries.items[at];
    uint64_t call = job->foreign_symbols ? arc.from : classic_find_site(job->classic, arc).address;
    bool agrees = function_at(&job->map, call) == function_at(&job->map, arc.from);
    return entry_at(&job->map, agrees ? arc.from : call);
}

void attribute_calls(struct gprof_job *job)
{
    size_t kept = 0;
    VEC_RESERVE(job->tables->arcs, job->sum.arcs.count);
    intern_reserve(&job->arc_ids, job->sum.arcs.count);
    VEC_FOREACH (arc, job->sum.arcs) {
        uint32_t caller = find_caller(job, *arc), callee = function_at(&job->map, arc->self);
        if (!rules_keep_arc(&job->rules, caller, callee))
            continue;
        job_add_arc(job, caller, callee, arc->count);
        job->sum.arcs.items[kept++] = *arc;
    }
    job->sum.arcs.count = kept;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct gmon_block *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

void attribute_blocks(struct gprof_job *job)
{
    struct gprof_tables *tables = job->tables;
    VEC_FOREACH (block, job->sum.blocks)
        if (map_find(&job->map, block->address) != NO_ID)
            VEC_PUSH(tables->blocks, *block);
    VEC_SORT(tables->blocks, compare_blocks);
    VEC_FOREACH (block, tables->blocks) {
        struct gprof_slice *slice =
            &tables->entries.items[entry_at(&job->map, block->address)].blocks;
        if (!slice->count++)
            slice->first = block - tables->blocks.items;
    }
}

static void add_static_call(struct gprof_job *job, const struct branch *branch)
{
    /* On AArch64, and only there, GNU gprof takes a jump to a function for a call as well. */
    bool takes_jumps = binary_info(job->result->binary)->machine == EM_AARCH64;
    if (!(branch->is_call || takes_jumps) || branch->form != BRANCH_DIRECT)
        return;
    uint32_t callee = function_at(&job->map, branch->target);
    const struct gprof_entry *entry = &job->tables->entries.items[callee];
    if (entry->address == branch->target && !entry->is_fragment)
        job_add_arc(job, entry_at(&job->map, branch->address), callee, 0);
}

void add_static_calls(struct gprof_job *job)
{
    const struct binary *binary = job->result->binary;
    if (job->foreign_symbols || !binary_can_decode(binary)) {
        JOB_WARN(job, "-c has no effect: the code of %s cannot be searched for these calls",
                 binary_info(binary)->path);
        return;
    }
    SCOPED(vec_deinit) branch_vec branches = {0};
    VEC_FOREACH (range, job->map.ranges) {
        branches.count = 0;
        binary_branches(binary, *range, &branches);
        VEC_FOREACH (branch, branches)
            add_static_call(job, branch);
    }
}
