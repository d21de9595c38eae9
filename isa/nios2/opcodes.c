#include "isa/nios2/opcodes.h"

#include <inttypes.h>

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

const struct opcode *nios2_r1_opcode(uint32_t word)
{
    unsigned op = bits(word, 5, 0);
    return op == R1_EXTENDED ? &extended_opcodes[bits(word, 16, 11)] : &r1_opcodes[op];
}

const struct opcode *nios2_extended_opcode(unsigned number)
{
    return &extended_opcodes[number];
}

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

size_t nios2_print(const struct target *target, const struct code_span *span, size_t offset,
                   struct instruction_text *text)
{
    if (span->size - offset < 4)
        return 0;
    uint32_t word = (uint32_t)load_uint(span->bytes + offset, 4, target->big_endian);
    struct opcode opcode = with_alias(*nios2_r1_opcode(word), r1_fields(word));
    if (!opcode.mnemonic) {
        instruction_append(text, ".word\t0x%08" PRIx32, word);
        return 4;
    }
    instruction_append(text, "%s\t", opcode.mnemonic);
    for (const char *letter = opcode.operands; *letter; letter++)
        print_field(text, *letter, word, span->address + offset);
    return 4;
}
