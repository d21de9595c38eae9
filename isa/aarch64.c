/* 64-bit ARM. Instructions are little-endian whatever the order of data. */
#include "isa/tracker.h"

#include <elf.h>

/* Register 31 is zero, except as the base of an address or an immediate sum, where it is sp. */
enum { LR = 30, ZERO_OR_SP = 31 };

static struct value get_base(const struct tracker *tracker, unsigned number)
{
    return number == ZERO_OR_SP ? on_the_stack() : tracker_get(tracker, number);
}

static void step_immediate(struct tracker *tracker, uint32_t word)
{
    enum { MOVN = 0, MOVK = 3 };
    unsigned rd = bits(word, 4, 0), shift = 16 * bits(word, 22, 21);
    struct value value = unknown();

    if ((word & 0x1f000000) == 0x10000000) { /* ADR and ADRP */
        uint64_t offset = sign_extend(bits(word, 23, 5) << 2 | bits(word, 30, 29), 21);
        value = constant(bit(word, 31) ? (tracker->address & ~UINT64_C(0xfff)) + (offset << 12)
                                       : tracker->address + offset);
    } else if ((word & 0x7f800000) == 0x11000000) { /* ADD */
        value = tracker_offset(tracker, get_base(tracker, bits(word, 9, 5)),
                               (uint64_t)bits(word, 21, 10) << (bit(word, 22) ? 12 : 0));
    } else if ((word & 0x1f800000) == 0x12800000 && bits(word, 30, 29) != MOVN) {
        value = tracker_insert(tracker,
                               bits(word, 30, 29) == MOVK ? tracker_get(tracker, rd) : constant(0),
                               ~(UINT64_C(0xffff) << shift), (uint64_t)bits(word, 20, 5) << shift);
    }
    tracker_set(tracker, rd, value);
}

static void step_registers(struct tracker *tracker, uint32_t word)
{
    unsigned rd = bits(word, 4, 0), rm = bits(word, 20, 16);
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* MOV */
        tracker_copy(tracker, rd, rm);
    } else if ((word & 0x7f000000) == 0x0b000000) { /* ADD, perhaps with a shift or an extension */
        struct value second = word & 0x00e0fc00 ? unknown() : tracker_get(tracker, rm);
        tracker_set(tracker, rd, tracker_sum(tracker, get_base(tracker, bits(word, 9, 5)), second));
    } else if (bits(word, 28, 21) != 0xd2) { /* conditional comparisons have no destination */
        tracker_forget(tracker, rd);
    }
}

static void step_load_store(struct tracker *tracker, uint32_t word)
{
    unsigned rt = bits(word, 4, 0), rn = bits(word, 9, 5);
    unsigned width = tracker->code->target->pointer_bytes;
    uint32_t size = width == 8 ? 0x40000000 : 0;
    struct value base = get_base(tracker, rn);

    if ((word & 0xffc00000) == (0xb9400000 | size)) {
        tracker_set(tracker, rt, tracker_load(tracker, base, (uint64_t)bits(word, 21, 10) * width));
    } else if ((word & 0xff000000) == (0x18000000 | size)) {
        tracker_set(
            tracker, rt,
            tracker_load(tracker, constant(tracker->address), 4 * sign_extend(word >> 5, 19)));
    } else if ((word & 0xffe00c00) == (0xb8600800 | size)) {
        tracker_set(tracker, rt, tracker_load(tracker, tracker_sum(tracker, base, unknown()), 0));
    } else {
        bool is_pair = bits(word, 29, 27) == 5, is_single = bits(word, 29, 27) == 7;
        bool is_atomic = is_single && !bit(word, 24) && bit(word, 21) && bits(word, 11, 10) == 0;
        bool stores = is_pair ? !bit(word, 22) : is_single && !is_atomic && !bits(word, 23, 22);
        uint64_t written = bit(word, 26) || stores ? 0 : REGISTER(rt);
        if (is_pair && written)
            written |= REGISTER(bits(word, 14, 10));
        if (is_single ? !bit(word, 24) && bit(word, 10) : bit(word, 23))
            written |= REGISTER(rn);
        if (bits(word, 29, 24) == 8) /* exclusives */
            written |= REGISTER(bits(word, 20, 16)) | REGISTER(bits(word, 14, 10));
        tracker_forget_all(tracker, written);
    }
}

static void step_branch(struct tracker *tracker, uint32_t word)
{
    enum { BR, BLR };
    uint64_t address = tracker->address;
    unsigned rn = bits(word, 9, 5), operation = bits(word, 23, 21);

    if (bits(word, 31, 26) == 0x25)
        tracker_call(tracker, address + 4 * sign_extend(word, 26), LR);
    else if (bits(word, 31, 26) == 0x05)
        tracker_jump(tracker, address + 4 * sign_extend(word, 26));
    else if (bits(word, 31, 24) == 0x54 || bits(word, 30, 25) == 0x1a) /* B.cond, CBZ, CBNZ */
        tracker_branch(tracker, address + 4 * sign_extend(word >> 5, 19));
    else if (bits(word, 30, 25) == 0x1b) /* TBZ, TBNZ */
        tracker_branch(tracker, address + 4 * sign_extend(word >> 5, 14));
    else if (bits(word, 31, 25) != 0x6b) /* MRS; and hints, which name register 31 */
        tracker_forget(tracker, bits(word, 4, 0));
    else if (operation == BLR)
        tracker_call_through(tracker, tracker_get(tracker, rn), LR);
    else if (operation == BR && rn != LR)
        tracker_jump_through(tracker, tracker_get(tracker, rn));
    else
        tracker_return(tracker);
}

static void step(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 4, false, &word))
        return;
    if (bits(word, 28, 26) == 4)
        step_immediate(tracker, word);
    else if (bits(word, 28, 26) == 5)
        step_branch(tracker, word);
    else if (bit(word, 27) && !bit(word, 25))
        step_load_store(tracker, word);
    else if (bits(word, 27, 25) == 5)
        step_registers(tracker, word);
    else if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0xbfe0ec00) == 0x0e002c00)
        tracker_forget(tracker, bits(word, 4, 0)); /* moves out of floating point and vectors */
}

static void enter(struct tracker *tracker)
{
    tracker_set(tracker, LR, value_of_kind(VALUE_RETURN_ADDRESS));
}

static bool may_transfer(uint32_t word)
{
    return bits(word, 28, 26) == 5;
}

static size_t skip(const struct tracker *tracker, size_t limit)
{
    return skip_words(tracker, limit, false, may_transfer);
}

static const struct machine machine = {
    .step = step,
    .skip = skip,
    .enter = enter,
    .call_clobbered = REGISTERS(0, 18),
    .zero = REGISTER(ZERO_OR_SP),
    .call_bytes = 4,
};

TRACKER_ENTRY_POINTS(machine, find_call, direct_call_before, find_numbers)

static bool matches(const struct target *target)
{
    return target->machine == EM_AARCH64;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)target, (void)mode;
    return (struct opcodes_setup){"aarch64", "no-notes", false};
}

/* Those of GNU ld and lld. */
static const char *const stub_names[] = {"__*_veneer",        "__erratum_*_veneer_*", "e843419@*",
                                         "__AArch64*Thunk_*", "__CortexA53843419_*",  NULL};

const struct isa isa_aarch64 = {
    .name = "aarch64",
    .description = "64-bit ARM",
    .matches = matches,
    .find_call = find_call,
    .find_numbers = find_numbers,
    .stub_names = stub_names,
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
