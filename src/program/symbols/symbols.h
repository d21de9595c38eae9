/* What a symbol's name says about it. */
#ifndef NIOS_GPROF_PROGRAM_SYMBOLS_H
#define NIOS_GPROF_PROGRAM_SYMBOLS_H

#include "src/program/state.h"

/* Files one symbol of a linked image, sorting out mode marks, data and linker markers. */
void symbols_add(struct image *image, struct symbol symbol);
/* The mapping symbols $a, $t, $x and $d, which may carry a suffix. */
bool symbol_is_mode_mark(const char *name);
/* Whether an untyped symbol of this name is a compiler's or linker's mark, and no routine. */
bool symbol_is_marker(const char *name);
/* Moves an odd address's lowest bit into the mode, on a machine where it is one. */
void symbol_take_mode(const struct image *image, struct symbol *symbol);
/* Takes over a name that the caller made. */
const char *symbols_keep_name(const struct image *image, char *name);
/* Notes in a symbol what its name says, once all have been added. */
void symbol_read_name(const struct image *image, struct symbol *symbol);
/* The length of its name, without any .cold. */
size_t symbol_stem_length(const struct symbol *symbol);
/* The length of the owner's name if this names a .cold part, else 0. */
size_t symbol_cold_owner_length(const char *name);

#endif
