/* Turns instructions into text, with the instruction set's own printer or with libopcodes. */
#ifndef NIOS_GPROF_PRINTER_H
#define NIOS_GPROF_PRINTER_H

#include "nios-gprof/isa/isa.h"

struct printer;

/* Fails, naming `path`, if `isa` is NULL or nothing can print it. The printer borrows `target`. */
MUST_CHECK struct error *printer_open(struct printer **printer, const struct isa *isa,
                                      const struct target *target, const char *path);
/* The same for a caller that can do without: NULL on failure. */
struct printer *printer_create(const struct isa *isa, const struct target *target);
void printer_destroy(struct printer *printer);

/* Describes what starts at `offset` and returns its size, which is at least 1 and ends within the
   span. Go through a span in order: an instruction may depend on those before it. */
size_t printer_print(struct printer *printer, const struct code_span *span, size_t offset,
                     struct instruction_text *text);

#endif
