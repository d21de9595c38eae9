/* What DWARF says of functions and variables beyond the symbol table. */
#ifndef NIOS_GPROF_PROGRAM_DEFINITIONS_H
#define NIOS_GPROF_PROGRAM_DEFINITIONS_H

#include "src/program/state.h"

/* Adds a symbol for each function that has none, and says whether there were any. The image's other
   functions must be known. */
bool definitions_add_symbols(struct image *image);
/* The file that a function is written in, or NULL. This decodes no line table. */
const struct source_file *definitions_file_of(const struct image *image, uint32_t function);
void definition_files_destroy(struct definition_files *files);

struct definition {
    uint64_t address;
    const struct source_file *file;
};

struct definitions {
    struct definition *items;
    size_t count, capacity;
};

/* Where each variable is written, by address. This reads all the DWARF. */
struct definitions definitions_of_variables(const struct image *image);

#endif
