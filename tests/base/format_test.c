#include "tests/support/test.h"

#include "nios-gprof/base/output.h"

#include <inttypes.h>

/* Compares what was written with printf's result, and empties the output. */
static void assert_wrote(struct output *output, char *expected)
{
    put_char(output, '\0');
    assert_string_equal(output->buffer, expected);
    output->used = 0;
    free(expected);
}

TEST(fixed_point_rounds_as_printf_does)
{
    struct output output;
    output_init_memory(&output);
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        /* Thousandths and eighths land on and beside the ties. */
        double divisor = (double[]){1000, 8, 7, 1e-12, -3}[i % 5];
        double value = (double)(next_random(&seed) % 100000) / divisor;
        int width = i % 23 - 11, decimals = i % 11;
        put_fixed(&output, value, width, decimals);
        assert_wrote(&output, text_format("%*.*f", width, decimals, value));
    }
    output_discard(&output);
}

TEST(integers_and_text_pad_as_printf_does)
{
    struct output output;
    output_init_memory(&output);
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        uint64_t value = next_random(&seed) >> i % 64;
        int width = i - 1000;
        put_uint(&output, value, width);
        put_hex(&output, value);
        put_padded(&output, "name", width);
        put_format(&output, "%*d", width, i);
        assert_wrote(&output, text_format("%*" PRIu64 "0x%" PRIx64 "%*s%*d", width, value, value,
                                          width, "name", width, i));
    }
    output_discard(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_point_rounds_as_printf_does),
        cmocka_unit_test(integers_and_text_pad_as_printf_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
