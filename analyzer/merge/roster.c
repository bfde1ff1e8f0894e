#include "analyzer/merge/roster.h"

#include <sys/param.h>

static const char *keep_string(struct roster *roster, const char *text)
{
    return intern_key(&roster->strings, intern_add_string(&roster->strings, text ?: ""));
}

static int compare_starts(const struct run *a, const struct run *b)
{
    return COMPARE(a->started_ns, b->started_ns) ?: strcmp(a->command, b->command);
}

uint32_t roster_run(struct roster *roster, struct run run)
{
    uint32_t id = intern_add(&roster->run_keys, &run.uid, sizeof run.uid);
    run.command = keep_string(roster, run.command);
    if (id == roster->runs.count)
        VEC_PUSH(roster->runs, run);
    struct run *kept = &roster->runs.items[id];
    kept->observed_cpu_ns = MAX(kept->observed_cpu_ns, run.observed_cpu_ns);
    if (compare_starts(&run, kept) < 0) {
        kept->started_ns = run.started_ns;
        kept->command = run.command;
    }
    return id;
}

uint32_t roster_process(struct roster *roster, struct process process)
{
    uint32_t id = intern_add(&roster->process_keys, &process.uid, sizeof process.uid);
    if (id == roster->processes.count) {
        process.host = keep_string(roster, process.host);
        process.executable = keep_string(roster, process.executable);
        process.command = keep_string(roster, process.command);
        VEC_PUSH(roster->processes, process);
    }
    struct process *kept = &roster->processes.items[id];
    kept->clock_cpu_ns = MAX(kept->clock_cpu_ns, process.clock_cpu_ns);
    kept->children_cpu_ns = MAX(kept->children_cpu_ns, process.children_cpu_ns);
    return id;
}

/* Counters and clocks only rise. Of equal snapshots, the better resolved is kept. */
static bool supersedes(const struct roster_thread *new, const struct roster_thread *old)
{
    const struct thread *a = &new->thread, *b = &old->thread;
    int counters = COMPARE(a->cpu_ns, b->cpu_ns) ?: COMPARE(a->calls, b->calls);
    int clocks = COMPARE(a->samples, b->samples) ?: COMPARE(a->wall_ns, b->wall_ns);
    int detail = COMPARE(old->missing_binaries, new->missing_binaries)
                     ?: COMPARE(new->costs.sites != 0, old->costs.sites != 0);
    return (counters ?: clocks ?: detail ?: strcmp(a->name, b->name)) > 0;
}

void roster_thread(struct roster *roster, struct roster_thread entry, const loss_vec *losses)
{
    uint64_t key[] = {entry.thread.process, entry.thread.serial};
    uint32_t id = intern_add(&roster->thread_keys, key, sizeof key);
    entry.thread.name = keep_string(roster, entry.thread.name);
    entry.first_loss = roster->losses.count;
    entry.loss_count = losses->count;
    if (id < roster->threads.count && !supersedes(&entry, &roster->threads.items[id]))
        return;
    VEC_RESIZE(roster->threads, intern_count(&roster->thread_keys));
    roster->threads.items[id] = entry;
    VEC_FOREACH (loss, *losses)
        VEC_PUSH(roster->losses, {.kind = keep_string(roster, loss->kind), .count = loss->count});
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return compare_starts(a, b) ?: memcmp(&a->uid, &b->uid, sizeof a->uid);
}

uint32_t roster_newest_run(const struct roster *roster)
{
    const struct run *newest = NULL;
    VEC_FOREACH (run, roster->runs)
        if (!newest || compare_runs(run, newest) > 0)
            newest = run;
    return newest ? newest - roster->runs.items : NO_ID;
}

static int compare_processes(const void *left, const void *right)
{
    const struct process *a = left, *b = right;
    int group = COMPARE(a->run, b->run) ?: COMPARE(a->rank, b->rank);
    return group ?: COMPARE(a->started_ns, b->started_ns) ?: memcmp(&a->uid, &b->uid, sizeof a->uid);
}

static int compare_threads(const void *left, const void *right)
{
    const struct roster_thread *a = left, *b = right;
    return COMPARE(a->thread.process, b->thread.process)
               ?: COMPARE(a->thread.serial, b->thread.serial);
}

/* `final` receives the final id for every id of the roster, here and below. */
static void finish_runs(const struct roster *roster, uint32_t only_run, struct profile *profile,
                        id_vec *final)
{
    VEC_RESIZE(*final, roster->runs.count);
    VEC_FOREACH (process, roster->processes) {
        bool wanted = only_run == NO_ID || process->run == only_run;
        if (wanted && !final->items[process->run]++)
            VEC_PUSH(profile->runs, roster->runs.items[process->run]);
    }
    VEC_SORT(profile->runs, compare_runs);
    VEC_FOREACH (id, *final)
        *id = NO_ID;
    for (uint32_t id = 0; id < profile->runs.count; id++)
        final->items[intern_find(&roster->run_keys, &profile->runs.items[id].uid,
                                 sizeof(struct uid))] = id;
}

static void finish_processes(const struct roster *roster, const id_vec *final_runs,
                             struct profile *profile, id_vec *final)
{
    VEC_FOREACH (process, roster->processes) {
        struct process kept = *process;
        kept.run = final_runs->items[process->run];
        kept.cpu_ns = 0;
        if (kept.run != NO_ID)
            VEC_PUSH(profile->processes, kept);
        VEC_PUSH(*final, NO_ID);
    }
    VEC_SORT(profile->processes, compare_processes);
    VEC_FOREACH (process, profile->processes)
        final->items[intern_find(&roster->process_keys, &process->uid, sizeof(struct uid))] =
            process - profile->processes.items;
    VEC_FOREACH (process, profile->processes) {
        uint32_t parent =
            intern_find(&roster->process_keys, &process->parent_uid, sizeof(struct uid));
        process->parent = parent == NO_ID ? NO_ID : final->items[parent];
    }
}

static void finish_threads(struct roster *roster, const id_vec *final_processes,
                           struct profile *profile)
{
    VEC_FOREACH (entry, roster->threads)
        entry->thread.process = final_processes->items[entry->thread.process];
    VEC_KEEP_IF(roster->threads, entry, entry->thread.process != NO_ID);
    VEC_SORT(roster->threads, compare_threads);
    VEC_FOREACH (entry, roster->threads) {
        for (size_t index = 0; index < entry->loss_count; index++) {
            const struct loss *loss = &roster->losses.items[entry->first_loss + index];
            VEC_PUSH(profile->losses,
                     {entry->thread.process, profile->threads.count, loss->kind, loss->count});
        }
        profile->processes.items[entry->thread.process].cpu_ns += entry->thread.cpu_ns;
        VEC_PUSH(profile->threads, entry->thread);
    }
}

void roster_finish(struct roster *roster, uint32_t only_run, struct profile *profile)
{
    SCOPED(vec_deinit) id_vec final_runs = {0};
    SCOPED(vec_deinit) id_vec final_processes = {0};
    finish_runs(roster, only_run, profile, &final_runs);
    finish_processes(roster, &final_runs, profile, &final_processes);
    finish_threads(roster, &final_processes, profile);
}

void roster_deinit(struct roster *roster)
{
    intern_deinit(&roster->run_keys);
    intern_deinit(&roster->process_keys);
    intern_deinit(&roster->thread_keys);
    intern_deinit(&roster->strings);
    vec_deinit(&roster->runs);
    vec_deinit(&roster->processes);
    vec_deinit(&roster->threads);
    vec_deinit(&roster->losses);
}
