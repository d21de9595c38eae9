/* Classic Nios: Nios 16 and Nios 32. Every instruction is one 16-bit word, which a PFX before it
   may widen. Code pointers are byte addresses halved. */
#include "isa/tracker.h"
#include "nios-gprof/base/memory.h"

#include <inttypes.h>

enum { EM_CLASSIC_NIOS = 0xfebb, VARIANT_FLAGS = 3 };
enum variant { BOTH, NIOS16, NIOS32 };
enum { SP = 14, O7 = 15, FP = 30, I7 = 31 };

/* Carried to the next instruction, above the 11 bits of a prefix. */
enum { PREFIX_BITS = 0x7ff, AFTER_PREFIX = 0x800, AFTER_SKIP = 0x1000 };

enum effect {
    NOTHING,
    WRITES_A,
    WRITES_R0,
    SAVE,
    RESTORE,
    ADD,
    ADDI,
    SUB,
    SUBI,
    MOV,
    MOVI,
    MOVHI,
    BGEN,
    LD,
    PFX,
    SKIP,
    BR,
    BSR,
    JMP,
    CALL,
    JMPC,
    CALLC,
    TRET,
};

/* In `operands`, a capital letter stands for a field: see print_field. */
struct opcode {
    uint16_t value, mask;
    const char *mnemonic, *operands;
    enum effect effect;
    enum variant variant;
};

/* By value. */
static const struct opcode opcodes[] = {
    {0x0000, 0xfc00, "add", "A,B", ADD, BOTH},
    {0x0400, 0xfc00, "addi", "A,I", ADDI, BOTH},
    {0x0800, 0xfc00, "sub", "A,B", SUB, BOTH},
    {0x0c00, 0xfc00, "subi", "A,I", SUBI, BOTH},
    {0x1000, 0xfc00, "cmp", "A,B", NOTHING, BOTH},
    {0x1400, 0xfc00, "cmpi", "A,I", NOTHING, BOTH},
    {0x1800, 0xfc00, "lsl", "A,B", WRITES_A, BOTH},
    {0x1c00, 0xfc00, "lsli", "A,I", WRITES_A, BOTH},
    {0x2000, 0xfc00, "lsr", "A,B", WRITES_A, BOTH},
    {0x2400, 0xfc00, "lsri", "A,I", WRITES_A, BOTH},
    {0x2800, 0xfc00, "asr", "A,B", WRITES_A, BOTH},
    {0x2c00, 0xfc00, "asri", "A,I", WRITES_A, BOTH},
    {0x3000, 0xfc00, "mov", "A,B", MOV, BOTH},
    {0x3400, 0xfc00, "movi", "A,I", MOVI, BOTH},
    {0x3800, 0xfc00, "and", "A,K", WRITES_A, BOTH},
    {0x3c00, 0xfc00, "andn", "A,K", WRITES_A, BOTH},
    {0x4000, 0xfc00, "or", "A,K", WRITES_A, BOTH},
    {0x4400, 0xfc00, "xor", "A,K", WRITES_A, BOTH},
    {0x4800, 0xfc00, "bgen", "A,I", BGEN, BOTH},
    {0x4c00, 0xfc00, "ext8d", "A,B", WRITES_A, BOTH},
    {0x5000, 0xfc00, "skp0", "A,I", SKIP, BOTH},
    {0x5400, 0xfc00, "skp1", "A,I", SKIP, BOTH},
    {0x5800, 0xfc00, "ld", "A,[B]", LD, BOTH},
    {0x5c00, 0xfc00, "st", "[B],A", NOTHING, BOTH},
    {0x6000, 0xfc00, "sts8s", "[%sp,W],%r0", NOTHING, BOTH},
    {0x6400, 0xfc00, "sts16s", "[%sp,H],%r0", NOTHING, NIOS32},
    {0x6800, 0xfc00, "addc", "A,B", WRITES_A, NIOS16},
    {0x6800, 0xfc00, "ext16d", "A,B", WRITES_A, NIOS32},
    {0x6c00, 0xfc00, "subc", "A,B", WRITES_A, NIOS16},
    {0x6c00, 0xfc00, "movhi", "A,I", MOVHI, NIOS32},
    {0x7000, 0xfc00, "usr0", "A,B", WRITES_A, BOTH},
    {0x7400, 0xff80, "ext8s", "A,O", WRITES_A, NIOS16},
    {0x7400, 0xff80, "ext8s", "A,Q", WRITES_A, NIOS32},
    {0x7480, 0xff80, "ext16s", "A,O", WRITES_A, NIOS32},
    {0x7600, 0xff80, "st8s", "[A],%r0,O", NOTHING, NIOS16},
    {0x7600, 0xff80, "st8s", "[A],%r0,Q", NOTHING, NIOS32},
    {0x7680, 0xff80, "st16s", "[A],%r0,O", NOTHING, NIOS32},
    {0x7800, 0xff00, "save", "%sp,-V", SAVE, BOTH},
    {0x7900, 0xff00, "trap", "N", NOTHING, BOTH},
    {0x7a00, 0xff00, "jmpc", "[L]", JMPC, BOTH},
    {0x7b00, 0xff00, "callc", "[L]", CALLC, BOTH},
    {0x7c00, 0xffe0, "not", "A", WRITES_A, BOTH},
    {0x7c20, 0xffe0, "neg", "A", WRITES_A, BOTH},
    {0x7c40, 0xffe0, "abs", "A", WRITES_A, BOTH},
    {0x7c60, 0xffe0, "sext8", "A", WRITES_A, BOTH},
    {0x7c80, 0xffe0, "sext16", "A", WRITES_A, NIOS32},
    {0x7ca0, 0xffe0, "rlc", "A", WRITES_A, BOTH},
    {0x7cc0, 0xffe0, "rrc", "A", WRITES_A, BOTH},
    {0x7d00, 0xffe0, "swap", "A", WRITES_A, NIOS32},
    {0x7d20, 0xffe0, "usr1", "A", WRITES_A, BOTH},
    {0x7d40, 0xffe0, "usr2", "A", WRITES_A, BOTH},
    {0x7d60, 0xffe0, "usr3", "A", WRITES_A, BOTH},
    {0x7d80, 0xffe0, "usr4", "A", WRITES_A, BOTH},
    {0x7da0, 0xffe0, "restore", "", RESTORE, BOTH},
    {0x7dc0, 0xffe0, "tret", "A", TRET, BOTH},
    {0x7e00, 0xffe0, "st8d", "[A],%r0", NOTHING, BOTH},
    {0x7e20, 0xffe0, "st16d", "[A],%r0", NOTHING, NIOS32},
    {0x7e40, 0xffe0, "fill8", "%r0,A", WRITES_R0, BOTH},
    {0x7e60, 0xffe0, "fill16", "%r0,A", WRITES_R0, NIOS32},
    {0x7e80, 0xffe0, "mstep", "A", WRITES_R0, NIOS32},
    {0x7ea0, 0xffe0, "mul", "A", WRITES_R0, NIOS32},
    {0x7ec0, 0xffe0, "skprz", "A", SKIP, BOTH},
    {0x7ee0, 0xfff0, "skps", "C", SKIP, BOTH},
    {0x7f00, 0xffe0, "wrctl", "A", NOTHING, BOTH},
    {0x7f20, 0xffe0, "rdctl", "A", WRITES_A, BOTH},
    {0x7f40, 0xffe0, "skprnz", "A", SKIP, BOTH},
    {0x7fc0, 0xffe0, "jmp", "A", JMP, BOTH},
    {0x7fe0, 0xffe0, "call", "A", CALL, BOTH},
    {0x8000, 0xf800, "br", "T", BR, BOTH},
    {0x8800, 0xf800, "bsr", "T", BSR, BOTH},
    {0x9000, 0xf800, "pfxio", "%hi(X)", PFX, BOTH},
    {0x9800, 0xf800, "pfx", "%hi(X)", PFX, BOTH},
    {0xa000, 0xf000, "stp", "[P,I],A", NOTHING, BOTH},
    {0xb000, 0xf000, "ldp", "A,[P,I]", WRITES_A, BOTH},
    {0xc000, 0xe000, "sts", "[%sp,S],A", NOTHING, BOTH},
    {0xe000, 0xe000, "lds", "A,[%sp,S]", WRITES_A, BOTH},
};

static const struct opcode aliases[] = {
    {0x3000, 0xffff, "nop", "", NOTHING, BOTH},
    {0x7fc0 | I7, 0xffff, "ret", "", JMP, BOTH},
    {0x7fc0 | O7, 0xffff, "lret", "", JMP, BOTH},
};

static const struct opcode unassigned = {0, 0, ".word", "U", NOTHING, BOTH};

static const struct opcode *look_up(uint32_t word, enum variant variant)
{
    size_t last = 0;
    for (size_t count = COUNT_OF(opcodes); count > 1; count -= count / 2)
        last += opcodes[last + count / 2].value <= word ? count / 2 : 0;
    for (size_t i = last + 1; i-- > 0 && (word & opcodes[i].mask) == opcodes[i].value;)
        if (opcodes[i].variant == BOTH || opcodes[i].variant == variant)
            return &opcodes[i];
    return &unassigned;
}

static uint64_t branch_target(uint64_t address, uint32_t word)
{
    return (uint32_t)(address + 2 + 2 * sign_extend(word, 11));
}

static uint64_t literal_address(uint64_t address, uint32_t word, enum variant variant)
{
    return (address + 2 + 2 * (uint64_t)bits(word, 7, 0)) & ~(variant == NIOS32 ? 3U : 0U);
}

static void step_data(struct tracker *tracker, uint32_t word, enum effect effect, uint64_t prefix,
                      enum variant variant)
{
    unsigned a = bits(word, 4, 0), b = bits(word, 9, 5);
    uint64_t immediate = prefix << 5 | b;
    struct value old = tracker_get(tracker, a), other = tracker_get(tracker, b);

    if (effect == MOV)
        tracker_copy(tracker, a, b);
    else if (effect == MOVI)
        tracker_set(tracker, a, constant(immediate));
    else if (effect == MOVHI)
        tracker_set(tracker, a, tracker_insert(tracker, old, 0xffff, immediate << 16));
    else if (effect == BGEN)
        tracker_set(tracker, a, constant(UINT64_C(1) << b));
    else if (effect == ADD)
        tracker_set(tracker, a, tracker_sum(tracker, old, other));
    else if (effect == ADDI)
        tracker_set(tracker, a, tracker_offset(tracker, old, immediate));
    else if (effect == LD)
        tracker_set(
            tracker, a,
            tracker_load(tracker, other, sign_extend(prefix, 11) * (variant == NIOS32 ? 4 : 2)));
    else if (effect == SUB || effect == SUBI)
        tracker_set(tracker, a,
                    tracker_difference(tracker, old, effect == SUB ? other : constant(immediate)));
    else if (effect == SAVE || effect == RESTORE) {
        struct value sp = tracker_get(tracker, SP);
        tracker_move_window(tracker, effect == SAVE);
        if (effect == SAVE)
            tracker_set(
                tracker, SP,
                tracker_offset(tracker, sp, -(uint64_t)bits(word, 7, 0) * tracker->map->bytes));
    } else if (effect != NOTHING)
        tracker_forget(tracker, effect == WRITES_R0 ? 0 : a);
}

static void step(struct tracker *tracker)
{
    enum variant variant = tracker->map->bytes == 2 ? NIOS16 : NIOS32;
    uint32_t word;
    if (!tracker_fetch(tracker, 2, false, &word))
        return;
    enum effect effect = look_up(word, variant)->effect;
    unsigned a = bits(word, 4, 0);
    uint32_t before = tracker->carried;
    struct value literal = {literal_address(tracker->address, word, variant), VALUE_LOADED};
    tracker->condition = before & AFTER_SKIP;
    tracker->carried = 0;

    if (effect == PFX) /* a skip takes it together with the word after it */
        tracker->carried = (before & AFTER_SKIP) | AFTER_PREFIX | (word & PREFIX_BITS);
    else if (effect == SKIP)
        tracker->carried = AFTER_SKIP;
    else if (effect == BR)
        tracker_jump(tracker, branch_target(tracker->address, word));
    else if (effect == BSR)
        tracker_call(tracker, branch_target(tracker->address, word), O7);
    else if (effect == CALL || effect == CALLC)
        tracker_call_through(tracker, effect == CALL ? tracker_get(tracker, a) : literal, O7);
    else if (effect == JMP && (a == I7 || a == O7))
        tracker_return_to(tracker, tracker_get(tracker, a));
    else if (effect == TRET) {
        tracker->no_delay_slot = true;
        tracker_return_from_exception(tracker);
    } else if (effect == JMP || effect == JMPC) {
        /* JMPC is also any pair of letters that ends in z, and strings lie among the code. */
        tracker->may_be_data = effect == JMPC;
        tracker_jump_through(tracker, effect == JMP ? tracker_get(tracker, a) : literal);
    } else
        step_data(tracker, word, effect, before & PREFIX_BITS, variant);
}

static const struct decoder decoder = {
    .step = step,
    .call_clobbered = REGISTERS(0, 15),
    .delay_slot_bytes = 2,
};

#define REGISTER_MAP(register_bytes) \
    { \
        .count = 32, .bytes = (register_bytes), .stack_pointer = SP, .frame_pointer = FP, \
        .link = O7, .preserved = REGISTERS(16, I7), \
        .names = "g0 g1 g2 g3 g4 g5 g6 g7 o0 o1 o2 o3 o4 o5 sp o7 l0 l1 l2 l3 l4 l5 l6 " \
                 "l7 i0 i1 i2 i3 i4 i5 fp i7", \
        .gdb_pc_number = 32, .pc_name = "pc", \
    }

static const struct register_map *registers_16(const struct target *target)
{
    static const struct register_map map = REGISTER_MAP(2);
    (void)target;
    return &map;
}

static const struct register_map *registers_32(const struct target *target)
{
    static const struct register_map map = REGISTER_MAP(4);
    (void)target;
    return &map;
}

static void print_register(struct instruction_text *text, unsigned number)
{
    if (number == 14 || number == 30)
        instruction_append(text, "%%%s", number == 14 ? "sp" : "fp");
    else
        instruction_append(text, "%%%c%u", "goli"[number / 8], number % 8);
}

static void print_field(struct instruction_text *text, char letter, uint32_t word, uint64_t address,
                        enum variant variant)
{
    static const char conditions[16][3] = {"c",  "nc", "eq", "ne", "mi", "pl", "ge", "lt",
                                           "le", "gt", "v",  "nv", "ls", "hi", "14", "15"};
    static const struct {
        char letter;
        uint8_t high, low, shift;
    } numbers[] = {{'I', 9, 5, 0},  {'W', 9, 0, 0}, {'H', 9, 1, 0}, {'Q', 6, 5, 0},
                   {'O', 6, 6, 0},  {'V', 7, 0, 0}, {'N', 5, 0, 0}, {'S', 12, 5, 0},
                   {'X', 10, 0, 5}, {'U', 15, 0, 0}};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].letter == letter) {
            instruction_append(text, "0x%" PRIx32,
                               bits(word, numbers[i].high, numbers[i].low) << numbers[i].shift);
            return;
        }
    if (letter == 'A' || letter == 'B')
        print_register(text, letter == 'A' ? bits(word, 4, 0) : bits(word, 9, 5));
    else if (letter == 'P')
        print_register(text, 16 + bits(word, 11, 10));
    else if (letter == 'C')
        instruction_append(text, "cc_%s", conditions[bits(word, 3, 0)]);
    else if (letter == 'T')
        instruction_append_address(text, branch_target(address, word));
    else if (letter == 'L')
        instruction_append_address(text, literal_address(address, word, variant));
    else
        instruction_append(text, "%c", letter);
}

static size_t print(const struct code_span *span, size_t offset, struct instruction_text *text,
                    enum variant variant)
{
    if (span->size - offset < 2)
        return 0;
    const uint8_t *bytes = span->bytes + offset;
    uint32_t word = (uint32_t)load_uint(bytes, 2, false);
    bool prefixed =
        offset >= 2 && look_up((uint32_t)load_uint(bytes - 2, 2, false), variant)->effect == PFX;
    const struct opcode *opcode = look_up(word, variant);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (word == aliases[i].value)
            opcode = &aliases[i];

    instruction_append(text, "%s\t", opcode->mnemonic);
    for (const char *letter = opcode->operands; *letter; letter++) {
        /* K is a register, or after a prefix the low bits of a constant. */
        char field = (char)(*letter != 'K' ? *letter : prefixed ? 'I' : 'B');
        print_field(text, field, word, span->address + offset, variant);
    }
    return 2;
}

static size_t print_16(const struct target *target, const struct code_span *span, size_t offset,
                       struct instruction_text *text)
{
    (void)target;
    return print(span, offset, text, NIOS16);
}

static size_t print_32(const struct target *target, const struct code_span *span, size_t offset,
                       struct instruction_text *text)
{
    (void)target;
    return print(span, offset, text, NIOS32);
}

static bool matches_16(const struct target *target)
{
    return target->machine == EM_CLASSIC_NIOS && (target->flags & VARIANT_FLAGS) == NIOS16;
}

static bool matches_32(const struct target *target)
{
    return target->machine == EM_CLASSIC_NIOS && !matches_16(target);
}

const struct isa isa_nios16 = {
    .name = "nios16",
    .description = "classic Nios, 16-bit",
    .matches = matches_16,
    .decoder = &decoder,
    .registers = registers_16,
    .code_pointer_shift = 1,
    .code_pointer_bytes = 2,
    .print = print_16,
};

const struct isa isa_nios32 = {
    .name = "nios32",
    .description = "classic Nios, 32-bit",
    .matches = matches_32,
    .decoder = &decoder,
    .registers = registers_32,
    .code_pointer_shift = 1,
    .print = print_32,
};
