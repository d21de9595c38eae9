/* What frames are called where they are seen together. */
#ifndef NIOS_GPROF_FRAME_NAMES_H
#define NIOS_GPROF_FRAME_NAMES_H

#include "nios-gprof/view/call_tree.h"

/* Per frame of the tree, a short name (names.h) if it is `wanted`, and else NULL. Namesakes have
   their file or their address added. A line is "file.c:12  function", and a file has only the
   folders that tell it apart, unless `full_paths`. */
char **frame_names_create(const struct call_tree *tree, const bool *wanted, bool full_paths);
void frame_names_destroy(char **names, const struct call_tree *tree);

#endif
