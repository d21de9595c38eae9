/* The compiler's call frame information, from .debug_frame and .eh_frame. */
#ifndef NIOS_GPROF_DWARF_CFI_H
#define NIOS_GPROF_DWARF_CFI_H

#include "nios-gprof/program/frames.h"

struct cfi;

/* Borrows the image, which need have none. */
struct cfi *cfi_create(const struct image *image);
void cfi_destroy(struct cfi *cfi);
/* Like frame_rule_at(). CFI never says that a register is lost or that a function is a handler. */
bool cfi_rule_at(struct cfi *cfi, uint64_t address, struct unwind_rule *rule);

#endif
