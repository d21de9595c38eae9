/* Paths start at the entry. What they leave out is then reached some other way, as the cases of a
   switch or as landing pads, and takes the state of the switch or call that its depth fits. */
#include "src/program/frames/walk.h"

#include "src/program/frames/cursors.h"

enum {
    /* Far above what real code needs, these keep the work linear in the function's size. */
    FREE_STEPS = 4096,
    STEPS_PER_INSTRUCTION = 256,
    PROBE_STEPS = 96,
};

/* Paths may meet at two depths only if they have a frame pointer to go by. */
static bool cannot_meet(const struct walk *walk, const struct machine_state *left,
                        const struct machine_state *right)
{
    const struct register_map *map = walk->code.machine.map;
    for (uint64_t rest = map->preserved; rest; rest &= rest - 1) {
        struct value value = state_get(left, __builtin_ctzll(rest));
        if (value.kind == VALUE_STACK &&
            values_equal(value, state_get(right, __builtin_ctzll(rest))))
            return false;
    }
    return has_fixed_stack(walk, left) && has_fixed_stack(walk, right) &&
           state_depth(&walk->code.machine, left) != state_depth(&walk->code.machine, right);
}

static void schedule(struct walk *walk, uint32_t join)
{
    if (!walk->joins.items[join].is_pending)
        *ARRAY_PUSH(&walk->pending) = join;
    walk->joins.items[join].is_pending = true;
}

struct arrival {
    const struct machine_state *state;
    uint32_t from; /* the jump, or the instruction before; NO_INDEX for other ways */
    uint32_t after_call;
    bool is_guessed;
};

static void arrive(struct walk *walk, uint32_t at, struct arrival arrival)
{
    const struct machine *machine = &walk->code.machine;
    struct position *position = &walk->code.positions.items[at];
    struct machine_state with_cursors;
    if (machine->follows_pointers) {
        with_cursors = *arrival.state;
        arrival.state = &with_cursors;
        walk->must_restart |= cursors_arrive(
            &walk->code, at, &with_cursors,
            position->join == NO_INDEX ? NULL : &walk->joins.items[position->join].state);
    }
    if (position->join == NO_INDEX) {
        /* Only running the code has shown this target, so paths may have passed it by. */
        walk->must_restart |= position->is_reached && !position->is_target;
        position->is_target = true;
        position->join = (uint32_t)walk->joins.count;
        *ARRAY_PUSH(&walk->joins) =
            (struct join){*arrival.state, at, arrival.after_call, false, arrival.is_guessed};
        schedule(walk, position->join);
        return;
    }

    struct join *join = &walk->joins.items[position->join];
    if (arrival.is_guessed && !join->is_guessed)
        return;
    if (arrival.after_call != NO_INDEX)
        join->after_call = arrival.after_call;
    if (join->after_call != NO_INDEX && cannot_meet(walk, &join->state, arrival.state)) {
        walk->code.positions.items[join->after_call].never_returns = true;
        walk->must_restart = true;
        return;
    }
    bool is_deeper = state_depth(machine, arrival.state) > state_depth(machine, &join->state);
    bool is_loop = arrival.from != NO_INDEX && arrival.from >= at;
    if (is_deeper && is_loop)
        note_first(walk, &walk->frame.variable_at, arrival.from);
    if (state_merge(machine, &join->state, arrival.state, address_of(walk, at)) ||
        (is_deeper && !is_loop))
        schedule(walk, position->join);
}

static void follow(struct walk *walk, uint32_t join)
{
    struct function_code *code = &walk->code;
    struct path path;
    struct step step;
    bool is_guessed = walk->joins.items[join].is_guessed;
    path_start(&path, walk->joins.items[join].at, &walk->joins.items[join].state);
    do {
        uint32_t at = path.at;
        struct position *position = &code->positions.items[at];
        position->has_exact_depth =
            !is_guessed && !path.condition && has_fixed_stack(walk, &path.state);
        position->start_depth = (int32_t)state_depth(&code->machine, &path.state);
        path_step(code, &path, &step);
        walk->steps_left--;
        note_step(walk, &path, &step, at, is_guessed);
        for (size_t i = at; i < code->positions.count && address_of(walk, i) < step.next_address;
             i++)
            code->positions.items[i].is_reached = true;
        bool is_call = position->instruction.control == CONTROL_CALL;
        if (step.departure == DEPARTS_WITHIN)
            arrive(walk, step.target,
                   (struct arrival){&step.state, is_call ? NO_INDEX : at, NO_INDEX, is_guessed});
        if (step.has_next && code->positions.items[path.at].is_target) {
            path_end_condition(code, &path);
            arrive(walk, path.at, (struct arrival){&path.state, at, path.last_call, is_guessed});
            return;
        }
    } while (step.has_next);
}

/* The earliest comes first, so that most paths have met before they go on. */
static void settle(struct walk *walk)
{
    enum { CANDIDATES = 32 };
    while (walk->pending.count > 0 && !walk->must_restart && walk->steps_left > 0) {
        uint32_t *pending = walk->pending.items;
        size_t last = --walk->pending.count, best = last;
        for (size_t i = last - MIN(last, CANDIDATES); i < last; i++)
            if (walk->joins.items[pending[i]].at < walk->joins.items[pending[best]].at)
                best = i;
        uint32_t join = pending[best];
        pending[best] = pending[last];
        walk->joins.items[join].is_pending = false;
        follow(walk, join);
    }
}

bool frame_walk_path_to(const struct walk *walk, uint32_t at, struct path *path)
{
    const struct position *positions = walk->code.positions.items;
    uint32_t start = at;
    while (start > 0 && positions[start].join == NO_INDEX)
        start--;
    if (!positions[at].is_reached || positions[start].join == NO_INDEX)
        return false;
    const struct join *join = &walk->joins.items[positions[start].join];
    struct step step;
    path_start(path, start, &join->state);
    while (instruction_end(&positions[path->at].instruction) <= address_of(walk, at)) {
        path_step(&walk->code, path, &step);
        if (!step.has_next)
            return false;
    }
    return !join->is_guessed;
}

/* The depth that code must start at, to fit a return or the code that it leads to. */
static bool probe_depth(struct walk *walk, uint32_t at, int64_t *depth)
{
    const struct function_code *code = &walk->code;
    const struct register_map *map = code->machine.map;
    struct machine_state start = {0};
    struct path path;
    struct step step;
    state_set(&start, map->stack_pointer, (struct value){0, VALUE_STACK});
    path_start(&path, at, &start);
    for (int steps = 0; steps < PROBE_STEPS && has_fixed_stack(walk, &path.state); steps++) {
        const struct position *position = &code->positions.items[path.at];
        if (position->is_reached) {
            *depth = position->start_depth - state_depth(&code->machine, &path.state);
            return position->has_exact_depth && path.last_call == NO_INDEX && !path.condition;
        }
        path_step(code, &path, &step);
        if (step.departure == DEPARTS_BY_RETURN ||
            (step.departure == DEPARTS_BY_TAIL_CALL && !position->instruction.is_indirect)) {
            *depth = map->pushed_bytes - state_depth(&code->machine, &step.state);
            return has_fixed_stack(walk, &step.state);
        }
        if (step.departure == DEPARTS_WITHIN &&
            (!step.has_next || code->positions.items[step.target].has_exact_depth))
            path_start(&path, step.target, &step.state);
        else if (!step.has_next)
            break;
    }
    return false;
}

struct origin {
    uint32_t at; /* or NO_INDEX */
    bool is_ambiguous;
};

static void consider(struct walk *walk, struct origin *origin, uint32_t at, const int64_t *depth)
{
    const struct position *positions = walk->code.positions.items;
    if (depth && positions[at].depth != *depth)
        return;
    origin->is_ambiguous |=
        origin->at != NO_INDEX && positions[origin->at].depth != positions[at].depth;
    if (origin->at == NO_INDEX || positions[at].depth >= positions[origin->at].depth)
        origin->at = at;
}

/* The switch, or else the call, that may lead to `at`. `depth` is NULL if nothing shows it. */
static struct origin find_origin(struct walk *walk, uint32_t at, const int64_t *depth)
{
    const struct position *positions = walk->code.positions.items;
    struct origin origin = {NO_INDEX, false};
    for (size_t i = 0; i < walk->switches.count; i++)
        if (origin.at == NO_INDEX || !depth || walk->switches.items[i] < at)
            consider(walk, &origin, walk->switches.items[i], depth);
    walk->steps_left -= (int64_t)walk->switches.count / 8;
    if (origin.at != NO_INDEX)
        return origin;
    for (uint32_t i = 0; i < walk->code.positions.count; i++)
        if (positions[i].is_reached && positions[i].instruction.control == CONTROL_CALL &&
            !positions[i].runs_helper)
            consider(walk, &origin, i, depth);
    walk->steps_left -= (int64_t)walk->code.positions.count / 32;
    return origin;
}

static bool does_nothing(const struct walk *walk, const struct instruction *instruction)
{
    if (instruction->control == CONTROL_BREAKPOINT || is_all_zeros(instruction))
        return true;
    struct machine_state state;
    state_enter(&walk->code.machine, &state);
    return instruction->control == CONTROL_NONE &&
           !state_execute(&walk->code.machine, &state, instruction).changes_registers;
}

/* Padding leads straight to code that is reached, or to none. Returns where it ends, or `at`. */
static uint32_t skip_padding(struct walk *walk, uint32_t at)
{
    const struct position *positions = walk->code.positions.items;
    uint32_t end = at;
    while (
        end < walk->code.positions.count && !positions[end].is_reached &&
        (end == at || address_of(walk, end) == instruction_end(&positions[end - 1].instruction))) {
        walk->steps_left--;
        if (positions[end].is_target || !does_nothing(walk, &positions[end].instruction))
            return at;
        end++;
    }
    return end;
}

static void start_unreached(struct walk *walk, uint32_t at)
{
    int64_t depth;
    bool has_depth = probe_depth(walk, at, &depth);
    struct origin origin = find_origin(walk, at, has_depth ? &depth : NULL);
    struct path path;
    struct step step;
    bool is_sure =
        origin.at != NO_INDEX && !origin.is_ambiguous && frame_walk_path_to(walk, origin.at, &path);
    for (uint32_t i = origin.at; is_sure && walk->code.positions.items[i].join == NO_INDEX; i--)
        walk->steps_left--;
    if (is_sure) {
        path_step(&walk->code, &path, &step);
    } else {
        step.state = (struct machine_state){0};
        state_set(
            &step.state, walk->code.machine.map->stack_pointer,
            (struct value){(uint64_t) - (has_depth ? depth : walk->frame.bytes), VALUE_STACK});
    }
    walk->code.positions.items[at].is_target = true;
    arrive(walk, at, (struct arrival){&step.state, NO_INDEX, NO_INDEX, !is_sure});
}

static void walk_once(struct walk *walk, uint32_t entry)
{
    struct function_code *code = &walk->code;
    struct machine_state state;
    walk->joins.count = walk->pending.count = walk->switches.count = 0;
    walk->frame = (struct function_frame){.bytes = code->machine.map->pushed_bytes};
    walk->link = code->machine.map->link;
    walk->computed_jump_at = 0;
    walk->has_cases = walk->pops_callers_frame = walk->must_restart = false;
    for (size_t i = 0; i < code->positions.count; i++) {
        code->positions.items[i].join = NO_INDEX;
        code->positions.items[i].is_reached = code->positions.items[i].has_exact_depth = false;
    }
    if (entry == NO_INDEX)
        return;

    state_enter(&code->machine, &state);
    arrive(walk, entry, (struct arrival){&state, NO_INDEX, NO_INDEX, false});
    settle(walk);
    /* The body comes before any .cold part that lies below it. */
    size_t count = code->positions.count;
    for (size_t done = 0; done < count && !walk->must_restart && walk->steps_left > 0; done++) {
        uint32_t at = (uint32_t)((entry + done) % count);
        if (code->positions.items[at].is_reached)
            continue;
        uint32_t after_padding = skip_padding(walk, at);
        if (after_padding > at) {
            done += after_padding - at - 1;
        } else {
            walk->has_cases = true;
            start_unreached(walk, at);
            settle(walk);
        }
    }
    /* With no case to go to, it is a tail call to an address that the code works out. */
    if (!walk->has_cases && !walk->frame.undecoded_at)
        walk->frame.undecoded_at = walk->computed_jump_at;
}

void frame_walk_init(struct walk *walk, struct callees *callees, uint32_t function,
                     bool follows_pointers)
{
    *walk = (struct walk){0};
    function_code_init(&walk->code, callees, function);
    walk->code.machine.follows_pointers = follows_pointers;
    uint64_t start = walk->code.machine.code.start;
    uint32_t entry = position_at(&walk->code, start);
    walk->steps_left = FREE_STEPS + STEPS_PER_INSTRUCTION * (int64_t)walk->code.positions.count;
    do {
        walk_once(walk, entry);
        walk->steps_left -= (int64_t)walk->code.positions.count;
    } while (walk->must_restart && walk->steps_left > 0);

    if (entry == NO_INDEX || walk->steps_left <= 0) {
        walk->frame.undecoded_at = MAX(start, 1);
        for (size_t i = 0; i < walk->joins.count; i++)
            walk->joins.items[i].is_guessed = true;
    }
}

void frame_walk_deinit(struct walk *walk)
{
    free(walk->code.positions.items);
    free(walk->joins.items);
    free(walk->pending.items);
    free(walk->switches.items);
}
