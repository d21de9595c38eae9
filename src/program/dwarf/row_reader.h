/* Decodes line tables through a handle of its own. libdw has no locks, so each thread needs one,
   and a handle keeps all rows until it is closed, so it is renewed now and then. */
#ifndef NIOS_GPROF_PROGRAM_ROW_READER_H
#define NIOS_GPROF_PROGRAM_ROW_READER_H

#include <elfutils/libdw.h>
#include <pthread.h>

/* Starts zeroed, but for the first three. */
struct row_reader {
    Elf *elf;
    size_t unit_count;
    pthread_mutex_t *elf_lock; /* NULL if there is no other thread */

    Dwarf *handle;
    size_t rows_held;
    Dwarf_Off unit; /* the last one read, to which these belong */
    Dwarf_Lines *rows;
    Dwarf_Files *files;
    size_t row_count, file_count;
};

/* The counts are 0 if the unit at that offset has no table, or a damaged one. */
void row_reader_read(struct row_reader *reader, Dwarf_Off unit);
void row_reader_deinit(struct row_reader *reader);

#endif
