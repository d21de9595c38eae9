/* What DWARF says of functions and variables beyond the symbol table. */
#ifndef NIOS_GPROF_PROGRAM_DEFINITIONS_H
#define NIOS_GPROF_PROGRAM_DEFINITIONS_H

#include "nios-gprof/program/image.h"

/* Adds a symbol for each function that has none, and says whether there were any. The image's other
   functions must be known. */
bool definitions_add_symbols(struct image *image);

struct definition {
    uint64_t address;
    const struct source_file *file;
};

struct definitions {
    struct definition *items;
    size_t count, capacity;
};

/* Where each function and variable is written, by address. This reads all the DWARF. */
struct definitions definitions_list(const struct image *image);

#endif
