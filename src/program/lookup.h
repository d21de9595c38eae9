/* The index behind image_extent_at() and its kin, made once the extents are known. */
#ifndef NIOS_GPROF_PROGRAM_LOOKUP_H
#define NIOS_GPROF_PROGRAM_LOOKUP_H

#include "nios-gprof/program/image.h"

void lookup_init(struct image *image);
void lookup_deinit(struct image *image);

#endif
