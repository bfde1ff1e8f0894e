/* SPDX-License-Identifier: MIT */
/* Compares the ticks that met a thread with the CPU time that they must speak for.
 *
 * Ticks are fair samples unless the thread's work is in step with them. So samples are first given
 * a tick's weight each, and then fitted to the clock a window at a time. Where the two disagree by
 * more than chance explains, or the thread wakes and sleeps in time with the ticks, no sample
 * is made heavier: the rest is unsampled, and the window is reported as uneven. */
#pragma once

#include "formats/dump/format.h"

#include <stdbool.h>

enum { TICK_WINDOW_SAMPLES = 128, TICK_MOST_PHASES = 200 };

/* Zeros are the empty account. */
struct tick_account {
    struct tick_window {
        int64_t due_ns;   /* what the ticks must speak for */
        int64_t other_ns; /* what the perf timer spoke for meanwhile */
        int64_t met_ns;
        uint32_t sleeps, preemptions;
        uint32_t count, reviewed;
        uint32_t runs;       /* of consecutive ticks that met the thread */
        uint32_t same_phase; /* pairs of runs that began at the same phase */
    } window;
    bool was_uneven;
    uint64_t last_number;
    uint8_t phases[TICK_MOST_PHASES];
    struct tick_sample {
        struct dump_samples *samples; /* null if the tick was not recorded */
        int64_t weight_ns;            /* what it has added to them */
        uint32_t number, sleeps;      /* set here: the tick's, and the window's until then */
    } items[TICK_WINDOW_SAMPLES];
};

struct tick_verdict {
    int64_t unsampled_ns, uneven_ns;
};

void tick_account_clear(struct tick_account *account);

/* Notes that `met_ns` worth of ticks ended at the monotonic time `now_ns`. Review after each. */
void tick_account_add(struct tick_account *account, struct tick_sample sample, int64_t met_ns,
                      int64_t now_ns, int64_t tick_ns);

/* If the window is full or off, or `must_close`, this corrects its samples and begins another. */
struct tick_verdict tick_account_review(struct tick_account *account, int64_t tick_ns,
                                        bool must_close);
