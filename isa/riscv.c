/* RISC-V, 32 and 64 bits, with compressed instructions. Nios V is RV32. */
#include "isa/tracker.h"

#include <elf.h>

enum {
    ZERO = 0,
    RA = 1,
    SP = 2,
    GP = 3,
    T0 = 5,
    T1 = 6,
    T2 = 7,
    S0 = 8,
    S1 = 9,
    A0 = 10,
    S2 = 18,
    S11 = 27
};

enum opcode {
    LOAD = 0x03,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    STORE = 0x23,
    AMO = 0x2f,
    OP = 0x33,
    LUI = 0x37,
    OP_32 = 0x3b,
    OP_FP = 0x53,
    OP_VECTOR = 0x57,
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

static void store(struct tracker *tracker, unsigned source, unsigned width, unsigned base,
                  uint64_t offset)
{
    if (width == (is_rv64(tracker) ? DOUBLEWORD : WORD))
        tracker_store(tracker, tracker_get(tracker, source), tracker_get(tracker, base), offset);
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
    enum { ADD = 0x00, SHIFT_AND_ADD = 0x10, SUB = 0x20, AND = 7 };
    struct value first = tracker_get(tracker, bits(word, 19, 15));
    struct value second = tracker_get(tracker, bits(word, 24, 20));

    if (bits(word, 31, 25) == ADD && bits(word, 14, 12) == 0)
        tracker_set(tracker, rd, tracker_sum(tracker, first, second));
    else if (bits(word, 31, 25) == SUB && bits(word, 14, 12) == 0)
        tracker_set(tracker, rd, tracker_difference(tracker, first, second));
    else if (bits(word, 31, 25) == ADD && bits(word, 14, 12) == AND)
        tracker_set(tracker, rd, tracker_align(tracker, first, second));
    else if (bits(word, 31, 25) == SHIFT_AND_ADD)
        tracker_set(tracker, rd, tracker_sum(tracker, unknown(), second));
    else
        tracker_forget(tracker, rd);
}

static void step_immediate(struct tracker *tracker, uint32_t word, uint64_t immediate)
{
    enum { ADDI = 0, ANDI = 7 };
    struct value first = tracker_get(tracker, bits(word, 19, 15));
    unsigned function = bits(word, 14, 12);
    tracker_set(tracker, bits(word, 11, 7),
                function == ADDI   ? tracker_offset(tracker, first, immediate)
                : function == ANDI ? tracker_align(tracker, first, constant(immediate))
                                   : unknown());
}

static void step_system(struct tracker *tracker, uint32_t word)
{
    enum { ECALL = 0x000, EBREAK = 0x001, WFI = 0x105, UNIMP = 0xc00 };
    enum { CSRRW = 1, MTVEC = 0x305 };
    unsigned function = word >> 20;
    if (function == MTVEC && bits(word, 14, 12) == CSRRW)
        tracker_set_vector_base(tracker, tracker_get(tracker, bits(word, 19, 15)));
    if (bits(word, 19, 7) != 0 && word != 0xc0001073)
        tracker_set(tracker, bits(word, 11, 7), special());
    else if ((function & 0xcff) == 0x002 || function == 0x702) /* MRET and its kin */
        tracker_return_from_exception(tracker);
    else if (function == ECALL)
        tracker_system_call(tracker);
    else if (function == EBREAK || function == UNIMP)
        tracker_breakpoint(tracker);
    else
        tracker->sleeps = function == WFI;
}

/* Of floating point and vectors: comparisons, conversions and moves, and the vector's length. */
static bool writes_integer(uint32_t word)
{
    unsigned operation = bits(word, 31, 27), function = bits(word, 14, 12);
    if (bits(word, 6, 0) == OP_FP)
        return operation == 0x14 || operation == 0x18 || operation == 0x1c;
    return function == 7 || (function == 2 && bits(word, 31, 26) == 0x10);
}

static void step_full(struct tracker *tracker, uint32_t word)
{
    unsigned rd = bits(word, 11, 7), rs1 = bits(word, 19, 15), function = bits(word, 14, 12);
    uint64_t immediate = sign_extend(word >> 20, 12), upper = sign_extend(word & ~0xfffU, 32);

    switch (bits(word, 6, 0)) {
    case LOAD:
        load(tracker, rd, function, rs1, immediate);
        break;
    case STORE:
        store(tracker, bits(word, 24, 20), function, rs1, (immediate & ~UINT64_C(31)) | rd);
        break;
    case OP_IMM:
    case OP_IMM_32:
        step_immediate(tracker, word, immediate);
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
        step_system(tracker, word);
        break;
    case AMO:
        tracker_forget(tracker, rd);
        break;
    case OP_FP:
    case OP_VECTOR:
        tracker_forget_all(tracker, writes_integer(word) ? REGISTER(rd) : 0);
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
    else if (function == 0 && half != 0) /* ADDI4SPN */
        tracker_set(tracker, rd,
                    tracker_offset(tracker, tracker_get(tracker, SP),
                                   bits(half, 10, 7) << 6 | bits(half, 12, 11) << 4 |
                                       bit(half, 5) << 3 | bit(half, 6) << 2));
    else if (function == 4 && !bit(half, 11)) /* Zcb's loads */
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

static void step_short_arithmetic(struct tracker *tracker, uint32_t half, uint64_t immediate)
{
    unsigned rd = short_register(half, 7);
    struct value first = tracker_get(tracker, rd);
    if (bits(half, 11, 10) == 2)
        tracker_set(tracker, rd, tracker_align(tracker, first, constant(immediate)));
    else if ((half & 0x1c60) == 0x0c00)
        tracker_set(
            tracker, rd,
            tracker_difference(tracker, first, tracker_get(tracker, short_register(half, 2))));
    else
        tracker_forget(tracker, rd);
}

static void step_quadrant_1(struct tracker *tracker, uint32_t half, unsigned function)
{
    enum { ADDI, JAL_OR_ADDIW, LI, LUI_OR_ADDI16SP, ARITHMETIC, J, BEQZ };
    unsigned rd = bits(half, 11, 7);
    uint64_t immediate = sign_extend(bit(half, 12) << 5 | bits(half, 6, 2), 6);

    if (function == ADDI || (function == JAL_OR_ADDIW && is_rv64(tracker)))
        tracker_add(tracker, rd, immediate);
    else if (function == J || function == JAL_OR_ADDIW)
        jump_and_link(tracker, function == J ? ZERO : RA,
                      tracker->address + short_jump_offset(half));
    else if (function >= BEQZ)
        tracker_branch(tracker, tracker->address + short_branch_offset(half));
    else if (function == LI || (function == LUI_OR_ADDI16SP && rd != SP))
        tracker_set(tracker, rd, constant(function == LI ? immediate : immediate << 12));
    else if (function == ARITHMETIC)
        step_short_arithmetic(tracker, half, immediate);
    else
        tracker_add(tracker, SP,
                    sign_extend(bit(half, 12) << 9 | bits(half, 4, 3) << 7 | bit(half, 5) << 6 |
                                    bit(half, 2) << 5 | bit(half, 6) << 4,
                                10));
}

static unsigned saved_register(unsigned index)
{
    return index < 2 ? S0 + index : S2 + index - 2;
}

/* Zcmp's list is ra and then s0, s1..., and the last of them lies highest. */
static void step_push_pop(struct tracker *tracker, uint32_t half)
{
    enum { PUSH, POP, POP_RETURN_ZERO, POP_RETURN };
    unsigned operation = bits(half, 10, 9), list = bits(half, 7, 4);
    unsigned count = list == 15 ? 13 : list - 3, width = tracker->map->bytes;
    uint64_t bytes = (count * width + 15) / 16 * 16 + 16 * bits(half, 3, 2);

    if (operation != PUSH)
        tracker_add(tracker, SP, bytes);
    for (unsigned i = 0; i < count; i++)
        (operation == PUSH ? store : load)(tracker, i ? saved_register(i - 1) : RA,
                                           is_rv64(tracker) ? DOUBLEWORD : WORD, SP,
                                           -(uint64_t)((count - i) * width));
    if (operation == PUSH)
        tracker_add(tracker, SP, -bytes);
    else if (operation != POP)
        tracker_return(tracker);
}

/* Zcmt's first 32 entries are jumped to, and the rest called. */
static void step_table_jump(struct tracker *tracker, uint64_t index)
{
    const struct code_memory *memory = tracker->code->memory;
    uint64_t table = memory ? memory->jump_table : 0, target;
    struct value entry = {table + index * tracker->map->bytes, VALUE_LOADED};
    if (table && tracker_evaluate(tracker, entry, &target))
        jump_and_link(tracker, index < 32 ? ZERO : RA, target & ~UINT64_C(1));
    else if (index < 32)
        tracker_jump_through(tracker, unknown());
    else
        tracker_call_through(tracker, unknown(), RA);
}

/* Zcmp and Zcmt took the encodings of C.FSDSP. */
static void step_code_size_extension(struct tracker *tracker, uint32_t half)
{
    if ((tracker->code->target->flags & EF_RISCV_FLOAT_ABI) >= EF_RISCV_FLOAT_ABI_DOUBLE)
        return;
    if (bits(half, 12, 10) == 0)
        step_table_jump(tracker, bits(half, 9, 2));
    else if (bits(half, 12, 11) == 3 && !bit(half, 8) && bits(half, 7, 4) >= 4)
        step_push_pop(tracker, half);
    else if (bits(half, 12, 10) == 3 && bit(half, 6))
        tracker_forget_all(tracker, REGISTERS(A0, A0 + 1));
    else if (bits(half, 12, 10) == 3)
        tracker_forget_all(tracker, REGISTER(saved_register(bits(half, 9, 7))) |
                                        REGISTER(saved_register(bits(half, 4, 2))));
}

static void step_quadrant_2(struct tracker *tracker, uint32_t half, unsigned function)
{
    enum { SLLI, LWSP = 2, LDSP, REGISTER_PAIR, FSDSP, SWSP, SDSP, EBREAK = 0x9002 };
    unsigned rd = bits(half, 11, 7), rs2 = bits(half, 6, 2), width = function & 3;
    /* The bits of an offset that the width leaves unused hold its top. */
    unsigned field = function < REGISTER_PAIR ? bit(half, 12) << 5 | rs2 : bits(half, 12, 7);
    unsigned top = field & ((1U << width) - 1), offset = top << 6 | (field - top);

    if (half == EBREAK)
        tracker_breakpoint(tracker);
    else if (function == REGISTER_PAIR && rs2 == 0)
        jump_and_link_register(tracker, bit(half, 12) ? RA : ZERO, rd, 0);
    else if (function == REGISTER_PAIR && bit(half, 12))
        tracker_set(tracker, rd,
                    tracker_sum(tracker, tracker_get(tracker, rd), tracker_get(tracker, rs2)));
    else if (function == REGISTER_PAIR)
        tracker_copy(tracker, rd, rs2);
    else if (function == SLLI)
        tracker_forget(tracker, rd);
    else if (function == LWSP || (function == LDSP && is_rv64(tracker)))
        load(tracker, rd, width, SP, offset);
    else if (function == SWSP || function == SDSP)
        store(tracker, rs2, width, SP, offset);
    else if (function == FSDSP)
        step_code_size_extension(tracker, half);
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
    tracker_set_global_pointer(tracker, GP);
}

static const struct decoder decoder = {
    .step = step,
    .enter = enter,
    .call_clobbered = REGISTER(RA) | REGISTERS(T0, T2) | REGISTERS(10, 17) | REGISTERS(28, 31),
    .zero = REGISTER(ZERO),
    .other_links = REGISTER(T0),
};

#define REGISTER_MAP(register_bytes) \
    { \
        .bytes = (register_bytes), .count = 32, .stack_pointer = SP, .frame_pointer = S0, \
        .link = RA, .first_argument = A0, .argument_count = 8, .spare_link = T0, \
        .preserved = REGISTERS(S0, S1) | REGISTERS(S2, S11), \
        .names = "zero/x0 ra/x1 sp/x2 gp/x3 tp/x4 t0/x5 t1/x6 t2/x7 fp/s0/x8 s1/x9 " \
                 "a0/x10 a1/x11 a2/x12 a3/x13 a4/x14 a5/x15 a6/x16 a7/x17 s2/x18 s3/x19 " \
                 "s4/x20 s5/x21 s6/x22 s7/x23 s8/x24 s9/x25 s10/x26 s11/x27 t3/x28 " \
                 "t4/x29 t5/x30 t6/x31", \
        .gdb_pc_number = 32, .pc_name = "pc", \
    }

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map narrow = REGISTER_MAP(4), wide = REGISTER_MAP(8);
    return target->pointer_bytes == 8 ? &wide : &narrow;
}

static const struct exception_model exceptions = {
    .cause_name = "mcause",
    .fault_numbers = REGISTERS(0, 7) | REGISTERS(12, 13) | REGISTER(15),
    .resume_name = "mepc",
};

static const char *const frame_helper_names[] = {"__riscv_save_*", "__riscv_restore_*", NULL};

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
    .decoder = &decoder,
    .registers = registers,
    .global_pointer_symbol = "__global_pointer$",
    .jump_table_symbol = "__jvt_base$",
    .exceptions = &exceptions,
    .frame_helper_names = frame_helper_names,
    .opcodes = opcodes,
};
