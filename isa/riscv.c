/* RISC-V, 32 and 64 bits, with compressed instructions. Nios V is RV32. */
#include "isa/tracker.h"

#include <elf.h>

enum { ZERO = 0, RA = 1, SP = 2, GP = 3, T0 = 5, T1 = 6, T2 = 7 };

enum opcode {
    LOAD = 0x03,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    AMO = 0x2f,
    OP = 0x33,
    LUI = 0x37,
    OP_32 = 0x3b,
    OP_FP = 0x53,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
};
enum { WORD = 2, DOUBLEWORD = 3 };

static bool is_rv64(const struct tracker *tracker)
{
    return tracker->code->target->pointer_bytes == 8;
}

static void load(struct tracker *tracker, unsigned rd, unsigned width, unsigned base,
                 uint64_t offset)
{
    if (width == (is_rv64(tracker) ? DOUBLEWORD : WORD))
        tracker_set(tracker, rd, tracker_load(tracker, tracker_get(tracker, base), offset));
    else
        tracker_set(tracker, rd, width == WORD ? half_a_pointer() : unknown());
}

/* The millicode that saves registers links through t0, and leaves the arguments alone. */
static void note_link(struct tracker *tracker, unsigned link)
{
    if (link != RA)
        tracker->preserved = ~REGISTERS(T0, T2);
}

static void jump_and_link(struct tracker *tracker, unsigned link, uint64_t target)
{
    note_link(tracker, link);
    if (link == ZERO)
        tracker_jump(tracker, target);
    else
        tracker_call(tracker, target, link);
}

static void jump_and_link_register(struct tracker *tracker, unsigned link, unsigned base,
                                   uint64_t offset)
{
    struct value held = tracker_get(tracker, base);
    /* A PLT entry links through t1 only to tell the dynamic linker which entry it is. */
    bool is_jump = link == ZERO || (link == T1 && tracker->code->is_stub);

    note_link(tracker, link);
    if (base != ZERO && tracker->carried == base && held.kind == VALUE_CONSTANT)
        jump_and_link(tracker, link, held.number + offset);
    else if (!is_jump)
        tracker_call_through(tracker, tracker_offset(tracker, held, offset), link);
    else if (base == RA)
        tracker_return(tracker);
    else
        tracker_jump_through(tracker, tracker_offset(tracker, held, offset));
}

static void step_operation(struct tracker *tracker, uint32_t word, unsigned rd)
{
    enum { ADD = 0x00, SHIFT_AND_ADD = 0x10 };
    struct value first = tracker_get(tracker, bits(word, 19, 15));
    struct value second = tracker_get(tracker, bits(word, 24, 20));

    if (bits(word, 31, 25) == ADD && bits(word, 14, 12) == 0)
        tracker_set(tracker, rd, tracker_sum(tracker, first, second));
    else if (bits(word, 31, 25) == SHIFT_AND_ADD)
        tracker_set(tracker, rd, tracker_sum(tracker, unknown(), second));
    else
        tracker_forget(tracker, rd);
}

static void step_full(struct tracker *tracker, uint32_t word)
{
    unsigned rd = bits(word, 11, 7), rs1 = bits(word, 19, 15), function = bits(word, 14, 12);
    uint64_t immediate = sign_extend(word >> 20, 12), upper = sign_extend(word & ~0xfffU, 32);

    switch (bits(word, 6, 0)) {
    case LOAD:
        load(tracker, rd, function, rs1, immediate);
        break;
    case OP_IMM:
        tracker_set(tracker, rd,
                    function == 0 ? tracker_offset(tracker, tracker_get(tracker, rs1), immediate)
                                  : unknown());
        break;
    case AUIPC:
        tracker_set(tracker, rd, constant(tracker->address + upper));
        break;
    case LUI:
        tracker_set(tracker, rd, constant(upper));
        break;
    case OP:
    case OP_32:
        step_operation(tracker, word, rd);
        break;
    case BRANCH:
        tracker_branch(tracker,
                       tracker->address + sign_extend(bit(word, 31) << 12 | bit(word, 7) << 11 |
                                                          bits(word, 30, 25) << 5 | (rd & 0x1e),
                                                      13));
        break;
    case JALR:
        jump_and_link_register(tracker, rd, rs1, immediate);
        break;
    case JAL:
        jump_and_link(tracker, rd,
                      tracker->address + sign_extend(bit(word, 31) << 20 | (word & 0xff000) |
                                                         bit(word, 20) << 11 |
                                                         bits(word, 30, 21) << 1,
                                                     21));
        break;
    case SYSTEM:
        if ((word & 0xcfffffff) == 0x00200073) /* MRET and its kin */
            tracker_return(tracker);
        else
            tracker_forget(tracker, rd);
        break;
    case OP_IMM_32:
    case AMO:
    case OP_FP:
        tracker_forget(tracker, rd);
        break;
    default:
        break;
    }
}

/* Three bits name one of x8 to x15. */
static unsigned short_register(uint32_t half, unsigned low)
{
    return 8 + bits(half, low + 2, low);
}

static void step_quadrant_0(struct tracker *tracker, uint32_t half, unsigned function)
{
    unsigned rd = short_register(half, 2);
    uint64_t offset =
        bits(half, 12, 10) << 3 | bit(half, 5) << 6 | bit(half, 6) << (function == WORD ? 2 : 7);
    if (function == WORD || (function == DOUBLEWORD && is_rv64(tracker)))
        load(tracker, rd, function, short_register(half, 7), offset);
    else if (half != 0 && (function == 0 || function == 4))
        tracker_forget(tracker, rd);
}

static uint64_t short_jump_offset(uint32_t half)
{
    return sign_extend(bit(half, 12) << 11 | bit(half, 8) << 10 | bits(half, 10, 9) << 8 |
                           bit(half, 6) << 7 | bit(half, 7) << 6 | bit(half, 2) << 5 |
                           bit(half, 11) << 4 | bits(half, 5, 3) << 1,
                       12);
}

static uint64_t short_branch_offset(uint32_t half)
{
    return sign_extend(bit(half, 12) << 8 | bits(half, 6, 5) << 6 | bit(half, 2) << 5 |
                           bits(half, 11, 10) << 3 | bits(half, 4, 3) << 1,
                       9);
}

static void step_quadrant_1(struct tracker *tracker, uint32_t half, unsigned function)
{
    enum { ADDI, JAL_OR_ADDIW, LI, LUI_OR_ADDI16SP, ARITHMETIC, J, BEQZ };
    unsigned rd = bits(half, 11, 7);
    uint64_t immediate = sign_extend(bit(half, 12) << 5 | bits(half, 6, 2), 6);

    if (function == ADDI)
        tracker_set(tracker, rd, tracker_offset(tracker, tracker_get(tracker, rd), immediate));
    else if (function == J || (function == JAL_OR_ADDIW && !is_rv64(tracker)))
        jump_and_link(tracker, function == J ? ZERO : RA,
                      tracker->address + short_jump_offset(half));
    else if (function >= BEQZ)
        tracker_branch(tracker, tracker->address + short_branch_offset(half));
    else if (function == LI || (function == LUI_OR_ADDI16SP && rd != SP))
        tracker_set(tracker, rd, constant(function == LI ? immediate : immediate << 12));
    else
        tracker_forget(tracker, function == ARITHMETIC ? short_register(half, 7) : rd);
}

static void step_quadrant_2(struct tracker *tracker, uint32_t half, unsigned function)
{
    enum { SLLI, LWSP = 2, LDSP, REGISTER_PAIR };
    unsigned rd = bits(half, 11, 7), rs2 = bits(half, 6, 2);
    /* Zcmp took the encodings of C.FSDSP for its POPRET and POPRETZ. */
    bool may_have_zcmp =
        (tracker->code->target->flags & EF_RISCV_FLOAT_ABI) < EF_RISCV_FLOAT_ABI_DOUBLE;

    if (function == REGISTER_PAIR && rs2 == 0 && rd != 0)
        jump_and_link_register(tracker, bit(half, 12) ? RA : ZERO, rd, 0);
    else if (function == REGISTER_PAIR && bit(half, 12))
        tracker_set(tracker, rd,
                    tracker_sum(tracker, tracker_get(tracker, rd), tracker_get(tracker, rs2)));
    else if (function == REGISTER_PAIR)
        tracker_copy(tracker, rd, rs2);
    else if (function == SLLI || function == LWSP || function == LDSP)
        tracker_forget(tracker, rd);
    else if ((half & 0xfd03) == 0xbc02 && may_have_zcmp)
        tracker_return(tracker);
}

static void step(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 2, false, &word))
        return;
    unsigned quadrant = bits(word, 1, 0), function = bits(word, 15, 13);

    if (quadrant == 0)
        step_quadrant_0(tracker, word, function);
    else if (quadrant == 1)
        step_quadrant_1(tracker, word, function);
    else if (quadrant == 2)
        step_quadrant_2(tracker, word, function);
    else if (tracker_fetch(tracker, 4, false, &word))
        step_full(tracker, word);
    /* An AUIPC and the JALR right after it are one direct call. */
    tracker->carried = bits(word, 6, 0) == AUIPC ? bits(word, 11, 7) : ZERO;
}

static void enter(struct tracker *tracker)
{
    tracker_set(tracker, RA, value_of_kind(VALUE_RETURN_ADDRESS));
    tracker_set(tracker, T0, value_of_kind(VALUE_RETURN_ADDRESS));
    tracker_set_global_pointer(tracker, GP);
}

/* An AUIPC is kept for the JALR that may follow it. */
static size_t skip(const struct tracker *tracker, size_t limit)
{
    /* By function and quadrant: C.JAL, C.J, the branches, C.JR and its kin, and Zcmp's returns. */
    const uint32_t compressed = 1U << 0x05 | 1U << 0x15 | 1U << 0x19 | 1U << 0x1d | 1U << 0x16;
    size_t at = 0;
    while (at < limit) {
        uint32_t half = (uint32_t)load_uint(tracker->bytes + at, 2, false), opcode = half & 0x7f;
        if (bit(compressed, bits(half, 15, 13) << 2 | (half & 3)) | ((half & 0xe07f) == 0x8002) |
            ((opcode & 0x63) == BRANCH) | (opcode == AUIPC))
            break;
        at += (half & 3) == 3 ? 4 : 2;
    }
    return at;
}

static const struct machine machine = {
    .step = step,
    .skip = skip,
    .enter = enter,
    .call_clobbered = REGISTER(RA) | REGISTERS(T0, T2) | REGISTERS(10, 17) | REGISTERS(28, 31),
    .stack_pointer = REGISTER(SP),
    .zero = REGISTER(ZERO),
    .call_bytes = 4,
};

TRACKER_ENTRY_POINTS(machine, find_call, direct_call_before, find_numbers)

static bool matches(const struct target *target)
{
    return target->machine == EM_RISCV;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){target->pointer_bytes == 8 ? "riscv:rv64" : "riscv:rv32", NULL,
                                  false};
}

const struct isa isa_riscv = {
    .name = "riscv",
    .description = "RISC-V, 32 and 64 bits, and Nios V",
    .matches = matches,
    .find_call = find_call,
    .find_numbers = find_numbers,
    .global_pointer_symbol = "__global_pointer$",
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
