/* Measured call stacks, by address, as one tree per context. Memory follows the distinct stacks. */
#ifndef NIOS_GPROF_STACK_TABLE_H
#define NIOS_GPROF_STACK_TABLE_H

#include "nios-gprof/base/index_table.h"
#include "nios-gprof/base/memory.h"

#include <stdbool.h>

enum context_kind { CONTEXT_MAIN, CONTEXT_TASK, CONTEXT_INTERRUPT };

#define NO_ADDRESS UINT64_MAX

/* What the processor was running. Contexts that come to have one kind and name are one in every
   report. */
struct recorded_context {
    enum context_kind kind;
    /* Printable. If it is NULL, a task or an interrupt is named after the function at `entry`. */
    const char *name;
    uint64_t entry; /* or NO_ADDRESS */
    double rate;    /* samples per second; 0 if unknown */
    uint32_t root;  /* its node, which the table sets */
};

/* Addresses that stand for no code. */
#define ADDRESS_ROOT NO_ADDRESS
#define ADDRESS_INCOMPLETE (NO_ADDRESS - 1) /* callers that are not known; only under a root */
#define ADDRESS_ASLEEP (NO_ADDRESS - 2)     /* the core slept; a leaf */

/* One activation of a function, at one instruction. Where it has children, that is the call or the
   tail jump which led to them. A source gives any address within the instruction, without mode
   bits, so a return address less one will do. Inlined functions are not recorded. */
struct recorded_frame {
    uint64_t address;
    uint64_t samples; /* that have this as their innermost frame */
    uint64_t calls;   /* how often the parent's instruction entered a function here, if counted */
    uint32_t parent;  /* NO_INDEX for a root */
    uint32_t context;
};

/* Starts zeroed, and is in order after every step, so that it can be reported while it grows. */
struct stack_table {
    ARRAY(struct recorded_context) contexts;
    ARRAY(struct recorded_frame) frames; /* parents first; indices never change */
    /* False if the source sees only the PC. Every sample then lies under ADDRESS_INCOMPLETE, which
       is not worth showing. */
    bool has_callers;
    bool exact; /* a sample is one instruction, none is missing, and calls are counted */

    struct index_table frame_index, context_index; /* private */
};

void stack_table_deinit(struct stack_table *table);

/* The root of the context with that kind, name, entry and rate, which is copied if it is new. */
uint32_t stack_table_root(struct stack_table *table, struct recorded_context context);
/* The child of `parent` at `address`, added if it is new. */
uint32_t stack_table_child(struct stack_table *table, uint32_t parent, uint64_t address);
/* Adds samples to a stack, whose addresses are given innermost first, and returns its frame. */
uint32_t stack_table_add(struct stack_table *table, uint32_t root, const uint64_t *addresses,
                         size_t depth, uint64_t samples);
/* Adds samples that have no callers. */
void stack_table_add_pc(struct stack_table *table, uint32_t root, uint64_t address,
                        uint64_t samples);

/* For a source that learns its rate only as it goes. */
void stack_table_set_rate(struct stack_table *table, double rate);
uint64_t stack_table_samples(const struct stack_table *table);

/* Adds `from`, with `offset` subtracted from every address and the result cut to `mask`. */
void stack_table_merge(struct stack_table *into, const struct stack_table *from, uint64_t offset,
                       uint64_t mask);

#endif
