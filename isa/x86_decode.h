/* The layout of an x86 instruction: its length and where its fields are, and nothing of what it
   means. A full decoder takes longer over that than the whole scan may (docs/scanners.md). */
#ifndef NIOS_GPROF_ISA_X86_DECODE_H
#define NIOS_GPROF_ISA_X86_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum x86_prefix {
    PREFIX_OPERAND_SIZE = 1 << 0,
    PREFIX_ADDRESS_SIZE = 1 << 1,
    PREFIX_FS_OR_GS = 1 << 2,
    PREFIX_NOTRACK = 1 << 3,
    PREFIX_REPEAT = 1 << 4,
    PREFIX_VECTOR = 1 << 5, /* VEX, EVEX or XOP */
    PREFIX_APX = 1 << 6,    /* may name the registers above r15 */
};

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct x86_instruction {
    unsigned length;
    unsigned prefixes, rex;
    unsigned opcode; /* with its map above the low byte: 0x184 is 0F 84, and 0x200 is 0F 38 00 */
    bool has_modrm;
    unsigned modrm, sib;
    unsigned displacement_size, immediate_size; /* these two end the instruction */
};

/* False if the bytes end within the instruction, or if it is longer than any may be. */
bool x86_decode(const uint8_t *bytes, size_t size, bool long_mode,
                struct x86_instruction *instruction);

#endif
