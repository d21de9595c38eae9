/* What A32 and Thumb instructions do alike. */
#ifndef NIOS_GPROF_ISA_ARM_OPERATIONS_H
#define NIOS_GPROF_ISA_ARM_OPERATIONS_H

#include "isa/tracker.h"

#include <elf.h>

enum { FP = 11, IP = 12, SP = 13, LR = 14, PC = 15 };
enum { THUMB = 't', ALWAYS = 14 };
/* Carried to the next instruction: Thumb's IT state, and whether this one copied pc to lr. */
enum { IT_STATE = 0xff, AFTER_LINK = 0x100 };

void a32_step(struct tracker *tracker);
void thumb_step(struct tracker *tracker);

/* BE8 images keep their instructions little-endian. */
static inline bool code_is_big_endian(const struct target *target)
{
    return target->big_endian && !(target->flags & EF_ARM_BE8);
}

static inline uint64_t program_counter(const struct tracker *tracker)
{
    return tracker->address + (tracker->mode == THUMB ? 4 : 8);
}

static inline struct value get(const struct tracker *tracker, unsigned number)
{
    return number == PC ? constant(program_counter(tracker)) : tracker_get(tracker, number);
}

/* As the base of an address, pc is rounded down to a word. */
static inline struct value get_base(const struct tracker *tracker, unsigned number)
{
    return number == PC ? constant(program_counter(tracker) & ~UINT64_C(3)) : get(tracker, number);
}

static inline uint32_t rotate_right(uint32_t word, unsigned amount)
{
    return word >> amount | word << (-amount & 31);
}

/* A base register and an offset, which applies before the access or only after it. */
struct addressing {
    unsigned base;
    uint64_t offset;
    bool is_before, writes_back;
};

/* With the bits that both encodings have in the same places. */
static inline struct addressing addressing_of(uint32_t word, uint64_t offset)
{
    return (struct addressing){bits(word, 19, 16), bit(word, 23) ? offset : -offset, bit(word, 24),
                               !bit(word, 24) || bit(word, 21)};
}

enum operation {
    OPERATION_OTHER,
    OPERATION_AND,
    OPERATION_BIC,
    OPERATION_ORR,
    OPERATION_ADD,
    OPERATION_SUB,
    OPERATION_MOV,
    OPERATION_MVN
};

void arm_put(struct tracker *tracker, unsigned number, struct value value);
void arm_move(struct tracker *tracker, unsigned to, unsigned from);
void arm_move_half(struct tracker *tracker, unsigned number, bool top, uint64_t half);
struct value arm_result(const struct tracker *tracker, enum operation operation, struct value first,
                        struct value second);
/* BFC from bit 0 up to `top`. */
void arm_clear_low_bits(struct tracker *tracker, unsigned number, unsigned top);
void arm_write_back(struct tracker *tracker, struct addressing at);
/* `second` is NO_REGISTER unless a pair is moved. */
void arm_transfer_words(struct tracker *tracker, bool is_load, unsigned first, unsigned second,
                        struct addressing at);
void arm_load_indexed(struct tracker *tracker, unsigned to, unsigned base, struct value index);
/* These take an instruction in the form that A32 and Thumb-2 share. */
void arm_transfer_multiple(struct tracker *tracker, uint32_t word);
void arm_coprocessor(struct tracker *tracker, uint32_t word);
void arm_hint(struct tracker *tracker, unsigned number);

#endif
