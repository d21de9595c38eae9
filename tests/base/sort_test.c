#include "tests/support/test.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/sort.h"

struct record {
    uint64_t wide;
    uint32_t narrow, position;
};

static int by_wide_then_narrow(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    if (a->wide != b->wide)
        return COMPARE(a->wide, b->wide);
    return a->narrow != b->narrow ? COMPARE(a->narrow, b->narrow)
                                  : COMPARE(a->position, b->position);
}

TEST(sorts_stably_like_qsort_with_a_total_order)
{
    uint64_t seed = 3;
    for (uint32_t count = 0; count < 6000; count += 1 + count / 3) {
        struct record *ours = NEW_ARRAY(struct record, count);
        struct record *expected = NEW_ARRAY(struct record, count);
        uint64_t mask = next_random(&seed);
        mask &= next_random(&seed) << count % 60;
        for (uint32_t i = 0; i < count; i++) {
            uint64_t random = next_random(&seed);
            ours[i] = expected[i] = (struct record){random & mask, (uint32_t)random % 5 << 29, i};
        }
        qsort(expected, count, sizeof *expected, by_wide_then_narrow);
        SORT_BY(ours, count, narrow);
        SORT_BY(ours, count, wide);
        assert_memory_equal(ours, expected, count * sizeof *ours);
        free(ours);
        free(expected);
    }
}

TEST(lower_bound_finds_the_first_that_is_not_less)
{
    const struct record records[] = {{.wide = 2}, {.wide = 4}, {.wide = 4}, {.wide = 9}};
    for (size_t count = 0; count <= COUNT_OF(records); count++) {
        for (uint64_t key = 0; key < 11; key++) {
            size_t expected = 0;
            while (expected < count && records[expected].wide < key)
                expected++;
            assert_int_equal(LOWER_BOUND(records, count, wide, key), expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_stably_like_qsort_with_a_total_order),
        cmocka_unit_test(lower_bound_finds_the_first_that_is_not_less),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
