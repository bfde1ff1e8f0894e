/* SPDX-License-Identifier: MIT */
/* Decides when a thread is sampled by a perf event, and at what period.
 *
 * It runs in stretches, each with a new random period, so that no rhythm of the host's can stay in
 * step with it. An open event makes each of the thread's context switches dearer by microseconds,
 * mostly because the hardware's timer must be set anew if the event is due before the next tick. So
 * a thread that switches often gets the tick's own period, which halves that cost and is still
 * fair. Where even that is too dear the timer rests, and the tick samples the thread meanwhile. */
#pragma once

#include "runtime/support/sys.h"

struct perf_timer {
    void *event;          /* null while it rests */
    int64_t period_ns;    /* of that event */
    int64_t credit_ns;    /* the cost that it may still cause */
    int64_t rest_ns;      /* CPU time that must pass before it may start */
    int64_t unweighed_ns; /* CPU time in this stretch, less its weights and its missed periods */
    int64_t unheard_ns;   /* user time that ticks have seen since the last signal */
    uint32_t unheard_ticks;
    uint32_t silences; /* events in a row that never signalled */
    uint64_t random;
    uint32_t signals, signals_left; /* in the thread's life, and in this stretch */
    pid_t tid;
    bool is_leading_in, is_slow;
};

/* These take the calling thread's, with signals blocked. A new timer rests for `rest_ns`, which the
 * caller sets, and then starts at a review. */
void perf_timer_begin(struct perf_timer *timer, pid_t tid, int64_t now_ns);
/* Starts it at once, unless threads are beginning too fast for that. */
void perf_timer_start_early(struct perf_timer *timer, int64_t now_ns);

/* Lets CPU time pass. Returns how much of it no signal of this timer will speak for. */
int64_t perf_timer_pass(struct perf_timer *timer, int64_t elapsed_ns);

/* Returns the weight of a signal that came `gap_ns` of wall time after the last handler ended; zero
 * if it is to be ignored. */
int64_t perf_timer_weigh(struct perf_timer *timer, int64_t gap_ns);
/* Call for each tick that strikes user mode while the timer runs. */
void perf_timer_note_user_tick(struct perf_timer *timer);
/* Call for each signal. `is_marked` says that the kernel has marked it as the last. */
bool perf_timer_ends_stretch(struct perf_timer *timer, bool is_marked);
/* Begins the next stretch, after perf_timer_pass. Returns the rest of the time that the last one
 * has not spoken for. */
int64_t perf_timer_renew(struct perf_timer *timer);
/* Call every few milliseconds with what has happened since. It may start or stop the timer. */
void perf_timer_review(struct perf_timer *timer, int64_t elapsed_ns, uint32_t sleeps,
                       uint32_t preemptions);

/* Any thread may call this one. */
void perf_timer_stop(struct perf_timer *timer);

/* A number from 0 up to `bound`. */
int64_t perf_timer_draw(struct perf_timer *timer, int64_t bound);
