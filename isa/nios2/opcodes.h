/* The Nios II opcodes: what each does, and how it is written. */
#ifndef NIOS_GPROF_ISA_NIOS2_OPCODES_H
#define NIOS_GPROF_ISA_NIOS2_OPCODES_H

#include "isa/tracker.h"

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

const struct opcode *nios2_r1_opcode(uint32_t word);
const struct opcode *nios2_extended_opcode(unsigned number);
size_t nios2_print(const struct target *target, const struct code_span *span, size_t offset,
                   struct instruction_text *text);

static inline struct fields r1_fields(uint32_t word)
{
    return (struct fields){bits(word, 31, 27), bits(word, 26, 22), bits(word, 21, 17),
                           bits(word, 21, 6)};
}

static inline uint64_t absolute_target(uint64_t address, uint32_t word)
{
    return (address & 0xf0000000) | bits(word, 31, 6) << 2;
}

static inline uint64_t branch_target(uint64_t address, struct fields fields)
{
    return (uint32_t)(address + 4 + sign_extend(fields.immediate, 16));
}

#endif
