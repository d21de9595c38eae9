/* 64-bit ARM. Instructions are little-endian whatever the order of data. */
#include "isa/tracker.h"

#include <elf.h>

/* In an instruction, 31 is zero, except as the base of an address or in some sums. */
enum { FP = 29, LR = 30, SP = 31, ZERO = 32 };

static unsigned data_register(uint32_t word, unsigned low)
{
    return bits(word, low + 4, low) == SP ? ZERO : bits(word, low + 4, low);
}

/* The mask of a logical instruction, if it only clears low bits. */
static struct value alignment_mask(uint32_t word)
{
    unsigned ones = bits(word, 15, 10) + 1;
    return bit(word, 22) && bits(word, 21, 16) == ones ? constant(UINT64_MAX << (64 - ones))
                                                       : unknown();
}

static void step_immediate(struct tracker *tracker, uint32_t word)
{
    enum { MOVN = 0, MOVK = 3 };
    unsigned rd = data_register(word, 0), shift = 16 * bits(word, 22, 21);
    struct value first = tracker_get(tracker, bits(word, 9, 5)), value = unknown();

    if ((word & 0x1f000000) == 0x10000000) { /* ADR and ADRP */
        uint64_t offset = sign_extend(bits(word, 23, 5) << 2 | bits(word, 30, 29), 21);
        value = constant(bit(word, 31) ? (tracker->address & ~UINT64_C(0xfff)) + (offset << 12)
                                       : tracker->address + offset);
    } else if ((word & 0x3f800000) == 0x11000000) { /* ADD and SUB */
        uint64_t addend = (uint64_t)bits(word, 21, 10) << (bit(word, 22) ? 12 : 0);
        rd = bits(word, 4, 0);
        value = tracker_offset(tracker, first, bit(word, 30) ? -addend : addend);
    } else if ((word & 0xff800000) == 0x92000000) { /* AND */
        rd = bits(word, 4, 0);
        value = tracker_align(tracker, first, alignment_mask(word));
    } else if ((word & 0x1f800000) == 0x12800000 && bits(word, 30, 29) != MOVN) {
        value = tracker_insert(tracker,
                               bits(word, 30, 29) == MOVK ? tracker_get(tracker, rd) : constant(0),
                               ~(UINT64_C(0xffff) << shift), (uint64_t)bits(word, 20, 5) << shift);
    }
    tracker_set(tracker, rd, value);
}

static void step_registers(struct tracker *tracker, uint32_t word)
{
    unsigned rd = data_register(word, 0), rm = data_register(word, 16);
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* MOV */
        tracker_copy(tracker, rd, rm);
    } else if ((word & 0x3f000000) == 0x0b000000) { /* ADD and SUB, with a shift or an extension */
        bool extends = bit(word, 21), is_plain = (word & 0x00c0fc00) == (extends ? 0x6000U : 0);
        struct value first =
            tracker_get(tracker, extends ? bits(word, 9, 5) : data_register(word, 5));
        tracker_set(tracker, extends ? bits(word, 4, 0) : rd,
                    (bit(word, 30) ? tracker_difference : tracker_sum)(
                        tracker, first, is_plain ? tracker_get(tracker, rm) : unknown()));
    } else if (bits(word, 28, 21) != 0xd2) { /* conditional comparisons have no destination */
        tracker_forget(tracker, rd);
    }
}

static void transfer(struct tracker *tracker, bool is_load, unsigned number, unsigned bytes,
                     struct value base, uint64_t offset)
{
    bool is_whole = bytes == 8 || bytes == tracker->code->target->pointer_bytes;
    if (is_load)
        tracker_set(tracker, number, is_whole ? tracker_load(tracker, base, offset) : unknown());
    else if (is_whole)
        tracker_store(tracker, tracker_get(tracker, number), base, offset);
}

static void write_back(struct tracker *tracker, unsigned number, struct value base, uint64_t offset)
{
    tracker_set(tracker, number,
                is_on_stack(base) ? tracker_offset(tracker, base, offset) : unknown());
}

static void step_pair(struct tracker *tracker, uint32_t word)
{
    enum { AFTER = 1 };
    bool is_vector = bit(word, 26), is_load = bit(word, 22);
    unsigned bytes = 4U << (is_vector ? bits(word, 31, 30) : bit(word, 31)), rn = bits(word, 9, 5);
    uint64_t offset = bytes * sign_extend(word >> 15, 7),
             first = bits(word, 24, 23) == AFTER ? 0 : offset;
    struct value base = tracker_get(tracker, rn);
    if (!is_vector) {
        transfer(tracker, is_load, data_register(word, 0), bytes, base, first);
        transfer(tracker, is_load, data_register(word, 10), bytes, base, first + bytes);
    }
    if (bit(word, 23))
        write_back(tracker, rn, base, offset);
}

static void step_single(struct tracker *tracker, uint32_t word)
{
    enum { UNSCALED, AFTER, INDEXED, BEFORE, PREFETCH = 0xe };
    unsigned rn = bits(word, 9, 5), bytes = 1U << bits(word, 31, 30), form = bits(word, 11, 10);
    bool is_scaled = bit(word, 24), has_register = !is_scaled && bit(word, 21);
    bool is_atomic = has_register && form != INDEXED,
         is_load = is_atomic || bits(word, 23, 22) != 0;
    uint64_t offset = is_scaled ? (uint64_t)bits(word, 21, 10) * bytes : sign_extend(word >> 12, 9);
    struct value base = tracker_get(tracker, rn);

    if (has_register)
        base = is_atomic ? unknown() : tracker_sum(tracker, base, unknown());
    if (!bit(word, 26) && (is_atomic || (bits(word, 31, 30) << 2 | bits(word, 23, 22)) != PREFETCH))
        transfer(tracker, is_load, data_register(word, 0), bytes, base,
                 has_register || (!is_scaled && form == AFTER) ? 0 : offset);
    if (!is_scaled && !has_register && (form == AFTER || form == BEFORE))
        write_back(tracker, rn, base, offset);
}

static void step_load_store(struct tracker *tracker, uint32_t word)
{
    uint64_t rt = REGISTER(data_register(word, 0));
    if (bits(word, 29, 27) == 5)
        step_pair(tracker, word);
    else if (bits(word, 29, 27) == 7)
        step_single(tracker, word);
    else if ((word & 0xbf000000) == 0x18000000)
        transfer(tracker, true, data_register(word, 0), 4U << bit(word, 30),
                 constant(tracker->address), 4 * sign_extend(word >> 5, 19));
    else if (bits(word, 29, 24) == 8) /* exclusives */
        tracker_forget_all(tracker, (bit(word, 22) ? rt | REGISTER(data_register(word, 10)) : 0) |
                                        REGISTER(data_register(word, 16)));
    else if (!bit(word, 26))
        tracker_forget_all(tracker, rt);
    else if (!bit(word, 28) && bit(word, 23)) /* vector elements */
        tracker_forget(tracker, bits(word, 9, 5));
}

static void step_system(struct tracker *tracker, uint32_t word)
{
    tracker->sleeps = (word | 0x20) == 0xd503207f;
    if (bits(word, 31, 21) == 0x6a0) /* SVC, HVC and SMC */
        tracker_system_call(tracker);
    else if (bits(word, 31, 24) == 0xd4)
        tracker_breakpoint(tracker);
    else if (bit(word, 21)) /* MRS */
        tracker_set(tracker, data_register(word, 0), special());
}

static void step_branch(struct tracker *tracker, uint32_t word)
{
    enum { BR, BLR, ERET = 4 };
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
    else if (bits(word, 31, 25) != 0x6b)
        step_system(tracker, word);
    else if (operation == ERET)
        tracker_return_from_exception(tracker);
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
    else if (((word & 0x5f20fc00) == 0x1e200000 &&
              (bits(word, 18, 17) != 1 && bits(word, 18, 16) != 7)) ||
             (word & 0xbfe0ec00) == 0x0e002c00)
        tracker_forget(tracker,
                       data_register(word, 0)); /* moves out of floating point and vectors */
}

static const struct decoder decoder = {
    .step = step,
    .call_clobbered = REGISTERS(0, 18),
    .zero = REGISTER(ZERO),
};

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 32,
        .bytes = 8,
        .stack_pointer = SP,
        .frame_pointer = FP,
        .link = LR,
        .argument_count = 8,
        .preserved = REGISTERS(19, FP),
        .names = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 "
                 "x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30/lr sp",
        .gdb_pc_number = 32,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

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
    .decoder = &decoder,
    .registers = registers,
    .stub_names = stub_names,
    .opcodes = opcodes,
};
