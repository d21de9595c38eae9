/* Files the stacks that the unwinder gives under their tasks and interrupts. */
#ifndef NIOS_GPROF_SOURCE_SAMPLED_STACKS_H
#define NIOS_GPROF_SOURCE_SAMPLED_STACKS_H

#include "nios-gprof/program/unwind.h"
#include "nios-gprof/program/vectors.h"
#include "nios-gprof/recording/stack_table.h"

/* What is known of a sample besides its stack. */
struct sample_context {
    uint32_t exception; /* as in struct core_state */
    const char *task;   /* the kernel's printable name for the running one, or NULL */
    double rate;
};

/* Returns the frame that got the samples. */
uint32_t sampled_stack_add(struct stack_table *table, const struct image *image,
                           const struct vector_table *vectors, const struct call_stack *stack,
                           struct sample_context context, uint64_t samples);

#endif
