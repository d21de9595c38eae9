/* Sampling a running target through its GDB server. */
#ifndef NIOS_GPROF_DEBUGGER_H
#define NIOS_GPROF_DEBUGGER_H

#include "nios-gprof/source/source.h"

struct attach_options {
    const char *address; /* HOST:PORT; the recording borrows it */
    double seconds;      /* INFINITY goes on until the observer ends it */
    bool no_halt;
};

/* Fills an empty recording, by the image's addresses. The target is left running, whatever happens.
   If the link fails on the way, the error comes with the samples that were taken before. */
MUST_CHECK struct error *debugger_sample(struct recording *recording,
                                         const struct attach_options *attach,
                                         const struct read_options *options,
                                         struct notices *notices);

#endif
