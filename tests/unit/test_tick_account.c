/* Simulates threads against a tick of 4 ms, so that every outcome is certain. */
#include "runtime/sample/tick_account.h"
#include "tests/unit/unit.h"

#define MS INT64_C(1000000)
#define TICK_NS (4 * MS)

struct simulation {
    struct tick_account account;
    int64_t now_ns;
    struct tick_verdict sum;
    struct dump_samples functions[3];
};

static void review(struct simulation *run, bool must_close)
{
    struct tick_verdict verdict = tick_account_review(&run->account, TICK_NS, must_close);
    run->sum.unsampled_ns += verdict.unsampled_ns;
    run->sum.uneven_ns += verdict.uneven_ns;
}

static void work(struct simulation *run, int function, int64_t ns)
{
    for (int64_t end_ns = run->now_ns + ns; run->now_ns < end_ns;) {
        int64_t tick_ns = (run->now_ns / TICK_NS + 1) * TICK_NS;
        int64_t until_ns = tick_ns < end_ns ? tick_ns : end_ns;
        run->account.window.due_ns += until_ns - run->now_ns;
        run->now_ns = until_ns;
        if (until_ns != tick_ns)
            break;
        run->functions[function].weight_ns += TICK_NS;
        tick_account_add(&run->account, (struct tick_sample){&run->functions[function], TICK_NS},
                         TICK_NS, tick_ns, TICK_NS);
        review(run, false);
    }
}

static void sleep_until(struct simulation *run, int64_t ns)
{
    run->account.window.sleeps++;
    run->now_ns = ns;
}

static int64_t spoken_for(const struct simulation *run)
{
    return run->functions[0].weight_ns + run->functions[1].weight_ns + run->functions[2].weight_ns;
}

TEST(steady_work_is_fitted_to_the_clock)
{
    struct simulation run = {.now_ns = MS};
    work(&run, 0, 3001 * MS);
    work(&run, 1, 1002 * MS);
    review(&run, true);
    assert_int_equal(run.sum.unsampled_ns + run.sum.uneven_ns, 0);
    assert_uint_in_range(spoken_for(&run), 4000 * MS, 4003 * MS);
    assert_uint_in_range(run.functions[1].weight_ns, 996 * MS, 1008 * MS);
}

TEST(an_hour_of_random_bursts_raises_almost_no_alarm)
{
    struct simulation run = {0};
    unsigned short seed[3] = {1, 2, 3};
    int64_t used_ns = 0;
    while (used_ns < 3600000 * MS) {
        int64_t burst_ns = nrand48(seed) % (6 * MS);
        sleep_until(&run, run.now_ns + nrand48(seed) % (20 * MS));
        work(&run, 0, burst_ns);
        used_ns += burst_ns;
    }
    review(&run, true);
    assert_uint_in_range(run.sum.uneven_ns, 0, used_ns / 2000);
    assert_uint_in_range(spoken_for(&run), used_ns - used_ns / 500, used_ns);
}

/* At some of these phases the number of ticks is right, and only their places are not. */
TEST(stages_on_a_timer_are_reported_at_every_phase)
{
    static const int64_t periods_ms[] = {4, 10, 20};
    for (size_t i = 0; i < sizeof periods_ms / sizeof *periods_ms; i++)
        for (int64_t phase_ns = MS / 20; phase_ns < TICK_NS; phase_ns += MS / 10) {
            struct simulation run = {0};
            int64_t period_ns = periods_ms[i] * MS;
            for (int64_t start_ns = phase_ns; start_ns < 2000 * MS; start_ns += period_ns) {
                sleep_until(&run, start_ns);
                for (int stage = 0; stage < 3; stage++)
                    work(&run, stage, period_ns * 2 / 15);
            }
            review(&run, true);
            assert_uint_in_range(run.sum.uneven_ns, 700 * MS, 800 * MS);
        }
}

static int64_t uneven_percent(int64_t period_ns, int64_t phase_ns, int64_t busy_ns,
                              int64_t jitter_ns)
{
    struct simulation run = {0};
    unsigned short seed[3] = {1, 2, 3};
    int64_t used_ns = 0;
    for (int64_t start_ns = phase_ns; used_ns < 2000 * MS; start_ns += period_ns) {
        int64_t ns = busy_ns + nrand48(seed) % jitter_ns;
        sleep_until(&run, start_ns);
        work(&run, 0, ns);
        used_ns += ns;
    }
    review(&run, true);
    return 100 * run.sum.uneven_ns / used_ns;
}

TEST(a_loop_that_the_tick_meets_at_its_edge_is_reported)
{
    assert_uint_in_range(uneven_percent(TICK_NS, 2 * MS, 2 * MS - MS / 20, MS / 10), 90, 100);
}

TEST(a_loop_that_hardly_sleeps_is_reported_at_every_phase)
{
    static const int64_t periods_ms[] = {1, 2, 4, 8, 10, 20};
    for (size_t i = 0; i < sizeof periods_ms / sizeof *periods_ms; i++)
        for (int64_t phase_ns = MS / 25; phase_ns < TICK_NS; phase_ns += MS / 10) {
            int64_t period_ns = periods_ms[i] * MS;
            assert_uint_in_range(uneven_percent(period_ns, phase_ns, period_ns * 95 / 100, 1), 90,
                                 100);
        }
}

TEST(a_loop_that_drifts_past_the_tick_raises_no_alarm)
{
    static const int64_t periods_us[] = {1070, 2130, 3700, 4167, 4400, 11610, 21333};
    for (size_t i = 0; i < sizeof periods_us / sizeof *periods_us; i++)
        for (int64_t percent = 50; percent < 100; percent += 40)
            assert_int_equal(uneven_percent(periods_us[i] * 1000, MS / 25,
                                            periods_us[i] * 10 * percent, MS / 50),
                             0);
}

TEST(a_bystander_does_not_get_the_missed_time)
{
    struct simulation run = {0};
    for (int burst = 0; burst < 1000; burst++) {
        sleep_until(&run, burst * TICK_NS + MS);
        work(&run, 0, MS);
    }
    work(&run, 1, 10 * MS);
    review(&run, true);
    assert_uint_in_range(run.functions[1].weight_ns, 8 * MS, 12 * MS);
    assert_uint_in_range(run.sum.unsampled_ns, 998 * MS, 1002 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_work_is_fitted_to_the_clock),
        cmocka_unit_test(an_hour_of_random_bursts_raises_almost_no_alarm),
        cmocka_unit_test(stages_on_a_timer_are_reported_at_every_phase),
        cmocka_unit_test(a_loop_that_the_tick_meets_at_its_edge_is_reported),
        cmocka_unit_test(a_loop_that_hardly_sleeps_is_reported_at_every_phase),
        cmocka_unit_test(a_loop_that_drifts_past_the_tick_raises_no_alarm),
        cmocka_unit_test(a_bystander_does_not_get_the_missed_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
