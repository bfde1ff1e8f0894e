/* A merge is a union of threads. collector.h collects them, this file decides which are kept, and
 * emit.h derives their costs and writes them. */
#include "analyzer/merge/merge.h"

#include "analyzer/merge/emit.h"
#include "analyzer/merge/emulators.h"
#include "analyzer/merge/intervals.h"
#include "analyzer/merge/missing_time.h"
#include "analyzer/merge/module_marks.h"
#include "analyzer/merge/troubles.h"
#include "analyzer/store/write.h"

static bool summarize(const struct profile *profile, const char *store, struct merge_result *result,
                      struct error *error)
{
    __uint128_t cpu_ns = 0, calls = 0;
    /* An interval may be all waiting, and a part of a job may hold only the watcher's dumps. */
    bool may_only_wait = false; /* unlike a gmon.out file, which has no tid */
    VEC_FOREACH (thread, profile->threads) {
        cpu_ns += thread->cpu_ns;
        calls += thread->calls;
        may_only_wait |= thread->tid != 0;
    }
    bool has_only_outcomes = profile->runs.count && !profile->processes.count;
    if (!cpu_ns && !calls && !may_only_wait && !has_only_outcomes) {
        error_set(error, "%s: not written: there are no calls and no CPU time to store", store);
        return error_set_cure(error, "record the program again");
    }
    if (cpu_ns > INT64_MAX || calls > INT64_MAX) {
        error_set(error, "%s: a store holds at most 292 years of CPU time and 2^63 calls", store);
        return error_set_cure(error, "merge the inputs into several stores");
    }
    result->runs = profile->runs.count;
    while (!has_only_outcomes && result->runs > 1 &&
           run_has_only_outcome(&profile->runs.items[result->runs - 1]))
        result->runs--;
    result->processes = profile->processes.count;
    result->losses = profile->losses.count;
    result->threads = profile->threads.count;
    result->first_run_ns = profile->runs.items[0].started_ns;
    result->last_run_ns = profile->runs.items[result->runs - 1].started_ns;
    result->cpu_ns = cpu_ns;
    result->calls = calls;
    return true;
}

bool merge(const struct merge_options *options, struct merge_result *result, struct error *error)
{
    if (!store_check_target(options->store, error))
        return false;
    SCOPED(collector_deinit) struct collector collector;
    SCOPED(profile_deinit) struct profile profile = {0};
    if (!collector_init(&collector, options, error) ||
        (options->since && !collect_earlier(&collector, error)) ||
        !collect_inputs(&collector, result, error))
        return false;
    uint32_t newest = registry_newest_run(&collector.registry);
    uint32_t only_run = options->latest ? newest : NO_ID;
    if (!check_binaries(&collector, only_run, result, error))
        return false;
    discount_emulators(&collector.registry);
    registry_settle(&collector.registry);
    if ((options->since &&
         !subtract_snapshot(&collector.catalog.draft, &collector.registry, &collector.earlier,
                            options->since, &collector.spill, error)) ||
        !join_intervals(&collector.registry, &collector.spill, error))
        return false;
    registry_finish(&collector.registry, only_run, &profile);
    add_missing_time(&profile);
    settle_counted_modules(&collector.resolver, &profile);
    if (!add_unnamed_losses(&collector, &profile, error))
        return false;
    collector_stop_resolving(&collector);
    return summarize(&profile, options->store, result, error) &&
           emit_store(&collector, &profile, error);
}

void merge_result_deinit(struct merge_result *result)
{
    VEC_FOREACH (warning, result->warnings)
        free(*warning);
    vec_deinit(&result->warnings);
}
