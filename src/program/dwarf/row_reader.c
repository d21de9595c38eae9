#include "src/program/dwarf/row_reader.h"

/* A new handle must find the units again. */
enum { ROWS_WORTH_A_NEW_HANDLE_PER_UNIT = 128 };

static void renew(struct row_reader *reader)
{
    dwarf_end(reader->handle);
    if (reader->elf_lock)
        pthread_mutex_lock(reader->elf_lock);
    reader->handle = dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL);
    if (reader->elf_lock)
        pthread_mutex_unlock(reader->elf_lock);
    reader->rows_held = 0;
}

void row_reader_read(struct row_reader *reader, Dwarf_Off unit)
{
    if (reader->handle && reader->unit == unit)
        return;
    if (!reader->handle ||
        reader->rows_held > ROWS_WORTH_A_NEW_HANDLE_PER_UNIT * reader->unit_count)
        renew(reader);
    reader->unit = unit;
    Dwarf_Die die;
    if (!dwarf_offdie(reader->handle, unit, &die) ||
        dwarf_getsrclines(&die, &reader->rows, &reader->row_count) != 0 ||
        dwarf_getsrcfiles(&die, &reader->files, &reader->file_count) != 0)
        reader->row_count = reader->file_count = 0;
    reader->rows_held += reader->row_count;
}

void row_reader_deinit(struct row_reader *reader)
{
    dwarf_end(reader->handle);
}
