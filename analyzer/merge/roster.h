/* The runs, processes and threads of a merge, each once however many inputs hold it.
 * One thread at a time. */
#pragma once

#include "analyzer/merge/spill.h"

struct roster_thread {
    struct thread thread; /* start_function is a draft id */
    struct spilled costs;
    size_t missing_binaries; /* in the input that it came from */
    size_t first_loss, loss_count;
};

typedef VEC(struct loss) loss_vec;

/* Starts as {0}. */
struct roster {
    struct intern run_keys, process_keys, thread_keys, strings;
    VEC(struct run) runs;
    VEC(struct process) processes;
    VEC(struct roster_thread) threads;
    loss_vec losses;
};

/* A run starts when its first process does, and takes that one's command. */
uint32_t roster_run(struct roster *roster, struct run run);
/* process.run is an id from roster_run. */
uint32_t roster_process(struct roster *roster, struct process process);
/* Of two snapshots of a thread, the later is kept. Only the losses' kinds and counts are read. */
void roster_thread(struct roster *roster, struct roster_thread entry, const loss_vec *losses);

/* NO_ID if there is none. */
uint32_t roster_newest_run(const struct roster *roster);

/* Fills the profile's runs, processes, threads and their losses in their final order, from one run
 * or, given NO_ID, from all. Afterwards roster.threads lies beside profile.threads. The profile
 * borrows strings from the roster. */
void roster_finish(struct roster *roster, uint32_t only_run, struct profile *profile);
void roster_deinit(struct roster *roster);
