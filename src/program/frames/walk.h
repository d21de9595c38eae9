/* Follows every path through a function, until what is known at each instruction is settled. */
#ifndef NIOS_GPROF_FRAMES_WALK_H
#define NIOS_GPROF_FRAMES_WALK_H

#include "nios-gprof/program/frames.h"
#include "src/program/frames/path.h"

/* Where paths begin or meet, with what they agree on. */
struct join {
    struct machine_state state;
    uint32_t at;
    uint32_t after_call; /* the call or trap that a path came back from to get here, or NO_INDEX */
    bool is_pending;
    bool is_guessed; /* nothing shows how the code is reached: fit for a bound, not for unwinding */
};

struct walk {
    struct function_code code;
    ARRAY(struct join) joins;
    struct function_frame frame;
    uint64_t computed_jump_at; /* the first that is made with no frame, or 0 */
    unsigned link;             /* the register that it returns through */
    bool pops_callers_frame;   /* it returns through a word that it did not save */

    /* While walking. */
    ARRAY(uint32_t) pending;  /* joins */
    ARRAY(uint32_t) switches; /* positions */
    int64_t steps_left;
    bool must_restart;
};

/* The function must have code. */
void frame_walk_init(struct walk *walk, struct callees *callees, uint32_t function,
                     bool follows_pointers);
void frame_walk_deinit(struct walk *walk);
/* Leaves `path` just before the instruction, or before the transfer whose delay slot it is. False
   if the state there is only a guess. */
bool frame_walk_path_to(const struct walk *walk, uint32_t at, struct path *path);

#endif
