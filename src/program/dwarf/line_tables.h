/* DWARF's line tables, decoded a compilation unit at a time. */
#ifndef NIOS_GPROF_PROGRAM_LINE_TABLES_H
#define NIOS_GPROF_PROGRAM_LINE_TABLES_H

#include "src/program/lines/source_files.h"

/* The lines of the unit that covers `address`, or NULL. The answer holds up to `*end`. */
const struct source_lines *line_tables_near(const struct image *image, uint64_t address,
                                            uint64_t *end);
void line_tables_destroy(struct line_tables *tables);

#endif
