/* The part of a look that must be quick: it reads the thread's state and copies its stack. */
#pragma once

#include "analyzer/watch/thread.h"

struct glance {
    int64_t time;
    struct task_clocks clocks;
    enum task_state state;
    bool has_run;         /* since the last look */
    bool is_where_it_was; /* it is blocked with the stack that the last look found */
    /* If it is blocked anywhere else. */
    struct kernel_entry entry;
    struct stack_copy stack;
    int64_t checked;    /* when it was looked at again after that copy, or 0 */
    bool has_woken;     /* before the copy was whole */
    uint64_t own_turns; /* the watcher's, as the glance began */
    double extra_share; /* of a slot, for the waits like this one that looks come too late for */
    _Alignas(16) unsigned char bytes[];
};

/* The caller frees it. `memory` is /proc/PID/mem. */
struct glance *glance_at(struct watched_thread *thread, int memory);
/* The same in two steps, for threads that may be in a brief wait. */
struct glance *glance_begin(struct watched_thread *thread);
void glance_finish(struct watched_thread *thread, struct glance *glance, int memory,
                   const struct pace *pace);
/* May replace the thread's glance. Returns whether it gave up the core to try. */
bool glance_at_next_wait(struct watched_thread *thread, int memory, const struct pace *pace);

/* Whether the thread has had a core since, so that its stack may have changed. */
bool has_run_since(struct watched_thread *thread, const struct glance *glance);
/* Makes later copies as large as a walk of this one turned out to need. */
void fit_next_copy(struct watched_thread *thread, const struct glance *glance);
