/* The A32 encoding. */
#include "isa/arm/operations.h"

/* In the place of comparisons that set no flags. */
static void step_miscellaneous(struct tracker *tracker, uint32_t word)
{
    uint64_t rd = REGISTER(bits(word, 15, 12)), rn = REGISTER(bits(word, 19, 16));
    if ((word & 0x0fffff00) == 0x0320f000)
        arm_hint(tracker, bits(word, 7, 0));
    else if ((word & 0x0fb00000) == 0x03000000)
        arm_move_half(tracker, bits(word, 15, 12), bit(word, 22),
                      bits(word, 19, 16) << 12 | bits(word, 11, 0));
    else if (bit(word, 25))
        return; /* MSR */
    else if ((word & 0x0ffffff0) == 0x012fff10)
        arm_move(tracker, PC, bits(word, 3, 0)); /* BX */
    else if ((word & 0x0ffffff0) == 0x012fff30)
        tracker_call_through(tracker, get(tracker, bits(word, 3, 0)), LR);
    else if (bits(word, 27, 0) == 0x160006e)
        tracker_return_from_exception(tracker);
    else if (bits(word, 7, 4) == 7 && bits(word, 22, 21) == 1)
        tracker_breakpoint(tracker);
    else if (bits(word, 7, 4) == 7) /* HVC and SMC */
        tracker_system_call(tracker);
    else if (bit(word, 7)) /* halfword multiplies */
        tracker_forget_all(tracker, rn | (bits(word, 22, 21) == 2 ? rd : 0));
    else
        tracker_forget_all(tracker, rd);
}

static void step_arithmetic(struct tracker *tracker, uint32_t word)
{
    static const uint8_t operations[16] = {
        [0] = OPERATION_AND,  [2] = OPERATION_SUB,  [4] = OPERATION_ADD,
        [13] = OPERATION_MOV, [14] = OPERATION_BIC, [15] = OPERATION_MVN};
    enum operation operation = operations[bits(word, 24, 21)];
    unsigned rd = bits(word, 15, 12), rn = bits(word, 19, 16), rm = bits(word, 3, 0);
    bool is_immediate = bit(word, 25), is_register = !is_immediate && bits(word, 11, 4) == 0;
    struct value second = is_immediate
                              ? constant(rotate_right(bits(word, 7, 0), 2 * bits(word, 11, 8)))
                          : is_register ? get(tracker, rm)
                                        : unknown();

    if (bits(word, 24, 23) == 2) { /* comparisons */
        if (!bit(word, 20))
            step_miscellaneous(tracker, word);
    } else if (rd == PC && bit(word, 20))
        tracker_return_from_exception(tracker);
    else if (operation == OPERATION_MOV && is_register)
        arm_move(tracker, rd, rm);
    else if (operation == OPERATION_ADD && !is_immediate)
        arm_put(tracker, rd, tracker_sum(tracker, get(tracker, rn), second));
    else
        arm_put(tracker, rd, arm_result(tracker, operation, get(tracker, rn), second));
}

static void step_multiply_or_exclusive(struct tracker *tracker, uint32_t word)
{
    unsigned rd = bits(word, 15, 12), rn = bits(word, 19, 16);
    if (bit(word, 24))
        tracker_forget_all(tracker, REGISTERS(rd, rd + (bits(word, 23, 20) == 0xb)));
    else
        tracker_forget_all(
            tracker, REGISTER(rn) | (bit(word, 23) || bits(word, 22, 21) == 2 ? REGISTER(rd) : 0));
}

static void step_half_or_pair(struct tracker *tracker, uint32_t word)
{
    unsigned rt = bits(word, 15, 12);
    struct addressing at = addressing_of(word, bits(word, 11, 8) << 4 | bits(word, 3, 0));
    bool is_pair = !bit(word, 20) && bit(word, 6),
         is_load = is_pair ? !bit(word, 5) : bit(word, 20);

    if (is_pair && bit(word, 22) && rt < LR) {
        arm_transfer_words(tracker, is_load, rt, rt + 1, at);
        return;
    }
    if (bit(word, 22))
        arm_write_back(tracker, at);
    else if (at.writes_back)
        tracker_forget(tracker, at.base);
    tracker_forget_all(tracker, is_load ? REGISTERS(rt, rt + is_pair) : 0);
}

static void step_media(struct tracker *tracker, uint32_t word)
{
    uint64_t rd = REGISTER(bits(word, 15, 12)), rn = REGISTER(bits(word, 19, 16));
    if ((word & 0x0ff000f0) == 0x07f000f0) /* UDF */
        tracker_breakpoint(tracker);
    else if ((word & 0x0fe00fff) == 0x07c0001f)
        arm_clear_low_bits(tracker, bits(word, 15, 12), bits(word, 20, 16));
    else if (bits(word, 24, 23) == 2 || bits(word, 24, 20) == 0x18) /* products and quotients */
        tracker_forget_all(tracker, rn | (bits(word, 24, 20) == 0x14 ? rd : 0));
    else
        tracker_forget_all(tracker, rd);
}

static void step_load_store(struct tracker *tracker, uint32_t word)
{
    unsigned rt = bits(word, 15, 12), offset = bits(word, 11, 0);
    struct addressing at = addressing_of(word, offset);
    bool is_load = bit(word, 20), is_word = !bit(word, 22), has_index = bit(word, 25);

    if (is_word && !has_index)
        arm_transfer_words(tracker, is_load, rt, NO_REGISTER, at);
    else if (is_word && is_load && rt == PC && at.base == PC)
        tracker_switch(tracker);
    else if (is_word && is_load && !at.writes_back && bit(word, 23))
        arm_load_indexed(tracker, rt, at.base, offset < 16 ? get(tracker, offset) : unknown());
    else {
        tracker_forget_all(tracker, has_index && at.writes_back ? REGISTER(at.base) : 0);
        arm_write_back(tracker, at);
        if (is_load)
            arm_put(tracker, rt, unknown());
    }
}

static void step_unconditional(struct tracker *tracker, uint32_t word, uint64_t target)
{
    if (bits(word, 27, 25) == 5)
        tracker_call(tracker, target + 2 * (uint64_t)bit(word, 24) + 1, LR);
    else if ((word & 0x0e50ffff) == 0x08100a00) /* RFE */
        tracker_return_from_exception(tracker);
    else if ((word & 0x0fffffe0) == 0x096d0500) /* SRSDB sp! */
        tracker_add(tracker, SP, -UINT64_C(8));
}

static void step_word(struct tracker *tracker, uint32_t word)
{
    unsigned condition = bits(word, 31, 28), group = bits(word, 27, 25);
    uint64_t target = program_counter(tracker) + 4 * sign_extend(word, 24);
    tracker->condition = condition < ALWAYS ? condition + 1 : 0;

    if (condition > ALWAYS)
        step_unconditional(tracker, word, target);
    else if (group == 5 && (bit(word, 24) || tracker->carried & AFTER_LINK))
        tracker_call(tracker, target, LR);
    else if (group == 5)
        tracker_jump(tracker, target);
    else if (group == 0 && bits(word, 7, 4) == 9)
        step_multiply_or_exclusive(tracker, word);
    else if (group == 0 && bit(word, 7) && bit(word, 4))
        step_half_or_pair(tracker, word);
    else if (group < 2)
        step_arithmetic(tracker, word);
    else if (group == 3 && bit(word, 4))
        step_media(tracker, word);
    else if (group < 4)
        step_load_store(tracker, word);
    else if (group == 4) {
        arm_transfer_multiple(tracker, word);
        if (bit(word, 22) && bit(word, 20) && bit(word, PC))
            tracker_return_from_exception(tracker);
    } else if (bits(word, 27, 24) == 0xf) {
        tracker_forget(tracker, 0);
        tracker_system_call(tracker);
    } else
        arm_coprocessor(tracker, word);
}

void a32_step(struct tracker *tracker)
{
    enum { MOV_LR_PC = 0x1a0e00f };
    uint32_t word;
    if (!tracker_fetch(tracker, 4, code_is_big_endian(tracker->code->target), &word))
        return;
    step_word(tracker, word);
    tracker->carried = bits(word, 27, 0) == MOV_LR_PC ? AFTER_LINK : 0;
}
