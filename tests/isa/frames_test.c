/* Frames from the code alone, against the compiler's call frame information at every instruction.
   Given images as arguments, it prints how far they agree, with -v where they do not, and with -c
   at calls only. */
#include "tests/support/test.h"

#include "nios-gprof/program/instructions.h"
#include "src/program/dwarf/cfi.h"

#include <inttypes.h>
#include <stdio.h>

struct tally {
    size_t functions, agreeing_functions; /* those with CFI; those that differ nowhere */
    size_t sized, agreeing_sizes;         /* those whose CFI always counts from sp */
    size_t instructions, unknown, different, incomparable;
};

struct comparison {
    struct image *image;
    const struct register_map *map;
    struct frame_index *frames;
    struct instruction_index *instructions;
    struct cfi *cfi;
    bool is_verbose;
    bool only_calls;   /* some compilers describe no epilogues */
    bool follows_call; /* so it may be padding after one that does not return */
    struct tally tally;
};

/* A register may be both in its slot and still in place, and CFI is slow to say either. */
static bool slots_differ(struct location ours, struct location theirs,
                         const struct location *our_sp, const struct location *their_sp)
{
    if (ours.kind != LOCATION_MEMORY || theirs.kind != LOCATION_MEMORY || ours.base != our_sp->base)
        return false;
    return ours.offset - our_sp->addend != theirs.offset - their_sp->addend;
}

static const char *difference(struct comparison *comparison, const struct unwind_rule *ours,
                              const struct unwind_rule *theirs)
{
    const struct register_map *map = comparison->map;
    const struct location *our_sp = &ours->registers[map->stack_pointer],
                          *their_sp = &theirs->registers[map->stack_pointer];
    if (our_sp->kind != LOCATION_REGISTER || our_sp->base != their_sp->base)
        comparison->tally.incomparable++;
    else if (our_sp->addend != their_sp->addend)
        return "sp";
    if (slots_differ(ours->return_address, theirs->return_address, our_sp, their_sp))
        return "return address";
    for (unsigned i = 0; i < map->count; i++)
        if (map->preserved & REGISTER(i) &&
            slots_differ(ours->registers[i], theirs->registers[i], our_sp, their_sp))
            return "saved register";
    return NULL;
}

static bool is_compared(const struct comparison *comparison, const struct instruction *instruction,
                        bool found)
{
    /* GCC's description has the frame gone before the jump to the routine that takes it down. */
    const struct image *image = comparison->image;
    uint32_t target = image_function_at(image, instruction->target);
    if (instruction->control == CONTROL_JUMP && target != image->unknown &&
        symbol_fits(image->isa->frame_helper_names, image->functions[target].symbol))
        return false;
    if (comparison->only_calls)
        return instruction->control == CONTROL_CALL;
    return !instruction->may_be_padding &&
           (found || instruction->control != CONTROL_NONE || !comparison->follows_call);
}

/* Where ARM code raises sp in two steps, GCC describes both at the second. */
static bool is_described_late(struct comparison *comparison, const struct instruction *instruction,
                              const struct unwind_rule *ours, const struct unwind_rule *theirs)
{
    unsigned sp = comparison->map->stack_pointer;
    struct unwind_rule next;
    return instruction->control == CONTROL_NONE &&
           cfi_rule_at(comparison->cfi, instruction_end(instruction), &next) &&
           next.registers[sp].addend < ours->registers[sp].addend &&
           ours->registers[sp].addend < theirs->registers[sp].addend;
}

static bool is_unknown(const struct unwind_rule *rule, bool found)
{
    return !found ||
           (rule->return_address.kind == LOCATION_UNKNOWN && !rule->returns_from_exception);
}

static void compare_function(struct comparison *comparison, uint32_t function)
{
    const struct image *image = comparison->image;
    struct tally *tally = &comparison->tally, before = *tally;
    unsigned sp = comparison->map->stack_pointer;
    int32_t deepest = 0;
    bool is_sized = true, is_told = false;
    for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
         extent = image->extents[extent].next) {
        struct instructions list = instructions_of_extent(comparison->instructions, extent);
        for (size_t i = 0; i < list.count; i++) {
            struct unwind_rule ours, theirs;
            uint64_t address = list.items[i].address;
            if (!cfi_rule_at(comparison->cfi, address, &theirs) ||
                (i > 0 && list.items[i - 1].delay_slot_bytes))
                continue;
            is_sized &= theirs.registers[sp].base == sp;
            deepest = MAX(deepest, theirs.registers[sp].addend);
            comparison->follows_call = i > 0 && list.items[i - 1].control == CONTROL_CALL;
            bool found = frame_rule_at(comparison->frames, address, &ours);
            if (!is_compared(comparison, &list.items[i], found))
                continue;
            const char *fault = found ? difference(comparison, &ours, &theirs) : NULL;
            if (fault && is_described_late(comparison, &list.items[i], &ours, &theirs))
                continue;
            tally->instructions++;
            tally->different += fault != NULL;
            tally->unknown += is_unknown(&ours, found);
            if (comparison->is_verbose && !is_told && (fault || is_unknown(&ours, found))) {
                printf("%s %#" PRIx64 ": %s (sp+%d, CFI sp+%d)\n", image_name(image, function),
                       address,
                       fault   ? fault
                       : found ? "no return address"
                               : "unknown",
                       ours.registers[sp].addend, theirs.registers[sp].addend);
                is_told = true;
            }
        }
    }
    if (tally->instructions == before.instructions)
        return;
    tally->functions++;
    tally->agreeing_functions += tally->different == before.different;
    uint32_t bytes = frame_of_function(comparison->frames, function).bytes;
    tally->sized += is_sized;
    tally->agreeing_sizes += is_sized && bytes == (uint32_t)deepest;
    if (comparison->is_verbose && is_sized && bytes != (uint32_t)deepest)
        printf("%s: size %" PRIu32 ", CFI %" PRId32 "\n", image_name(image, function), bytes,
               deepest);
}

static struct tally compare_image(const char *path, bool is_verbose, bool only_calls)
{
    struct comparison comparison = {.is_verbose = is_verbose, .only_calls = only_calls};
    assert_succeeds(image_create(&comparison.image, path, &(struct image_options){0}));
    const struct image *image = comparison.image;
    struct call_index *calls = call_index_create(image);
    comparison.map = image->isa->registers(&image->target);
    comparison.frames = frame_index_create(image, calls);
    comparison.instructions = instruction_index_create(image);
    comparison.cfi = cfi_create(image);
    for (uint32_t i = 0; i < image->unknown; i++)
        if (!(image->functions[i].flags & FUNCTION_IMPORT) &&
            !symbol_fits(image->isa->frame_helper_names, image->functions[i].symbol))
            compare_function(&comparison, i);
    cfi_destroy(comparison.cfi);
    instruction_index_destroy(comparison.instructions);
    frame_index_destroy(comparison.frames);
    call_index_destroy(calls);
    image_destroy(comparison.image);
    return comparison.tally;
}

static void print_tally(const char *path, struct tally tally)
{
    printf("%s: sizes agree for %zu of %zu functions, rules for %zu of %zu; of %zu instructions "
           "%zu differ, %zu are unknown and %zu count from another register\n",
           path, tally.agreeing_sizes, tally.sized, tally.agreeing_functions, tally.functions,
           tally.instructions, tally.different, tally.unknown, tally.incomparable);
}

static void agrees_with_the_compiler(void **state)
{
    char *name = text_format("frames/%s.elf", (const char *)*state), *path = testdata_path(name);
    struct tally tally = compare_image(path, true, strstr(name, "clang") || strstr(name, "thumb1"));
    assert_true(tally.functions >= 10);
    assert_int_equal(tally.agreeing_sizes, tally.sized);
    assert_int_equal(tally.different, 0);
    assert_int_equal(tally.unknown, 0);
    free(path);
    free(name);
}

/* The ABI has this routine reload ra from the top word of 16 bytes, and release them. */
TEST(a_routine_that_pops_its_callers_frame_is_read_forwards)
{
    char *path = testdata_path("frames/rv32-millicode.elf");
    struct image *image;
    struct unwind_rule rule;
    uint64_t address;
    assert_succeeds(image_create(&image, path, &(struct image_options){0}));
    struct call_index *calls = call_index_create(image);
    struct frame_index *frames = frame_index_create(image, calls);
    assert_true(image_symbol_value(image, "__riscv_restore_0", &address));
    assert_true(frame_rule_at(frames, address, &rule));
    assert_int_equal(rule.return_address.kind, LOCATION_MEMORY);
    assert_int_equal(rule.return_address.offset, 12);
    assert_int_equal(rule.registers[2].addend, 16);
    frame_index_destroy(frames);
    call_index_destroy(calls);
    image_destroy(image);
    free(path);
}

#define IMAGE(name) \
    { \
        (name), agrees_with_the_compiler, NULL, NULL, (void *)(name) \
    }

int main(int argc, char **argv)
{
    bool is_verbose = false, only_calls = false;
    for (int i = 1; i < argc; i++) {
        is_verbose |= strcmp(argv[i], "-v") == 0;
        only_calls |= strcmp(argv[i], "-c") == 0;
        if (argv[i][0] != '-')
            print_tally(argv[i], compare_image(argv[i], is_verbose, only_calls));
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_routine_that_pops_its_callers_frame_is_read_forwards),
        IMAGE("thumb1"),
        IMAGE("thumb2"),
        IMAGE("thumb2-O0"),
        IMAGE("a32"),
        IMAGE("rv32"),
        IMAGE("rv64"),
        IMAGE("rv32-millicode"),
        IMAGE("nios2"),
        IMAGE("nios2-r2"),
        IMAGE("x86-64"),
        IMAGE("i386"),
        IMAGE("aarch64-clang"),
        IMAGE("mips-clang"),
        IMAGE("powerpc-clang"),
    };
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
