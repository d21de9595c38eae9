#include "tests/support/test.h"

#include "nios-gprof/isa/isa.h"

#include <elf.h>

TEST(every_scanner_is_complete_and_found_by_its_name)
{
    size_t count = 0;
    for (const struct isa *isa; (isa = isa_at(count)); count++) {
        assert_ptr_equal(isa_named(isa->name), isa);
        assert_true(isa->description && isa->matches && isa->decoder && isa->registers);
        assert_true(isa->opcodes || isa->print);
    }
    assert_true(count > 0);
}

TEST(names_ignore_case)
{
    assert_string_equal(isa_named("ARM")->name, "arm");
    assert_null(isa_named("armv7"));
}

TEST(no_two_scanners_claim_a_machine)
{
    for (uint32_t machine = 0; machine <= UINT16_MAX; machine++) {
        const struct target target = {.machine = (uint16_t)machine, .pointer_bytes = 4};
        for (size_t i = 0; isa_at(i); i++)
            if (isa_at(i)->matches(&target))
                assert_ptr_equal(isa_for_target(&target), isa_at(i));
    }
}

TEST(other_encodings_get_no_scanner)
{
    assert_null(isa_for_target(&(struct target){.machine = EM_68K}));
    assert_null(isa_for_target(&(struct target){.machine = EM_PPC64}));
    /* As gcc marks MIPS32, then MIPS16 and microMIPS. */
    assert_non_null(isa_for_target(&(struct target){.machine = EM_MIPS, .flags = 0x70001001}));
    assert_null(isa_for_target(&(struct target){.machine = EM_MIPS, .flags = 0x74001001}));
    assert_null(isa_for_target(&(struct target){.machine = EM_MIPS, .flags = 0x72001001}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scanner_is_complete_and_found_by_its_name),
        cmocka_unit_test(names_ignore_case),
        cmocka_unit_test(no_two_scanners_claim_a_machine),
        cmocka_unit_test(other_encodings_get_no_scanner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
