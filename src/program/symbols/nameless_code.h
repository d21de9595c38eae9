/* Code between routines that no symbol covers. */
#ifndef NIOS_GPROF_PROGRAM_NAMELESS_CODE_H
#define NIOS_GPROF_PROGRAM_NAMELESS_CODE_H

#include "nios-gprof/program/image.h"

/* Gives each such stretch to the neighbour that jumps or runs into it. The extents must not be
   linked yet. */
void adopt_nameless_code(struct image *image);

#endif
