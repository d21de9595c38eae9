/* 32-bit ARM: A32, Thumb-1 and Thumb-2. */
#include "isa/tracker.h"

#include <elf.h>

enum { FP = 11, IP = 12, SP = 13, LR = 14, PC = 15, STACKED_TARGET = 16 };
enum { THUMB = 't', ALWAYS = 14, FIRST_WIDE = 0xe800, MOV_LR_PC = 0x1a0e00f };

/* Carried to the next instruction: Thumb's IT state, and whether this one copied pc to lr. */
enum { IT_STATE = 0xff, AFTER_LINK = 0x100 };

/* BE8 images keep their instructions little-endian. */
static bool code_is_big_endian(const struct target *target)
{
    return target->big_endian && !(target->flags & EF_ARM_BE8);
}

static uint64_t program_counter(const struct tracker *tracker)
{
    return tracker->address + (tracker->mode == THUMB ? 4 : 8);
}

static struct value get(const struct tracker *tracker, unsigned number)
{
    return number == PC ? constant(program_counter(tracker)) : tracker_get(tracker, number);
}

/* As the base of an address, pc is rounded down to a word. */
static struct value get_base(const struct tracker *tracker, unsigned number)
{
    return number == PC ? constant(program_counter(tracker) & ~UINT64_C(3)) : get(tracker, number);
}

/* Writing pc is a jump, or, as ARMv4 has no BLX, a call if lr was set just before. */
static void put(struct tracker *tracker, unsigned number, struct value value)
{
    if (number != PC)
        tracker_set(tracker, number, value);
    else if (tracker->carried & AFTER_LINK)
        tracker_call_through(tracker, value, LR);
    else
        tracker_jump_through(tracker, value);
}

static void move(struct tracker *tracker, unsigned to, unsigned from)
{
    if (to == PC && from == LR)
        tracker_return(tracker);
    else if (to != from || to == PC)
        put(tracker, to, get(tracker, from));
}

static void move_wide(struct tracker *tracker, unsigned number, bool top, uint64_t half)
{
    tracker_set(tracker, number,
                top ? tracker_insert(tracker, get(tracker, number), 0xffff, half << 16)
                    : constant(half));
}

/* Code that must interwork, and mcount, return through whichever register they popped. */
static void pop(struct tracker *tracker, uint32_t list)
{
    for (uint32_t rest = list & ~REGISTER(PC); rest; rest &= rest - 1)
        tracker_set(tracker, __builtin_ctz(rest), value_of_kind(VALUE_RETURN_ADDRESS));
    if (bit(list, PC))
        tracker_return(tracker);
}

static void load_multiple(struct tracker *tracker, unsigned base, uint32_t list)
{
    if (base == SP || (base == FP && bit(list, SP))) {
        pop(tracker, list);
        return;
    }
    tracker_forget_all(tracker, list);
    if (bit(list, PC))
        put(tracker, PC, unknown());
}

static void load_word(struct tracker *tracker, unsigned to, unsigned base, uint64_t offset,
                      bool indexed_first, bool writes_back)
{
    if (base == SP && !indexed_first) {
        pop(tracker, 1U << to);
        return;
    }
    struct value value = tracker_load(tracker, get_base(tracker, base), indexed_first ? offset : 0);
    if (writes_back)
        tracker_forget(tracker, base);
    put(tracker, to, value);
}

static void load_indexed(struct tracker *tracker, unsigned to, unsigned base, struct value index)
{
    struct value address = tracker_sum(tracker, get(tracker, base), index);
    put(tracker, to, tracker_load(tracker, address, 0));
}

static uint32_t rotate_right(uint32_t word, unsigned amount)
{
    return word >> amount | word << (-amount & 31);
}

static void step_a32_arithmetic(struct tracker *tracker, uint32_t word)
{
    enum { SUB = 2, ADD = 4, TST = 8, CMN = 11, MOV = 13, MVN = 15 };
    unsigned operation = bits(word, 24, 21), rd = bits(word, 15, 12), rn = bits(word, 19, 16);
    bool is_immediate = bit(word, 25), is_register = !is_immediate && bits(word, 11, 4) == 0;
    uint64_t immediate = rotate_right(bits(word, 7, 0), 2 * bits(word, 11, 8));
    struct value second = is_immediate  ? constant(immediate)
                          : is_register ? get(tracker, bits(word, 3, 0))
                                        : unknown();

    if (operation >= TST && operation <= CMN) {
        if (!bit(word, 20) && !is_immediate) /* not comparisons: MRS, CLZ, halfword multiplies */
            tracker_forget_all(tracker, REGISTER(rd) | REGISTER(rn));
    } else if (rd == PC && bit(word, 20))
        tracker_return(tracker); /* from an exception */
    else if (operation == MOV && is_register)
        move(tracker, rd, bits(word, 3, 0));
    else if (operation == MOV)
        put(tracker, rd, second);
    else if (operation == MVN && is_immediate)
        put(tracker, rd, constant(~immediate));
    else if ((operation == ADD || operation == SUB) && is_immediate)
        put(tracker, rd,
            tracker_offset(tracker, get(tracker, rn), operation == ADD ? immediate : -immediate));
    else if (operation == ADD)
        put(tracker, rd, tracker_sum(tracker, get(tracker, rn), second));
    else
        put(tracker, rd, unknown());
}

static void step_a32_transfer(struct tracker *tracker, uint32_t word)
{
    unsigned rt = bits(word, 15, 12), rn = bits(word, 19, 16);
    bool writes_back = !bit(word, 24) || bit(word, 21);
    bool is_load = bit(word, 20), is_word_load = is_load && !bit(word, 22);
    uint64_t offset = bits(word, 11, 0);

    if (bit(word, 25) && bit(word, 4)) /* the media instructions */
        tracker_forget_all(tracker, REGISTER(rt) | REGISTER(rn));
    else if (is_word_load && !bit(word, 25))
        load_word(tracker, rt, rn, bit(word, 23) ? offset : -offset, bit(word, 24), writes_back);
    else if (is_word_load && rt == PC && rn == PC)
        tracker_switch(tracker);
    else if (is_word_load && !writes_back && bit(word, 23))
        load_indexed(tracker, rt, rn, offset < 16 ? get(tracker, offset) : unknown());
    else
        tracker_forget_all(tracker,
                           (is_load ? REGISTER(rt) : 0) | (writes_back ? REGISTER(rn) : 0));
}

/* The same in A32 and Thumb-2, and it covers floating point. */
static void step_coprocessor(struct tracker *tracker, uint32_t word)
{
    uint64_t rt = REGISTER(bits(word, 15, 12)), rn = REGISTER(bits(word, 19, 16));
    if (bits(word, 27, 20) == 0xc5)
        tracker_forget_all(tracker, rt | rn);
    else if (bits(word, 27, 24) == 0xe && bit(word, 20) && bit(word, 4))
        tracker_forget_all(tracker, rt);
    else if (!bit(word, 25) && bit(word, 21))
        tracker_forget_all(tracker, rn);
}

static void step_a32(struct tracker *tracker, uint32_t word)
{
    unsigned condition = bits(word, 31, 28), group = bits(word, 27, 25);
    unsigned rd = bits(word, 15, 12), rn = bits(word, 19, 16), rm = bits(word, 3, 0);
    uint64_t target = program_counter(tracker) + 4 * sign_extend(word, 24);
    tracker->condition = condition < ALWAYS ? condition + 1 : 0;

    if (condition > ALWAYS) {
        if (group == 5)
            tracker_call(tracker, target + 2 * (uint64_t)bit(word, 24) + 1, LR);
    } else if (group == 5 && (bit(word, 24) || tracker->carried & AFTER_LINK))
        tracker_call(tracker, target, LR);
    else if (group == 5)
        tracker_jump(tracker, target);
    else if ((word & 0x0ffffff0) == 0x012fff10)
        move(tracker, PC, rm); /* BX */
    else if ((word & 0x0ffffff0) == 0x012fff30)
        tracker_call_through(tracker, get(tracker, rm), LR);
    else if ((word & 0x0fb00000) == 0x03000000)
        move_wide(tracker, rd, bit(word, 22), rn << 12 | bits(word, 11, 0));
    else if (group == 0 && bit(word, 7) && bit(word, 4)) {
        bool is_multiply = bits(word, 6, 5) == 0, is_pair = !bit(word, 20) && bit(word, 6);
        bool writes_rn = is_multiply || !bit(word, 24) || bit(word, 21);
        bool writes_rd = is_multiply || bit(word, 20) || bits(word, 6, 5) == 2;
        tracker_forget_all(tracker, (writes_rn ? REGISTER(rn) : 0) |
                                        (writes_rd ? REGISTERS(rd, rd + is_pair) : 0));
    } else if (group < 2)
        step_a32_arithmetic(tracker, word);
    else if (group < 4)
        step_a32_transfer(tracker, word);
    else if (group == 4) {
        tracker_forget_all(tracker, bit(word, 21) ? REGISTER(rn) : 0);
        if (bit(word, 20))
            load_multiple(tracker, rn, bits(word, 15, 0));
    } else if (bits(word, 27, 24) == 0xf)
        tracker_forget(tracker, 0); /* SVC */
    else
        step_coprocessor(tracker, word);
}

static void step_thumb_high_registers(struct tracker *tracker, uint32_t half)
{
    enum { ADD, CMP, MOV, BX };
    unsigned operation = bits(half, 9, 8), rm = bits(half, 6, 3);
    unsigned rd = bit(half, 7) << 3 | bits(half, 2, 0);

    if (operation == ADD)
        put(tracker, rd, tracker_sum(tracker, get(tracker, rd), get(tracker, rm)));
    else if (operation == MOV)
        move(tracker, rd, rm);
    else if (operation == BX && bit(half, 7))
        tracker_call_through(tracker, get(tracker, rm), LR);
    else if (operation == BX)
        move(tracker, PC, rm);
}

static void step_thumb_miscellaneous(struct tracker *tracker, uint32_t half)
{
    if ((half & 0xf500) == 0xb100) /* CBZ and CBNZ */
        tracker_branch(tracker,
                       program_counter(tracker) + 1 + (bit(half, 9) << 6 | bits(half, 7, 3) << 1));
    else if (half == 0xbd01 && tracker->code->is_stub) /* lld's thunk for ARMv6-M */
        tracker_jump_through(tracker, get(tracker, STACKED_TARGET));
    else if ((half & 0xfe00) == 0xbc00)
        pop(tracker, bit(half, 8) << PC | bits(half, 7, 0));
    else if ((half & 0xf700) == 0xb200) /* extensions and byte swaps */
        tracker_forget(tracker, bits(half, 2, 0));
}

static void step_thumb_narrow(struct tracker *tracker, uint32_t half)
{
    unsigned group = bits(half, 15, 11), rd = bits(half, 2, 0), rn = bits(half, 5, 3);
    unsigned upper = bits(half, 10, 8), rm = bits(half, 8, 6);
    uint64_t byte = bits(half, 7, 0), pc = program_counter(tracker);

    switch (group) {
    case 0x00: /* LSLS, which by 0 is a move */
        put(tracker, rd,
            bits(half, 10, 6) == 0 ? get(tracker, rn)
                                   : tracker_shift(tracker, get(tracker, rn), bits(half, 10, 6)));
        break;
    case 0x03:
        put(tracker, rd,
            bit(half, 9) ? unknown()
                         : tracker_sum(tracker, get(tracker, rn),
                                       bit(half, 10) ? constant(rm) : get(tracker, rm)));
        break;
    case 0x04:
        put(tracker, upper, constant(byte));
        break;
    case 0x06:
        put(tracker, upper, tracker_offset(tracker, get(tracker, upper), byte));
        break;
    case 0x08:
        if (bit(half, 10))
            step_thumb_high_registers(tracker, half);
        else if (bits(half, 9, 6) != 8 && bits(half, 9, 7) != 5) /* TST, CMP and CMN */
            tracker_forget(tracker, rd);
        break;
    case 0x09:
        load_word(tracker, upper, PC, 4 * byte, true, false);
        break;
    case 0x0a:
    case 0x0b:
        if (bits(half, 11, 9) == 4)
            load_indexed(tracker, rd, rn, get(tracker, rm));
        else if (bits(half, 11, 9) >= 3)
            tracker_forget(tracker, rd);
        break;
    case 0x0d:
        load_word(tracker, rd, rn, 4 * (uint64_t)bits(half, 10, 6), true, false);
        break;
    case 0x12:
        if (byte == 1 && tracker->code->is_stub)
            tracker_copy(tracker, STACKED_TARGET, upper);
        break;
    case 0x14:
        put(tracker, upper, tracker_offset(tracker, get_base(tracker, PC), 4 * byte));
        break;
    case 0x16:
    case 0x17:
        step_thumb_miscellaneous(tracker, half);
        break;
    case 0x19:
        tracker_forget_all(tracker, REGISTER(upper) | byte);
        break;
    case 0x1a:
    case 0x1b:
        if (bits(half, 11, 8) < ALWAYS)
            tracker_branch(tracker, pc + 1 + 2 * sign_extend(half, 8));
        else
            tracker_forget(tracker, 0); /* SVC */
        break;
    case 0x1c:
        tracker_jump(tracker, pc + 1 + 2 * sign_extend(half, 11));
        break;
    default:
        if (group <= 0x02 || group == 0x0f || group == 0x11) /* right shifts, narrow loads */
            tracker_forget(tracker, rd);
        else if (group == 0x07 || group == 0x13 || group == 0x15 || group == 0x18)
            tracker_forget(tracker, upper);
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

static void step_thumb_branch(struct tracker *tracker, uint32_t word)
{
    uint32_t sign = bit(word, 26), j1 = bit(word, 13), j2 = bit(word, 11), low = bits(word, 10, 0);
    uint32_t far = sign << 23 | (j1 == sign) << 22 | (j2 == sign) << 21 | bits(word, 25, 16) << 11;
    uint32_t near = sign << 19 | j2 << 18 | j1 << 17 | bits(word, 21, 16) << 11;
    uint64_t pc = program_counter(tracker), target = pc + 2 * sign_extend(far | low, 24);

    if (bit(word, 14) && !bit(word, 12))
        tracker_call(tracker, target & ~UINT64_C(3), LR);
    else if (bit(word, 14)) {
        if (!calls_lone_bx(tracker, target))
            tracker_call(tracker, target + 1, LR);
    } else if (bit(word, 12))
        tracker_jump(tracker, target + 1);
    else if (bits(word, 25, 22) < ALWAYS)
        tracker_branch(tracker, pc + 1 + 2 * sign_extend(near | low, 20));
    else if (bits(word, 26, 20) == 0x3d)
        tracker_return(tracker); /* from an exception */
    else if (bits(word, 26, 21) == 0x1f)
        tracker_forget(tracker, bits(word, 11, 8)); /* MRS */
}

static void step_thumb_load_store(struct tracker *tracker, uint32_t word)
{
    unsigned rt = bits(word, 15, 12), rn = bits(word, 19, 16);
    bool is_long = bit(word, 23) || rn == PC, is_short = !is_long && bit(word, 11);
    bool writes_back = is_short && bit(word, 8), is_load = bit(word, 20);
    uint64_t offset = is_long ? bits(word, 11, 0) : bits(word, 7, 0);

    if (!is_load || bits(word, 22, 21) != 2)
        tracker_forget_all(tracker,
                           (is_load ? REGISTER(rt) : 0) | (writes_back ? REGISTER(rn) : 0));
    else if (is_long || is_short)
        load_word(tracker, rt, rn, bit(word, is_long ? 23 : 9) ? offset : -offset,
                  is_long || bit(word, 10), writes_back);
    else
        load_indexed(tracker, rt, rn, offset < 16 ? get(tracker, offset) : unknown());
}

static void step_thumb_wide(struct tracker *tracker, uint32_t word)
{
    unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), rd = bits(word, 11, 8);
    uint64_t immediate = bit(word, 26) << 11 | bits(word, 14, 12) << 8 | bits(word, 7, 0);

    if ((word & 0xf8008000) == 0xf0008000)
        step_thumb_branch(tracker, word);
    else if ((word & 0xfb700000) == 0xf2400000)
        move_wide(tracker, rd, bit(word, 23), rn << 12 | immediate);
    else if ((word & 0xfbf00000) == 0xf2000000 || (word & 0xfbf00000) == 0xf2a00000)
        tracker_set(
            tracker, rd,
            tracker_offset(tracker, get_base(tracker, rn), bit(word, 23) ? -immediate : immediate));
    else if ((word & 0xffe0f0ff) == 0xf0400001) /* ORR of the Thumb bit, before a computed goto */
        tracker_set(tracker, rd, tracker_insert(tracker, get(tracker, rn), UINT32_MAX, 1));
    else if ((word & 0xffe00000) == 0xeb000000 && rd != PC) /* ADD, perhaps with a shift */
        tracker_set(tracker, rd,
                    tracker_sum(tracker, get(tracker, rn),
                                word & 0x70f0 ? unknown() : get(tracker, bits(word, 3, 0))));
    else if ((word & 0xfe000000) == 0xf8000000)
        step_thumb_load_store(tracker, word);
    else if ((word & 0xfff0ffe0) == 0xe8d0f000) /* TBB and TBH */
        tracker_switch(tracker);
    else if ((word & 0xfe000000) == 0xe8000000) {
        tracker_forget_all(tracker, bit(word, 21) ? REGISTER(rn) : 0);
        if (!bit(word, 22) && bit(word, 20))
            load_multiple(tracker, rn, bits(word, 15, 0));
        else if (bit(word, 20)) /* pairs and exclusives */
            tracker_forget_all(tracker, REGISTER(rt) | REGISTER(rd));
        else if (bit(word, 22) && !bit(word, 24) && !bit(word, 21)) /* a store's status */
            tracker_forget_all(tracker, REGISTER(rd) | REGISTER(bits(word, 3, 0)));
    } else if (bits(word, 27, 26) == 3)
        step_coprocessor(tracker, word);
    else /* long multiplies also write rt */
        tracker_forget_all(tracker,
                           REGISTER(rd) | (bits(word, 31, 23) == 0x1f7 ? REGISTER(rt) : 0));
}

static void step_thumb(struct tracker *tracker, bool big_endian)
{
    uint32_t half;
    if (!tracker_fetch(tracker, 2, big_endian, &half))
        return;
    uint32_t it = tracker->carried & IT_STATE;
    tracker->condition = it && it >> 4 < ALWAYS ? (it >> 4) + 1 : 0;

    if (half < FIRST_WIDE)
        step_thumb_narrow(tracker, half);
    else if (tracker_take(tracker, 4))
        step_thumb_wide(tracker,
                        half << 16 | (uint32_t)load_uint(tracker->bytes + 2, 2, big_endian));

    if ((half & 0xff00) == 0xbf00 && half & 0xf)
        tracker->carried = half & IT_STATE;
    else
        tracker->carried = it & 7 ? (it & 0xe0) | (it << 1 & 0x1f) : 0;
}

static void step(struct tracker *tracker)
{
    bool big_endian = code_is_big_endian(tracker->code->target);
    uint32_t word;
    if (tracker->mode == THUMB) {
        step_thumb(tracker, big_endian);
    } else if (tracker_fetch(tracker, 4, big_endian, &word)) {
        step_a32(tracker, word);
        tracker->carried = bits(word, 27, 0) == MOV_LR_PC ? AFTER_LINK : 0;
    }
}

static void enter(struct tracker *tracker)
{
    tracker_set(tracker, LR, value_of_kind(VALUE_RETURN_ADDRESS));
}

/* Branches, and whatever has pc as its destination or in its list, or copies it to lr. */
static bool a32_may_transfer(uint32_t word)
{
    return bits(word, 27, 25) == 5 || bits(word, 15, 12) == PC ||
           (bits(word, 27, 25) == 4 && bit(word, PC)) || bits(word, 27, 0) == MOV_LR_PC;
}

/* A wide instruction may be one if its second half has the top bit set. IT counts too. */
static bool thumb_may_transfer(uint32_t first, uint32_t second)
{
    if (first >= FIRST_WIDE)
        return bit(second, 15);
    return first >= 0xd000 || (first & 0xf100) == 0xb100 || first >> 8 == 0x47 ||
           (first & 0xfc87) == 0x4487;
}

static size_t skip(const struct tracker *tracker, size_t limit)
{
    bool big_endian = code_is_big_endian(tracker->code->target);
    if (tracker->mode != THUMB)
        return skip_words(tracker, limit, big_endian, a32_may_transfer);
    size_t at = 0;
    while (at < limit) {
        uint32_t first = (uint32_t)load_uint(tracker->bytes + at, 2, big_endian);
        if (thumb_may_transfer(first, (uint32_t)load_uint(tracker->bytes + at + 2, 2, big_endian)))
            break;
        at += first >= FIRST_WIDE ? 4 : 2;
    }
    return at;
}

static const struct machine machine = {
    .step = step,
    .skip = skip,
    .enter = enter,
    .call_clobbered = REGISTERS(0, 3) | REGISTER(IP) | REGISTER(LR),
    .stack_pointer = REGISTER(SP),
    .call_bytes = 4,
    .odd_address_mode = THUMB,
};

TRACKER_ENTRY_POINTS(machine, find_call, direct_call_before, find_numbers)

static bool matches(const struct target *target)
{
    return target->machine == EM_ARM;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    return (struct opcodes_setup){"arm", mode == THUMB ? "force-thumb" : "no-force-thumb",
                                  code_is_big_endian(target)};
}

/* Those of GNU ld, lld and armlink. */
static const char *const stub_names[] = {
    "__*_veneer",    "__*_from_arm",    "__*_from_thumb", "__*_change_to_arm",
    "__ARM*Thunk_*", "__Thumb*Thunk_*", "$Ven$*",         NULL};

const struct isa isa_arm = {
    .name = "arm",
    .description = "32-bit ARM: A32, Thumb-1 and Thumb-2, in either byte order",
    .matches = matches,
    .find_call = find_call,
    .find_numbers = find_numbers,
    .odd_address_mode = THUMB,
    .stub_names = stub_names,
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
