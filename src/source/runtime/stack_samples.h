/* Unwinds the sampler's lines into the recording's stacks, once their build is known to be the
   image. Most lines of a long log repeat an earlier one but for the ending, and those are neither
   parsed nor unwound again. */
#ifndef NIOS_GPROF_SOURCE_STACK_SAMPLES_H
#define NIOS_GPROF_SOURCE_STACK_SAMPLES_H

#include "src/source/runtime/stack_line.h"
#include "src/source/stream_source.h"

enum stack_line_kind { STACK_LINE_DAMAGED, STACK_LINE_IDENTITY, STACK_LINE_SAMPLE };

struct stack_samples;

/* Borrows `reading`, whose image must have a scanner. */
struct stack_samples *stack_samples_create(const struct stream_reading *reading);
void stack_samples_destroy(struct stack_samples *samples);

enum stack_line_kind stack_samples_examine(struct stack_samples *samples, struct line word,
                                           struct stack_ending *ending);
/* These take the word that was examined last. `place` is its line in the log. */
MUST_CHECK struct error *stack_samples_identify(struct stack_samples *samples, uint32_t place);
void stack_samples_add(struct stack_samples *samples, struct line word, uint32_t weight);

/* Whether a sample was another build's, so that stack_samples_finish will fail. */
bool stack_samples_are_refused(const struct stack_samples *samples);
/* Forgets the samples, but not the builds. */
void stack_samples_clear(struct stack_samples *samples);
MUST_CHECK struct error *stack_samples_finish(struct stack_samples *samples);

#endif
