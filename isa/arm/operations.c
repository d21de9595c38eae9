#include "isa/arm/operations.h"

/* Writing pc is a jump, or, as ARMv4 has no BLX, a call if lr was set just before. */
void arm_put(struct tracker *tracker, unsigned number, struct value value)
{
    if (number != PC)
        tracker_set(tracker, number, value);
    else if (tracker->carried & AFTER_LINK)
        tracker_call_through(tracker, value, LR);
    else
        tracker_jump_through(tracker, value);
}

void arm_move(struct tracker *tracker, unsigned to, unsigned from)
{
    if (to == PC && from == LR)
        tracker_return(tracker);
    else if (to != from || to == PC)
        arm_put(tracker, to, get(tracker, from));
}

void arm_move_half(struct tracker *tracker, unsigned number, bool top, uint64_t half)
{
    tracker_set(tracker, number,
                top ? tracker_insert(tracker, get(tracker, number), 0xffff, half << 16)
                    : constant(half));
}

struct value arm_result(const struct tracker *tracker, enum operation operation, struct value first,
                        struct value second)
{
    bool is_constant = second.kind == VALUE_CONSTANT;
    struct value inverse = is_constant ? constant(~second.number) : unknown();
    switch (operation) {
    case OPERATION_AND:
    case OPERATION_BIC:
        return tracker_align(tracker, first, operation == OPERATION_AND ? second : inverse);
    case OPERATION_ORR: /* of the Thumb bit, before a computed goto */
        return values_equal(second, constant(1)) ? tracker_insert(tracker, first, UINT32_MAX, 1)
                                                 : unknown();
    case OPERATION_ADD:
        return is_constant ? tracker_offset(tracker, first, second.number)
                           : tracker_sum(tracker, first, second);
    case OPERATION_SUB:
        return tracker_difference(tracker, first, second);
    case OPERATION_MOV:
        return second;
    case OPERATION_MVN:
        return inverse;
    default:
        return unknown();
    }
}

void arm_clear_low_bits(struct tracker *tracker, unsigned number, unsigned top)
{
    tracker_set(tracker, number,
                tracker_align(tracker, get(tracker, number), constant(UINT64_MAX << (top + 1))));
}

/* Walking through memory builds no function's address, so a search for calls leaves it out. */
void arm_write_back(struct tracker *tracker, struct addressing at)
{
    if (at.writes_back && (tracker->follows_stack || is_on_stack(tracker_get(tracker, at.base))))
        tracker_add(tracker, at.base, at.offset);
    else if (at.writes_back)
        tracker_forget(tracker, at.base);
}

/* Code that must interwork, and mcount, return through whichever register they popped. */
static void pop(struct tracker *tracker, unsigned number, struct value value)
{
    if (number == PC)
        tracker_return_to(tracker, value);
    else
        tracker_set(tracker, number, tracker->follows_stack ? value : at_entry(LR));
}

void arm_transfer_words(struct tracker *tracker, bool is_load, unsigned first, unsigned second,
                        struct addressing at)
{
    struct value base = get_base(tracker, at.base);
    uint64_t offset = at.is_before ? at.offset : 0;
    if (second != NO_REGISTER && is_load)
        tracker_set(tracker, second, tracker_load(tracker, base, offset + 4));
    else if (second != NO_REGISTER)
        tracker_store(tracker, get(tracker, second), base, offset + 4);
    if (!is_load)
        tracker_store(tracker, get(tracker, first), base, offset);
    else if (at.base == SP && !at.is_before)
        pop(tracker, first, tracker_load(tracker, base, offset));
    else
        arm_put(tracker, first, tracker_load(tracker, base, offset));
    arm_write_back(tracker, at);
}

void arm_load_indexed(struct tracker *tracker, unsigned to, unsigned base, struct value index)
{
    struct value address = tracker_sum(tracker, get(tracker, base), index);
    arm_put(tracker, to, tracker_load(tracker, address, 0));
}

void arm_transfer_multiple(struct tracker *tracker, uint32_t word)
{
    uint32_t list = bits(word, 15, 0);
    struct addressing at = addressing_of(word, 4 * (uint64_t)__builtin_popcount(list));
    struct value base = get(tracker, at.base);
    bool ascends = bit(word, 23), is_pop = at.base == SP || (at.base == FP && bit(list, SP));
    uint64_t offset = (ascends ? 0 : at.offset) + (ascends == at.is_before ? 4 : 0);

    at.writes_back = bit(word, 21);
    arm_write_back(tracker, at);
    for (; list; list &= list - 1, offset += 4) {
        unsigned number = (unsigned)__builtin_ctz(list);
        if (!bit(word, 20))
            tracker_store(tracker, get(tracker, number), base, offset);
        else if (is_pop)
            pop(tracker, number, tracker_load(tracker, base, offset));
        else
            arm_put(tracker, number, tracker_load(tracker, base, offset));
    }
}

/* It covers floating point. */
void arm_coprocessor(struct tracker *tracker, uint32_t word)
{
    enum { FLOAT_UNITS = 5, SYSTEM_REGISTERS = 15 };
    uint64_t rt = REGISTER(bits(word, 15, 12)), rn = REGISTER(bits(word, 19, 16));
    tracker->uses_float = bits(word, 11, 9) == FLOAT_UNITS;
    if (bits(word, 27, 20) == 0xc5)
        tracker_forget_all(tracker, rt | rn);
    else if (bits(word, 27, 24) == 0xe && bit(word, 20) && bit(word, 4))
        tracker_forget_all(tracker, rt);
    else if (!bit(word, 25) && bit(word, 21) && bits(word, 31, 28) != 0xf)
        arm_write_back(
            tracker,
            addressing_of(
                word, 4 * (uint64_t)bits(word, bits(word, 11, 8) == SYSTEM_REGISTERS ? 6 : 7, 0)));
}

void arm_hint(struct tracker *tracker, unsigned number)
{
    enum { WFE = 2, WFI = 3 };
    tracker->sleeps = number == WFE || number == WFI;
}
