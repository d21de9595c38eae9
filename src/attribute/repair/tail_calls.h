/* The tail calls of each function, gathered once, since one dispatcher may have thousands. */
#ifndef NIOS_GPROF_TAIL_CALLS_H
#define NIOS_GPROF_TAIL_CALLS_H

#include "nios-gprof/program/calls.h"

struct tail_call {
    uint64_t address; /* of the first jump to it */
    uint64_t callee;  /* this wide for LOWER_BOUND */
};

struct tail_calls {
    /* By callee, each once. The instrumented are those that leave a record when entered. */
    ARRAY(struct tail_call) to_instrumented, to_plain;
    bool has_pointer_jump;
    uint64_t pointer_jump; /* the address of a tail call through a pointer */
    bool always_jumps;     /* every pass through the function ends in a listed tail call */
};

struct tail_call_index {
    const struct image *image;
    struct call_index *calls;
    const bool *recorded;   /* per function: it is some record's callee */
    struct tail_calls **of; /* per function, or NULL until asked for */
};

void tail_call_index_init(struct tail_call_index *index, const struct image *image,
                          struct call_index *calls, const bool *recorded);
void tail_call_index_deinit(struct tail_call_index *index);
const struct tail_calls *tail_calls_of(struct tail_call_index *index, uint32_t function);
bool leaves_a_record(const struct tail_call_index *index, uint32_t function);

#endif
