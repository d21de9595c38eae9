#include "tests/support/test.h"

#include "nios-gprof/attribute/sampling.h"

#include <math.h>

TEST(largest_remainders_round_up)
{
    const double weights[] = {0.2, 0, 1.7, 3.1};
    const uint64_t expected[] = {0, 0, 2, 3};
    uint64_t shares[4];
    apportion(5, weights, 4, shares);
    assert_memory_equal(shares, expected, sizeof expected);
}

TEST(shares_add_up_and_stay_close)
{
    enum { MAX_COUNT = 50 };
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        double weights[MAX_COUNT], sum = 0;
        uint64_t shares[MAX_COUNT], total = next_random(&seed) >> round % 64, given = 0;
        size_t count = 1 + next_random(&seed) % MAX_COUNT;
        for (size_t i = 0; i < count; i++)
            sum += weights[i] = (double)(next_random(&seed) % 1000 + (i == 0)) / 7;
        apportion(total, weights, count, shares);
        for (size_t i = 0; i < count; i++) {
            double exact = (double)total * weights[i] / sum;
            assert_true(fabs((double)shares[i] - exact) <= 1 + 1e-12 * (double)total);
            given += shares[i];
        }
        assert_int_equal(given, total);
    }
}

TEST(counts_saturate)
{
    assert_int_equal(nearest_count(-3), 0);
    assert_int_equal(nearest_count(2.6), 3);
    assert_int_equal(nearest_count(1e30), UINT64_MAX);
}

TEST(a_hundred_samples_are_good_to_a_tenth)
{
    assert_true(sampling_error(5, 100) == 0.5);
    assert_true(sampling_error(0, 0) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(largest_remainders_round_up),
        cmocka_unit_test(shares_add_up_and_stay_close),
        cmocka_unit_test(counts_saturate),
        cmocka_unit_test(a_hundred_samples_are_good_to_a_tenth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
