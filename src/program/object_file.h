/* The adapter for libbfd. */
#ifndef NIOS_GPROF_PROGRAM_OBJECT_FILE_H
#define NIOS_GPROF_PROGRAM_OBJECT_FILE_H

#include "src/program/state.h"

MUST_CHECK struct error *object_file_open(struct image *image);
void object_file_close(struct object_file *object);
/* The file through its machine's own back end, or NULL if this libbfd has none. */
struct bfd *object_file_native(const struct image *image);
void object_file_read_symbols(struct image *image);
/* The variables that start zeroed in each thread, which have no address of their own. */
struct section object_file_zeroed_per_thread(const struct image *image);
char *object_file_debug_path(const struct image *image);
bool object_file_has_lines(const struct image *image);
bool object_file_line_at(const struct image *image, uint64_t address, const char **path,
                         uint32_t *line);
char *object_file_demangle(const struct image *image, const char *symbol);

#endif
