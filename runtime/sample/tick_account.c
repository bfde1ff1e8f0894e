/* SPDX-License-Identifier: MIT */
#include "runtime/sample/tick_account.h"

#include "runtime/support/bytes.h"

#include <sys/param.h>

enum {
    SLACK_TICKS = 3,
    CHANCE_SIGMAS = 4,
    LONG_GAP_TICKS = 16,
    LEAST_UNEVEN_TICKS = 10,
    PHASE_CYCLE_NS = 200000000, /* a multiple of the periods that timers usually have */
    LONGEST_BEAT_TICKS = 5,     /* a longer cycle is sampled at enough points */
    LEAST_BEATS = 36,
    FACTOR_ONE = 1024,
    MOST_DOUBTFUL_FACTOR = FACTOR_ONE * 3 / 2,
};

void tick_account_clear(struct tick_account *account)
{
    if (account->window.runs)
        memset(account->phases, 0, sizeof account->phases);
    account->window = (struct tick_window){0};
    account->was_uneven = false;
}

void tick_account_add(struct tick_account *account, struct tick_sample sample, int64_t met_ns,
                      int64_t now_ns, int64_t tick_ns)
{
    struct tick_window *window = &account->window;
    uint64_t number = now_ns / tick_ns, phases = MIN(PHASE_CYCLE_NS / tick_ns, TICK_MOST_PHASES);
    if (window->count == TICK_WINDOW_SAMPLES)
        return;
    if (number - account->last_number > (uint64_t)(met_ns / tick_ns)) {
        window->runs++;
        window->same_phase += account->phases[number % phases]++;
    }
    account->last_number = number;
    window->met_ns += met_ns;
    sample.number = number;
    account->items[window->count++] = sample;
}

static bool is_beyond_chance(int64_t excess, int64_t variance)
{
    return excess > 0 && excess > variance * CHANCE_SIGMAS * CHANCE_SIGMAS / excess;
}

/* A stretch of running meets its length in ticks, give or take one. The kernel's share of a thread
 * is in stretches that nothing counts. */
static bool is_off(const struct tick_window *window, int64_t tick_ns)
{
    int64_t variance = MAX(window->due_ns, window->met_ns) / tick_ns;
    if (!window->other_ns)
        variance = MIN(variance, (window->sleeps + (int64_t)window->preemptions) / 4);
    int64_t gap_ns = window->due_ns - window->met_ns;
    return is_beyond_chance(MAX(gap_ns, -gap_ns) / tick_ns - SLACK_TICKS, variance);
}

/* Only a thread that sleeps or yields can be in step with the tick. Preemption moves where the
 * ticks fall in time, but not where they fall in the program. */
static bool may_be_in_step(const struct tick_window *window, int64_t tick_ns)
{
    int64_t ticks = (window->due_ns + window->other_ns) / tick_ns;
    return window->sleeps > ticks / 8 + SLACK_TICKS ||
           window->preemptions > 4 * ticks + SLACK_TICKS;
}

/* Bursts that begin at a few phases are sampled at the same few points, even if the sum is right.
 */
static bool keeps_its_phase(const struct tick_window *window, int64_t tick_ns)
{
    int64_t runs = window->runs, phases = MIN(PHASE_CYCLE_NS / tick_ns, TICK_MOST_PHASES);
    int64_t expected = runs * (runs - 1) / 2 / phases;
    return runs >= window->count / 8 && window->sleeps >= runs / 2 &&
           is_beyond_chance(window->same_phase - expected - 2 * SLACK_TICKS, expected * 3 / 2);
}

/* In `beat` ticks. With a beat of one, stretches without any sleep are left out. */
static uint64_t usual_sleeps(const struct tick_account *account, uint32_t beat)
{
    uint64_t sleeps = 0, ticks = 0;
    for (const struct tick_sample *item = account->items + 1;
         item < account->items + account->window.count; item++) {
        sleeps += item->sleeps - item[-1].sleeps;
        if (beat > 1 || item->sleeps != item[-1].sleeps)
            ticks += item->number - item[-1].number;
    }
    return ticks ? (sleeps * beat + ticks / 2) / ticks : 0;
}

/* Whether the thread sleeps equally often in every `beat` ticks. Work that drifts past the ticks
 * gains or misses a sleep in each passing. A loop that falls behind on a busy core misses some too,
 * but it is preempted, or goes without sleep while it catches up. That matters most with a beat of
 * one tick, which leaves all samples at one point. */
static bool keeps_beat(const struct tick_account *account, uint32_t beat)
{
    const struct tick_sample *before[LONGEST_BEAT_TICKS] = {0};
    uint64_t usual = usual_sleeps(account, beat);
    uint32_t kept = 0, gains = 0, slips = 0, behind = 0, last_sleeps = 1;
    bool was_early = false;
    for (const struct tick_sample *item = account->items;
         item < account->items + account->window.count; item++) {
        const struct tick_sample *other = before[item->number % beat];
        before[item->number % beat] = item;
        if (!other)
            continue;
        uint32_t sleeps = item->sleeps - other->sleeps;
        int64_t excess = (int64_t)(sleeps - (item->number - other->number) / beat * usual);
        if (!excess)
            kept += last_sleeps != 0; /* a lone sleep between long stretches of work is no beat */
        else if (excess == -1 && was_early) /* a tick in the call to sleep is signalled after it */
            gains--;
        else if (excess > 0)
            gains++;
        else if (beat == 1 && !sleeps && !last_sleeps)
            behind++;
        else
            slips++;
        last_sleeps = sleeps;
        was_early = excess == 1 || (was_early && !excess);
    }
    uint32_t excused = beat == 1 ? 1 + behind + MIN(account->window.preemptions, kept / 8) : 0;
    uint32_t evidence = kept + MIN(behind, 2 * kept);
    return usual && evidence >= LEAST_BEATS && gains <= 1 &&
           gains + slips <= MIN(excused, evidence / 4);
}

/* A loop that is nearly always met, or met at its edge half of the time, has neither a wrong sum
 * nor runs that keep a phase. */
static bool keeps_any_beat(const struct tick_account *account)
{
    for (uint32_t beat = 1; beat <= LONGEST_BEAT_TICKS; beat++)
        if (keeps_beat(account, beat))
            return true;
    return false;
}

static void scale_samples(struct tick_account *account, int64_t factor)
{
    for (const struct tick_sample *item = account->items;
         item < account->items + account->window.count; item++)
        if (item->samples)
            STORE(item->samples->weight_ns, item->samples->weight_ns - item->weight_ns +
                                                item->weight_ns * factor / FACTOR_ONE);
}

static struct tick_verdict close_window(struct tick_account *account, bool is_uneven,
                                        int64_t most_factor, int64_t tick_ns)
{
    const struct tick_window *window = &account->window;
    int64_t due_ns = MAX(0, window->due_ns);
    int64_t factor = window->met_ns ? due_ns * FACTOR_ONE / window->met_ns : 0;
    scale_samples(account, MIN(factor, most_factor));
    struct tick_verdict verdict = {0};
    if (!window->met_ns || factor > most_factor)
        verdict.unsampled_ns = due_ns - window->met_ns * most_factor / FACTOR_ONE;
    /* A few ticks are not worth an alarm, nor is a little system time beside the perf timer. */
    bool is_worth_telling =
        account->was_uneven || MAX(due_ns, window->met_ns) >= LEAST_UNEVEN_TICKS * tick_ns;
    if (is_uneven && is_worth_telling && due_ns > window->other_ns / 4)
        verdict.uneven_ns = due_ns;
    tick_account_clear(account);
    account->was_uneven = is_uneven;
    return verdict;
}

struct tick_verdict tick_account_review(struct tick_account *account, int64_t tick_ns,
                                        bool must_close)
{
    struct tick_window *window = &account->window;
    while (window->reviewed < window->count)
        account->items[window->reviewed++].sleeps = window->sleeps;
    bool is_doubtful = may_be_in_step(window, tick_ns), is_wrong = is_off(window, tick_ns);
    bool has_long_gap = window->due_ns - window->met_ns > LONG_GAP_TICKS * tick_ns;
    if (is_wrong && (is_doubtful || has_long_gap))
        return close_window(account, true, FACTOR_ONE, tick_ns);
    if (!must_close && window->count < TICK_WINDOW_SAMPLES && !(is_wrong && window->count))
        return (struct tick_verdict){0};
    if (!is_doubtful)
        return close_window(account, false, (LONG_GAP_TICKS + 1) * FACTOR_ONE, tick_ns);
    bool is_much_missed =
        window->due_ns > window->met_ns * MOST_DOUBTFUL_FACTOR / FACTOR_ONE + SLACK_TICKS * tick_ns;
    if (keeps_its_phase(window, tick_ns) || keeps_any_beat(account) || is_much_missed ||
        (must_close && account->was_uneven))
        return close_window(account, true, FACTOR_ONE, tick_ns);
    return close_window(account, false, MOST_DOUBTFUL_FACTOR, tick_ns);
}
