/* From symbols to functions and the extents that they cover. */
#ifndef NIOS_GPROF_PROGRAM_FUNCTIONS_H
#define NIOS_GPROF_PROGRAM_FUNCTIONS_H

#include "nios-gprof/program/image.h"

/* May be called again once there are more symbols. */
void functions_build(struct image *image, const struct image_options *options);
void functions_deinit(struct image *image);

#endif
