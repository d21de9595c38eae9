/* Turns instructions into text, with the instruction set's own code or with libopcodes. */
#ifndef NIOS_GPROF_DISASSEMBLER_H
#define NIOS_GPROF_DISASSEMBLER_H

#include "nios-gprof/program/image.h"

struct disassembler;

/* Knows the extensions that the image was built for. */
struct disassembler *disassembler_for_image(const struct image *image);
/* For bare bytes. It borrows `target`. */
struct disassembler *disassembler_create(const struct isa *isa, const struct target *target);
void disassembler_destroy(struct disassembler *self);
/* If not, all code comes out as bytes. */
bool disassembler_knows_machine(const struct disassembler *self);

/* Describes what starts at `offset` and returns its size, which is at least 1 and ends within the
   span. Go through a span in order: an instruction may depend on those before it. */
size_t disassembler_print(struct disassembler *self, const struct code_span *span, size_t offset,
                          struct instruction_text *text);

#endif
