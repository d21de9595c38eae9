/* Which functions a call through a pointer can reach. */
#ifndef NIOS_GPROF_POINTER_TARGETS_H
#define NIOS_GPROF_POINTER_TARGETS_H

#include "nios-gprof/program/calls.h"

/* Per function, for the caller to free. False only if nothing in the image takes its address, or
   that of a function which leaves no record and may pass the call on to it. All are true where that
   cannot be told. `recorded` is per function too. This reads the whole image. */
bool *find_pointer_targets(const struct image *image, struct call_index *calls,
                           const bool *recorded);
/* Per function, for the caller to free: whether the image stores or builds a proper pointer to it.
   That has fewer coincidences than the above, and may miss one. */
bool *find_taken_addresses(const struct image *image, struct call_index *calls);

#endif
