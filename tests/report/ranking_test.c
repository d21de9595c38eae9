#include "tests/support/test.h"

#include "src/report/gprof/ranking.h"

enum { NAME_COUNT = 3000, LONGEST = 40 };

/* Long shared prefixes, equal names, every length around a key's eight bytes, and high bytes. */
static void make_name(char *name, uint64_t *seed)
{
    size_t length = next_random(seed) % (LONGEST + 1);
    for (size_t i = 0; i < length; i++)
        name[i] = "a_\xc3"[next_random(seed) % 12 ? 0 : 1 + next_random(seed) % 2];
    name[length] = '\0';
}

TEST(names_rank_as_strcmp_orders_them_and_equal_ones_stay)
{
    static char names[NAME_COUNT][LONGEST + 1];
    static struct ranked items[NAME_COUNT];
    uint64_t seed = 1;
    for (uint32_t i = 0; i < NAME_COUNT; i++) {
        make_name(names[i], &seed);
        items[i] = (struct ranked){0, names[i], i};
    }
    rank_by_name(items, NAME_COUNT);
    for (size_t i = 1; i < NAME_COUNT; i++) {
        int order = strcmp(names[items[i - 1].item], names[items[i].item]);
        assert_true(order < 0 || (order == 0 && items[i - 1].item < items[i].item));
    }
}

TEST(time_keys_ascend_with_time)
{
    const double times[] = {0, 1e-300, 0.25, 1, 1.0000000000000002, 1e18};
    for (size_t i = 1; i < sizeof times / sizeof *times; i++)
        assert_true(time_key(times[i - 1]) < time_key(times[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_rank_as_strcmp_orders_them_and_equal_ones_stay),
        cmocka_unit_test(time_keys_ascend_with_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
