/* The counts of a trace. A step is one block, run from one position. It is worked out once, and
   after that only counted, so a run of any length costs the memory of its distinct steps. */
#ifndef NIOS_GPROF_SOURCE_TRACE_STEPS_H
#define NIOS_GPROF_SOURCE_TRACE_STEPS_H

#include "src/source/trace/stacks/shadow.h"

struct step {
    uint64_t count;
    /* The steps that have lately come next, which saves looking for them. */
    struct {
        uint32_t block, step;
    } followers[2];
    uint32_t block;
    uint32_t called; /* as in struct move, on the way to the block's first instruction */
    struct position from, first, to;
};

/* Step 0 is never taken, and nothing follows it. */
enum { NO_STEP };

struct steps {
    struct shadow *shadow;
    ARRAY(struct step) all;
    struct index_table index;
};

void steps_init(struct steps *steps, struct shadow *shadow);
void steps_deinit(struct steps *steps);

/* NO_STEP unless every instruction of the block follows from what came before it. */
uint32_t steps_find(struct steps *steps, struct position from, uint32_t block);

/* Replaces what `table` holds with all that was counted. It gets the image's addresses plus
   `offset`. */
void steps_record(const struct steps *steps, struct stack_table *table, uint64_t offset);

#endif
