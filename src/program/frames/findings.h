/* What a walk has found out about a function, and what each step adds to that. */
#ifndef NIOS_GPROF_FRAMES_FINDINGS_H
#define NIOS_GPROF_FRAMES_FINDINGS_H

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
    bool has_cases;            /* or landing pads: code that no jump leads to */
    unsigned link;             /* the register that it returns through */
    bool pops_callers_frame;   /* it returns through a word that it did not save */

    /* While walking. */
    ARRAY(uint32_t) pending;  /* joins */
    ARRAY(uint32_t) switches; /* positions */
    int64_t steps_left;
    bool must_restart;
};

static inline uint64_t address_of(const struct walk *walk, uint32_t at)
{
    return walk->code.positions.items[at].instruction.address;
}

static inline bool has_fixed_stack(const struct walk *walk, const struct machine_state *state)
{
    return state_get(state, walk->code.machine.map->stack_pointer).kind == VALUE_STACK;
}

/* Keeps the instruction's address, unless `*first` has one. */
void note_first(const struct walk *walk, uint64_t *first, uint32_t at);
/* `path` has just taken that step, from `at`. */
void note_step(struct walk *walk, const struct path *path, const struct step *step, uint32_t at,
               bool is_guessed);

#endif
