/* Big-endian Xtensa, for which Debian has no assembler. The comments are what the disassembler of
   qemu-system-xtensaeb makes of these bytes. */
#include "tests/support/test.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/isa/isa.h"

#include <elf.h>

static const struct {
    uint8_t size, big[3], little[3];
} instructions[] = {
    {3, {0x6c, 0x11, 0x04}, {0x36, 0x41, 0x10}}, /* entry a1, 0x820 */
    {3, {0x18, 0xff, 0xfe}, {0x81, 0xfe, 0xff}}, /* l32r a8, . - 8 */
    {3, {0x0b, 0x80, 0x00}, {0xe0, 0x08, 0x00}}, /* callx8 a8 */
    {3, {0x58, 0x01, 0x23}, {0xe5, 0x48, 0x00}}, /* call8 . + 0x490 */
    {3, {0x65, 0x21, 0x23}, {0x56, 0x32, 0x12}}, /* bnez a2, . + 0x127 */
    {3, {0x6e, 0x23, 0x45}, {0xb6, 0x32, 0x45}}, /* bltui a2, 3, . + 0x49 */
    {3, {0x23, 0x12, 0x45}, {0x32, 0x21, 0x45}}, /* l32i a3, a1, 0x114 */
    {3, {0x02, 0xe6, 0x30}, {0x20, 0xe6, 0x03}}, /* rsr.ps a2 */
    {3, {0x04, 0x32, 0x08}, {0x40, 0x23, 0x80}}, /* add a2, a3, a4 */
    {2, {0xd1, 0x0f}, {0x1d, 0xf0}},             /* retw.n */
};

static const struct target big = {.machine = EM_XTENSA, .pointer_bytes = 4, .big_endian = true};

TEST(fields_are_mirrored)
{
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        uint8_t bytes[3];
        memcpy(bytes, instructions[i].big, sizeof bytes);
        isa_for_target(&big)->rewrite_for_opcodes(&big, bytes, instructions[i].size);
        assert_memory_equal(bytes, instructions[i].little, sizeof bytes);
    }
}

static void keep_site(void *context, const struct call_site *site)
{
    if (site->kind == CALL_DIRECT)
        *(uint64_t *)context = site->target;
}

TEST(a_call_is_found)
{
    struct code_span span = {instructions[3].big, 3, 0x1000, 0};
    struct code code = {&big, NULL, 0x1000, 0x1003, &span, 1, false};
    uint64_t target = 0;
    isa_find_calls(isa_for_target(&big), &code, &(struct call_sink){&target, keep_site});
    assert_int_equal(target, 0x1490);
}

TEST(a_return_address_loses_its_window_bits)
{
    assert_int_equal(isa_code_address(isa_for_target(&big), 0x800d1234, 0x40081000), 0x400d1234);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_mirrored),
        cmocka_unit_test(a_call_is_found),
        cmocka_unit_test(a_return_address_loses_its_window_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
