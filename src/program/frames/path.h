/* One way through a function's instructions, a step at a time. */
#ifndef NIOS_GPROF_FRAMES_PATH_H
#define NIOS_GPROF_FRAMES_PATH_H

#include "nios-gprof/base/bytes.h"
#include "src/program/frames/callees.h"

/* An instruction of the function, and what the paths through it have shown. */
struct position {
    struct instruction instruction;
    uint32_t callee;  /* if it is a listed call, else NO_INDEX */
    uint32_t join;    /* see struct join, or NO_INDEX */
    int64_t depth;    /* for a transfer, once control passes; else before it */
    uint64_t cursors; /* the registers that a loop from here may step through a table */
    bool is_target;   /* of a jump within the function */
    bool is_reached;
    bool has_exact_depth; /* `start_depth` is certain */
    int32_t start_depth;
    bool never_returns; /* a call, as the code after it shows */
    bool is_no_call;    /* listed as a jump through a pointer, but it returns or stays within */
    bool runs_helper;   /* a call or jump to a frame helper, whose effect is part of the path */
};

/* Linkers fill gaps with these. */
static inline bool is_all_zeros(const struct instruction *instruction)
{
    return load_uint(instruction->bytes, MIN(instruction->size, 8), false) == 0;
}

struct function_code {
    struct callees *callees;
    struct machine machine;
    uint32_t function;
    ARRAY(struct position) positions; /* by address, of all its parts */
};

void function_code_init(struct function_code *code, struct callees *callees, uint32_t function);
/* The index of the instruction that starts there, or NO_INDEX. */
uint32_t position_at(const struct function_code *code, uint64_t address);

struct path {
    uint32_t at;
    struct machine_state state;
    /* Within instructions that share a condition, `state` is for when it holds. */
    uint32_t condition;
    struct machine_state skipped;
    /* The call or trap that it has just come back from, padding aside, or NO_INDEX. */
    uint32_t last_call;
};

enum departure {
    DEPARTS_NOT,
    DEPARTS_WITHIN, /* to `target` */
    DEPARTS_BY_SWITCH,
    DEPARTS_BY_CALL,
    DEPARTS_BY_TAIL_CALL,
    DEPARTS_BY_RETURN,
    DEPARTS_BY_EXCEPTION_RETURN,
    DEPARTS_UNDECODED /* to within the function, where no instruction starts */
};

struct step {
    enum departure departure;
    uint32_t target;
    struct machine_state state; /* on departing; after a call, on coming back */
    struct value destination;
    int64_t depth;   /* as control passes */
    int64_t deepest; /* meanwhile */
    struct execution execution;
    bool lowers_stack_freely, runs_helper;
    bool goes_on;  /* the path may continue at `next_address`... */
    bool has_next; /* ...and an instruction of the function starts there */
    uint64_t next_address;
};

void path_start(struct path *path, uint32_t at, const struct machine_state *state);
/* Makes `state` hold whether or not the condition did. */
void path_end_condition(const struct function_code *code, struct path *path);
/* Runs one instruction with its delay slot. */
void path_step(const struct function_code *code, struct path *path, struct step *step);

#endif
