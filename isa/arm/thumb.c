/* The Thumb-1 and Thumb-2 encodings, up to ARMv8.1-M. */
#include "isa/arm/operations.h"

/* Not a register: the word that a veneer stores where it will pop pc from. */
enum { STACKED_TARGET = 16 };
enum { FIRST_WIDE = 0xe800, PUSH_WIDE = 0x92d0000, POP_WIDE = 0x8bd0000, LDM_WIDE = 0x8900000 };

static void step_high_registers(struct tracker *tracker, uint32_t half)
{
    enum { ADD, CMP, MOV, BX };
    unsigned operation = bits(half, 9, 8), rm = bits(half, 6, 3);
    unsigned rd = bit(half, 7) << 3 | bits(half, 2, 0);

    if (operation == BX && bit(half, 2)) /* BXNS and BLXNS */
        tracker_leave_secure(tracker);
    if (operation == ADD)
        arm_put(tracker, rd, tracker_sum(tracker, get(tracker, rd), get(tracker, rm)));
    else if (operation == MOV)
        arm_move(tracker, rd, rm);
    else if (operation == BX && bit(half, 7))
        tracker_call_through(tracker, get(tracker, rm), LR);
    else if (operation == BX)
        arm_move(tracker, PC, rm);
}

static void step_low_registers(struct tracker *tracker, uint32_t half)
{
    enum { AND = 0, TST = 8, NEG, CMP, CMN, BIC = 14 };
    unsigned operation = bits(half, 9, 6), rd = bits(half, 2, 0);
    struct value second = get(tracker, bits(half, 5, 3));

    if (operation == NEG)
        tracker_set(tracker, rd, tracker_difference(tracker, constant(0), second));
    else if (operation == AND || operation == BIC)
        tracker_set(tracker, rd,
                    arm_result(tracker, operation == AND ? OPERATION_AND : OPERATION_BIC,
                               get(tracker, rd), second));
    else if (operation != TST && operation != CMP && operation != CMN)
        tracker_forget(tracker, rd);
}

static void step_miscellaneous(struct tracker *tracker, uint32_t half)
{
    uint64_t words = 4 * (uint64_t)bits(half, 6, 0);
    if (half >> 8 == 0xb0)
        tracker_add(tracker, SP, bit(half, 7) ? -words : words);
    else if ((half & 0xf500) == 0xb100) /* CBZ and CBNZ */
        tracker_branch(tracker,
                       program_counter(tracker) + 1 + (bit(half, 9) << 6 | bits(half, 7, 3) << 1));
    else if (half == 0xbd01 && tracker->code->is_stub) /* lld's thunk for ARMv6-M */
        tracker_jump_through(tracker, get(tracker, STACKED_TARGET));
    else if ((half & 0xfe00) == 0xb400)
        arm_transfer_multiple(tracker, PUSH_WIDE | bit(half, 8) << LR | bits(half, 7, 0));
    else if ((half & 0xfe00) == 0xbc00)
        arm_transfer_multiple(tracker, POP_WIDE | bit(half, 8) << PC | bits(half, 7, 0));
    else if ((half & 0xf700) == 0xb200) /* extensions and byte swaps */
        tracker_forget(tracker, bits(half, 2, 0));
    else if (half >> 8 == 0xbe)
        tracker_breakpoint(tracker);
    else if ((half & 0xff0f) == 0xbf00)
        arm_hint(tracker, bits(half, 7, 4));
}

static void transfer_word(struct tracker *tracker, uint32_t half, unsigned rt, unsigned base,
                          uint64_t words)
{
    arm_transfer_words(tracker, bit(half, 11), rt, NO_REGISTER,
                       (struct addressing){base, 4 * words, true, false});
}

static void step_branch_or_trap(struct tracker *tracker, uint32_t half)
{
    enum { UDF = ALWAYS };
    if (bits(half, 11, 8) < ALWAYS) {
        tracker_branch(tracker, program_counter(tracker) + 1 + 2 * sign_extend(half, 8));
    } else if (bits(half, 11, 8) == UDF) {
        tracker_breakpoint(tracker);
    } else {
        tracker_forget(tracker, 0);
        tracker_system_call(tracker);
    }
}

/* Thumb-1 aligns the stack by a shift to the right and one back, so the first stands for both. */
static struct value shifted(const struct tracker *tracker, struct value value, bool is_left,
                            unsigned amount)
{
    if (!is_left)
        return amount > 2 ? tracker_align(tracker, value, constant(UINT64_MAX << amount))
                          : unknown();
    return amount == 0 || value.kind == VALUE_ALIGNED_STACK ? value
                                                            : tracker_shift(tracker, value, amount);
}

static void step_narrow(struct tracker *tracker, uint32_t half)
{
    unsigned group = bits(half, 15, 11), rd = bits(half, 2, 0), rn = bits(half, 5, 3);
    unsigned upper = bits(half, 10, 8), rm = bits(half, 8, 6), five = bits(half, 10, 6);
    uint64_t byte = bits(half, 7, 0);

    switch (group) {
    case 0x00:
    case 0x01:
        tracker_set(tracker, rd, shifted(tracker, get(tracker, rn), group == 0x00, five));
        break;
    case 0x03:
        tracker_set(tracker, rd,
                    (bit(half, 9) ? tracker_difference
                                  : tracker_sum)(tracker, get(tracker, rn),
                                                 bit(half, 10) ? constant(rm) : get(tracker, rm)));
        break;
    case 0x04:
        tracker_set(tracker, upper, constant(byte));
        break;
    case 0x06:
    case 0x07:
        tracker_add(tracker, upper, group == 0x06 ? byte : -byte);
        break;
    case 0x08:
        (bit(half, 10) ? step_high_registers : step_low_registers)(tracker, half);
        break;
    case 0x09:
        transfer_word(tracker, half, upper, PC, byte);
        break;
    case 0x0a:
    case 0x0b:
        if (bits(half, 11, 9) == 4)
            arm_load_indexed(tracker, rd, rn, get(tracker, rm));
        else if (bits(half, 11, 9) >= 3)
            tracker_forget(tracker, rd);
        break;
    case 0x0c:
    case 0x0d:
        transfer_word(tracker, half, rd, rn, five);
        break;
    case 0x12:
    case 0x13:
        transfer_word(tracker, half, upper, SP, byte);
        if (group == 0x12 && byte == 1 && tracker->code->is_stub)
            tracker_copy(tracker, STACKED_TARGET, upper);
        break;
    case 0x14:
    case 0x15:
        tracker_set(tracker, upper,
                    tracker_offset(tracker, get_base(tracker, group == 0x14 ? PC : SP), 4 * byte));
        break;
    case 0x16:
    case 0x17:
        step_miscellaneous(tracker, half);
        break;
    case 0x18:
        tracker_forget(tracker, upper);
        break;
    case 0x19:
        arm_transfer_multiple(tracker,
                              LDM_WIDE | !bit(half, upper) << 21 | upper << 16 | bits(half, 7, 0));
        break;
    case 0x1a:
    case 0x1b:
        step_branch_or_trap(tracker, half);
        break;
    case 0x1c:
        tracker_jump(tracker, program_counter(tracker) + 1 + 2 * sign_extend(half, 11));
        break;
    default:
        if (group == 0x02 || group == 0x0f || group == 0x11) /* right shifts, narrow loads */
            tracker_forget(tracker, rd);
    }
}

/* Thumb-1 code for ARMv4T calls through a register with a BL to a lone BX. */
static bool calls_lone_bx(struct tracker *tracker, uint64_t target)
{
    const struct code *code = tracker->code;
    uint64_t stored;
    if (!code->memory || !code->memory->read_constant(code->memory->context, target, 2, &stored))
        return false;
    uint32_t half = code_is_big_endian(code->target) == code->target->big_endian
                        ? (uint16_t)stored
                        : __builtin_bswap16((uint16_t)stored);
    if ((half & 0xff87) != 0x4700 || bits(half, 6, 3) >= SP)
        return false;
    tracker_call_through(tracker, get(tracker, bits(half, 6, 3)), LR);
    return true;
}

/* ARMv8.1-M put its loops, which count in lr, where BLX would have an odd target. */
static void step_loop(struct tracker *tracker, uint32_t word)
{
    enum { LE_FOR_EVER = 0x2f };
    uint64_t distance = bits(word, 10, 1) << 2 | bit(word, 11) << 1;
    bool is_end = bits(word, 19, 16) == PC;
    if (bits(word, 26, 23) != 0 || (bit(word, 13) && (is_end || bit(word, 11))))
        return; /* hints of a coming branch, LCTP and VCTP */
    if (bits(word, 22, 16) != LE_FOR_EVER)
        tracker_forget(tracker, LR);
    if (!bit(word, 13))
        tracker_branch(tracker, program_counter(tracker) + 1 + (is_end ? -distance : distance));
}

static void step_system(struct tracker *tracker, uint32_t word)
{
    if (bits(word, 26, 20) == 0x3d)
        tracker_return_from_exception(tracker);
    else if (bits(word, 26, 21) == 0x1f) /* MRS */
        tracker_set(tracker, bits(word, 11, 8), special());
    else if ((word & 0xfff0ffff) == 0xf3808808) /* MSR to the main stack pointer */
        tracker_set(tracker, SP, special());
    else if (word >> 8 == 0xf3af80)
        arm_hint(tracker, bits(word, 7, 0));
    else if ((word & 0xfff0f000) == 0xf7f0a000) /* UDF */
        tracker_breakpoint(tracker);
    else if (bits(word, 26, 21) == 0x3f) /* HVC and SMC */
        tracker_system_call(tracker);
}

static void step_branch(struct tracker *tracker, uint32_t word)
{
    uint32_t sign = bit(word, 26), j1 = bit(word, 13), j2 = bit(word, 11), low = bits(word, 10, 0);
    uint32_t far = sign << 23 | (j1 == sign) << 22 | (j2 == sign) << 21 | bits(word, 25, 16) << 11;
    uint32_t near = sign << 19 | j2 << 18 | j1 << 17 | bits(word, 21, 16) << 11;
    uint64_t pc = program_counter(tracker), target = pc + 2 * sign_extend(far | low, 24);

    if (bit(word, 14) && !bit(word, 12) && bit(word, 0))
        step_loop(tracker, word);
    else if (bit(word, 14) && !bit(word, 12))
        tracker_call(tracker, target & ~UINT64_C(3), LR);
    else if (bit(word, 14)) {
        if (!calls_lone_bx(tracker, target))
            tracker_call(tracker, target + 1, LR);
    } else if (bit(word, 12))
        tracker_jump(tracker, target + 1);
    else if (bits(word, 25, 22) < ALWAYS)
        tracker_branch(tracker, pc + 1 + 2 * sign_extend(near | low, 20));
    else
        step_system(tracker, word);
}

static void step_load_store(struct tracker *tracker, uint32_t word)
{
    unsigned rt = bits(word, 15, 12), rn = bits(word, 19, 16);
    bool is_long = bit(word, 23) || rn == PC, is_short = !is_long && bit(word, 11);
    bool is_load = bit(word, 20), is_word = bits(word, 22, 21) == 2;
    uint64_t offset = is_long ? bits(word, 11, 0) : bits(word, 7, 0);
    struct addressing at = {rn, bit(word, is_long ? 23 : 9) ? offset : -offset,
                            is_long || bit(word, 10), is_short && bit(word, 8)};

    if (bit(word, 24) && !is_load) /* vector elements */
        tracker_forget_all(tracker, bits(word, 3, 0) == PC ? 0 : REGISTER(rn));
    else if (is_word && (is_long || is_short))
        arm_transfer_words(tracker, is_load, rt, NO_REGISTER, at);
    else if (is_word && is_load)
        arm_load_indexed(tracker, rt, rn, offset < 16 ? get(tracker, offset) : unknown());
    else {
        arm_write_back(tracker, at);
        tracker_forget_all(tracker, is_load ? REGISTER(rt) : 0);
    }
}

static void step_multiple_or_pair(struct tracker *tracker, uint32_t word)
{
    enum { SECURE_GATEWAY = 0xe97f, CLEAR_MULTIPLE = 0xe89f };
    unsigned rt = bits(word, 15, 12), rd = bits(word, 11, 8);
    bool is_load = bit(word, 20);

    if (word >> 16 == SECURE_GATEWAY)
        return;
    if (word >> 16 == CLEAR_MULTIPLE)
        tracker_forget_all(tracker, bits(word, 14, 0));
    else if ((word & 0xfff0ffe0) == 0xe8d0f000) /* TBB and TBH */
        tracker_switch(tracker);
    else if (!bit(word, 22) && bit(word, 24) != bit(word, 23))
        arm_transfer_multiple(tracker, word);
    else if (!bit(word, 22) && is_load)
        tracker_return_from_exception(tracker);
    else if (!bit(word, 22)) /* SRS */
        arm_write_back(tracker, (struct addressing){SP, -UINT64_C(8), true, bit(word, 21)});
    else if (bit(word, 24) || bit(word, 21))
        arm_transfer_words(tracker, is_load, rt, rd,
                           addressing_of(word, 4 * (uint64_t)bits(word, 7, 0)));
    else if (is_load) /* exclusives */
        tracker_forget_all(tracker, REGISTER(rt) | (bit(word, 23) ? REGISTER(rd) : REGISTER(PC)));
    else
        tracker_forget(tracker, bit(word, 23) ? bits(word, 3, 0) : rd);
}

static uint32_t expand_immediate(uint32_t field)
{
    static const uint32_t copies[] = {1, 0x00010001, 0x01000100, 0x01010101};
    return field >> 10 ? rotate_right(0x80 | (field & 0x7f), field >> 7)
                       : (field & 0xff) * copies[field >> 8];
}

/* Comparisons name pc as their destination, and moves as their first operand. */
static void step_arithmetic(struct tracker *tracker, uint32_t word, struct value second)
{
    enum { ORR = 2, ORN = 3 };
    static const uint8_t operations[16] = {[0] = OPERATION_AND,
                                           [1] = OPERATION_BIC,
                                           [ORR] = OPERATION_ORR,
                                           [8] = OPERATION_ADD,
                                           [13] = OPERATION_SUB};
    unsigned code = bits(word, 24, 21), rn = bits(word, 19, 16), rd = bits(word, 11, 8);
    enum operation operation = rn == PC && code == ORR   ? OPERATION_MOV
                               : rn == PC && code == ORN ? OPERATION_MVN
                                                         : operations[code];
    bool adds_register = operation == OPERATION_ADD && !bit(word, 28);
    if (rd != PC)
        tracker_set(tracker, rd,
                    adds_register ? tracker_sum(tracker, get(tracker, rn), second)
                                  : arm_result(tracker, operation, get(tracker, rn), second));
}

static void step_wide(struct tracker *tracker, uint32_t word)
{
    unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), rd = bits(word, 11, 8);
    uint32_t field = bit(word, 26) << 11 | bits(word, 14, 12) << 8 | bits(word, 7, 0);
    uint64_t immediate = field;

    if ((word & 0xf8008000) == 0xf0008000)
        step_branch(tracker, word);
    else if ((word & 0xfa000000) == 0xf0000000)
        step_arithmetic(tracker, word, constant(expand_immediate(field)));
    else if ((word & 0xfb700000) == 0xf2400000)
        arm_move_half(tracker, rd, bit(word, 23), rn << 12 | immediate);
    else if ((word & 0xfbf00000) == 0xf2000000 || (word & 0xfbf00000) == 0xf2a00000)
        tracker_set(
            tracker, rd,
            tracker_offset(tracker, get_base(tracker, rn), bit(word, 23) ? -immediate : immediate));
    else if ((word & 0xfffff0e0) == 0xf36f0000)
        arm_clear_low_bits(tracker, rd, bits(word, 4, 0));
    else if ((word & 0xfff0000d) == 0xea50000d) /* ARMv8.1-M's shifts of a pair */
        tracker_forget_all(tracker, REGISTER(rn & ~1U) | REGISTER(rd));
    else if ((word & 0xfe000000) == 0xea000000)
        step_arithmetic(tracker, word, word & 0xf0f0 ? unknown() : get(tracker, bits(word, 3, 0)));
    else if ((word & 0xfe000000) == 0xf8000000)
        step_load_store(tracker, word);
    else if ((word & 0xfe000000) == 0xe8000000)
        step_multiple_or_pair(tracker, word);
    else if (bits(word, 27, 26) == 3) {
        arm_coprocessor(tracker, word);
        /* Helium shares the floating-point registers. */
        tracker->uses_float |= bits(word, 25, 24) == 3 || bits(word, 11, 9) == 7;
    } else /* long multiplies also write rt */
        tracker_forget_all(tracker,
                           REGISTER(rd) | (bits(word, 31, 23) == 0x1f7 ? REGISTER(rt) : 0));
}

void thumb_step(struct tracker *tracker)
{
    bool big_endian = code_is_big_endian(tracker->code->target);
    uint32_t half;
    if (!tracker_fetch(tracker, 2, big_endian, &half))
        return;
    uint32_t it = tracker->carried & IT_STATE;
    tracker->condition = it && it >> 4 < ALWAYS ? (it >> 4) + 1 : 0;

    if (half < FIRST_WIDE)
        step_narrow(tracker, half);
    else if (tracker_take(tracker, 4))
        step_wide(tracker, half << 16 | (uint32_t)load_uint(tracker->bytes + 2, 2, big_endian));

    if ((half & 0xff00) == 0xbf00 && half & 0xf)
        tracker->carried = half & IT_STATE;
    else
        tracker->carried = it & 7 ? (it & 0xe0) | (it << 1 & 0x1f) : 0;
}
