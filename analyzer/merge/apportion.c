#include "analyzer/merge/apportion.h"

#include "analyzer/merge/apportion_waits.h"
#include "formats/dump/format.h"

#include <sys/param.h>

/* How far weights may be stretched to fit a clock. The runtime keeps them close to it, but `record`
 * may have read the clock later. The ticks of a pool are not corrected, and few on a busy machine.
 */
enum { SLACK_TICKS = 4, MOST_THREAD_STRETCH = 2, POOL_SLACK_TICKS = 16, MOST_POOL_STRETCH = 8 };

/* The time and the samples of one thread, or of a pool. */
struct evidence {
    int64_t ns, weight_ns, system_weight_ns;
    bool was_confined; /* its samples stopped at a sandbox, and do not speak for what came after */
};

typedef VEC(struct evidence) evidence_vec;

static struct evidence evidence_of(const struct profile *profile, const struct registry *registry,
                                   uint32_t id)
{
    const struct thread *thread = &profile->threads.items[id];
    const struct thread_half *half = &registry->threads.items[id].halves[RUNNING_HALF];
    return (struct evidence){thread->cpu_ns - thread->profiler_ns - thread->unsampled_ns,
                             half->weight_ns, half->system_weight_ns};
}

static uint32_t find_pool(struct intern *pool_keys, const struct profile *profile, uint32_t id)
{
    const struct thread *thread = &profile->threads.items[id];
    const struct process *process = process_of_thread(profile, id);
    if (process_is_estimated(process) ||
        thread->cpu_ns / DUMP_SHORT_THREAD_TICKS >= process->tick_ns)
        return NO_ID;
    /* Threads whose start is unknown have only their process in common. */
    uint32_t key[] = {process->run, thread->start_function,
                      thread->start_function == NO_ID ? thread->process : NO_ID};
    return intern_add(pool_keys, key, sizeof key) * MODE_COUNT;
}

static void gather_pools(struct apportionment *plan, const struct profile *profile,
                         const struct registry *registry, evidence_vec *pooled)
{
    SCOPED(intern_deinit) struct intern pool_keys = {0};
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        uint32_t pool = find_pool(&pool_keys, profile, id);
        VEC_PUSH(plan->threads, {pool, NO_ID});
        if (pool == NO_ID)
            continue;
        VEC_RESIZE(*pooled, intern_count(&pool_keys));
        struct evidence own = evidence_of(profile, registry, id),
                        *sum = &pooled->items[pool / MODE_COUNT];
        sum->ns += own.ns;
        sum->weight_ns += own.weight_ns;
        sum->system_weight_ns += own.system_weight_ns;
    }
    VEC_RESIZE(plan->pools, pooled->count * MODE_COUNT);
}

/* A recorder that does not tell system time does not weigh its samples against the clock either. */
static int64_t most_spoken_for(struct evidence evidence, const struct thread *thread,
                               int64_t tick_ns, bool is_pooled)
{
    if (evidence.was_confined)
        return MIN(evidence.ns, evidence.weight_ns);
    if (!evidence.weight_ns || thread->system_ns == UNKNOWN_TIME)
        return evidence.weight_ns ? evidence.ns : 0;
    __int128_t most_ns =
        (__int128_t)evidence.weight_ns * (is_pooled ? MOST_POOL_STRETCH : MOST_THREAD_STRETCH) +
        (__int128_t)tick_ns * (is_pooled ? POOL_SLACK_TICKS : SLACK_TICKS);
    return MIN(evidence.ns, most_ns);
}

static void divide_time(struct apportionment *plan, struct profile *profile, uint32_t id,
                        struct evidence own, const evidence_vec *pooled)
{
    struct thread *thread = &profile->threads.items[id];
    struct thread_plan *result = &plan->threads.items[id];
    bool is_pooled = result->pool != NO_ID;
    struct evidence all = is_pooled ? pooled->items[result->pool / MODE_COUNT] : own;
    int64_t ns = proportion(
        own.ns, most_spoken_for(all, thread, process_of_thread(profile, id)->tick_ns, is_pooled),
        all.ns);
    int64_t system_ns = proportion(ns, all.system_weight_ns, all.weight_ns);
    const int64_t weights[MODE_COUNT] = {own.weight_ns - own.system_weight_ns,
                                         own.system_weight_ns};
    result->sampled_ns[ACTIVITY_USER] = ns - system_ns;
    result->sampled_ns[ACTIVITY_SYSTEM] = system_ns;
    if (system_ns || thread->system_ns != UNKNOWN_TIME)
        thread->system_ns = system_ns;
    for (int mode = 0; is_pooled && mode < MODE_COUNT; mode++)
        result->places[mode] = sample_pool_join(&plan->pools.items[result->pool + mode],
                                                result->sampled_ns[mode], weights[mode]);
}

static int64_t unsampled_ns(const struct thread_plan *own, const struct thread *thread)
{
    return thread->cpu_ns - thread->profiler_ns - own->sampled_ns[ACTIVITY_USER] -
           own->sampled_ns[ACTIVITY_SYSTEM];
}

void apportionment_init(struct apportionment *plan, struct profile *profile,
                        const struct registry *registry, struct catalog *catalog)
{
    SCOPED(vec_deinit) evidence_vec pooled = {0};
    gather_pools(plan, profile, registry, &pooled);
    SCOPED(free_pointer) bool *was_confined = xcalloc(profile->threads.count, sizeof(bool));
    VEC_FOREACH (loss, profile->losses)
        if (loss->kind == LOSS_CONFINED_THREADS && loss->thread != NO_ID)
            was_confined[loss->thread] = true;
    plan->profiler = NO_ID;
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        struct evidence evidence = evidence_of(profile, registry, id);
        evidence.was_confined = was_confined[id];
        divide_time(plan, profile, id, evidence, &pooled);
        const struct thread *thread = &profile->threads.items[id];
        const struct process *process = process_of_thread(profile, id);
        struct thread_plan *own = &plan->threads.items[id];
        bool has_waited = process->provenance == FROM_DUMP && thread->wall_ns > thread->cpu_ns;
        if (has_waited || (unsampled_ns(own, thread) && !process_is_estimated(process)))
            own->unsampled =
                catalog_placeholder_backtrace(catalog, thread->start_function, FUNCTION_UNSAMPLED);
        if (thread->profiler_ns && plan->profiler == NO_ID)
            plan->profiler = catalog_placeholder_backtrace(catalog, NO_ID, FUNCTION_PROFILER);
    }
}

void apportionment_use(const struct apportionment *plan, struct numbering *numbering)
{
    enum { DERIVED = CPU_ACTIVITIES | 1 << ACTIVITY_RUNNABLE | 1 << ACTIVITY_OTHER_WAIT };
    numbering_use_backtrace(numbering, plan->profiler, DERIVED);
    VEC_FOREACH (own, plan->threads)
        numbering_use_backtrace(numbering, own->unsampled, DERIVED);
}

bool apportionment_finish(struct apportionment *plan, const struct id_map *map,
                          const struct registry *registry, const struct spill *spill,
                          struct error *error)
{
    SCOPED(observations_deinit) struct observations draft = {0};
    plan->profiler = mapped(&map->backtraces, plan->profiler);
    for (size_t thread = 0; thread < plan->threads.count; thread++) {
        struct thread_plan *own = &plan->threads.items[thread];
        own->unsampled = mapped(&map->backtraces, own->unsampled);
        if (own->pool == NO_ID || !registry->threads.items[thread].halves[RUNNING_HALF].weight_ns)
            continue;
        if (!spill_read(spill, &registry->threads.items[thread].halves[RUNNING_HALF].where, &draft,
                        error))
            return false;
        draft.calls.count = 0;
        map_observations(map, &draft);
        VEC_FOREACH (sample, draft.samples)
            observation_sum_add(
                &plan->pools.items[own->pool + (sample->activity == ACTIVITY_SYSTEM)].joined,
                &(struct observations){.samples = {sample, 1}});
    }
    VEC_FOREACH (pool, plan->pools)
        sample_pool_close(pool);
    return true;
}

void apportion_time(const struct apportionment *plan, const struct profile *profile, uint32_t id,
                    struct observations *observations)
{
    const struct thread *thread = &profile->threads.items[id];
    const struct thread_plan *own = &plan->threads.items[id];
    const struct process *process = process_of_thread(profile, id);
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        int64_t ns = own->sampled_ns[mode];
        observations_fit(observations, 1U << mode, own->pool == NO_ID ? ns : 0);
        if (own->pool != NO_ID && ns)
            sample_pool_share(&plan->pools.items[own->pool + mode], own->places[mode], ns,
                              observations);
    }
    int64_t unsampled = unsampled_ns(own, thread);
    if (own->unsampled != NO_ID && unsampled)
        VEC_PUSH(observations->samples, derived_sample(own->unsampled, ACTIVITY_USER, unsampled));
    if (thread->profiler_ns)
        VEC_PUSH(observations->samples,
                 derived_sample(plan->profiler, ACTIVITY_USER, thread->profiler_ns));
    if (process->provenance == FROM_DUMP)
        apportion_waits(profile, id, own->unsampled, observations);
    observations_normalize(observations);
}

void apportionment_deinit(struct apportionment *plan)
{
    VEC_FOREACH (pool, plan->pools)
        sample_pool_deinit(pool);
    vec_deinit(&plan->pools);
    vec_deinit(&plan->threads);
}
