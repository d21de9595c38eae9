#include "tests/support/test.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/memory.h"

TEST(only_valid_printable_characters_pass)
{
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80"},
        {"\x1b[2J\x7f", "\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},          /* a terminal's one-byte escape */
        {"\xc0\xaf", "\\xc0\\xaf"},          /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* a surrogate */
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"}, /* a line separator */
        {"\xe2\x82", "\\xe2\\x82"},          /* cut short */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *printable = text_printable(cases[i][0]);
        assert_string_equal(printable, cases[i][1]);
        assert_int_equal(text_is_printable(cases[i][0]), i == 0);
        free(printable);
    }
}

TEST(lines_end_in_any_way)
{
    char text[] = " one \r\n\ntwo\rthree", *rest = text;
    assert_string_equal(text_take_line(&rest), "one");
    assert_string_equal(text_take_line(&rest), "");
    assert_string_equal(text_take_line(&rest), "two");
    assert_string_equal(text_take_line(&rest), "three");
    assert_null(text_take_line(&rest));
}

TEST(base_name_knows_both_separators)
{
    assert_string_equal(text_base_name("C:\\bsp/HAL\\alt.c"), "alt.c");
    assert_string_equal(text_base_name("C:\\bsp/alt.c"), "alt.c");
    assert_string_equal(text_base_name("C:/bsp\\xadc.c"), "xadc.c");
    assert_string_equal(text_base_name("/src/gr\\xf6\\xdfe.c"), "gr\\xf6\\xdfe.c");
}

TEST(cursor_stays_where_it_failed)
{
    struct cursor cursor = {.bytes = (const uint8_t *)"\1\2\3\4\5", .size = 5, .big_endian = true};
    assert_int_equal(cursor_uint(&cursor, 3), 0x010203);
    assert_int_equal(cursor_uint(&cursor, 4), 0);
    assert_int_equal(cursor_uint(&cursor, 1), 0);
    assert_true(cursor.overrun);
    assert_int_equal(cursor.offset, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_valid_printable_characters_pass),
        cmocka_unit_test(lines_end_in_any_way),
        cmocka_unit_test(base_name_knows_both_separators),
        cmocka_unit_test(cursor_stays_where_it_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
