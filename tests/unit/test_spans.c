#include "analyzer/symbols/spans.h"
#include "base/intern.h"
#include "tests/unit/unit.h"

#define ADDRESSES 40

static uint32_t winner_at(const span_vec *spans, uint64_t address, bool last_wins)
{
    const struct span *best = NULL;
    VEC_FOREACH (span, *spans) {
        if (address < span->start || address >= span->end)
            continue;
        int order = best ? COMPARE(span->start, best->start) ?: COMPARE(best->end, span->end) : 1;
        if (order > 0 || (!order && last_wins))
            best = span;
    }
    return best ? best->item : NO_ID;
}

static void check_lookups(const span_vec *given, const span_vec *flat, bool last_wins)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct span *span = span_at(flat, address);
        assert_int_equal(span ? span->item : NO_ID, winner_at(given, address, last_wins));
    }
}

static void check_walk(const span_vec *flat, uint64_t start, uint64_t end)
{
    uint64_t covered = 0;
    for (uint64_t address = start; address < end; address++)
        covered += span_at(flat, address) != NULL;
    for (struct span share; spans_next(flat, &start, end, &share);) {
        assert_int_equal(span_at(flat, share.start)->item, share.item);
        covered -= share.end - share.start;
    }
    assert_int_equal(covered, 0);
}

TEST(flat_spans_give_each_address_to_the_innermost)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        SCOPED(vec_deinit) span_vec given = {0}, flat = {0};
        for (uint32_t item = 0, count = random_below(&seed, 10); item < count; item++) {
            uint64_t start = random_below(&seed, ADDRESSES / 2);
            VEC_PUSH(given, {start, start + 1 + random_below(&seed, ADDRESSES / 2), item});
            VEC_PUSH(flat, given.items[item]);
        }
        spans_flatten(&flat, round % 2);
        check_lookups(&given, &flat, round % 2);
        check_walk(&flat, random_below(&seed, ADDRESSES), random_below(&seed, ADDRESSES));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat_spans_give_each_address_to_the_innermost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
