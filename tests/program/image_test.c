/* Against the zoo's Cortex-M image. Expected values are from objdump -d and zoo.c. */
#include "tests/support/test.h"

#include "nios-gprof/program/instructions.h"

static int open_image(void **state)
{
    struct image *image;
    assert_succeeds(
        image_create(&image, testdata_path("zoo/cortexm-O2/program"), &(struct image_options){0}));
    *state = image;
    return 0;
}

static int close_image(void **state)
{
    struct image *image = *state;
    free((char *)image->path);
    image_destroy(image);
    return 0;
}

static const struct extent *extent_named(const struct image *image, const char *name)
{
    uint64_t address;
    assert_true(image_symbol_value(image, name, &address));
    return &image->extents[image_extent_at(image, address)];
}

TEST(look_up_agrees_with_a_linear_search)
{
    const struct image *image = *state;
    for (uint64_t address = 0; address < image->extents[image->extent_count - 1].end + 64;
         address++) {
        uint32_t expected = NO_INDEX;
        for (uint32_t i = 0; i < image->extent_count; i++)
            if (image->extents[i].start <= address && address < image->extents[i].end)
                expected = i;
        assert_int_equal(image_extent_at(image, address), expected);
    }
    assert_int_equal(image_function_at(image, UINT64_MAX), image->unknown);
}

TEST(literal_pool_is_cut_out_of_the_code_but_readable)
{
    const struct image *image = *state;
    const struct extent *complain = extent_named(image, "complain");
    struct code_spans spans = {0};
    struct code code = image_code(image, complain->start, complain->end, &spans);
    assert_int_equal(code.span_count, 1);
    assert_int_equal(code.spans[0].mode, 't');
    assert_int_equal(code.spans[0].size, complain->end - complain->start - 4);
    free(spans.items);

    uint64_t literal, handlers, value;
    assert_true(image->memory.read_constant(image, complain->end - 4, 4, &literal));
    assert_int_equal(literal >> 16, 0x2000);
    assert_true(image_symbol_value(image, "handlers", &handlers));
    assert_false(image->memory.read_constant(image, handlers, 4, &value));
}

TEST(function_knows_its_source_line)
{
    const struct image *image = *state;
    struct source_line line;
    assert_true(image_function_source(image, extent_named(image, "leaf_b")->function, &line));
    assert_string_equal(text_base_name(line.file->name), "zoo.c");
    assert_int_equal(line.line, 7);
    assert_false(image_line_at(image, 0x10000000, &line));
    assert_int_equal(line.end, UINT64_MAX);
}

TEST(plain_name_drops_clone_suffixes)
{
    assert_int_equal(image_plain_length("emit.part.0.isra.1"), 4);
    assert_int_equal(image_plain_length(".mcount"), 7);
    assert_int_equal(image_plain_length("a..b.llvm.7"), 4);
}

/* A Thumb function's BLs are told here by their bits alone. */
TEST(a_return_address_leads_back_to_its_call)
{
    const struct image *image = *state;
    struct instruction_index *index = instruction_index_create(image);
    struct instructions code =
        instructions_of_extent(index, extent_named(image, "main") - image->extents);
    size_t calls = 0;
    for (const struct instruction *at = code.items; at < code.items + code.count; at++) {
        struct instruction call;
        uint64_t word = 0;
        image_word_at(image, at->address, at->size, &word);
        if ((word & 0xd000f800) != 0xd000f000)
            continue;
        calls++;
        assert_true(instruction_call_before(index, at->address + 4, &call));
        assert_int_equal(call.address, at->address);
        assert_false(instruction_call_before(index, at->address + 2, &call));
    }
    assert_true(calls > 0);
    assert_false(instruction_call_before(index, 0x70000000, &(struct instruction){0}));
    instruction_index_destroy(index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(look_up_agrees_with_a_linear_search),
        cmocka_unit_test(literal_pool_is_cut_out_of_the_code_but_readable),
        cmocka_unit_test(function_knows_its_source_line),
        cmocka_unit_test(a_return_address_leads_back_to_its_call),
        cmocka_unit_test(plain_name_drops_clone_suffixes),
    };
    return cmocka_run_group_tests(tests, open_image, close_image);
}
