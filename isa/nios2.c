/* Nios II: R1, and R2 with its 16-bit CDX instructions. */
#include "isa/tracker.h"

#include <elf.h>
#include <inttypes.h>

enum { FLAG_R2 = 1 };
enum { ZERO = 0, GP = 26, SP = 27, FP = 28, EA = 29, RA = 31 };

enum effect {
    NOTHING,
    WRITES_B,
    WRITES_C,
    ADDI,
    ORI,
    ORHI,
    LDW,
    STW,
    ADD,
    SUB,
    AND,
    TRAP,
    BREAK,
    NEXTPC,
    CALL,
    JMPI,
    BR,
    BRANCH,
    CALLR,
    JMP,
    RETURN,
    EXCEPTION_RETURN,
};

/* In `operands`, a capital letter stands for a field: see print_field. */
struct opcode {
    const char *mnemonic, *operands;
    enum effect effect;
};

struct fields {
    unsigned a, b, c;
    uint32_t immediate;
};

enum { R1_CUSTOM = 0x32, R1_EXTENDED = 0x3a };

static const struct opcode r1_opcodes[64] = {
    [0x00] = {"call", "J", CALL},
    [0x01] = {"jmpi", "J", JMPI},
    [0x03] = {"ldbu", "B,S(A)", WRITES_B},
    [0x04] = {"addi", "B,A,S", ADDI},
    [0x05] = {"stb", "B,S(A)", NOTHING},
    [0x06] = {"br", "T", BR},
    [0x07] = {"ldb", "B,S(A)", WRITES_B},
    [0x08] = {"cmpgei", "B,A,S", WRITES_B},
    [0x0b] = {"ldhu", "B,S(A)", WRITES_B},
    [0x0c] = {"andi", "B,A,U", WRITES_B},
    [0x0d] = {"sth", "B,S(A)", NOTHING},
    [0x0e] = {"bge", "A,B,T", BRANCH},
    [0x0f] = {"ldh", "B,S(A)", WRITES_B},
    [0x10] = {"cmplti", "B,A,S", WRITES_B},
    [0x13] = {"initda", "S(A)", NOTHING},
    [0x14] = {"ori", "B,A,U", ORI},
    [0x15] = {"stw", "B,S(A)", STW},
    [0x16] = {"blt", "A,B,T", BRANCH},
    [0x17] = {"ldw", "B,S(A)", LDW},
    [0x18] = {"cmpnei", "B,A,S", WRITES_B},
    [0x1b] = {"flushda", "S(A)", NOTHING},
    [0x1c] = {"xori", "B,A,U", WRITES_B},
    [0x1e] = {"bne", "A,B,T", BRANCH},
    [0x20] = {"cmpeqi", "B,A,S", WRITES_B},
    [0x23] = {"ldbuio", "B,S(A)", WRITES_B},
    [0x24] = {"muli", "B,A,S", WRITES_B},
    [0x25] = {"stbio", "B,S(A)", NOTHING},
    [0x26] = {"beq", "A,B,T", BRANCH},
    [0x27] = {"ldbio", "B,S(A)", WRITES_B},
    [0x28] = {"cmpgeui", "B,A,U", WRITES_B},
    [0x2b] = {"ldhuio", "B,S(A)", WRITES_B},
    [0x2c] = {"andhi", "B,A,U", WRITES_B},
    [0x2d] = {"sthio", "B,S(A)", NOTHING},
    [0x2e] = {"bgeu", "A,B,T", BRANCH},
    [0x2f] = {"ldhio", "B,S(A)", WRITES_B},
    [0x30] = {"cmpltui", "B,A,U", WRITES_B},
    [R1_CUSTOM] = {"custom", "N,C,A,B", WRITES_C},
    [0x33] = {"initd", "S(A)", NOTHING},
    [0x34] = {"orhi", "B,A,U", ORHI},
    [0x35] = {"stwio", "B,S(A)", NOTHING},
    [0x36] = {"bltu", "A,B,T", BRANCH},
    [0x37] = {"ldwio", "B,S(A)", WRITES_B},
    [0x38] = {"rdprs", "B,A,S", WRITES_B},
    [0x3b] = {"flushd", "S(A)", NOTHING},
    [0x3c] = {"xorhi", "B,A,U", WRITES_B},
};

/* By OPX. Where the effect is more than a write to C, R2 has the same number. */
static const struct opcode extended_opcodes[64] = {
    [0x01] = {"eret", "", EXCEPTION_RETURN},
    [0x02] = {"roli", "C,A,I", WRITES_C},
    [0x03] = {"rol", "C,A,B", WRITES_C},
    [0x04] = {"flushp", "", NOTHING},
    [0x05] = {"ret", "", RETURN},
    [0x06] = {"nor", "C,A,B", WRITES_C},
    [0x07] = {"mulxuu", "C,A,B", WRITES_C},
    [0x08] = {"cmpge", "C,A,B", WRITES_C},
    [0x09] = {"bret", "", EXCEPTION_RETURN},
    [0x0b] = {"ror", "C,A,B", WRITES_C},
    [0x0c] = {"flushi", "A", NOTHING},
    [0x0d] = {"jmp", "A", JMP},
    [0x0e] = {"and", "C,A,B", AND},
    [0x10] = {"cmplt", "C,A,B", WRITES_C},
    [0x12] = {"slli", "C,A,I", WRITES_C},
    [0x13] = {"sll", "C,A,B", WRITES_C},
    [0x14] = {"wrprs", "C,A", NOTHING},
    [0x16] = {"or", "C,A,B", WRITES_C},
    [0x17] = {"mulxsu", "C,A,B", WRITES_C},
    [0x18] = {"cmpne", "C,A,B", WRITES_C},
    [0x1a] = {"srli", "C,A,I", WRITES_C},
    [0x1b] = {"srl", "C,A,B", WRITES_C},
    [0x1c] = {"nextpc", "C", NEXTPC},
    [0x1d] = {"callr", "A", CALLR},
    [0x1e] = {"xor", "C,A,B", WRITES_C},
    [0x1f] = {"mulxss", "C,A,B", WRITES_C},
    [0x20] = {"cmpeq", "C,A,B", WRITES_C},
    [0x24] = {"divu", "C,A,B", WRITES_C},
    [0x25] = {"div", "C,A,B", WRITES_C},
    [0x26] = {"rdctl", "C,K", WRITES_C},
    [0x27] = {"mul", "C,A,B", WRITES_C},
    [0x28] = {"cmpgeu", "C,A,B", WRITES_C},
    [0x29] = {"initi", "A", NOTHING},
    [0x2d] = {"trap", "I", TRAP},
    [0x2e] = {"wrctl", "K,A", NOTHING},
    [0x30] = {"cmpltu", "C,A,B", WRITES_C},
    [0x31] = {"add", "C,A,B", ADD},
    [0x34] = {"break", "I", BREAK},
    [0x36] = {"sync", "", NOTHING},
    [0x39] = {"sub", "C,A,B", SUB},
    [0x3a] = {"srai", "C,A,I", WRITES_C},
    [0x3b] = {"sra", "C,A,B", WRITES_C},
};

static const struct opcode *r1_look_up(uint32_t word)
{
    unsigned op = bits(word, 5, 0);
    return op == R1_EXTENDED ? &extended_opcodes[bits(word, 16, 11)] : &r1_opcodes[op];
}

static struct fields r1_fields(uint32_t word)
{
    return (struct fields){bits(word, 31, 27), bits(word, 26, 22), bits(word, 21, 17),
                           bits(word, 21, 6)};
}

static uint64_t absolute_target(uint64_t address, uint32_t word)
{
    return (address & 0xf0000000) | bits(word, 31, 6) << 2;
}

static uint64_t branch_target(uint64_t address, struct fields fields)
{
    return (uint32_t)(address + 4 + sign_extend(fields.immediate, 16));
}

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
        apply(tracker, r1_look_up(word)->effect, word, r1_fields(word));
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
        const struct opcode *opcode = &extended_opcodes[bits(word, 31, 26)];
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

/* A custom instruction has a bit for each register, clear if it means one of the unit's own. */
static void print_register(struct instruction_text *text, unsigned number, uint32_t word,
                           unsigned custom_bit)
{
    static const char *const names[32] = {"zero", "at", [24] = "et", "bt",      "gp",
                                          "sp",   "fp", "ea",        "sstatus", "ra"};
    if (bits(word, 5, 0) == R1_CUSTOM && !bit(word, custom_bit))
        instruction_append(text, "c%u", number);
    else if (names[number])
        instruction_append(text, "%s", names[number]);
    else
        instruction_append(text, "r%u", number);
}

static void print_field(struct instruction_text *text, char letter, uint32_t word, uint64_t address)
{
    static const char *const controls[32] = {
        "status",  "estatus", "bstatus", "ienable", "ipending", "cpuid",  NULL,      "exception",
        "pteaddr", "tlbacc",  "tlbmisc", "eccinj",  "badaddr",  "config", "mpubase", "mpuacc"};
    struct fields fields = r1_fields(word);
    unsigned small = bits(word, 10, 6);

    if (letter == 'A')
        print_register(text, fields.a, word, 16);
    else if (letter == 'B')
        print_register(text, fields.b, word, 15);
    else if (letter == 'C')
        print_register(text, fields.c, word, 14);
    else if (letter == 'S')
        instruction_append(text, "%" PRId64, (int64_t)sign_extend(fields.immediate, 16));
    else if (letter == 'U')
        instruction_append(text, "%" PRIu32, fields.immediate);
    else if (letter == 'I' || letter == 'N')
        instruction_append(text, "%u", letter == 'I' ? small : (unsigned)bits(word, 13, 6));
    else if (letter == 'K' && controls[small])
        instruction_append(text, "%s", controls[small]);
    else if (letter == 'K')
        instruction_append(text, "ctl%u", small);
    else if (letter == 'J')
        instruction_append_address(text, absolute_target(address, word));
    else if (letter == 'T')
        instruction_append_address(text, branch_target(address, fields));
    else
        instruction_append(text, "%c", letter);
}

/* The assembler's name for the instruction, where it has a simpler one. */
static struct opcode with_alias(struct opcode opcode, struct fields fields)
{
    if (opcode.effect == ADD && fields.b == ZERO)
        return fields.a == ZERO && fields.c == ZERO ? (struct opcode){"nop", "", ADD}
                                                    : (struct opcode){"mov", "C,A", ADD};
    if (opcode.effect == ADDI && fields.a == ZERO)
        return (struct opcode){"movi", "B,S", ADDI};
    if (opcode.effect == ORI && fields.a == ZERO)
        return (struct opcode){"movui", "B,U", ORI};
    if (opcode.effect == ORHI && fields.a == ZERO)
        return (struct opcode){"movhi", "B,U", ORHI};
    return opcode;
}

static size_t print(const struct target *target, const struct code_span *span, size_t offset,
                    struct instruction_text *text)
{
    if (span->size - offset < 4)
        return 0;
    uint32_t word = (uint32_t)load_uint(span->bytes + offset, 4, target->big_endian);
    struct opcode opcode = with_alias(*r1_look_up(word), r1_fields(word));
    if (!opcode.mnemonic) {
        instruction_append(text, ".word\t0x%08" PRIx32, word);
        return 4;
    }
    instruction_append(text, "%s\t", opcode.mnemonic);
    for (const char *letter = opcode.operands; *letter; letter++)
        print_field(text, *letter, word, span->address + offset);
    return 4;
}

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
    .print = print,
};
