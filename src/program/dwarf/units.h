/* The compilation units, and which code each describes. */
#ifndef NIOS_GPROF_PROGRAM_UNITS_H
#define NIOS_GPROF_PROGRAM_UNITS_H

#include "src/program/dwarf/handles.h"
#include "src/program/state.h"

struct unit {
    Dwarf_Die die;  /* has the lines */
    Dwarf_Die tree; /* has the functions: the same, unless they were split off into a .dwo file */
};

/* Those that describe some code of the image. Not to be asked before its functions are known. */
struct unit *units_list(const struct image *image, uint32_t *count);
/* The index of the unit that covers `address`, or NO_INDEX. The answer holds up to `*end`. */
uint32_t unit_at(const struct image *image, uint64_t address, uint64_t *end);
/* A path from the unit's table of files. */
const struct source_file *unit_file(const struct image *image, Dwarf_Die *unit, const char *path);
/* The file that an attribute such as DW_AT_decl_file names. `attribute` may be NULL. */
const struct source_file *attribute_file(const struct image *image, Dwarf_Attribute *attribute);
void units_destroy(struct units *units);

#endif
