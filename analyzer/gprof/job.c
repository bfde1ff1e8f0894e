#include "analyzer/gprof/job.h"

void job_add_samples(struct gprof_job *job, uint32_t entry, double samples)
{
    if (!rules_select(&job->rules, FILTER_FLAT, entry))
        return;
    job->tables->entries.items[entry].self += samples;
    job->tables->flat_total += samples;
}

void job_add_arc(struct gprof_job *job, uint32_t caller, uint32_t callee, uint64_t calls)
{
    uint32_t pair[] = {caller, callee}, id = intern_add(&job->arc_ids, pair, sizeof pair);
    if (id == job->tables->arcs.count)
        VEC_PUSH(job->tables->arcs, {caller, callee});
    job->tables->arcs.items[id].calls += calls;
}

uint32_t job_find_arc(const struct gprof_job *job, uint32_t caller, uint32_t callee)
{
    uint32_t pair[] = {caller, callee};
    return intern_find(&job->arc_ids, pair, sizeof pair);
}

void job_release_inputs(struct gprof_job *job)
{
    classic_close(TAKE(job->classic));
    gmon_sum_deinit(&job->sum);
}

void job_deinit(struct gprof_job *job)
{
    job_release_inputs(job);
    rules_deinit(&job->rules);
    intern_deinit(&job->arc_ids);
    vec_deinit(&job->map.ranges);
    vec_deinit(&job->map.entries);
    vec_deinit(&job->map.functions);
    costs_deinit(&job->costs);
    vec_deinit(&job->site_entries);
}
