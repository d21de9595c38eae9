/* Routines in mask ROM, of which the image has only absolute symbols. */
#ifndef NIOS_GPROF_PROGRAM_ROM_H
#define NIOS_GPROF_PROGRAM_ROM_H

#include "nios-gprof/program/image.h"

/* Makes functions of those symbols, and says whether there were any. The image's own functions must
   be known. */
bool rom_add_symbols(struct image *image);

#endif
