/* Pointers that a loop steps through a table. */
#ifndef NIOS_GPROF_FRAMES_CURSORS_H
#define NIOS_GPROF_FRAMES_CURSORS_H

#include "src/program/frames/path.h"

/* Prepares `arriving` to be merged into `met`, which is NULL for the first path to get to `at`.
   True if that has shown a new cursor, so that the walk must start again. */
bool cursors_arrive(struct function_code *code, uint32_t at, struct machine_state *arriving,
                    struct machine_state *met);

#endif
