/* Runs instructions on values that are only partly known, to learn what they do to the stack. */
#ifndef NIOS_GPROF_ISA_MACHINE_STATE_H
#define NIOS_GPROF_ISA_MACHINE_STATE_H

#include "nios-gprof/isa/isa.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,
    VALUE_LOADED,        /* the pointer stored at `number`, which is read only if it matters */
    VALUE_INDEXED,       /* `number` plus something unknown */
    VALUE_TABLE_ENTRY,   /* a pointer loaded from the table at `number` */
    VALUE_COMPUTED,      /* a sum of unknowns: as a jump's target, a case of a switch */
    VALUE_FIRST_WORD,    /* of some object, plus `number` */
    VALUE_MEMBER,        /* the pointer at that address, as in a virtual table */
    VALUE_AT_ENTRY,      /* what register `number` held when the function began */
    VALUE_STACK,         /* the caller's stack pointer plus `number` */
    VALUE_MOVED_STACK,   /* `number` more than sp was after it last moved by an unknown amount */
    VALUE_ALIGNED_STACK, /* an address on the stack, rounded down to `number` at the lowest */
    VALUE_STACKED,       /* the word at the caller's stack pointer plus `number` */
    VALUE_FETCHED,       /* a word from elsewhere in memory */
    VALUE_SPECIAL,       /* that of a special register */
    /* The rest arise only where a machine `follows_pointers`. */
    VALUE_EITHER, /* one half of `number` or the other */
    VALUE_CURSOR, /* the lower half in a loop's first pass; the upper says which loop steps it */
    VALUE_CURSOR_ENTRY /* a pointer loaded through one, from `number` in the first pass */
};

struct value {
    uint64_t number;
    enum value_kind kind;
};

struct register_values {
    uint64_t known; /* the rest are unknown, whatever the arrays hold */
    uint64_t number[MAX_REGISTERS];
    uint8_t kind[MAX_REGISTERS];
};

struct machine_state {
    struct register_values registers;
    /* The registers whose values at entry lie on the stack, and where: as for VALUE_STACK, or for
       those in `saved_after_move`, as for VALUE_MOVED_STACK. */
    uint64_t saved, saved_after_move;
    int32_t saved_at[MAX_REGISTERS];
    int32_t saved_sp_addend; /* what was saved for sp is the caller's plus this */
    /* Of the last move of sp by an unknown amount: the instruction, and the depth after it. */
    uint64_t moved_at;
    int64_t moved_depth;
    bool sp_is_variable; /* that move may have loaded it from memory that can change */
    /* The constant that the last instruction put in sp. The next may add its lower half. */
    bool has_upper_half;
    uint64_t upper_half;
};

/* What running an instruction showed. */
struct execution {
    struct value destination; /* of a return, or of a call or jump through a register */
    uint64_t clobbered;       /* by the callee */
    uint32_t popped_bytes;    /* the arguments that the call itself has the callee remove */
    bool lowers_stack_freely; /* by an amount that the code does not bound, as alloca does */
    bool changes_registers;
    int64_t used_depth;    /* of the memory that it uses, which may lie below sp; or 0 */
    bool leaves_secure;    /* passes control to non-secure code */
    bool sets_vector_base; /* to `vector_base`, which is UINT64_MAX unless the code fixes it */
    uint64_t vector_base;
};

static inline struct value state_get(const struct machine_state *state, unsigned number)
{
    if (!(state->registers.known & REGISTER(number)))
        return (struct value){0, VALUE_UNKNOWN};
    return (struct value){state->registers.number[number], state->registers.kind[number]};
}

static inline void state_set(struct machine_state *state, unsigned number, struct value value)
{
    state->registers.known &= ~REGISTER(number);
    state->registers.known |= (uint64_t)(value.kind != VALUE_UNKNOWN) << number;
    state->registers.number[number] = value.number;
    state->registers.kind[number] = (uint8_t)value.kind;
}

static inline bool values_equal(struct value left, struct value right)
{
    return left.kind == right.kind && left.number == right.number;
}

/* A scanner, bound to an image. */
struct machine {
    const struct isa *isa;
    const struct register_map *map;
    struct code code; /* only its target, memory and bounds matter */
    bool follows_pointers;
};

/* As at the first instruction of `machine->code`. */
void state_enter(const struct machine *machine, struct machine_state *state);
/* Runs it as if its condition held. A call's own effects are left to the caller, since they come
   after any delay slot. */
struct execution state_execute(const struct machine *machine, struct machine_state *state,
                               const struct instruction *instruction);
/* False unless the register holds a constant, or a word of memory that cannot change. */
bool state_constant(const struct machine *machine, struct machine_state *state, unsigned number,
                    uint64_t *value);
/* Raises sp. */
void state_release(const struct machine *machine, struct machine_state *state, int64_t bytes);
/* Bytes below the caller's stack pointer; after an unbounded move, the least that they can be. */
int64_t state_depth(const struct machine *machine, const struct machine_state *state);
/* Keeps what both agree on, and says whether that changed `to`. Where they disagree on sp, it
   counts as moved at `address`. */
bool state_merge(const struct machine *machine, struct machine_state *to,
                 const struct machine_state *from, uint64_t address);

#endif
