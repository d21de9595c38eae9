/* Classic Nios. No assembler for it survives, so these words come from the opcode table. */
#include "tests/support/test.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/memory.h"
#include "nios-gprof/isa/isa.h"

enum { START = 0x1000, LITERAL_VALUE = 0x2000, MAX_WORDS = 16 };
enum { NOP = 0x3000, SAVE = 0x7817, RESTORE = 0x7da0, RET = 0x7fdf, LRET = 0x7fcf };
enum { SKPRZ = 0x7ec0, CALL_G1 = 0x7fe1, JMP_G1 = 0x7fc1, CALL_L3 = 0x7ff3 };

/* A PFX and a MOVI that leave half of 0x1234. */
#define LOAD_G1 0x9848, 0x3741
#define LOAD_L3 0x9848, 0x3753

struct scan {
    uint8_t bytes[2 * MAX_WORDS];
    struct code_span span;
    struct call_site sites[MAX_WORDS];
    size_t count, returns;
    uint64_t literal_address;
    unsigned literal_width;
};

static const struct target target = {.pointer_bytes = 4};

static bool read_literal(const void *context, uint64_t address, unsigned width, uint64_t *value)
{
    struct scan *scan = (struct scan *)context;
    scan->literal_address = address;
    scan->literal_width = width;
    *value = LITERAL_VALUE;
    return true;
}

static void keep(void *context, const struct call_site *site)
{
    struct scan *scan = context;
    if (site->kind == CALL_RETURN)
        scan->returns++;
    else
        scan->sites[scan->count++] = *site;
}

static void scan_words(struct scan *scan, const char *isa, const uint16_t *words, size_t count)
{
    *scan = (struct scan){.span = {scan->bytes, 2 * count, START, 0}};
    for (size_t i = 0; i < count; i++)
        store_uint(scan->bytes + 2 * i, 2, false, words[i]);
    const struct code_memory memory = {scan, read_literal, 0, 0};
    const struct code code = {&target, &memory, START, START + 2 * count, &scan->span, 1, false};
    isa_find_calls(isa_named(isa), &code, &(struct call_sink){scan, keep});
}

#define SCAN(scan, isa, ...) \
    scan_words((scan), (isa), (const uint16_t[]){__VA_ARGS__}, \
               COUNT_OF(((const uint16_t[]){__VA_ARGS__})))

static void assert_site(const struct scan *scan, size_t index, uint64_t word, enum call_kind kind,
                        uint64_t callee)
{
    assert_true(index < scan->count);
    assert_int_equal(scan->sites[index].address, START + 2 * word);
    assert_int_equal(scan->sites[index].return_address, START + 2 * word + 4);
    assert_int_equal(scan->sites[index].kind, kind);
    assert_int_equal(scan->sites[index].target, callee);
}

TEST(the_flags_choose_the_variant)
{
    assert_string_equal(isa_for_target(&(struct target){.machine = 0xfebb, .flags = 1})->name,
                        "nios16");
    assert_string_equal(isa_for_target(&(struct target){.machine = 0xfebb, .flags = 2})->name,
                        "nios32");
}

TEST(bsr_reaches_both_ways)
{
    struct scan scan;
    SCAN(&scan, "nios32", 0x8807, NOP);
    assert_site(&scan, 0, 0, CALL_DIRECT, 0x1010);
    SCAN(&scan, "nios16", 0x8ff7, NOP);
    assert_site(&scan, 0, 0, CALL_DIRECT, 0x0ff0);
}

TEST(far_calls_hold_halved_addresses)
{
    struct scan scan;
    SCAN(&scan, "nios32", 0x9804, 0x3601, 0x9800, 0x6c41, CALL_G1, NOP);
    assert_site(&scan, 0, 4, CALL_DIRECT, 0x40120);
    assert_true(scan.sites[0].guessed);
    SCAN(&scan, "nios16", LOAD_G1, JMP_G1, NOP);
    assert_site(&scan, 0, 2, CALL_TAIL, 0x1234);
    assert_int_equal(scan.returns, 0);
}

TEST(movhi_is_a_subtraction_on_nios16)
{
    struct scan scan;
    SCAN(&scan, "nios16", LOAD_G1, 0x6c41, CALL_G1, NOP);
    assert_site(&scan, 0, 3, CALL_INDIRECT, 0);
}

TEST(a_call_keeps_locals_but_not_globals)
{
    struct scan scan;
    SCAN(&scan, "nios16", LOAD_L3, LOAD_G1, CALL_L3, NOP, CALL_L3, NOP, CALL_G1, NOP);
    assert_site(&scan, 1, 6, CALL_DIRECT, 0x1234);
    assert_site(&scan, 2, 8, CALL_INDIRECT, 0);
}

TEST(save_keeps_globals_but_not_locals)
{
    struct scan scan;
    SCAN(&scan, "nios16", LOAD_L3, LOAD_G1, SAVE, CALL_G1, NOP, CALL_L3, NOP);
    assert_site(&scan, 0, 5, CALL_DIRECT, 0x1234);
    assert_site(&scan, 1, 7, CALL_INDIRECT, 0);
}

TEST(the_delay_slot_runs_after_the_target_is_read)
{
    struct scan scan;
    SCAN(&scan, "nios16", LOAD_L3, CALL_L3, 0x3413, CALL_L3, NOP);
    assert_site(&scan, 0, 2, CALL_DIRECT, 0x1234);
    assert_site(&scan, 1, 4, CALL_INDIRECT, 0);
}

TEST(a_skip_covers_a_prefix_and_its_instruction)
{
    struct scan scan;
    SCAN(&scan, "nios16", SKPRZ, LOAD_G1, CALL_G1, NOP);
    assert_site(&scan, 0, 3, CALL_INDIRECT, 0);
    SCAN(&scan, "nios16", LOAD_G1, SKPRZ, JMP_G1, NOP, CALL_G1, NOP);
    assert_site(&scan, 0, 3, CALL_TAIL, 0x1234);
    assert_site(&scan, 1, 5, CALL_DIRECT, 0x1234);
}

TEST(callc_reads_a_literal_of_the_register_size)
{
    struct scan scan;
    SCAN(&scan, "nios32", 0x7b04, NOP);
    assert_site(&scan, 0, 0, CALL_DIRECT, 2 * (uint64_t)LITERAL_VALUE);
    assert_int_equal(scan.literal_address, START + 8);
    assert_int_equal(scan.literal_width, 4);
    SCAN(&scan, "nios16", 0x7b04, NOP);
    assert_int_equal(scan.literal_address, START + 10);
    assert_int_equal(scan.literal_width, 2);
}

TEST(returns_are_not_calls)
{
    struct scan scan;
    SCAN(&scan, "nios32", SAVE, RET, RESTORE, LRET, NOP, 0x7dcf);
    assert_int_equal(scan.count, 0);
    assert_int_equal(scan.returns, 3);
}

static void assert_prints(const char *isa, uint16_t before, uint16_t word, const char *expected)
{
    struct scan scan;
    struct instruction_text text = {0};
    SCAN(&scan, isa, before, word);
    assert_int_equal(isa_named(isa)->print(&target, &scan.span, 2, &text), 2);
    assert_string_equal(text.text, expected);
}

TEST(instructions_print_with_their_operands)
{
    assert_prints("nios32", NOP, 0x33e9, "mov\t%o1,%i7");
    assert_prints("nios32", NOP, SAVE, "save\t%sp,-0x17");
    assert_prints("nios32", NOP, RET, "ret\t");
    assert_prints("nios32", NOP, 0x9804, "pfx\t%hi(0x80)");
    assert_prints("nios32", NOP, 0x8807, "bsr\t1012");
    assert_prints("nios32", NOP, 0x7ee2, "skps\tcc_eq");
    assert_prints("nios32", NOP, 0xb45e, "ldp\t%fp,[%l1,0x2]");
    assert_prints("nios32", NOP, 0xdfee, "sts\t[%sp,0xff],%sp");
    assert_prints("nios32", NOP, 0x7500, ".word\t0x7500");
}

TEST(printing_depends_on_the_variant_and_the_prefix)
{
    assert_prints("nios32", NOP, 0x6c41, "movhi\t%g1,0x2");
    assert_prints("nios16", NOP, 0x6c41, "subc\t%g1,%g2");
    assert_prints("nios16", NOP, 0x7ea1, ".word\t0x7ea1");
    assert_prints("nios32", NOP, 0x3841, "and\t%g1,%g2");
    assert_prints("nios32", 0x9800, 0x3841, "and\t%g1,0x2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flags_choose_the_variant),
        cmocka_unit_test(bsr_reaches_both_ways),
        cmocka_unit_test(far_calls_hold_halved_addresses),
        cmocka_unit_test(movhi_is_a_subtraction_on_nios16),
        cmocka_unit_test(a_call_keeps_locals_but_not_globals),
        cmocka_unit_test(save_keeps_globals_but_not_locals),
        cmocka_unit_test(the_delay_slot_runs_after_the_target_is_read),
        cmocka_unit_test(a_skip_covers_a_prefix_and_its_instruction),
        cmocka_unit_test(callc_reads_a_literal_of_the_register_size),
        cmocka_unit_test(returns_are_not_calls),
        cmocka_unit_test(instructions_print_with_their_operands),
        cmocka_unit_test(printing_depends_on_the_variant_and_the_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
