/* The default pace of --attach, on a simulated clock. The manual promises halts for 8% of the time,
   and at most 1000 samples a second. */
#include "src/source/debugger/session.h"
#include "tests/support/test.h"

enum { SECONDS = 10 };

/* In hundredths of a percent, after a first halt that compared the code. */
static unsigned halted_share(double first_halt, double halt)
{
    double halted = first_halt, elapsed = first_halt;
    while (elapsed < SECONDS) {
        elapsed += default_run_seconds(halt, halted, elapsed, SECONDS) + halt;
        halted += halt;
    }
    return (unsigned)(10000 * halted / elapsed);
}

static void halts_take_their_share_even_after_a_long_one(void **state)
{
    (void)state;
    assert_in_range(halted_share(0, 0.002), 795, 805);
    assert_in_range(halted_share(0.4, 0.002), 795, 810);
}

static void a_fast_server_is_asked_a_thousand_times_a_second(void **state)
{
    (void)state;
    assert_in_range(halted_share(0, 10e-6), 98, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halts_take_their_share_even_after_a_long_one),
        cmocka_unit_test(a_fast_server_is_asked_a_thousand_times_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
