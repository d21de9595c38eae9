/* How well a recording's addresses agree with an image, if a load offset is taken off them. */
#ifndef NIOS_GPROF_FINDINGS_H
#define NIOS_GPROF_FINDINGS_H

#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

/* A recording and the image that it is tried on. */
struct pairing {
    const struct image *image;
    struct call_index *calls;
    const struct recording *recording;
    bool hooks_visible;     /* the code shows where mcount is called */
    ARRAY(uint64_t) selves; /* distinct callee addresses from all over the profile, ascending */
};

void pairing_init(struct pairing *pairing, const struct image *image, struct call_index *calls,
                  const struct recording *recording);
void pairing_deinit(struct pairing *pairing);

/* Of the pairing's callee addresses, and of its range. */
struct findings {
    size_t at_hook;   /* where a call to mcount returns: only a real run gives these */
    size_t plausible; /* at or near a function's entry */
    size_t misplaced; /* inside a function, where no runtime would record */
    size_t outside;   /* not in the image's code */
    uint64_t a_misplaced, an_outside; /* examples */

    /* The symbol at which the producer ends its histogram, if the image has it. */
    const char *end_symbol;
    uint64_t expected_end, actual_end;
    bool end_agrees;
    bool range_outside; /* no histogram touches the image */
};

struct findings pairing_examine(const struct pairing *pairing, uint64_t offset);

bool found_misplaced_callees(const struct findings *findings);
bool found_outside_callees(const struct findings *findings);

static inline bool found_another_end(const struct findings *findings)
{
    return findings->end_symbol && !findings->end_agrees;
}

static inline bool found_a_real_run(const struct findings *findings)
{
    return findings->at_hook > findings->plausible;
}

#endif
