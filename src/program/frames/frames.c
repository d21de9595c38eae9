#include "nios-gprof/program/frames.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/program/frames/walk.h"

struct call_depth {
    uint64_t address;
    uint32_t depth;
};

struct function_facts {
    bool is_known;
    struct function_frame frame;
    ARRAY(struct call_depth) calls; /* by address */
    struct walk *walk;              /* kept only if rules are asked for */
};

struct frame_index {
    struct callees callees;
    struct function_facts *functions;
    struct walk pointers; /* of the function that frame_pointer_source was last asked about */
};

struct frame_index *frame_index_create(const struct image *image, struct call_index *calls)
{
    struct frame_index *index = NEW_ZEROED(struct frame_index, 1);
    callees_init(&index->callees, image, calls);
    index->functions = NEW_ZEROED(struct function_facts, image->function_count);
    return index;
}

void frame_index_destroy(struct frame_index *index)
{
    if (!index)
        return;
    for (uint32_t i = 0; i < index->callees.image->function_count; i++) {
        if (index->functions[i].walk)
            frame_walk_deinit(index->functions[i].walk);
        free(index->functions[i].walk);
        free(index->functions[i].calls.items);
    }
    frame_walk_deinit(&index->pointers);
    free(index->functions);
    callees_deinit(&index->callees);
    free(index);
}

static bool has_code(const struct image *image, uint32_t function)
{
    return image->isa && image->functions[function].extent != NO_INDEX;
}

static const struct function_facts *facts_of(struct frame_index *index, uint32_t function)
{
    const struct image *image = index->callees.image;
    struct function_facts *facts = &index->functions[function];
    if (facts->is_known)
        return facts;
    facts->is_known = true;
    if (!has_code(image, function)) {
        facts->frame.undecoded_at = MAX(image->functions[function].address, 1);
        return facts;
    }

    struct walk walk;
    frame_walk_init(&walk, &index->callees, function, false);
    facts->frame = walk.frame;
    facts->frame.may_return = callee_of(&index->callees, function).may_return;
    for (size_t i = 0; i < walk.code.positions.count; i++) {
        const struct position *position = &walk.code.positions.items[i];
        /* The callee counts the return address, which a tail call leaves where it is. */
        int64_t depth = position->depth - (position->instruction.control == CONTROL_CALL
                                               ? 0
                                               : walk.code.machine.map->pushed_bytes);
        if (position->callee != NO_INDEX && position->is_reached && !position->runs_helper &&
            !position->is_no_call)
            *ARRAY_PUSH(&facts->calls) = (struct call_depth){
                position->instruction.address, (uint32_t)MIN(MAX(depth, 0), INT32_MAX)};
    }
    frame_walk_deinit(&walk);
    return facts;
}

struct function_frame frame_of_function(struct frame_index *index, uint32_t function)
{
    return facts_of(index, function)->frame;
}

bool frame_depth_at_call(struct frame_index *index, const struct static_call *call, uint32_t *depth)
{
    const struct function_facts *facts =
        facts_of(index, image_function_at(index->callees.image, call->address));
    size_t at = LOWER_BOUND(facts->calls.items, facts->calls.count, address, call->address);
    if (at == facts->calls.count || facts->calls.items[at].address != call->address)
        return false;
    *depth = facts->calls.items[at].depth;
    return true;
}

/* A register among `candidates` that holds an address of this kind, or NO_REGISTER. */
static unsigned holder_of(const struct machine_state *state, enum value_kind kind,
                          uint64_t candidates)
{
    for (uint64_t rest = candidates & state->registers.known; rest; rest &= rest - 1)
        if (state->registers.kind[__builtin_ctzll(rest)] == kind)
            return (unsigned)__builtin_ctzll(rest);
    return NO_REGISTER;
}

/* An address on the stack, from the register that is most likely to be known. */
static struct location locate(const struct register_map *map, const struct machine_state *state,
                              enum value_kind kind, int64_t offset)
{
    const uint64_t choices[] = {REGISTER(map->stack_pointer), REGISTER(map->frame_pointer),
                                map->preserved, REGISTER(map->count) - 1};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        unsigned base = holder_of(state, kind, choices[i]);
        if (base != NO_REGISTER)
            return (struct location){LOCATION_REGISTER, (uint8_t)base, 0,
                                     (int32_t)((uint64_t)offset - state->registers.number[base])};
    }
    return (struct location){0};
}

static struct location locate_saved(const struct register_map *map,
                                    const struct machine_state *state, unsigned number)
{
    struct location slot = {0};
    if (state->saved & REGISTER(number))
        slot = locate(map, state,
                      state->saved_after_move & REGISTER(number) ? VALUE_MOVED_STACK : VALUE_STACK,
                      state->saved_at[number]);
    return slot.kind == LOCATION_UNKNOWN
               ? slot
               : (struct location){LOCATION_MEMORY, slot.base, slot.addend, 0};
}

/* The link register comes last, since a call overwrites it. */
static struct location locate_entry_value(const struct register_map *map,
                                          const struct machine_state *state, unsigned number)
{
    struct value wanted = {number, VALUE_AT_ENTRY};
    struct location location = locate_saved(map, state, number);
    for (unsigned i = 0; i < map->count && location.kind == LOCATION_UNKNOWN; i++) {
        unsigned holder = (number + (number == map->link) + i) % map->count;
        if (values_equal(state_get(state, holder), wanted))
            location = (struct location){LOCATION_REGISTER, (uint8_t)holder, 0, 0};
    }
    return location;
}

static bool rule_from_entry(const struct walk *walk, const struct machine_state *state,
                            struct unwind_rule *rule)
{
    const struct register_map *map = walk->code.machine.map;
    struct location *sp = &rule->registers[map->stack_pointer];
    for (unsigned i = 0; i < map->count; i++)
        rule->registers[i] = locate_entry_value(map, state, i);
    *sp = locate(map, state, VALUE_STACK, 0);
    if (sp->kind == LOCATION_UNKNOWN) {
        *sp = locate_saved(map, state, map->stack_pointer);
        sp->addend = -state->saved_sp_addend;
    }
    if (!rule->returns_from_exception) {
        rule->return_address = locate_entry_value(map, state, walk->link);
        rule->registers[walk->link] = (struct location){0};
    }
    return sp->kind != LOCATION_UNKNOWN;
}

static struct location locate_at_exit(const struct register_map *map, struct value value)
{
    if (value.kind == VALUE_AT_ENTRY)
        return (struct location){LOCATION_REGISTER, (uint8_t)value.number, 0, 0};
    if (value.kind == VALUE_STACKED && (int64_t)value.number >= 0)
        return (struct location){LOCATION_MEMORY, map->stack_pointer, (int32_t)value.number, 0};
    return (struct location){0};
}

/* Takes the registers at `address` for those at an entry, and runs on from there. */
static bool run_from(struct callees *callees, uint64_t address, struct machine_state *state,
                     struct straight_run *run)
{
    const struct machine *machine = &callees->machine;
    state_enter(machine, state);
    state_release(machine, state, machine->map->pushed_bytes);
    return run_straight(callees, address, state, run) && !run->made_calls &&
           !run->skipped_stack_change;
}

/* For code whose way in is not known, the way out may still show where the caller's values are. */
static bool rule_from_exit(struct callees *callees, uint64_t address, struct unwind_rule *rule)
{
    const struct register_map *map = callees->machine.map;
    struct machine_state state;
    struct straight_run run;
    if (!run_from(callees, address, &state, &run) || !run.returned)
        return false;
    struct value sp = state_get(&state, map->stack_pointer);
    for (unsigned i = 0; i < map->count; i++)
        rule->registers[i] = locate_at_exit(map, state_get(&state, i));
    rule->registers[map->link] = (struct location){0};
    rule->registers[map->stack_pointer] = (struct location){
        LOCATION_REGISTER, map->stack_pointer, 0, (int32_t)(sp.number + map->pushed_bytes)};
    rule->return_address = locate_at_exit(map, run.destination);
    return sp.kind == VALUE_STACK && rule->return_address.kind != LOCATION_UNKNOWN;
}

static const struct walk *walk_of(struct frame_index *index, uint32_t function)
{
    struct callees *callees = &index->callees;
    struct walk **walk = &index->functions[function].walk;
    if (*walk)
        return *walk;
    *walk = NEW_ZEROED(struct walk, 1);
    frame_walk_init(*walk, callees, function, false);

    /* Helpers run into one another, and only the last has a return. */
    struct machine_state state;
    struct straight_run run;
    if (callee_of(callees, function).is_frame_helper &&
        run_from(callees, callees->image->functions[function].address, &state, &run)) {
        (*walk)->pops_callers_frame = run.destination.kind == VALUE_STACKED;
        if (run.destination.kind == VALUE_AT_ENTRY)
            (*walk)->link = (unsigned)run.destination.number;
    }
    return *walk;
}

bool frame_rule_at(struct frame_index *index, uint64_t address, struct unwind_rule *rule)
{
    uint32_t function = image_function_at(index->callees.image, address);
    *rule = (struct unwind_rule){0};
    if (!has_code(index->callees.image, function))
        return false;
    const struct walk *walk = walk_of(index, function);
    const struct position *positions = walk->code.positions.items;
    size_t after =
        LOWER_BOUND(positions, walk->code.positions.count, instruction.address, address + 1);
    if (after == 0 ||
        address - positions[after - 1].instruction.address >= positions[after - 1].instruction.size)
        return false;

    struct path path;
    const struct instruction *instruction = &positions[after - 1].instruction;
    rule->returns_from_exception = walk->frame.returns_from_exception;
    if (!walk->pops_callers_frame && frame_walk_path_to(walk, (uint32_t)after - 1, &path)) {
        /* A caller is in the middle of its call, whose condition held. */
        if (address == instruction->address || instruction->condition != path.condition)
            path_end_condition(&walk->code, &path);
        return rule_from_entry(walk, &path.state, rule);
    }
    /* Past a call in progress, the code goes on where that returns to. */
    bool is_in_call = address != instruction->address && instruction->control == CONTROL_CALL;
    return rule_from_exit(&index->callees,
                          is_in_call ? instruction_end(instruction) : instruction->address, rule);
}

/* Cases and landing pads start from a state that is good for the depth alone. */
static bool knows_every_path(const struct walk *walk)
{
    for (size_t i = 0; i < walk->switches.count; i++) {
        const struct position *jump = &walk->code.positions.items[walk->switches.items[i]];
        if (jump->callee != walk->code.callees->image->indirect_child ||
            jump->depth > walk->code.machine.map->pushed_bytes)
            return false;
    }
    return !walk->has_cases && !walk->frame.undecoded_at;
}

struct pointer_source frame_pointer_source(struct frame_index *index, uint64_t address)
{
    struct pointer_source source = {SOURCE_UNKNOWN, {0}};
    struct walk *walk = &index->pointers;
    uint32_t function = image_function_at(index->callees.image, address);
    if (!has_code(index->callees.image, function))
        return source;
    if (!walk->code.callees || walk->code.function != function) {
        frame_walk_deinit(walk);
        frame_walk_init(walk, &index->callees, function, true);
        if (!knows_every_path(walk))
            walk->code.positions.count = 0;
    }
    uint32_t at = position_at(&walk->code, address);
    struct path path;
    struct step step;
    if (at == NO_INDEX || !frame_walk_path_to(walk, at, &path))
        return source;
    path_step(&walk->code, &path, &step);
    struct value pointer = step.execution.destination;
    if (pointer.kind == VALUE_EITHER || pointer.kind == VALUE_CURSOR_ENTRY)
        source =
            (struct pointer_source){pointer.kind == VALUE_EITHER ? SOURCE_CHOICE : SOURCE_TABLE,
                                    {(uint32_t)pointer.number, pointer.number >> 32}};
    return source;
}

bool frame_argument_at(struct frame_index *index, uint64_t address, unsigned argument,
                       uint64_t *value)
{
    const struct machine *machine = &index->callees.machine;
    uint32_t function = image_function_at(index->callees.image, address);
    if (!has_code(index->callees.image, function) || argument >= machine->map->argument_count)
        return false;
    const struct walk *walk = walk_of(index, function);
    uint32_t at = position_at(&walk->code, address);
    struct path path;
    if (at == NO_INDEX || !frame_walk_path_to(walk, at, &path))
        return false;
    if (walk->code.positions.items[at].instruction.delay_slot_bytes &&
        at + 1 < walk->code.positions.count)
        state_execute(machine, &path.state, &walk->code.positions.items[at + 1].instruction);
    unsigned first =
        machine->map->first_argument + walk->code.positions.items[at].instruction.window;
    return state_constant(machine, &path.state, first + argument, value);
}
