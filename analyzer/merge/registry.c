#include "analyzer/merge/registry.h"

#include "analyzer/merge/module_marks.h"

#include <sys/param.h>

/* Far more than a thread can take, and few enough for a pool to multiply by its time. */
#define MOST_SAMPLES ((uint64_t)1 << 44)
#define MOST_WEIGHT_NS ((uint64_t)1 << 61)

bool thread_half_count(struct thread_half *half, const struct observations *observations)
{
    __uint128_t calls = 0, samples = 0, weight_ns = 0;
    half->system_weight_ns = 0;
    VEC_FOREACH (call, observations->calls)
        calls += call->count;
    VEC_FOREACH (sample, observations->samples) {
        samples += sample->count;
        weight_ns += (uint64_t)sample->weight_ns;
        if (sample->activity == ACTIVITY_SYSTEM)
            half->system_weight_ns += (uint64_t)sample->weight_ns;
    }
    half->calls = calls;
    half->samples = samples;
    half->weight_ns = weight_ns;
    return calls <= INT64_MAX && samples <= MOST_SAMPLES && weight_ns <= MOST_WEIGHT_NS;
}

static const char *keep_string(struct registry *registry, const char *text)
{
    return intern_key(&registry->strings, intern_add_string(&registry->strings, text ?: ""));
}

static int compare_starts(const struct run *a, const struct run *b)
{
    return COMPARE(a->started_ns, b->started_ns) ?: strcmp(a->command, b->command);
}

uint32_t registry_run(struct registry *registry, struct run run)
{
    uint32_t id = intern_add(&registry->run_keys, &run.uid, sizeof run.uid);
    run.started_ns = run.command ? run.started_ns : INT64_MAX;
    run.command = keep_string(registry, run.command);
    if (id == registry->runs.count)
        VEC_PUSH(registry->runs, run);
    struct run *kept = &registry->runs.items[id];
    kept->has_outcome |= run.has_outcome;
    kept->exit_status = MAX(kept->exit_status, run.exit_status);
    kept->wall_ns = MAX(kept->wall_ns, run.wall_ns);
    kept->observed_cpu_ns = MAX(kept->observed_cpu_ns, run.observed_cpu_ns);
    if (compare_starts(&run, kept) < 0) {
        kept->started_ns = run.started_ns;
        kept->command = run.command;
    }
    return id;
}

uint32_t registry_process(struct registry *registry, struct process process)
{
    uint32_t id = intern_add(&registry->process_keys, &process.uid, sizeof process.uid);
    if (id == registry->processes.count) {
        process.host = keep_string(registry, process.host);
        process.executable = keep_string(registry, process.executable);
        process.command = keep_string(registry, process.command);
        VEC_PUSH(registry->processes, process);
    }
    struct process *kept = &registry->processes.items[id];
    SCOPED(free_pointer) char *marks = marks_union(kept->module_marks, process.module_marks);
    kept->module_marks = keep_string(registry, marks);
    kept->provenance = MAX(kept->provenance, process.provenance);
    kept->tick_ns = MAX(kept->tick_ns, process.tick_ns);
    kept->clock_cpu_ns = MAX(kept->clock_cpu_ns, process.clock_cpu_ns);
    kept->teardown_ns = MAX(kept->teardown_ns, process.teardown_ns);
    kept->children_cpu_ns = MAX(kept->children_cpu_ns, process.children_cpu_ns);
    return id;
}

/* Counters only rise. Of equal snapshots, the better resolved is kept. */
static int compare_halves(const struct thread_half *a, const struct thread_half *b)
{
    int counters = COMPARE(a->calls, b->calls) ?: COMPARE(a->samples, b->samples);
    int detail =
        COMPARE(b->missing_binaries, a->missing_binaries) ?: COMPARE(a->has_lines, b->has_lines);
    detail = detail ?: COMPARE(b->lacks_calling_lines, a->lacks_calling_lines);
    return counters ?: COMPARE(a->weight_ns, b->weight_ns) ?: detail;
}

static void keep_later_name(struct registry_thread *kept, const struct registry_thread *new)
{
    if ((COMPARE(new->named_at, kept->named_at) ?: strcmp(new->thread.name, kept->thread.name)) >
        0) {
        kept->thread.name = new->thread.name;
        kept->named_at = new->named_at;
    }
}

static void keep_later_clocks(struct thread *kept, const struct thread *new)
{
    kept->started_ns = MIN(kept->started_ns, new->started_ns);
    kept->cpu_ns = MAX(kept->cpu_ns, new->cpu_ns);
    kept->wall_ns = MAX(kept->wall_ns, new->wall_ns);
    kept->system_ns = MAX(kept->system_ns, new->system_ns);
    kept->runnable_ns = MAX(kept->runnable_ns, new->runnable_ns);
    kept->profiler_ns = MAX(kept->profiler_ns, new->profiler_ns);
    kept->unsampled_ns = MAX(kept->unsampled_ns, new->unsampled_ns);
    kept->until_mark = MAX(kept->until_mark, new->until_mark);
    kept->sampler = MAX(kept->sampler, new->sampler);
}

static void keep_later_halves(struct registry_thread *kept, const struct registry_thread *new)
{
    for (enum half half = 0; half < HALF_COUNT; half++) {
        int later = compare_halves(&new->halves[half], &kept->halves[half]);
        if (later > 0)
            kept->halves[half] = new->halves[half];
        if (half == RUNNING_HALF && new->thread.start_function != NO_ID &&
            (later > 0 || kept->thread.start_function == NO_ID))
            kept->thread.start_function = new->thread.start_function;
    }
}

/* A thread's list rises by kind. */
uint64_t *registry_loss(struct registry *registry, struct registry_thread *entry,
                        enum loss_kind kind)
{
    uint32_t *link = &entry->first_loss;
    VEC_RESERVE(registry->losses, registry->losses.count + 1);
    struct registry_loss *losses = registry->losses.items;
    while (*link != NO_ID && losses[*link].kind < kind)
        link = &losses[*link].next;
    if (*link == NO_ID || losses[*link].kind != kind) {
        VEC_PUSH(registry->losses, {kind, *link});
        *link = registry->losses.count - 1;
    }
    return &losses[*link].count;
}

void registry_thread(struct registry *registry, struct registry_thread entry,
                     const loss_vec *losses)
{
    uint64_t key[] = {entry.thread.process, entry.thread.serial, entry.thread.since_mark};
    uint32_t id = intern_add(&registry->thread_keys, key, sizeof key);
    entry.thread.name = keep_string(registry, entry.thread.name);
    entry.named_at = *entry.thread.name ? entry.thread.wall_ns + entry.thread.cpu_ns : -1;
    entry.first_loss = NO_ID;
    if (id == registry->threads.count)
        VEC_PUSH(registry->threads, entry);
    struct registry_thread *kept = &registry->threads.items[id];
    keep_later_name(kept, &entry);
    keep_later_clocks(&kept->thread, &entry.thread);
    keep_later_halves(kept, &entry);
    VEC_FOREACH (loss, *losses) {
        uint64_t *count = registry_loss(registry, kept, loss->kind);
        *count = MAX(*count, loss->count);
    }
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return compare_starts(a, b) ?: memcmp(&a->uid, &b->uid, sizeof a->uid);
}

uint32_t registry_newest_run(const struct registry *registry)
{
    const struct run *newest = NULL;
    VEC_FOREACH (run, registry->runs)
        if (run->started_ns != INT64_MAX && (!newest || compare_runs(run, newest) > 0))
            newest = run;
    return newest ? newest - registry->runs.items : NO_ID;
}

static int compare_processes(const void *left, const void *right)
{
    const struct process *a = left, *b = right;
    int group = COMPARE(a->run, b->run) ?: COMPARE(a->rank, b->rank);
    return group ?: COMPARE(a->started_ns, b->started_ns) ?: memcmp(&a->uid, &b->uid, sizeof a->uid);
}

int compare_registry_threads(const void *left, const void *right)
{
    const struct thread *a = left, *b = right;
    int thread = COMPARE(a->process, b->process) ?: COMPARE(a->serial, b->serial);
    return thread ?: COMPARE(a->since_mark, b->since_mark);
}

/* `final` receives the final id for every id of the registry, here and below. */
static void finish_runs(const struct registry *registry, uint32_t only_run, struct profile *profile,
                        id_vec *final)
{
    VEC_RESIZE(*final, registry->runs.count);
    VEC_FOREACH (process, registry->processes) {
        bool wanted = process->run != NO_ID && (only_run == NO_ID || process->run == only_run);
        if (wanted && !final->items[process->run]++)
            VEC_PUSH(profile->runs, registry->runs.items[process->run]);
    }
    /* One group of a job's files may hold only the outcome of a run, which the next merge needs. */
    VEC_FOREACH (run, registry->runs)
        if (only_run == NO_ID && !final->items[run - registry->runs.items] &&
            run_has_only_outcome(run))
            VEC_PUSH(profile->runs, *run);
    VEC_SORT(profile->runs, compare_runs);
    VEC_FOREACH (id, *final)
        *id = NO_ID;
    for (uint32_t id = 0; id < profile->runs.count; id++)
        final->items[intern_find(&registry->run_keys, &profile->runs.items[id].uid,
                                 sizeof(struct uid))] = id;
}

static void finish_processes(const struct registry *registry, const id_vec *final_runs,
                             struct profile *profile, id_vec *final)
{
    VEC_FOREACH (process, registry->processes) {
        struct process kept = *process;
        kept.run = process->run == NO_ID ? NO_ID : final_runs->items[process->run];
        kept.cpu_ns = 0;
        if (kept.run != NO_ID)
            VEC_PUSH(profile->processes, kept);
        VEC_PUSH(*final, NO_ID);
    }
    VEC_SORT(profile->processes, compare_processes);
    VEC_FOREACH (process, profile->processes)
        final->items[intern_find(&registry->process_keys, &process->uid, sizeof(struct uid))] =
            process - profile->processes.items;
    VEC_FOREACH (process, profile->processes) {
        uint32_t parent =
            intern_find(&registry->process_keys, &process->parent_uid, sizeof(struct uid));
        process->parent = parent == NO_ID ? NO_ID : final->items[parent];
    }
}

/* Its clocks were read at different moments, and must fit together. */
static void settle_thread(struct registry_thread *entry, const struct process *process)
{
    struct thread *thread = &entry->thread;
    thread->calls = entry->halves[RUNNING_HALF].calls;
    thread->samples = entry->halves[RUNNING_HALF].samples;
    thread->system_ns = MIN(thread->system_ns, thread->cpu_ns);
    thread->profiler_ns = MIN(thread->profiler_ns, thread->cpu_ns);
    thread->unsampled_ns = MIN(thread->unsampled_ns, thread->cpu_ns - thread->profiler_ns);
    if (process->provenance == FROM_DUMP)
        thread->wall_ns = MAX(thread->wall_ns, thread->cpu_ns + MAX(0, thread->runnable_ns));
}

/* A process from a store of format 1 is as good as its dumps if they replaced all of its threads.
 */
static void settle_provenance(struct registry *registry)
{
    VEC_FOREACH (process, registry->processes)
        if (process->provenance == FROM_FIRST_STORE)
            process->provenance = FROM_FIRST_DUMP;
    VEC_FOREACH (entry, registry->threads)
        if (entry->halves[RUNNING_HALF].lacks_calling_lines)
            registry->processes.items[entry->thread.process].provenance = FROM_FIRST_STORE;
}

void registry_settle(struct registry *registry)
{
    settle_provenance(registry);
    VEC_FOREACH (entry, registry->threads)
        settle_thread(entry, &registry->processes.items[entry->thread.process]);
}

static void finish_threads(struct registry *registry, const id_vec *final_processes,
                           struct profile *profile)
{
    VEC_FOREACH (entry, registry->threads)
        entry->thread.process = final_processes->items[entry->thread.process];
    VEC_KEEP_IF(registry->threads, entry, entry->thread.process != NO_ID);
    VEC_SORT(registry->threads, compare_registry_threads);
    VEC_FOREACH (entry, registry->threads) {
        for (uint32_t id = entry->first_loss; id != NO_ID; id = registry->losses.items[id].next)
            if (registry->losses.items[id].count)
                VEC_PUSH(profile->losses,
                         {entry->thread.process, profile->threads.count,
                          registry->losses.items[id].kind, registry->losses.items[id].count});
        profile->processes.items[entry->thread.process].cpu_ns += entry->thread.cpu_ns;
        VEC_PUSH(profile->threads, entry->thread);
    }
}

void registry_finish(struct registry *registry, uint32_t only_run, struct profile *profile)
{
    SCOPED(vec_deinit) id_vec final_runs = {0};
    SCOPED(vec_deinit) id_vec final_processes = {0};
    finish_runs(registry, only_run, profile, &final_runs);
    finish_processes(registry, &final_runs, profile, &final_processes);
    finish_threads(registry, &final_processes, profile);
}

void registry_deinit(struct registry *registry)
{
    intern_deinit(&registry->run_keys);
    intern_deinit(&registry->process_keys);
    intern_deinit(&registry->thread_keys);
    intern_deinit(&registry->strings);
    vec_deinit(&registry->runs);
    vec_deinit(&registry->processes);
    vec_deinit(&registry->threads);
    vec_deinit(&registry->losses);
}
