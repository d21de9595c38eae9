/* Where the members of structures lie. */
#ifndef NIOS_GPROF_DWARF_TYPES_H
#define NIOS_GPROF_DWARF_TYPES_H

#include "nios-gprof/program/image.h"

struct member {
    uint64_t offset, size;
    bool is_pointer;
};

/* `path` is a structure's tag and members, with dots between. It may pass through an array of one
   element. This may read the top level of every unit. */
bool dwarf_find_member(const struct image *image, const char *path, struct member *member);

#endif
