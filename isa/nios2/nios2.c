/* Nios II: R1, and R2 with its 16-bit CDX instructions. */
#include "isa/nios2/opcodes.h"

#include <elf.h>

enum { FLAG_R2 = 1 };
static void jump_through(struct tracker *tracker, unsigned number)
{
    if (number == RA)
        tracker_return(tracker);
    else if (number >= EA)
        tracker_return_from_exception(tracker);
    else
        tracker_jump_through(tracker, tracker_get(tracker, number));
}

static bool is_padding(const struct tracker *tracker)
{
    return tracker->may_be_padding && !tracker->follows_stack &&
           (tracker->left < 8 || load_uint(tracker->bytes + 4, 4, false) == 0);
}

static void apply(struct tracker *tracker, enum effect effect, uint32_t word, struct fields fields)
{
    struct value a = tracker_get(tracker, fields.a), b = tracker_get(tracker, fields.b);
    uint64_t offset = sign_extend(fields.immediate, 16);
    switch (effect) {
    case NOTHING:
        break;
    case WRITES_B:
    case WRITES_C:
        tracker_forget(tracker, effect == WRITES_B ? fields.b : fields.c);
        break;
    case ADDI:
        tracker_set(tracker, fields.b, tracker_offset(tracker, a, offset));
        break;
    case ORI:
    case ORHI:
        fields.immediate <<= effect == ORHI ? 16 : 0;
        tracker_set(tracker, fields.b, tracker_insert(tracker, a, UINT32_MAX, fields.immediate));
        break;
    case LDW:
        tracker_set(tracker, fields.b, tracker_load(tracker, a, offset));
        break;
    case STW:
        tracker_store(tracker, b, a, offset);
        break;
    case ADD:
        tracker_set(tracker, fields.c, tracker_sum(tracker, a, b));
        break;
    case SUB:
        tracker_set(tracker, fields.c, tracker_difference(tracker, a, b));
        break;
    case AND:
        tracker_set(tracker, fields.c, tracker_align(tracker, a, b));
        break;
    case TRAP:
        tracker_system_call(tracker);
        break;
    case BREAK:
        tracker_breakpoint(tracker);
        break;
    case NEXTPC:
        tracker_set(tracker, fields.c, constant(tracker->address + 4));
        break;
    case CALL:
        /* A word of zeros calls the start of its segment. */
        tracker->may_be_data = word == 0;
        if (word != 0 || !is_padding(tracker))
            tracker_call(tracker, absolute_target(tracker->address, word), RA);
        break;
    case JMPI:
        tracker_jump(tracker, absolute_target(tracker->address, word));
        break;
    case BR:
    case BRANCH:
        tracker->condition = effect == BRANCH;
        tracker_jump(tracker, branch_target(tracker->address, fields));
        break;
    case CALLR:
        tracker_call_through(tracker, a, RA);
        break;
    case JMP:
        jump_through(tracker, fields.a);
        break;
    case RETURN:
        tracker_return(tracker);
        break;
    case EXCEPTION_RETURN:
        tracker_return_from_exception(tracker);
        break;
    }
}

static void step_r1(struct tracker *tracker)
{
    uint32_t word;
    if (tracker_fetch(tracker, 4, tracker->code->target->big_endian, &word))
        apply(tracker, nios2_r1_opcode(word)->effect, word, r1_fields(word));
}

enum { R2_EXTENDED = 0x20, R2_TWELVE_BIT = 0x28, R2_LDWM = 12, R2_STWM = 13 };

/* The 32-bit instructions of R2 that do anything but write B. */
static enum effect r2_effect(unsigned op)
{
    static const uint8_t effects[64] = {
        [0x00] = CALL,   [0x02] = BR,   [0x04] = ADDI,   [0x08] = JMPI,     [0x12] = BRANCH,
        [0x14] = ORI,    [0x17] = LDW,  [0x1a] = BRANCH, [0x22] = BRANCH,   [0x2a] = BRANCH,
        [0x32] = BRANCH, [0x34] = ORHI, [0x3a] = BRANCH, [0x30] = WRITES_C, [0x37] = STW,
    };
    bool is_store = op == 0x27 || op == 0x2f;
    return effects[op] != NOTHING || is_store ? effects[op] : WRITES_B;
}

/* The registers lie in order, from `base + offset` upwards. */
static void transfer_list(struct tracker *tracker, bool is_load, uint64_t list, struct value base,
                          uint64_t offset)
{
    for (; list; list &= list - 1, offset += 4) {
        unsigned number = (unsigned)__builtin_ctzll(list);
        if (is_load)
            tracker_set(tracker, number, tracker_load(tracker, base, offset));
        else
            tracker_store(tracker, tracker_get(tracker, number), base, offset);
    }
}

static void step_r2_multiple(struct tracker *tracker, uint32_t word)
{
    unsigned base = bits(word, 10, 6);
    uint64_t mask = bits(word, 27, 16), bytes = 4 * (uint64_t)__builtin_popcountll(mask);
    uint64_t list = !bit(word, 13)
                        ? mask << 2
                        : (mask & 0x3ff) << 14 | (mask >> 10 & 1) << FP | mask >> 11 << RA;
    bool ascends = bit(word, 11), is_load = bits(word, 31, 28) == R2_LDWM;

    transfer_list(tracker, is_load, list, tracker_get(tracker, base), ascends ? 0 : -bytes);
    if (bit(word, 12))
        tracker_add(tracker, base, ascends ? bytes : -bytes);
    if (is_load && bit(word, 14))
        tracker_return(tracker);
}

static void step_r2_push_pop(struct tracker *tracker, uint32_t word)
{
    uint64_t list = REGISTER(RA) | (bit(word, 13) ? REGISTER(FP) : 0) |
                    (bit(word, 14) ? REGISTERS(16, 16 + bits(word, 12, 10)) : 0);
    uint64_t saved = 4 * (uint64_t)__builtin_popcountll(list),
             locals = 4 * (uint64_t)bits(word, 9, 6);
    bool is_pop = !bit(word, 15);

    transfer_list(tracker, is_pop, list, tracker_get(tracker, SP), is_pop ? locals : -saved);
    tracker_add(tracker, SP, is_pop ? saved + locals : -(saved + locals));
    if (is_pop)
        tracker_return(tracker);
}

static void step_r2_wide(struct tracker *tracker, uint32_t word)
{
    struct fields fields = {bits(word, 10, 6), bits(word, 15, 11), bits(word, 20, 16),
                            bits(word, 31, 16)};
    unsigned op = bits(word, 5, 0);
    if (op == R2_EXTENDED) {
        const struct opcode *opcode = nios2_extended_opcode(bits(word, 31, 26));
        if (opcode->mnemonic)
            apply(tracker, opcode->effect, word, fields);
        else /* bit fields and exclusive loads, which R1 lacks */
            tracker_forget_all(tracker, REGISTER(fields.b) | REGISTER(fields.c));
    } else if (op == R2_TWELVE_BIT && (bits(word, 31, 28) | 1) == R2_STWM) {
        step_r2_multiple(tracker, word);
    } else if (op == R2_TWELVE_BIT && bits(word, 29, 28) == 1) {
        return; /* stores that pass the cache */
    } else {
        apply(tracker, r2_effect(op), word, fields);
    }
}

static uint64_t narrow_register(uint32_t word, unsigned low)
{
    unsigned field = bits(word, low + 2, low);
    return REGISTER(field < 2 ? 16 + field : field);
}

static void step_r2_narrow(struct tracker *tracker, uint32_t word)
{
    enum { ADD_SUB = 0x01, BR_N = 0x03, REGISTER_GROUP = 0x09, LDWSP = 0x13, MOVI = 0x1b };
    enum {
        PUSH_POP = 0x21,
        BNEZ = 0x23,
        SPINCI = 0x29,
        BEQZ = 0x2b,
        STWSP = 0x33,
        MOV = 0x3b,
        SPADDI = 0x3d
    };
    enum { CALLR_N = 8, JMPR_N = 10, RET_N = 14 };
    unsigned op = bits(word, 5, 0), group = bits(word, 15, 12), a = bits(word, 10, 6);

    if (op == BR_N)
        tracker_jump(tracker, tracker->address + 2 + 2 * sign_extend(word >> 6, 10));
    else if (op == BNEZ || op == BEQZ)
        tracker_branch(tracker, tracker->address + 2 + 2 * sign_extend(word >> 9, 7));
    else if (op == REGISTER_GROUP && group == CALLR_N)
        tracker_call_through(tracker, tracker_get(tracker, a), RA);
    else if (op == REGISTER_GROUP && group == JMPR_N)
        jump_through(tracker, a);
    else if (op == REGISTER_GROUP && group == RET_N)
        tracker_return(tracker);
    else if (op == PUSH_POP)
        step_r2_push_pop(tracker, word);
    else if (op == SPINCI)
        tracker_add(tracker, SP, (bit(word, 15) ? -UINT64_C(4) : 4) * bits(word, 12, 6));
    else if (op == REGISTER_GROUP)
        tracker_forget_all(tracker, narrow_register(word, 6) | narrow_register(word, 9));
    else if (op == MOV)
        tracker_copy(tracker, bits(word, 15, 11), a);
    else if (op == LDWSP || op == STWSP)
        transfer_list(tracker, op == LDWSP, REGISTER(bits(word, 15, 11)), tracker_get(tracker, SP),
                      4 * (uint64_t)a);
    else if (op == ADD_SUB)
        tracker_forget_all(tracker, narrow_register(word, 12));
    else if (op == MOVI || op == SPADDI)
        tracker_forget_all(tracker, narrow_register(word, 6));
    else if (op < MOVI) /* loads and operations on an immediate; the rest only store */
        tracker_forget_all(tracker, narrow_register(word, 9));
}

static void step_r2(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 2, false, &word))
        return;
    if (bit(word, 0) && bits(word, 2, 0) != 7)
        step_r2_narrow(tracker, word);
    else if (tracker_fetch(tracker, 4, false, &word))
        step_r2_wide(tracker, word);
}

static void step(struct tracker *tracker)
{
    if (tracker->code->target->flags & FLAG_R2)
        step_r2(tracker);
    else
        step_r1(tracker);
}

static void enter(struct tracker *tracker)
{
    tracker_set_global_pointer(tracker, GP);
}

static const struct decoder decoder = {
    .step = step,
    .enter = enter,
    .call_clobbered = REGISTERS(1, 15) | REGISTER(RA),
    .zero = REGISTER(ZERO),
};

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){target->flags & FLAG_R2 ? "nios2:r2" : NULL, NULL, false};
}

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 32,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = FP,
        .link = RA,
        .first_argument = 4,
        .argument_count = 4,
        .spare_link = 8,
        .preserved = REGISTERS(16, 23) | REGISTER(FP),
        .names = "zero at r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 "
                 "r19 r20 r21 r22 r23 et bt gp sp fp ea sstatus/ba ra",
        .gdb_pc_number = 32,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

static const struct exception_model exceptions = {.resume_name = "ea", .resume_offset = 4};

static bool matches(const struct target *target)
{
    return target->machine == EM_ALTERA_NIOS2;
}

const struct isa isa_nios2 = {
    .name = "nios2",
    .description = "Nios II, R1 and R2 with CDX",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .global_pointer_symbol = "_gp",
    .exceptions = &exceptions,
    .opcodes = opcodes,
    .print = nios2_print,
};
