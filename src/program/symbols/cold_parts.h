/* Pairs each NAME.cold with the function that the compiler split it from. */
#ifndef NIOS_GPROF_PROGRAM_COLD_PARTS_H
#define NIOS_GPROF_PROGRAM_COLD_PARTS_H

#include "src/program/state.h"

/* For each of the sorted symbols: the index of the symbol whose .cold part it names, or NO_INDEX.
 */
uint32_t *cold_parts_find_owners(const struct symbols *symbols);

#endif
