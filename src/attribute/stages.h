/* The stages of analysis_init, in order. */
#ifndef NIOS_GPROF_STAGES_H
#define NIOS_GPROF_STAGES_H

#include "nios-gprof/attribute/analysis.h"

void attribute_samples(struct analysis *analysis, const struct analysis_options *options);

#endif
