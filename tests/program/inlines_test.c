/* Against the images of testdata/inlines. Expected values are from addr2line and their sources. */
#include "tests/support/test.h"

#include "nios-gprof/program/inlines.h"

#include <inttypes.h>
#include <stdio.h>

static struct image *open_image(const char *name, bool no_inline)
{
    struct image *image;
    assert_succeeds(
        image_create(&image, testdata_path(name), &(struct image_options){.no_inline = no_inline}));
    return image;
}

static void close_image(struct image *image)
{
    free((char *)image->path);
    image_destroy(image);
}

/* Empty at the end of the answers. */
static const char *next_line(FILE *answers, char line[static 256])
{
    if (!fgets(line, 256, answers))
        line[0] = '\0';
    line[strcspn(line, " \n")] = '\0';
    return line;
}

/* Returns how many frames were inlined. */
static size_t compare_extent(const struct image *image, const struct extent *extent)
{
    char line[256];
    char *command =
        text_format("printf '%%x\\n' $(seq %" PRIu64 " %" PRIu64 ") | addr2line -aifs -e '%s'",
                    extent->start, extent->end - 1, image->path);
    FILE *answers = popen(command, "r"); /* NOLINT(cert-env33-c) */
    struct source_frames frames = {0};
    size_t inlined = 0;
    for (uint64_t address = extent->start; address < extent->end; address++) {
        if (address >= frames.end)
            image_frames_at(image, address, &frames);
        assert_int_equal(strtoull(next_line(answers, line), NULL, 16), address);
        for (size_t i = 0; i < frames.count; i++) {
            const struct source_frame *frame = &frames.items[i];
            assert_int_equal(frame->function, extent->function);
            assert_int_equal(frame->inlined == NULL, i == frames.count - 1);
            next_line(answers, line);
            /* Where C++ has no linkage name, addr2line gives the outer function's. */
            if (frame->inlined && !strstr(image->path, "c++.elf"))
                assert_string_equal(frame->inlined->symbol, line);
            const char *colon = strrchr(next_line(answers, line), ':');
            assert_non_null(colon);
            assert_int_equal(frame->line, strtoul(colon + 1, NULL, 10));
        }
        inlined += frames.count - 1;
    }
    assert_string_equal(next_line(answers, line), "");
    assert_int_equal(pclose(answers), 0);
    free(frames.items);
    free(command);
    return inlined;
}

static const char *const images[] = {"inlines/gcc.elf", "inlines/lto.elf", "inlines/clang.elf",
                                     "inlines/c++.elf"};

TEST(chains_are_those_of_addr2line)
{
    if (system("addr2line --version >/dev/null 2>&1") != 0) { /* NOLINT(cert-env33-c) */
        print_message("addr2line is not installed\n");
        skip();
    }
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        struct image *image = open_image(images[i], false);
        size_t inlined = 0;
        for (uint32_t k = 0; k < image->extent_count; k++)
            inlined += compare_extent(image, &image->extents[k]);
        assert_true(inlined > 50);
        close_image(image);
    }
}

static const struct inlined_function *find(const struct image *image, const char *name,
                                           const char *file)
{
    const struct inlined_function *found = NULL;
    for (uint32_t i = 0; i < image_inlined_count(image); i++) {
        const struct inlined_function *function = image_inlined(image, i);
        assert_int_equal(function->index, i);
        if (text_starts_with(function->name, name) &&
            strcmp(text_base_name(function->file->name), file) == 0) {
            assert_null(found);
            found = function;
        }
    }
    assert_non_null(found);
    return found;
}

TEST(a_function_is_one_however_many_units_inline_it)
{
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        struct image *image = open_image(images[i], false);
        image_discover_inlined(image);
        assert_int_equal(find(image, "leaf", "shared.h")->line, 4);
        assert_int_equal(find(image, "step", "other.c")->function, NO_INDEX);
        uint32_t copy = find(image, "step", "main.c")->function;
        assert_int_not_equal(copy, NO_INDEX);
        assert_true(text_starts_with(image_name(image, copy), "step"));
        close_image(image);
    }
}

TEST(no_inline_keeps_the_line_of_the_instruction)
{
    struct image *image = open_image(images[0], true);
    struct source_frames frames = {0};
    bool saw_header = false;
    for (uint64_t at = image->extents[0].start; at < UINT64_MAX; at = frames.end) {
        image_frames_at(image, at, &frames);
        assert_int_equal(frames.count, 1);
        assert_int_equal(frames.items->function, image_function_at(image, at));
        saw_header |= frames.items->file && strstr(frames.items->file->name, "shared.h");
    }
    assert_true(saw_header);
    free(frames.items);
    close_image(image);
}

TEST(objects_and_identity)
{
    struct image *image = open_image(images[0], false), *other = open_image(images[2], false);
    struct data_object sink;
    assert_true(image_object_named(image, "sink", &sink));
    assert_false(image_object_named(image, "sin", &sink));
    assert_int_equal(sink.size, 4);
    assert_string_equal(image_object_at(image, sink.address + 3)->symbol, "sink");
    assert_null(image_object_at(image, image->entry));
    assert_string_equal(image_name(image, image_function_entered_at(image, image->entry)), "start");
    assert_int_not_equal(image_identity(image), image_identity(other));
    close_image(image);
    close_image(other);

    /* The same code, with other debug information and build IDs, and one of them stripped. */
    image = open_image("images/split.elf", false);
    other = open_image("images/windows.elf", false);
    assert_int_equal(image_identity(image), image_identity(other));
    close_image(image);
    close_image(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_are_those_of_addr2line),
        cmocka_unit_test(a_function_is_one_however_many_units_inline_it),
        cmocka_unit_test(no_inline_keeps_the_line_of_the_instruction),
        cmocka_unit_test(objects_and_identity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
