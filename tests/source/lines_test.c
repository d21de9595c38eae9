#include "tests/support/test.h"

#include "nios-gprof/base/output.h"
#include "src/source/console/lines.h"

/* Compares the lines of a capture, each as "NUMBER:TEXT|". */
static void assert_lines(const char *capture, size_t size, const char *expected)
{
    struct input input = {.bytes = (const uint8_t *)capture, .size = size};
    struct lines lines;
    struct output found;
    lines_init(&lines, &input);
    output_init_memory(&found);
    for (struct line line; lines_next(&lines, &line);)
        put_format(&found, "%u:%.*s|", lines.number, (int)(line.end - line.start), line.start);
    put_char(&found, '\0');
    assert_string_equal(found.buffer, expected);
    output_discard(&found);
    lines_deinit(&lines);
}

#define ASSERT_LINES(capture, expected) assert_lines(capture, sizeof(capture) - 1, expected)

TEST(lines_are_numbered_as_an_editor_does)
{
    ASSERT_LINES("a\n\nb", "1:a|3:b|");
    ASSERT_LINES("a\r\n\r\nb\r\n", "1:a|3:b|");
    ASSERT_LINES("a\r\r\nb\n\rc", "1:a|2:b|3:c|");
    ASSERT_LINES("a\r\rb\r", "1:a|3:b|");
}

TEST(noise_is_dropped)
{
    ASSERT_LINES("\xef\xbb\xbfone\0 t\xffwo\t3  \n \n", "1:one two 3|");
    ASSERT_LINES("\xff\xfeo\0k\0\r\0\n\0g\0o\0", "1:ok|2:go|");
    ASSERT_LINES("x\xc2\xa0y", "1:x y|");
}

TEST(escape_sequences_are_dropped_but_never_the_next_line)
{
    ASSERT_LINES("\033[1;32mgreen\033[0m\033(B\033[?25h", "1:green|");
    ASSERT_LINES("\033]0;title\aone\033]8;;link\033\\two", "1:onetwo|");
    ASSERT_LINES("a\033[1;\nb\033]cut\nc\033", "1:a|2:b|3:c|");
}

TEST(a_control_character_is_found_at_any_place_in_a_long_line)
{
    for (size_t place = 0; place <= 40; place++) {
        char capture[42];
        memset(capture, '~', sizeof capture);
        capture[place] = '\x7f';
        assert_lines(capture, 41, "1:~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~|");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_numbered_as_an_editor_does),
        cmocka_unit_test(noise_is_dropped),
        cmocka_unit_test(escape_sequences_are_dropped_but_never_the_next_line),
        cmocka_unit_test(a_control_character_is_found_at_any_place_in_a_long_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
