/* Source files and runs of lines, whichever debug format they come from. */
#ifndef NIOS_GPROF_PROGRAM_SOURCE_FILES_H
#define NIOS_GPROF_PROGRAM_SOURCE_FILES_H

#include "src/program/state.h"

struct source_lines {
    struct source_line *items;
    size_t count, capacity;
};

/* `directory`, which may be NULL, is what a relative path starts from. */
const struct source_file *source_file_intern(const struct image *image, const char *directory,
                                             const char *path);
void source_files_destroy(struct source_files *files);
/* Joins the run to the last one if it carries on the same line. */
void source_lines_append(struct source_lines *lines, struct source_line line);

#endif
