/* Runs a thread's perf timer against a made-up kernel with a tick of 4 ms. */
#include "runtime/process/image.h"
#include "runtime/sample/perf_event.h"
#include "runtime/sample/perf_timer.h"
#include "tests/unit/unit.h"

#define MS INT64_C(1000000)
#define TICK_NS (4 * MS)

struct image image;

static struct event {
    int64_t period_ns, left_ns;
} made_up;
static unsigned opened;

bool perf_events_are_allowed(void)
{
    return true;
}

void *perf_event_open_own(UNUSED pid_t tid, int64_t period_ns, UNUSED unsigned count)
{
    opened++;
    made_up = (struct event){period_ns, period_ns};
    return &made_up;
}

void perf_event_close(UNUSED void *event)
{
}

static struct perf_timer begin(int64_t period_ns, bool rate_is_usual)
{
    image.tick_ns = TICK_NS;
    image.period_ns = period_ns;
    image.rate_is_usual = rate_is_usual;
    struct perf_timer timer;
    perf_timer_begin(&timer, 1, 1);
    opened = 0;
    return timer;
}

/* Returns the signals in each second. */
static int64_t run(struct perf_timer *timer, int64_t ms, int64_t switches_a_second)
{
    int64_t signals = 0, ticks = ms * MS / TICK_NS;
    for (int64_t tick = 0; tick < ticks; tick++) {
        int64_t left_ns = TICK_NS;
        for (; timer->event && made_up.left_ns <= left_ns; signals++) {
            left_ns -= made_up.left_ns;
            made_up.left_ns = made_up.period_ns;
            perf_timer_weigh(timer, made_up.period_ns);
            if (perf_timer_ends_stretch(timer, false))
                perf_timer_renew(timer);
        }
        made_up.left_ns -= left_ns;
        perf_timer_review(timer, TICK_NS, switches_a_second * TICK_NS / NS_PER_SECOND, 0);
    }
    return signals * 1000 / ms;
}

TEST(the_usual_rate_eases_in_a_long_thread)
{
    struct perf_timer timer = begin(MS, true);
    assert_uint_in_range(run(&timer, 200, 0), 880, 1150);
    assert_uint_in_range(run(&timer, 100000, 0), 875, 905);
}

TEST(a_chosen_rate_holds)
{
    struct perf_timer timer = begin(MS, false);
    assert_uint_in_range(run(&timer, 100000, 0), 980, 1020);
}

TEST(the_pace_follows_the_switches)
{
    struct perf_timer timer = begin(MS, false);
    assert_uint_in_range(run(&timer, 20000, 6000), 950, 1050);
    assert_uint_in_range(run(&timer, 20000, 10000), 230, 275);
    assert_uint_in_range(run(&timer, 20000, 20000), 0, 2);
    assert_uint_in_range(run(&timer, 20000, 10000), 230, 275);
    assert_uint_in_range(run(&timer, 20000, 100), 950, 1050);
}

TEST(a_rate_below_the_ticks_has_one_pace)
{
    struct perf_timer timer = begin(10 * MS, false);
    for (int turn = 0; turn < 100; turn++)
        run(&timer, 200, turn % 2 ? 10000 : 0);
    assert_uint_in_range(opened, 1, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_rate_eases_in_a_long_thread),
        cmocka_unit_test(a_chosen_rate_holds),
        cmocka_unit_test(the_pace_follows_the_switches),
        cmocka_unit_test(a_rate_below_the_ticks_has_one_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
