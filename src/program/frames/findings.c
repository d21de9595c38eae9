#include "src/program/frames/findings.h"

void note_first(const struct walk *walk, uint64_t *first, uint32_t at)
{
    /* 0 means none, and code may start there. */
    if (!*first)
        *first = MAX(address_of(walk, at), 1);
}

static uint32_t depth_in_bytes(int64_t depth)
{
    return (uint32_t)MIN(MAX(depth, 0), INT32_MAX);
}

static void note_return(struct walk *walk, const struct step *step, uint32_t at)
{
    const struct machine *machine = &walk->code.machine;
    if (step->destination.kind == VALUE_STACKED && (int64_t)step->destination.number >= 0)
        walk->pops_callers_frame = true;
    if (step->destination.kind != VALUE_AT_ENTRY)
        return;
    walk->link = (unsigned)step->destination.number;
    /* Its callers would be deeper than they seem. */
    if (!callee_of(walk->code.callees, walk->code.function).is_frame_helper &&
        has_fixed_stack(walk, &step->state) &&
        state_depth(machine, &step->state) > machine->map->pushed_bytes)
        note_first(walk, &walk->frame.undecoded_at, at);
}

static void note_switch(struct walk *walk, uint32_t at)
{
    if (!walk->code.positions.items[at].is_reached)
        *ARRAY_PUSH(&walk->switches) = at;
}

/* The path would go on, but the function has no instruction there. */
static void note_end(struct walk *walk, const struct path *path, const struct step *step,
                     uint32_t at)
{
    const struct image *image = walk->code.callees->image;
    bool is_unsized = image->functions[walk->code.function].flags & FUNCTION_UNSIZED;
    if (image_function_at(image, step->next_address) != walk->code.function) {
        /* A compiler ends a function with a call only if that does not return. */
        if (path->last_call == NO_INDEX || (step->departure == DEPARTS_BY_CALL && is_unsized)) {
            walk->frame.runs_into = step->next_address;
            walk->frame.depth_at_end =
                depth_in_bytes(step->depth - walk->code.machine.map->pushed_bytes);
        }
    } else if (step->departure ==
               DEPARTS_BY_CALL) { /* to a routine that reads the table after it */
        note_switch(walk, at);
    } else if (path->last_call == NO_INDEX) {
        note_first(walk, &walk->frame.undecoded_at, at);
    }
}

static void note_depth(struct walk *walk, const struct step *step, uint32_t at, bool is_guessed)
{
    struct position *position = &walk->code.positions.items[at];
    struct function_frame *frame = &walk->frame;
    int64_t depth =
        step->runs_helper ? state_depth(&walk->code.machine, &step->state) : step->depth;
    frame->bytes = MAX(frame->bytes, depth_in_bytes(depth));
    frame->peak_bytes =
        MAX(MAX(frame->peak_bytes, frame->bytes),
            depth_in_bytes(step->deepest + position->instruction.bytes_below_stack));
    frame->uses_float |= position->instruction.uses_float;
    position->depth = step->depth;
    position->runs_helper = step->runs_helper;
    position->is_no_call =
        step->departure == DEPARTS_BY_RETURN || step->departure == DEPARTS_WITHIN;
    if (step->lowers_stack_freely)
        note_first(walk, &frame->variable_at, at);
    if (step->departure == DEPARTS_UNDECODED)
        note_first(walk, &frame->undecoded_at, at);
    else if (step->departure == DEPARTS_BY_EXCEPTION_RETURN)
        frame->returns_from_exception = true;
    else if (step->departure == DEPARTS_BY_RETURN && !is_guessed)
        note_return(walk, step, at);
    else if (step->departure == DEPARTS_BY_SWITCH ||
             (step->departure == DEPARTS_BY_TAIL_CALL &&
              (position->instruction.is_indirect
                   ? position->callee == walk->code.callees->image->indirect_child
                   : position->callee == NO_INDEX)))
        note_switch(walk, at);
}

/* What a step shows of interrupts, and of a stack whose place the code does not fix. */
static void note_hazards(struct walk *walk, const struct path *path, const struct step *step,
                         uint32_t at)
{
    const struct register_map *map = walk->code.machine.map;
    const struct execution *execution = &step->execution;
    struct function_frame *frame = &walk->frame;
    frame->leaves_secure |= execution->leaves_secure;
    if (execution->sets_vector_base) {
        bool differs = frame->sets_vectors_at && frame->vector_base != execution->vector_base;
        frame->vector_base = differs ? UINT64_MAX : execution->vector_base;
        frame->sets_vectors_at = address_of(walk, at);
    }
    /* To pop and return, as longjmp and a task switch do, only resumes code that is counted. */
    struct value sp = state_get(&path->state, map->stack_pointer);
    if (path->state.sp_is_variable && sp.kind == VALUE_MOVED_STACK &&
        ((int64_t)sp.number < 0 || step->departure == DEPARTS_BY_CALL ||
         step->departure == DEPARTS_BY_TAIL_CALL))
        note_first(walk, &frame->variable_at, at);
    if (step->departure == DEPARTS_BY_SWITCH && step->depth == map->pushed_bytes &&
        step->destination.kind == VALUE_COMPUTED)
        note_first(walk, &walk->computed_jump_at, at);
}

void note_step(struct walk *walk, const struct path *path, const struct step *step, uint32_t at,
               bool is_guessed)
{
    note_depth(walk, step, at, is_guessed);
    note_hazards(walk, path, step, at);
    if (step->goes_on && !step->has_next && !is_guessed)
        note_end(walk, path, step, at);
}
