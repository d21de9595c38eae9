/* What image_line_at() keeps. */
#ifndef NIOS_GPROF_PROGRAM_LINES_H
#define NIOS_GPROF_PROGRAM_LINES_H

#include "nios-gprof/program/image.h"

void probed_lines_deinit(struct image *image);

#endif
