/* Follows every path through a function, until what is known at each instruction is settled. */
#ifndef NIOS_GPROF_FRAMES_WALK_H
#define NIOS_GPROF_FRAMES_WALK_H

#include "src/program/frames/findings.h"

/* The function must have code. */
void frame_walk_init(struct walk *walk, struct callees *callees, uint32_t function,
                     bool follows_pointers);
void frame_walk_deinit(struct walk *walk);
/* Leaves `path` just before the instruction, or before the transfer whose delay slot it is. False
   if the state there is only a guess. */
bool frame_walk_path_to(const struct walk *walk, uint32_t at, struct path *path);

#endif
