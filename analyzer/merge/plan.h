/* Decides whose samples speak for each thread's CPU time: its own, its pool's, or none. */
#pragma once

#include "analyzer/merge/numbering.h"
#include "analyzer/merge/pool.h"
#include "analyzer/merge/roster.h"

struct thread_plan {
    uint32_t pool;      /* NO_ID for a thread that is long enough on its own */
    uint32_t unsampled; /* the stack that takes the time that no sample speaks for, if any */
    int64_t place;      /* in its pool */
};

/* Starts as {0}. */
struct plan {
    VEC(struct thread_plan) threads;
    VEC(struct pool) pools;
    uint32_t profiler; /* the stack [profiler]; NO_ID if no thread measured any such time */
};

/* The three steps go around those of the numbering: the first adds stacks to the catalog, the
 * second marks them as used, and the third takes their final ids and fills the pools. */
void plan_init(struct plan *plan, const struct profile *profile, struct catalog *catalog);
void plan_use(const struct plan *plan, struct numbering *numbering);
bool plan_finish(struct plan *plan, const struct numbering *numbering, const struct roster *roster,
                 const struct spill *spill, struct error *error);

/* Adds the stacks that a thread recorded to a tally, with all of its CPU time shared out. */
void plan_time(const struct plan *plan, const struct profile *profile, uint32_t id,
               struct costs *recorded, struct tally *tally);
void plan_deinit(struct plan *plan);
