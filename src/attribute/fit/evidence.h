/* How well a profile's addresses agree with an image, if a load offset is taken off them. */
#ifndef NIOS_GPROF_EVIDENCE_H
#define NIOS_GPROF_EVIDENCE_H

#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

struct witness {
    const struct image *image;
    struct call_index *calls;
    const struct recording *recording;
    bool hooks_visible;     /* the code shows where mcount is called */
    ARRAY(uint64_t) selves; /* distinct callee addresses from all over the profile, ascending */
};

/* Of the witness's callee addresses. */
struct evidence {
    size_t at_hook;   /* where a call to mcount returns: only a real run gives these */
    size_t plausible; /* at or near a function's entry */
    size_t misplaced; /* inside a function, where no runtime would record */
    size_t outside;   /* not in the image's code */
    uint64_t a_misplaced, an_outside; /* examples */

    /* The symbol at which the producer ends its histogram, if the image has it. */
    const char *end_symbol;
    uint64_t expected_end, actual_end;
    bool end_agrees;
    bool range_outside; /* a runtime profiles its own program, yet this range misses the image */
};

void witness_init(struct witness *witness, const struct image *image, struct call_index *calls,
                  const struct recording *recording);
void witness_deinit(struct witness *witness);
struct evidence witness_examine(const struct witness *witness, uint64_t offset);

bool evidence_of_misplaced_callees(const struct evidence *evidence);
bool evidence_of_outside_callees(const struct evidence *evidence);
bool evidence_of_another_range(const struct evidence *evidence);

static inline bool evidence_refutes(const struct evidence *evidence)
{
    return evidence_of_misplaced_callees(evidence) || evidence_of_outside_callees(evidence) ||
           evidence_of_another_range(evidence);
}

/* displacement.c: the load offset, if the evidence proves one. */
bool witness_prove_offset(const struct witness *witness, uint64_t *offset);

#endif
