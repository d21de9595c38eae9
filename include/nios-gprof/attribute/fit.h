/* Whether a recording belongs to an image. */
#ifndef NIOS_GPROF_FIT_H
#define NIOS_GPROF_FIT_H

#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

/* Refuses one file's profile if it is shown to be another image's. One that is provably only
   displaced is shifted into place, with a notice, if `may_shift`. */
MUST_CHECK struct error *recording_fit(struct recording *recording, const struct image *image,
                                       struct call_index *calls, bool may_shift,
                                       struct notices *notices);

#endif
