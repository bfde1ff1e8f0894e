#include "base/pairs.h"
#include "tests/unit/unit.h"

TEST(ids_follow_first_appearance)
{
    enum { KEYS = 5000 };
    SCOPED(intern_deinit) struct intern table = {0};
    static uint32_t id_plus_one[KEYS];
    unsigned seed = 1;
    for (uint32_t step = 0, next = 0; step < 4 * KEYS; step++) {
        uint32_t key = random_below(&seed, KEYS);
        assert_int_equal(intern_find(&table, &key, sizeof key), (uint32_t)(id_plus_one[key] - 1));
        if (!id_plus_one[key])
            id_plus_one[key] = ++next;
        assert_int_equal(intern_add(&table, &key, sizeof key), id_plus_one[key] - 1);
        assert_memory_equal(intern_key(&table, id_plus_one[key] - 1), &key, sizeof key);
    }
}

TEST(a_prefix_is_another_key)
{
    SCOPED(intern_deinit) struct intern table = {0};
    const char zeros[20] = {0};
    for (size_t size = 0; size <= sizeof zeros; size++)
        assert_int_equal(intern_add(&table, zeros, size), size);
}

TEST(pairs_follow_first_appearance)
{
    enum { IDS = 300, PARTNERS = 5 };
    SCOPED(pair_index_deinit) struct pair_index index = {0};
    static uint32_t number_plus_one[IDS][PARTNERS];
    unsigned seed = 1;
    for (uint32_t step = 0, next = 0; step < 4 * IDS * PARTNERS; step++) {
        uint32_t id = random_below(&seed, IDS), partner = random_below(&seed, PARTNERS);
        if (!number_plus_one[id][partner])
            number_plus_one[id][partner] = ++next;
        /* Less one, each takes in NO_ID. */
        assert_int_equal(pair_add(&index, id - 1, partner - 1), number_plus_one[id][partner] - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_follow_first_appearance),
        cmocka_unit_test(a_prefix_is_another_key),
        cmocka_unit_test(pairs_follow_first_appearance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
