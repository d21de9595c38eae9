/* MicroBlaze, 32 bits, in both byte orders. */
#include "isa/tracker.h"

#include <elf.h>

enum { SP = 1, R3 = 3, R5 = 5, R12 = 12, LINK = 15, BREAK_LINK = 16, R18 = 18, R19 = 19 };

/* Bit 3 of an opcode makes its last operand an immediate. */
enum opcode {
    ADD = 0x00,
    RSUB = 0x01,
    ADDK = 0x04,
    RSUBK = 0x05,
    IMMEDIATE = 0x08,
    OR = 0x20,
    AND = 0x21,
    XOR = 0x22,
    SPECIAL = 0x25,
    BRANCH = 0x26,
    CONDITIONAL = 0x27,
    IMM = 0x2c,
    RETURN = 0x2d,
    LOAD_WORD = 0x32,
    FIRST_STORE = 0x34,
    STORE_WORD = 0x36,
};

enum { HAS_PREFIX = 0x10000, END_OF_VECTORS = 0x50 };

struct operands {
    unsigned rd, ra;
    bool is_immediate;
    struct value first, last;
};

static void step_branch(struct tracker *tracker, const struct operands *operands)
{
    enum { BARRIER = 0x02, LINKS = 0x04, ABSOLUTE = 0x08, DELAYED = 0x10, SLEEPS = 0x18 };
    enum { BREAK = LINKS | ABSOLUTE, USER_VECTOR = 0x08 };
    unsigned form = operands->ra;
    if (form == BARRIER) {
        tracker->sleeps = operands->rd & SLEEPS;
        return;
    }
    struct value target = operands->last;
    if (!(form & ABSOLUTE) && operands->is_immediate)
        target.number += tracker->address;
    else if (!(form & ABSOLUTE))
        target = tracker_sum(tracker, constant(tracker->address), target);
    tracker->no_delay_slot = !(form & DELAYED);

    /* -pg calls _mcount by a break, too. */
    if (form == BREAK && (!operands->is_immediate || target.number == USER_VECTOR))
        tracker_system_call(tracker);
    else if (form == BREAK && target.number < END_OF_VECTORS)
        tracker_breakpoint(tracker);
    else if (form & LINKS && operands->is_immediate)
        tracker_call(tracker, target.number, operands->rd);
    else if (form & LINKS)
        tracker_call_through(tracker, target, operands->rd);
    else if (operands->is_immediate)
        tracker_jump(tracker, target.number);
    else
        tracker_jump_through(tracker, target);
}

static void step_conditional(struct tracker *tracker, const struct operands *operands)
{
    tracker->no_delay_slot = !bit(operands->rd, 4);
    tracker->condition = UINT32_MAX;
    if (operands->is_immediate)
        tracker_jump(tracker, tracker->address + operands->last.number);
    else
        tracker_switch(tracker);
}

static void step_return(struct tracker *tracker, const struct operands *operands)
{
    enum { RTSD = 0x10, RTBD = 0x12 };
    bool ends_mcount = operands->rd == RTBD && operands->last.number == 4;
    if (operands->rd != RTSD && !ends_mcount)
        tracker_return_from_exception(tracker);
    else if (operands->ra == LINK || operands->last.number != 0)
        tracker_return_to(tracker, operands->first);
    else
        tracker_jump_through(tracker, operands->first);
}

static void step_special(struct tracker *tracker, uint32_t word, unsigned rd)
{
    enum { READ_PC = 0x8000, MOVE_TO = 3 };
    if (bits(word, 15, 0) == READ_PC)
        tracker_set(tracker, rd, constant(tracker->address));
    else if (bits(word, 15, 14) != MOVE_TO)
        tracker_set(tracker, rd, special());
}

static struct value load(struct tracker *tracker, const struct operands *operands)
{
    enum { LARGEST_MEMBER_OFFSET = 0x7fff };
    /* With a prefix, the immediate is a table and the register an index. */
    if (operands->is_immediate &&
        (is_on_stack(operands->first) || !tracker->carried ||
         (operands->first.kind != VALUE_UNKNOWN && operands->last.number <= LARGEST_MEMBER_OFFSET)))
        return tracker_load(tracker, operands->first, operands->last.number);
    return tracker_load(tracker, tracker_sum(tracker, operands->first, operands->last), 0);
}

static struct value logical(struct tracker *tracker, unsigned opcode,
                            const struct operands *operands)
{
    uint64_t number;
    if (opcode == AND)
        return tracker_align(tracker, operands->first, operands->last);
    if (values_equal(operands->first, constant(0)))
        return operands->last;
    if (values_equal(operands->last, constant(0)))
        return operands->first;
    if (opcode == OR && tracker_evaluate(tracker, operands->last, &number))
        return tracker_insert(tracker, operands->first, UINT64_MAX, number);
    return unknown();
}

static struct value compute(struct tracker *tracker, uint32_t word, unsigned opcode,
                            const struct operands *operands)
{
    /* The spare bits of a register form make a comparison, or reverse a load. */
    if (!operands->is_immediate && bits(word, 10, 0))
        return unknown();
    switch (opcode) {
    case ADD:
    case ADDK:
        if (operands->is_immediate && !tracker->carried)
            return tracker_offset(tracker, operands->first, operands->last.number);
        if (values_equal(operands->last, constant(0)))
            return operands->first;
        return tracker_sum(tracker, operands->first, operands->last);
    case RSUB:
    case RSUBK:
        return tracker_difference(tracker, operands->last, operands->first);
    case OR:
    case AND:
    case XOR:
        return logical(tracker, opcode, operands);
    case LOAD_WORD:
        return load(tracker, operands);
    default:
        return unknown();
    }
}

static void step(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 4, tracker->code->target->big_endian, &word))
        return;
    unsigned opcode = bits(word, 31, 26), plain = opcode & ~IMMEDIATE;
    uint64_t immediate = tracker->carried
                             ? sign_extend(tracker->carried << 16 | bits(word, 15, 0), 32)
                             : sign_extend(word, 16);
    struct operands operands = {
        bits(word, 25, 21),
        bits(word, 20, 16),
        opcode & IMMEDIATE,
        tracker_get(tracker, bits(word, 20, 16)),
        opcode & IMMEDIATE ? constant(immediate) : tracker_get(tracker, bits(word, 15, 11)),
    };

    if (plain == BRANCH)
        step_branch(tracker, &operands);
    else if (plain == CONDITIONAL)
        step_conditional(tracker, &operands);
    else if (opcode == RETURN)
        step_return(tracker, &operands);
    else if (opcode == SPECIAL)
        step_special(tracker, word, operands.rd);
    else if (opcode == (STORE_WORD | IMMEDIATE))
        tracker_store(tracker, tracker_get(tracker, operands.rd), operands.first, immediate);
    else if (opcode != IMM && plain < FIRST_STORE)
        tracker_set(tracker, operands.rd, compute(tracker, word, plain, &operands));
    tracker->carried = opcode == IMM ? HAS_PREFIX | bits(word, 15, 0) : 0;
}

static const struct decoder decoder = {
    .step = step,
    .call_clobbered = REGISTERS(R3, R12) | REGISTER(LINK) | REGISTER(R18),
    .zero = REGISTER(0),
    .delay_slot_bytes = 4,
};

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 32,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = R19,
        .link = LINK,
        .return_offset = 8,
        .spare_link = BREAK_LINK,
        .first_argument = R5,
        .argument_count = 6,
        .preserved = REGISTERS(R19, 31),
        .names = "r0 r1/sp r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 r20 "
                 "r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31",
        .gdb_pc_number = 32,
        .pc_name = "rpc",
    };
    (void)target;
    return &map;
}

static const char *const handler_names[] = {"_vector_*", NULL};
static const struct exception_model exceptions = {.resume_name = "r14",
                                                  .handler_names = handler_names};

static bool matches(const struct target *target)
{
    enum { OLD_MACHINE = 0xbaab };
    return (target->machine == EM_MICROBLAZE || target->machine == OLD_MACHINE) &&
           target->pointer_bytes == 4;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){.architecture = "MicroBlaze", .big_endian = target->big_endian};
}

const struct isa isa_microblaze = {
    .name = "microblaze",
    .description = "MicroBlaze, in both byte orders",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .exceptions = &exceptions,
    .opcodes = opcodes,
};
