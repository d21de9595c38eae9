#include "isa/x86_decode.h"

#include "nios-gprof/base/attributes.h"

#include <string.h>

enum { LONGEST = 15, READ_AHEAD = 24, MAP_PROMOTED = 4 };

/* What follows an opcode. The low bits are the size of its immediate. */
enum form {
    IMMEDIATE_BYTES = 0x07,
    MODRM = 0x08,
    SIZED = 0x10,    /* the immediate shrinks by two bytes under an operand-size prefix */
    TRANSFER = 0x20, /* of control */
    ODD = 0x40,      /* see with_odd_form */
    PREFIX = 0x80,

    /* For the tables. */
    NO = 0,
    RM = MODRM,
    IB = 1,
    IZ = 4 | SIZED,
    MB = MODRM | IB,
    MZ = MODRM | IZ,
    J0 = TRANSFER,
    JB = TRANSFER | 1,
    JW = TRANSFER | 2,
    JZ = TRANSFER | IZ,
    JM = TRANSFER | MODRM,
    FP = 6 | SIZED,
    EN = 3,
    OD = ODD,
    PF = PREFIX,
};

/* clang-format off */
static const uint8_t forms[2 * 256] = {
    RM, RM, RM, RM, IB, IZ, NO, NO, RM, RM, RM, RM, IB, IZ, NO, NO, /* 00 */
    RM, RM, RM, RM, IB, IZ, NO, NO, RM, RM, RM, RM, IB, IZ, NO, NO, /* 10 */
    RM, RM, RM, RM, IB, IZ, PF, NO, RM, RM, RM, RM, IB, IZ, PF, NO, /* 20 */
    RM, RM, RM, RM, IB, IZ, PF, NO, RM, RM, RM, RM, IB, IZ, PF, NO, /* 30 */
    NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, /* 40 */
    NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, /* 50 */
    NO, NO, OD, RM, PF, PF, PF, PF, IZ, MZ, IB, MB, NO, NO, NO, NO, /* 60 */
    JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, JB, /* 70 */
    MB, MZ, MB, MB, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, OD, /* 80 */
    NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FP, NO, NO, NO, NO, NO, /* 90 */
    OD, OD, OD, OD, NO, NO, NO, NO, IB, IZ, NO, NO, NO, NO, NO, NO, /* a0 */
    IB, IB, IB, IB, IB, IB, IB, IB, IZ, IZ, IZ, IZ, IZ, IZ, IZ, IZ, /* b0 */
    MB, MB, JW, J0, OD, OD, MB, MZ, EN, NO, JW, J0, NO, IB, NO, J0, /* c0 */
    RM, RM, RM, RM, IB, OD, NO, NO, RM, RM, RM, RM, RM, RM, RM, RM, /* d0 */
    JB, JB, JB, JB, IB, IB, IB, IB, JZ, JZ, FP, JB, NO, NO, NO, NO, /* e0 */
    PF, NO, PF, PF, NO, NO, OD, OD, NO, NO, NO, NO, NO, NO, RM, JM, /* f0 */

    RM, RM, RM, RM, NO, NO, NO, NO, NO, NO, NO, NO, NO, RM, NO, MB, /* 0f 00 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f 10 */
    IB, IB, IB, IB, IB, NO, IB, NO, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f 20 */
    NO, NO, NO, NO, NO, NO, NO, NO, OD, NO, OD, NO, NO, NO, NO, NO, /* 0f 30 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f 40 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f 50 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f 60 */
    MB, MB, MB, MB, RM, RM, RM, NO, OD, RM, RM, RM, RM, RM, RM, RM, /* 0f 70 */
    JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, JZ, /* 0f 80 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f 90 */
    NO, NO, NO, RM, MB, RM, RM, RM, NO, NO, NO, RM, MB, RM, RM, RM, /* 0f a0 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, MB, RM, RM, RM, RM, RM, /* 0f b0 */
    RM, RM, MB, RM, MB, MB, MB, RM, NO, NO, NO, NO, NO, NO, NO, NO, /* 0f c0 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f d0 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f e0 */
    RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, RM, /* 0f f0 */
};
/* clang-format on */

static unsigned prefix_flag(uint8_t byte)
{
    return byte == 0x66        ? PREFIX_OPERAND_SIZE
           : byte == 0x67      ? PREFIX_ADDRESS_SIZE
           : byte >> 1 == 0x32 ? PREFIX_FS_OR_GS
           : byte == 0x3e      ? PREFIX_NOTRACK
           : byte >> 1 == 0x79 ? PREFIX_REPEAT
                               : 0;
}

/* Of the group F6 and F7, only TEST has an immediate. */
static unsigned form_of_unary(unsigned opcode, unsigned modrm)
{
    return modrm & 0x30 ? RM : opcode & 1 ? MZ : MB;
}

/* The integer instructions that APX encodes with EVEX. */
static unsigned promoted_form(unsigned opcode, unsigned modrm)
{
    enum { SHLD = 0x24, SHRD = 0x2c };
    if (opcode >> 1 == 0xf6 >> 1)
        return form_of_unary(opcode, modrm);
    if (opcode == SHLD || opcode == SHRD)
        return MB;
    return forms[opcode] == MB || forms[opcode] == MZ ? forms[opcode] : RM;
}

static unsigned form_in_map(unsigned map, unsigned opcode, unsigned modrm)
{
    enum { MAP_0F = 1, MAP_0F3A = 3, MAP_MSR = 7, MAP_XOP_BYTE = 8, MAP_XOP_DOUBLEWORD = 10 };
    if (map == MAP_0F && forms[0x100 | opcode] != ODD)
        return forms[0x100 | opcode] & (MODRM | IB);
    if (map == MAP_PROMOTED)
        return promoted_form(opcode, modrm);
    if (map == MAP_MSR || map == MAP_XOP_DOUBLEWORD)
        return MODRM | 4;
    return map == MAP_0F3A || map == MAP_XOP_BYTE ? MB : RM;
}

/* Takes the payload of a REX2 prefix and the opcode after it. */
static unsigned after_rex2(const uint8_t *bytes, struct x86_instruction *instruction)
{
    unsigned payload = bytes[instruction->length++];
    instruction->prefixes |= PREFIX_APX;
    instruction->rex = payload & 0x0f;
    instruction->opcode = payload >> 7 << 8 | bytes[instruction->length++];
    return forms[instruction->opcode];
}

/* Takes the payload of a VEX, EVEX or XOP prefix, and returns the opcode map that it names. */
static unsigned after_vector_prefix(const uint8_t *bytes, struct x86_instruction *instruction)
{
    enum { EVEX = 0x62, VEX_2 = 0xc5 };
    const uint8_t *payload = bytes + instruction->length;
    unsigned prefix = instruction->opcode;
    unsigned map = prefix == VEX_2 ? 1 : payload[0] & (prefix == EVEX ? 0x07 : 0x1f);

    instruction->length += prefix == VEX_2 ? 1 : prefix == EVEX ? 3 : 2;
    instruction->prefixes |= map == MAP_PROMOTED ? PREFIX_APX : PREFIX_VECTOR;
    if (map == MAP_PROMOTED) {
        instruction->prefixes |= (payload[1] & 3) == 1 ? PREFIX_OPERAND_SIZE : 0;
        instruction->rex = payload[1] & 0x80 ? REX_W : 0;
    }
    return map;
}

/* The opcodes whose form depends on more than themselves. `length` counts the bytes so far. */
static unsigned with_odd_form(const uint8_t *bytes, bool long_mode,
                              struct x86_instruction *instruction)
{
    enum { XOP = 0x8f, REX2 = 0xd5, EXTRQ = 0x178 };
    if (instruction->opcode == REX2) {
        unsigned form = long_mode ? after_rex2(bytes, instruction) : IB; /* AAD */
        if (form != ODD)
            return form;
    }

    unsigned opcode = instruction->opcode, next = bytes[instruction->length];
    if (opcode >> 2 == 0xa0 >> 2) { /* a whole address */
        instruction->displacement_size =
            (long_mode ? 8 : 4) / (instruction->prefixes & PREFIX_ADDRESS_SIZE ? 2 : 1);
        return NO;
    }
    if (opcode >> 1 == 0xf6 >> 1)
        return form_of_unary(opcode, next);
    if (opcode == EXTRQ)
        return instruction->prefixes & (PREFIX_OPERAND_SIZE | PREFIX_REPEAT) ? MODRM | 2 : RM;
    if (instruction->prefixes & PREFIX_APX) /* no further prefix or map may follow REX2 */
        return RM;

    unsigned map;
    if (opcode > 0xff)
        map = opcode == 0x138 ? 2 : 3;
    else if (opcode == XOP ? (next & 0x1f) < 8 : !long_mode && next >> 6 != 3)
        return RM; /* POP, BOUND, LES or LDS */
    else
        map = after_vector_prefix(bytes, instruction);
    opcode = bytes[instruction->length++];
    instruction->opcode = map << 8 | opcode;
    return form_in_map(map, opcode, bytes[instruction->length]);
}

/* Reads up to READ_AHEAD bytes. Which instruction comes next cannot be predicted, so the common
   path selects with arithmetic where it could branch. */
ALWAYS_INLINE unsigned decode(const uint8_t *bytes, bool long_mode,
                              struct x86_instruction *instruction)
{
    unsigned at = 0, prefixes = 0;
    while (forms[bytes[at]] == PREFIX && at < LONGEST)
        prefixes |= prefix_flag(bytes[at++]);
    unsigned has_rex = long_mode & (bytes[at] >> 4 == 4), rex = bytes[at] & -has_rex;
    at += has_rex;
    unsigned escaped = bytes[at] == 0x0f;
    at += escaped;
    unsigned opcode = escaped << 8 | bytes[at++], form = forms[opcode], displacement = 0;

    if (form == ODD) {
        struct x86_instruction odd = {
            .length = at, .prefixes = prefixes, .rex = rex, .opcode = opcode};
        form = with_odd_form(bytes, long_mode, &odd);
        at = odd.length, prefixes = odd.prefixes, rex = odd.rex, opcode = odd.opcode;
        displacement = odd.displacement_size;
    }

    unsigned has_modrm = (form & MODRM) != 0, modrm = bytes[at], sib = bytes[at + 1];
    unsigned mod = modrm >> 6, has_sib = has_modrm & (mod != 3) & ((modrm & 7) == 4);
    unsigned is_absolute = (mod == 0) & (((has_sib ? sib : modrm) & 7) == 5);
    unsigned from_modrm = (mod == 1) + 4 * ((mod == 2) | is_absolute);
    unsigned immediate = form & IMMEDIATE_BYTES;
    immediate += 4 * ((opcode >> 3 == 0xb8 >> 3) & ((rex & REX_W) != 0));

    if (prefixes & (PREFIX_OPERAND_SIZE | PREFIX_ADDRESS_SIZE)) {
        if (prefixes & PREFIX_OPERAND_SIZE && form & SIZED && !(rex & REX_W) &&
            !(long_mode && form & TRANSFER))
            immediate -= 2;
        if (prefixes & PREFIX_ADDRESS_SIZE && !long_mode) {
            has_sib = 0;
            from_modrm = mod == 1 ? 1 : mod == 2 || (modrm & 0xc7) == 6 ? 2 : 0;
        }
    }
    displacement += from_modrm & -has_modrm;
    *instruction = (struct x86_instruction){at + has_modrm + has_sib + displacement + immediate,
                                            prefixes,
                                            rex,
                                            opcode,
                                            has_modrm,
                                            modrm,
                                            sib,
                                            displacement,
                                            immediate};
    return form;
}

bool x86_decode(const uint8_t *bytes, size_t size, bool long_mode,
                struct x86_instruction *instruction)
{
    uint8_t padded[READ_AHEAD];
    if (size < READ_AHEAD) {
        memset(padded, 0, sizeof padded);
        bytes = memcpy(padded, bytes, size);
    }
    decode(bytes, long_mode, instruction);
    return instruction->length <= LONGEST && instruction->length <= size;
}
