/* The shadow stack. Every stack that a trace has had is a node of one tree, so a position in the
   run is a small value, and going on from it depends on nothing else. */
#ifndef NIOS_GPROF_SOURCE_TRACE_SHADOW_H
#define NIOS_GPROF_SOURCE_TRACE_SHADOW_H

#include "src/source/trace/stacks/code.h"

enum activation_kind {
    ACTIVATION_CALLED,
    ACTIVATION_JUMPED_TO, /* it returns in its parent's stead */
    /* Those without a parent. */
    ACTIVATION_MAIN,
    ACTIVATION_TASK,
    ACTIVATION_INTERRUPT,
    ACTIVATION_ORPHAN,          /* its callers ran before the trace began, or cannot be told */
    ACTIVATION_ORPHAN_INTERRUPT /* one that was then seen to end an interrupt */
};

/* A function, with all that called it. */
struct activation {
    uint64_t site;           /* the parent's call or jump */
    uint64_t return_address; /* of one that was called from the image; else NO_ADDRESS */
    uint64_t landing;        /* where it last called setjmp, or NO_ADDRESS */
    uint64_t interrupts;     /* how often the processor entered it as a handler */
    uint32_t parent;
    uint32_t entry, function; /* the instruction at which it was entered, and whose that is */
    uint8_t kind;
    bool is_stub;
    bool is_private; /* an orphan that stands for one stack only, so that we may learn more of it */
};

struct position {
    uint32_t activation, instruction;
    uint32_t branch;  /* whose delay slot the instruction is in, or NO_INDEX */
    uint32_t has_run; /* else it is the next to run */
};

struct move {
    struct position to;
    uint32_t called; /* the activation whose call this is, or NO_INDEX */
    bool is_return, is_repeat;
};

struct shadow {
    struct trace_code *code;
    ARRAY(struct activation) activations;
    struct index_table index;
    uint32_t private_orphans;
    bool has_tasks;
};

void shadow_deinit(struct shadow *shadow);

static inline struct position position_before(uint32_t activation, uint32_t instruction)
{
    return (struct position){activation, instruction, NO_INDEX, false};
}

static inline bool position_equals(struct position a, struct position b)
{
    return a.activation == b.activation && a.instruction == b.instruction && a.branch == b.branch &&
           a.has_run == b.has_run;
}

/* An empty stack. An orphan from here is shared by all stacks that are known from that function. */
struct position shadow_root(struct shadow *shadow, enum activation_kind kind, uint32_t instruction);
/* An orphan that is private, unless there have been too many. */
struct position shadow_orphan(struct shadow *shadow, uint32_t instruction);

/* What it does to the stack that `next` comes after `from`. False if neither the code nor the
   stack explains it. */
bool shadow_move(struct shadow *shadow, struct position from, uint32_t next, struct move *move);
/* The same, but strict enough to tell which of several stopped positions goes on at `next`. */
bool shadow_can_resume(struct shadow *shadow, struct position position, uint32_t next);
/* As if by a tail jump. */
struct move shadow_jump(struct shadow *shadow, struct position from, uint32_t next);

/* The instruction that decides what follows a position, or NULL if that is settled. */
const struct traced_instruction *shadow_decider(const struct shadow *shadow, struct position at);
/* The code alone does not say what follows. */
bool shadow_goes_anywhere(const struct shadow *shadow, struct position at);
/* The activation that a return from this one ends: the one before any tail jumps. */
struct activation *shadow_base(const struct shadow *shadow, uint32_t activation);

enum unwinding {
    UNWIND_TO_CALL,    /* to where a call on the stack returns, or setjmp was called */
    UNWIND_TO_FUNCTION /* to the innermost activation of the function */
};

/* Drops activations, as longjmp and C++ exceptions do. False if none among the innermost `depth`
   can go on at `next`. */
bool shadow_unwind(const struct shadow *shadow, struct position *position, uint32_t next,
                   enum unwinding how, size_t depth);
/* For an orphan that returns to `next`, which shows who had called it. False unless that is so. */
bool shadow_return_from_orphan(struct shadow *shadow, struct position *position, uint32_t next);
/* Some kernels start a task as they would call a pointer. For a stack that has proved to be a
   task's, makes a root of the innermost function that was entered so and never returns. It must lie
   below `above`, or else in the main program. `starter` gets what is left of the stack. */
bool shadow_detach_task(struct shadow *shadow, uint32_t activation, uint32_t above,
                        struct position *starter);

#endif
