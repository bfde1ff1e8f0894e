/* SPDX-License-Identifier: MIT */
/* A slot is all that the runtime keeps for a thread. When the thread is gone, the next new one
 * takes the slot over with its dump, so that files and memory follow concurrency.
 *
 * Slots are never freed. Call these with signals blocked. */
#pragma once

#include "runtime/counting.h"
#include "runtime/sampler.h"
#include "runtime/writer.h"

enum slot_state {
    SLOT_CLAIMED, /* for a thread that has not begun */
    SLOT_RUNNING,
    SLOT_RETIRED, /* its thread is ending, and may yet run counted code */
};

/* Most of its pages are never touched. */
struct slot {
    char signal_stack[SIGNAL_STACK_SIZE];
    _Alignas(64) char work_stack[48 * 1024];
    struct slot *next, *next_retired;
    enum slot_state state;
    pid_t tid; /* zero if no thread has it */
    bool is_busy;
    bool starts_in_main;
    unsigned destructor_rounds;
    struct thread_start start;
    int64_t cpu_base_ns, wall_base_ns;
    struct counting counting;
    struct writer writer;
    struct sampler sampler;
};

/* Null if memory has run out. */
struct slot *slot_claim(void);
void slot_mark_running(struct slot *slot);
void slot_retire(struct slot *slot);

/* The list of all slots, which any thread may walk. */
struct slot *slot_first(void);
/* No slot passes to another thread while `visit` runs. */
void slots_visit_running(void (*visit)(struct slot *));
/* The same for one thread, in constant time; it may miss when thousands run. */
void slot_visit_thread(pid_t tid, void (*visit)(struct slot *, const void *), const void *argument);

/* In a forked child: forgets every slot but this one, which may be null. */
void slots_begin_child(struct slot *survivor);
