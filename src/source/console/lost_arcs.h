/* Most logs mark no end to a dump's arcs and do not number them, so only the code can show that
   some were lost. */
#ifndef NIOS_GPROF_SOURCE_LOST_ARCS_H
#define NIOS_GPROF_SOURCE_LOST_ARCS_H

#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

/* A function that ran and calls mcount, yet is no arc's callee although it must be; or NO_INDEX. */
uint32_t find_function_with_lost_arcs(const struct recording *dump, const struct image *image,
                                      struct call_index *calls);

#endif
