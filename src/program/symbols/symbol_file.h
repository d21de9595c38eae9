/* The symbol file of -S, which replaces the image's own functions. */
#ifndef NIOS_GPROF_PROGRAM_SYMBOL_FILE_H
#define NIOS_GPROF_PROGRAM_SYMBOL_FILE_H

#include "nios-gprof/program/image.h"

MUST_CHECK struct error *symbol_file_read(struct image *image, const char *path);

#endif
