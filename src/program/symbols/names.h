/* Names as they are printed, made on first use. */
#ifndef NIOS_GPROF_PROGRAM_NAMES_H
#define NIOS_GPROF_PROGRAM_NAMES_H

#include "nios-gprof/program/image.h"

MUST_CHECK struct error *names_init(struct image *image, const struct image_options *options);
void names_deinit(struct image *image);

#endif
