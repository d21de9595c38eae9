/* The libraries' handles, for the adapters in this folder. The image owns them. */
#ifndef NIOS_GPROF_DWARF_HANDLES_H
#define NIOS_GPROF_DWARF_HANDLES_H

#include "nios-gprof/program/image.h"

#include <elfutils/libdw.h>

/* The executable itself, which holds .eh_frame. NULL unless it is an ELF file. */
Elf *image_elf(const struct image *image);
/* The DWARF of the executable or of its separate debug file. NULL if there is none. */
Dwarf *image_dwarf(const struct image *image);

#endif
