/* The image as scanners see it. */
#ifndef NIOS_GPROF_PROGRAM_CODE_H
#define NIOS_GPROF_PROGRAM_CODE_H

#include "src/program/state.h"

void code_memory_init(struct image *image);
/* Marks the labels that any code calls or jumps to. */
void code_mark_called_anywhere(struct image *image, struct symbols *sorted);
/* Marks the local labels that nearby code calls, and says whether there were any. */
bool code_mark_called_labels(struct image *image, struct symbols *sorted);
/* The mode of code that no symbol covers. */
char code_likely_mode(const struct image *image, uint64_t address);

#endif
