#include "analyzer/merge/pool.h"
#include "tests/unit/unit.h"

#include <math.h>

static void check_pool(unsigned seed, uint32_t members, uint32_t stacks)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(tally_deinit) struct tally own = {0};
    SCOPED(tally_deinit) struct tally all = {0};
    SCOPED(costs_deinit) struct costs costs = {0};
    SCOPED(free_pointer) int64_t *places = xcalloc(members + 1, sizeof *places);
    uint64_t samples = 0;
    for (uint32_t stack = 0; stack < stacks; stack++) {
        uint64_t count = 1 + random_below(&seed, stack % 16 ? 3 : 200);
        tally_stack(&pool.joined, (struct stack_cost){stack, NO_ID, count});
        samples += count;
    }
    for (uint32_t member = 0; member < members; member++)
        places[member] = pool_join(&pool, 1 + random_below(&seed, 4000000), member ? 0 : samples);
    places[members] = pool.ns;
    pool_close(&pool);

    size_t rows = 0;
    for (uint32_t member = 0; member < members; member++) {
        int64_t left_ns = places[member + 1] - places[member];
        pool_share(&pool, places[member], left_ns, &own);
        tally_take(&own, &costs);
        tally_costs(&all, &costs);
        VEC_FOREACH (cost, costs.stacks)
            left_ns -= cost->ns;
        assert_int_equal(left_ns, 0);
        rows += costs.stacks.count;
    }
    assert_true(rows <= 40000 + 20 * members + stacks);

    tally_take(&all, &costs);
    assert_int_equal(costs.stacks.count, stacks);
    VEC_FOREACH (cost, costs.stacks) {
        double due = (double)pool.ns * pool.sampled.stacks.items[cost->stack].samples / samples;
        assert_true(fabs(cost->ns - due) <= 2.0 * members); /* a nanosecond of rounding or two */
    }
}

TEST(threads_and_stacks_keep_their_sums_in_few_rows)
{
    static const uint32_t sizes[] = {1, 2, 37, 3000};
    unsigned seed = 1;
    for (size_t members = 0; members < ARRAY_SIZE(sizes); members++)
        for (size_t stacks = 0; stacks < ARRAY_SIZE(sizes); stacks++)
            check_pool(seed++, sizes[members], sizes[stacks]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_stacks_keep_their_sums_in_few_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
