/* The adapter for libelf. */
#ifndef NIOS_GPROF_PROGRAM_ELF_FILE_H
#define NIOS_GPROF_PROGRAM_ELF_FILE_H

#include "src/program/state.h"

struct Elf;

bool elf_file_recognises(const struct input *file);
MUST_CHECK struct error *elf_file_open(struct image *image);
void elf_file_close(struct elf_file *file);
void elf_file_read_symbols(struct image *image);
/* NULL unless the image is an ELF file. */
struct Elf *elf_file_handle(const struct image *image);
/* The file that holds the DWARF: the image or its separate debug file. NULL if neither does. */
struct Elf *elf_file_with_dwarf(const struct image *image);
/* The bytes of .debug_KIND that libdw decodes, once it has opened the file. Changes do not reach
   the disk. */
struct writable_bytes elf_file_debug_section(struct Elf *elf, const char *kind);

#endif
