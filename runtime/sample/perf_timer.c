/* SPDX-License-Identifier: MIT */
#include "runtime/sample/perf_timer.h"

#include "runtime/process/image.h"
#include "runtime/sample/perf_event.h"

#include <sys/param.h>

enum {
    LEAST_STRETCH = 48, /* in signals; later ones are longer, since a new event is dear */
    MOST_STRETCH = 512,
    PLENTY_OF_SIGNALS = 200,
    /* In a nested virtual machine; less on bare metal. */
    SWITCH_COST_NS = 12000,
    SLOW_SWITCH_COST_NS = 6000,
    COST_SHARE = 12, /* switches may cost one part in this many of the CPU time */
    FIRST_CREDIT_NS = 1000000,
    MOST_CREDIT_NS = 4000000,
    RETRY_NS = 100000000,
    UNHEARD_PERIODS = 6,
    MOST_SILENCES = 2,
    /* So many threads get an event as they start, and then one more in each interval. */
    EARLY_STARTS = 64,
    EARLY_START_INTERVAL_NS = 32000000,
};

int64_t perf_timer_draw(struct perf_timer *timer, int64_t bound)
{
    timer->random += UINT64_C(0x632be59bd9b4e019);
    return (dump_hash_word(dump_hash_word(0, timer->random), 0) >> 1) % bound;
}

void perf_timer_stop(struct perf_timer *timer)
{
    perf_event_close(EXCHANGE(timer->event, NULL));
}

static void open_stretch(struct perf_timer *timer, int64_t period_ns, unsigned count)
{
    perf_timer_stop(timer);
    timer->period_ns = period_ns;
    timer->unweighed_ns = timer->unheard_ns = timer->unheard_ticks = 0;
    timer->is_leading_in = count == 1;
    timer->signals_left = count;
    STORE(timer->event, perf_event_open_own(timer->tid, period_ns, count));
    timer->rest_ns = timer->event ? 0 : RETRY_NS;
}

/* The kernel marks the last signal, unless two periods end at once. */
bool perf_timer_ends_stretch(struct perf_timer *timer, bool is_marked)
{
    return timer->event && (!--timer->signals_left || is_marked);
}

static int64_t mean_period(const struct perf_timer *timer)
{
    return timer->is_slow ? MAX(image.period_ns, image.tick_ns) : image.period_ns;
}

/* Where an interrupt is dear, the usual rate costs all of 3%. A thread with plenty of samples can
 * spare one in nine, and its long stretches need less variety. */
static int64_t draw_period(struct perf_timer *timer)
{
    int64_t mean_ns = mean_period(timer);
    if (image.rate_is_usual && timer->signals >= PLENTY_OF_SIGNALS)
        return mean_ns * 17 / 16 + perf_timer_draw(timer, mean_ns / 8);
    return mean_ns * 7 / 8 + perf_timer_draw(timer, mean_ns / 4);
}

int64_t perf_timer_renew(struct perf_timer *timer)
{
    int64_t rest_ns = timer->unweighed_ns;
    open_stretch(timer, draw_period(timer), MIN(LEAST_STRETCH + timer->signals / 2, MOST_STRETCH));
    return rest_ns;
}

/* A first signal at a random point of the period gives each moment the same chance, however soon
 * the thread ends. */
static void start(struct perf_timer *timer)
{
    open_stretch(timer, 1 + perf_timer_draw(timer, mean_period(timer)), 1);
}

static bool may_start_early(int64_t now_ns)
{
    static _Alignas(8) int64_t booked_until_ns;
    int64_t booked_ns = LOAD(booked_until_ns);
    do
        if (booked_ns > now_ns + (int64_t)EARLY_STARTS * EARLY_START_INTERVAL_NS)
            return false;
    while (!COMPARE_EXCHANGE(booked_until_ns, booked_ns,
                             MAX(booked_ns, now_ns) + EARLY_START_INTERVAL_NS));
    return true;
}

void perf_timer_begin(struct perf_timer *timer, pid_t tid, int64_t now_ns)
{
    *timer = (struct perf_timer){.credit_ns = FIRST_CREDIT_NS,
                                 .random = dump_hash_word(now_ns, tid),
                                 .tid = tid,
                                 .is_slow = image.period_ns >= image.tick_ns};
}

/* A thread whose work is in step with the tick may never meet one, and so never start late. */
void perf_timer_start_early(struct perf_timer *timer, int64_t now_ns)
{
    if (perf_events_are_allowed() && may_start_early(now_ns))
        start(timer);
}

/* A period that ends in the kernel sends no signal. */
int64_t perf_timer_pass(struct perf_timer *timer, int64_t elapsed_ns)
{
    if (!timer->event)
        return elapsed_ns;
    int64_t period_ns = timer->is_leading_in ? mean_period(timer) : timer->period_ns;
    timer->unweighed_ns = MAX(timer->unweighed_ns + elapsed_ns, -period_ns);
    int64_t missed_ns = MAX(0, timer->unweighed_ns - period_ns / 8) / period_ns * period_ns;
    timer->unweighed_ns -= missed_ns;
    return missed_ns;
}

/* A period includes the handler's time, and a gap does not. Signals that were queued have none. */
int64_t perf_timer_weigh(struct perf_timer *timer, int64_t gap_ns)
{
    if (!timer->event || (!timer->is_leading_in && gap_ns < timer->period_ns / 8))
        return 0;
    int64_t weight_ns = MIN(timer->period_ns, gap_ns);
    timer->unweighed_ns -= weight_ns;
    timer->unheard_ns = timer->unheard_ticks = timer->silences = 0;
    timer->signals += timer->signals < UINT32_MAX;
    return timer->is_leading_in ? mean_period(timer) : weight_ns;
}

/* The host may have turned its perf events off, or the last signal of a stretch may have been lost
 * to a full queue or to libc's own handler. A false alarm only costs a new event. */
static void restart_if_silent(struct perf_timer *timer)
{
    if (!timer->event || timer->unheard_ticks < 2 ||
        timer->unheard_ns < UNHEARD_PERIODS * mean_period(timer))
        return;
    if (++timer->silences < MOST_SILENCES) {
        start(timer);
    } else {
        perf_timer_stop(timer);
        timer->rest_ns = RETRY_NS;
    }
}

void perf_timer_note_user_tick(struct perf_timer *timer)
{
    timer->unheard_ticks++;
    timer->unheard_ns += image.tick_ns;
}

static void start_at_pace(struct perf_timer *timer, bool is_slow)
{
    timer->is_slow = is_slow;
    start(timer);
}

void perf_timer_review(struct perf_timer *timer, int64_t elapsed_ns, uint32_t sleeps,
                       uint32_t preemptions)
{
    int64_t allowance_ns = elapsed_ns / COST_SHARE, switches = sleeps + (int64_t)preemptions;
    int64_t cost_ns = switches * (timer->is_slow ? SLOW_SWITCH_COST_NS : SWITCH_COST_NS);
    bool affords_usual =
        image.period_ns < image.tick_ns && switches * SWITCH_COST_NS <= allowance_ns;
    bool affords_slow = switches * SLOW_SWITCH_COST_NS <= allowance_ns;
    timer->credit_ns += allowance_ns - (timer->event ? cost_ns : 0);
    timer->credit_ns = MIN(timer->credit_ns, MOST_CREDIT_NS);
    timer->rest_ns -= MIN(timer->rest_ns, elapsed_ns);
    restart_if_silent(timer);
    if (!timer->event) {
        if (!timer->rest_ns && timer->credit_ns >= FIRST_CREDIT_NS && affords_slow &&
            perf_events_are_allowed())
            start_at_pace(timer, !affords_usual);
    } else if (timer->credit_ns < 0 && !timer->is_slow && affords_slow) {
        timer->credit_ns = FIRST_CREDIT_NS;
        start_at_pace(timer, true);
    } else if (timer->credit_ns < 0) {
        perf_timer_stop(timer);
    } else if (timer->is_slow && affords_usual && timer->credit_ns == MOST_CREDIT_NS) {
        start_at_pace(timer, false);
    }
}
