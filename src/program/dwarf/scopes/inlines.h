/* What image_frames_at() keeps. */
#ifndef NIOS_GPROF_PROGRAM_INLINES_H
#define NIOS_GPROF_PROGRAM_INLINES_H

#include "src/program/state.h"

void inlines_destroy(struct inlines *inlines);

#endif
