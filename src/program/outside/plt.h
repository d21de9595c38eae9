/* The stubs through which code calls the functions that a dynamic linker binds. */
#ifndef NIOS_GPROF_PROGRAM_PLT_H
#define NIOS_GPROF_PROGRAM_PLT_H

#include "nios-gprof/program/image.h"

/* Adds a symbol NAME@plt for each. */
void plt_add_symbols(struct image *image);

#endif
