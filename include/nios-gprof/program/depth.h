/* How deep the stack can get, from the image alone. Figures are bytes below the stack pointer that
   the caller had. One that is not `bounded` is a minimum, and `gaps` says why. */
#ifndef NIOS_GPROF_DEPTH_H
#define NIOS_GPROF_DEPTH_H

#include "nios-gprof/program/calls.h"

struct function_depth {
    uint32_t frame_bytes;
    uint64_t stack_bytes; /* from its entry down */
    bool bounded;
    /* The worst path goes on to this function, or NO_INDEX, with so much of the frame in use. */
    uint32_t callee, bytes_at_call;
};

enum gap_kind {
    GAP_RECURSION,
    GAP_VARIABLE_FRAME,
    GAP_POINTER_CALL,
    GAP_UNDECODED,
    GAP_NO_CODE,
    GAP_MOVED_VECTORS /* concerns only the figures with interrupts */
};

/* What keeps a function, and all that call it, from having a bound. */
struct stack_gap {
    enum gap_kind kind;
    uint32_t function;
    uint32_t callee;  /* for recursion and for a call to code outside the image, else NO_INDEX */
    uint64_t address; /* of the instruction */
};

enum root_kind {
    ROOT_ENTRY,
    ROOT_TASK,
    ROOT_HANDLER,
    ROOT_CALLBACK /* its address is taken, and no call is known to reach it */
};

struct stack_figure {
    uint64_t bytes;
    bool bounded;
};

struct stack_root {
    enum root_kind kind;
    uint32_t function;
    uint32_t vectors; /* how many exceptions a handler serves */
    /* For the entry and the tasks: with the worst interrupt at the worst moment, and with every
       interrupt nested that can use this stack. */
    struct stack_figure with_one_interrupt, with_all_interrupts;
    uint64_t reserved_bytes; /* 0 if the image does not show it */
    const char *reserved_by; /* the symbol, section or call that does; raw */
};

struct call_pair {
    uint32_t caller, callee;
};

struct stack_usage {
    struct function_depth *functions; /* per function; zeroes for one without code */
    ARRAY(struct stack_root) roots;   /* by kind, then the deepest first */
    ARRAY(struct stack_gap) gaps;     /* by function */
    ARRAY(struct call_pair) seen; /* those of the inputs that the image and the file leave open */
    uint32_t exception_bytes;     /* what the hardware pushes for one interrupt */
    bool saves_float;             /* that includes the floating-point registers */
    struct call_graph *graph;     /* private to src/program */
};

struct stack_inputs {
    const char *calls_file; /* or NULL */
    /* The calls that a profile shows. Those through pointers raise a minimum, and prove nothing. */
    const struct call_pair *seen;
    size_t seen_count;
    /* Optional, for a name in the file that no function has in full. */
    bool (*is_short_for)(const char *name, const char *whole);
};

/* Fails without a scanner, and on a line of the file that does not fit the image. Deinitialise the
   result in either case. */
MUST_CHECK struct error *stack_usage_init(struct stack_usage *usage, const struct image *image,
                                          struct call_index *calls,
                                          const struct stack_inputs *inputs);
void stack_usage_deinit(struct stack_usage *usage);

/* Extends a set, which is per function, to all that it can call. */
void stack_usage_reach(const struct stack_usage *usage, bool *functions);

/* "entry", "task", "handler" or "callback" */
const char *root_kind_name(enum root_kind kind);
/* "recursion", "variable frame", "call through a pointer" and so on */
const char *gap_kind_name(enum gap_kind kind);

#endif
