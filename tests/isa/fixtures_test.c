/* Every scanner, and the call index behind it, on code from a real assembler. The fixtures list
   the calls that they make: see testdata/isa/expect.inc. */
#include "tests/support/test.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/program/calls.h"
#include "nios-gprof/program/instructions.h"

#include <inttypes.h>

enum { NEVER_RETURNS = 4 };

struct record {
    uint64_t return_address, kind;
    uint32_t function;
};

struct fixture {
    struct image *image;
    struct call_index *index;
    struct instruction_index *instructions;
    ARRAY(struct record) records;
};

static void read_records(struct fixture *fixture)
{
    const struct image *image = fixture->image;
    unsigned width = image->target.pointer_bytes;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        struct cursor cursor = {section->bytes, section->size, 0, image->target.big_endian, false};
        while (strcmp(section->name, ".expected") == 0 && cursor_left(&cursor) > 0) {
            struct record *record = ARRAY_PUSH(&fixture->records);
            record->return_address = cursor_uint(&cursor, width);
            record->kind = cursor_uint(&cursor, width);
            uint64_t callee = cursor_uint(&cursor, width);
            record->function = callee ? image_function_at(image, callee) : image->indirect_child;
        }
    }
}

static bool has_record(const struct fixture *fixture, struct record wanted)
{
    for (size_t i = 0; i < fixture->records.count; i++) {
        const struct record *record = &fixture->records.items[i];
        if (record->kind == wanted.kind && record->function == wanted.function &&
            (record->kind == NEVER_RETURNS || record->return_address == wanted.return_address))
            return true;
    }
    return false;
}

/* The list of instructions must show the same call. */
static void check_instruction(const struct fixture *fixture, const struct static_call *call)
{
    struct instruction instruction;
    bool is_call = call->kind == CALL_DIRECT || call->kind == CALL_INDIRECT;
    assert_int_equal(
        instruction_call_before(fixture->instructions, call->return_address, &instruction),
        is_call);
    assert_true(instruction_at(fixture->instructions, call->address, &instruction));
    assert_int_equal(instruction.control, is_call ? CONTROL_CALL : CONTROL_JUMP);
    assert_int_equal(instruction_end(&instruction), call->return_address);
}

static void check_calls(const struct fixture *fixture)
{
    const struct image *image = fixture->image;
    size_t matched = 0;
    for (uint32_t i = 0; i < image->extent_count; i++) {
        const struct extent *extent = &image->extents[i];
        const char *name = image_name(image, extent->function);
        struct static_calls calls = call_index_of_extent(fixture->index, i);
        for (size_t j = 0; j < calls.count; j++) {
            const struct static_call *call = &calls.items[j];
            if (!has_record(fixture,
                            (struct record){call->return_address, call->kind, call->callee}))
                fail_msg("%s: unexpected call of kind %d at %#" PRIx64 " to %s", name, call->kind,
                         call->address, image_name(image, call->callee));
            check_instruction(fixture, call);
        }
        if (calls.may_return ==
            has_record(fixture, (struct record){0, NEVER_RETURNS, extent->function}))
            fail_msg("%s: may_return is wrongly %d", name, calls.may_return);
        matched += calls.count + !calls.may_return;
    }
    assert_int_equal(matched, fixture->records.count);
    assert_true(matched > 0);
}

static void finds_the_listed_calls(void **state)
{
    char *name = text_format("isa/%s.elf", (const char *)*state), *path = testdata_path(name);
    struct fixture fixture = {0};
    assert_succeeds(image_create(&fixture.image, path, &(struct image_options){0}));
    assert_non_null(fixture.image->isa);
    fixture.index = call_index_create(fixture.image);
    fixture.instructions = instruction_index_create(fixture.image);
    read_records(&fixture);

    check_calls(&fixture);

    free(fixture.records.items);
    instruction_index_destroy(fixture.instructions);
    call_index_destroy(fixture.index);
    image_destroy(fixture.image);
    free(path);
    free(name);
}

#define FIXTURE(name) \
    { \
        (name), finds_the_listed_calls, NULL, NULL, (void *)(name) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE("aarch64"),
        FIXTURE("aarch64-big"),
        FIXTURE("alpha"),
        FIXTURE("arm"),
        FIXTURE("arm-be8"),
        FIXTURE("arm-be32"),
        FIXTURE("arm-pic-veneers"),
        FIXTURE("avr"),
        FIXTURE("i386"),
        FIXTURE("microblaze"),
        FIXTURE("microblaze-little"),
        FIXTURE("mips"),
        FIXTURE("mips-little"),
        FIXTURE("mips-r6"),
        FIXTURE("msp430"),
        FIXTURE("msp430-large"),
        FIXTURE("nios2"),
        FIXTURE("nios2-r2"),
        FIXTURE("powerpc"),
        FIXTURE("riscv32"),
        FIXTURE("riscv64"),
        FIXTURE("sparc"),
        FIXTURE("sparc64"),
        FIXTURE("vax"),
        FIXTURE("x86-64"),
        FIXTURE("x86-64-apx"),
        FIXTURE("xtensa"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
