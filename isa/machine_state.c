/* The stack as the tracker follows it: sp, and where registers are saved. */
#include "isa/tracker.h"
#include "nios-gprof/base/memory.h"

static uint64_t saved_at(const struct machine_state *state, struct value address)
{
    uint64_t after_move = state->saved_after_move, found = 0;
    uint64_t rest = state->saved & (address.kind == VALUE_STACK ? ~after_move : after_move);
    for (; rest; rest &= rest - 1)
        if (state->saved_at[__builtin_ctzll(rest)] == (int32_t)address.number)
            found |= rest & -rest;
    return found;
}

struct value tracker_load_from_stack(const struct tracker *tracker, struct value address)
{
    const struct machine_state *state = tracker->state;
    if (!tracker->follows_stack)
        return unknown();
    uint64_t found = saved_at(state, address);
    if (found == REGISTER(tracker->map->stack_pointer))
        return (struct value){(uint64_t)(int64_t)state->saved_sp_addend, VALUE_STACK};
    if (found)
        return at_entry((unsigned)__builtin_ctzll(found));
    return address.kind == VALUE_STACK ? (struct value){address.number, VALUE_STACKED} : unknown();
}

void tracker_note_red_zone(struct tracker *tracker, struct value address, unsigned bytes)
{
    struct value sp = tracker_get(tracker, tracker->map->stack_pointer);
    if (!tracker->follows_stack || !is_on_stack(address) || address.kind != sp.kind)
        return;
    int64_t base = sp.kind == VALUE_STACK ? 0 : tracker->state->moved_depth;
    tracker->execution.used_depth = base - MAX((int64_t)address.number, (int64_t)sp.number - bytes);
}

void tracker_set_vector_base(struct tracker *tracker, struct value base)
{
    uint64_t number;
    tracker->execution.sets_vector_base = true;
    tracker->execution.vector_base = tracker_evaluate(tracker, base, &number) ? number : UINT64_MAX;
}

static void store_elsewhere(struct tracker *tracker, struct value value, struct value address)
{
    const struct exception_model *model = tracker->isa->exceptions;
    uint64_t number;
    if (model && model->vector_base_address && tracker_evaluate(tracker, address, &number) &&
        number == model->vector_base_address)
        tracker_set_vector_base(tracker, value);
}

void tracker_store(struct tracker *tracker, struct value value, struct value base, uint64_t offset)
{
    if (!tracker->follows_stack)
        return;
    if (!is_on_stack(base)) {
        store_elsewhere(tracker, value, tracker_offset(tracker, base, offset));
        return;
    }
    struct machine_state *state = tracker->state;
    const struct register_map *map = tracker->map;
    struct value address = tracker_offset(tracker, base, offset);
    state->saved &= ~saved_at(state, address);

    bool is_sp = value.kind == VALUE_STACK && (value.number == 0 || base.kind != VALUE_STACK);
    uint64_t wanted = map->preserved | REGISTER(map->link);
    uint64_t source = is_sp                          ? REGISTER(map->stack_pointer)
                      : value.kind == VALUE_AT_ENTRY ? REGISTER(value.number) & wanted
                                                     : 0;
    if (!(source & ~state->saved))
        return;
    state->saved |= source;
    state->saved_after_move &= ~source;
    state->saved_after_move |= base.kind == VALUE_STACK ? 0 : source;
    state->saved_at[__builtin_ctzll(source)] = (int32_t)address.number;
    if (is_sp)
        state->saved_sp_addend = (int32_t)value.number;
}

struct value tracker_align(const struct tracker *tracker, struct value value, struct value mask)
{
    uint64_t keep;
    if (!tracker->follows_stack || !is_on_stack(value) || !tracker_evaluate(tracker, mask, &keep))
        return unknown();
    uint32_t cleared = ~(uint32_t)keep;
    if (cleared > UINT16_MAX)
        return unknown();
    uint64_t slack = cleared & ~(tracker->map->bytes - 1U);
    uint64_t base = value.kind == VALUE_STACK ? 0 : (uint64_t)-tracker->state->moved_depth;
    return slack ? (struct value){base + value.number - slack, VALUE_ALIGNED_STACK} : value;
}

int64_t state_depth(const struct machine *machine, const struct machine_state *state)
{
    struct value sp = state_get(state, machine->map->stack_pointer);
    return (sp.kind == VALUE_STACK ? 0 : state->moved_depth) - (int64_t)sp.number;
}

static void forget_moved_stack(struct machine_state *state)
{
    state->saved &= ~state->saved_after_move;
    for (uint64_t rest = state->registers.known; rest; rest &= rest - 1)
        if (state->registers.kind[__builtin_ctzll(rest)] == VALUE_MOVED_STACK)
            state->registers.known &= ~(rest & -rest);
}

static void move_stack(const struct machine *machine, struct machine_state *state, uint64_t address,
                       int64_t depth)
{
    forget_moved_stack(state);
    state_set(state, machine->map->stack_pointer, (struct value){0, VALUE_MOVED_STACK});
    state->moved_at = address;
    state->moved_depth = depth;
}

/* An interrupt may overwrite what lies below sp. */
static void forget_released(const struct machine *machine, struct machine_state *state)
{
    struct value sp = state_get(state, machine->map->stack_pointer);
    uint64_t rest = state->saved &
                    (sp.kind == VALUE_STACK ? ~state->saved_after_move : state->saved_after_move);
    for (; rest; rest &= rest - 1)
        if (state->saved_at[__builtin_ctzll(rest)] < (int64_t)sp.number)
            state->saved &= ~(rest & -rest);
}

void state_release(const struct machine *machine, struct machine_state *state, int64_t bytes)
{
    state->registers.number[machine->map->stack_pointer] += (uint64_t)bytes;
    forget_released(machine, state);
}

static struct tracker tracker_for(const struct machine *machine, struct machine_state *state)
{
    return (struct tracker){.isa = machine->isa,
                            .decoder = machine->isa->decoder,
                            .map = machine->map,
                            .code = &machine->code,
                            .state = state,
                            .follows_stack = true};
}

bool state_constant(const struct machine *machine, struct machine_state *state, unsigned number,
                    uint64_t *value)
{
    struct tracker tracker = tracker_for(machine, state);
    return tracker_evaluate(&tracker, tracker_get(&tracker, number), value);
}

void state_enter(const struct machine *machine, struct machine_state *state)
{
    const struct register_map *map = machine->map;
    struct tracker tracker = tracker_for(machine, state);
    *state = (struct machine_state){0};
    for (unsigned i = 0; i < map->count; i++)
        tracker_set(&tracker, i, at_entry(i));
    struct value sp = {-(uint64_t)map->pushed_bytes, VALUE_STACK};
    tracker_set(&tracker, map->stack_pointer, sp);
    if (map->pushed_bytes)
        tracker_store(&tracker, at_entry(map->link), sp, 0);
}

static struct execution decode(const struct machine *machine, struct machine_state *state,
                               const struct instruction *instruction)
{
    struct tracker tracker = tracker_for(machine, state);
    tracker.bytes = instruction->bytes;
    tracker.left = instruction->size + instruction->delay_slot_bytes;
    tracker.address = instruction->address;
    tracker.mode = instruction->mode;
    tracker.carried = instruction->carried;
    tracker.may_be_padding = true;
    tracker.decoder->step(&tracker);
    struct execution execution = tracker.execution;
    execution.destination = tracker.transfer.pointer;
    execution.clobbered = tracker.decoder->call_clobbered &
                          ~(tracker.preserved | REGISTER(machine->map->stack_pointer));
    execution.popped_bytes = tracker.popped_bytes;
    execution.changes_registers = !tracker.may_be_padding;
    return execution;
}

static bool completes_stack_address(const struct machine *machine,
                                    const struct machine_state *state,
                                    const struct instruction *instruction)
{
    unsigned number = machine->map->stack_pointer;
    struct machine_state as_constant = *state, as_stack = *state;
    state_set(&as_constant, number, constant(state->upper_half));
    decode(machine, &as_constant, instruction);
    decode(machine, &as_stack, instruction);
    return state_get(&as_constant, number).kind == VALUE_CONSTANT &&
           !values_equal(state_get(&as_stack, number), state_get(state, number));
}

struct execution state_execute(const struct machine *machine, struct machine_state *state,
                               const struct instruction *instruction)
{
    bool completes = state->has_upper_half && completes_stack_address(machine, state, instruction);
    int64_t depth = state_depth(machine, state);
    state->has_upper_half = false;
    if (completes)
        return (struct execution){.changes_registers = true};

    struct execution execution = decode(machine, state, instruction);
    struct value sp = state_get(state, machine->map->stack_pointer);
    if (sp.kind == VALUE_ALIGNED_STACK) {
        move_stack(machine, state, instruction->address, -(int64_t)sp.number);
    } else if (!is_on_stack(sp)) {
        /* Another stack, or a saved sp, is no deeper than where the code was. */
        uint64_t address;
        state->sp_is_variable =
            sp.kind == VALUE_FETCHED || sp.kind == VALUE_TABLE_ENTRY ||
            (sp.kind == VALUE_LOADED &&
             !state_constant(machine, state, machine->map->stack_pointer, &address));
        execution.lowers_stack_freely = sp.kind == VALUE_UNKNOWN || sp.kind == VALUE_COMPUTED;
        move_stack(machine, state, instruction->address, depth);
        /* Machines that push return addresses load an address in one instruction. */
        state->has_upper_half = sp.kind == VALUE_CONSTANT && !machine->map->pushed_bytes;
        state->upper_half = sp.number;
    } else if (state_depth(machine, state) < depth) {
        forget_released(machine, state);
    }
    return execution;
}

/* The one or two numbers that a register may hold, as the halves of `*pair`. */
static bool choices_in(const struct machine *machine, struct machine_state *state, unsigned number,
                       uint64_t *pair)
{
    struct value value = state_get(state, number);
    *pair = value.number;
    if (value.kind == VALUE_EITHER)
        return true;
    if (!state_constant(machine, state, number, pair) || *pair > UINT32_MAX)
        return false;
    *pair |= *pair << 32;
    return true;
}

/* Gives both states the same choice, in each register that holds one of two numbers. */
static bool merge_choices(const struct machine *machine, struct machine_state *to,
                          struct machine_state *from)
{
    bool has_changed = false;
    for (unsigned i = 0; i < machine->map->count; i++) {
        uint64_t left, right;
        if (values_equal(state_get(to, i), state_get(from, i)) ||
            !choices_in(machine, to, i, &left) || !choices_in(machine, from, i, &right))
            continue;
        uint64_t all[] = {(uint32_t)left, (uint32_t)right, left >> 32, right >> 32};
        uint64_t low = MIN(all[0], all[1]), high = MAX(all[2], all[3]);
        bool fits = true;
        for (size_t j = 0; j < COUNT_OF(all); j++)
            fits &= all[j] == low || all[j] == high;
        if (!fits)
            continue;
        struct value either = {high << 32 | low, VALUE_EITHER};
        has_changed |= !values_equal(either, state_get(to, i));
        state_set(to, i, either);
        state_set(from, i, either);
    }
    return has_changed;
}

bool state_merge(const struct machine *machine, struct machine_state *to,
                 const struct machine_state *from, uint64_t address)
{
    unsigned sp = machine->map->stack_pointer;
    uint64_t known = to->registers.known, saved = to->saved, moved_at = to->moved_at;
    struct value old_sp = state_get(to, sp);
    int64_t depth = MAX(state_depth(machine, to), state_depth(machine, from));

    bool has_new_choice = false;
    if (machine->follows_pointers) {
        struct machine_state other = *from;
        has_new_choice = merge_choices(machine, to, &other);
        registers_merge(&to->registers, &other.registers);
    } else {
        registers_merge(&to->registers, &from->registers);
    }
    to->saved &= from->saved & ~(to->saved_after_move ^ from->saved_after_move);
    for (uint64_t rest = to->saved; rest; rest &= rest - 1)
        if (to->saved_at[__builtin_ctzll(rest)] != from->saved_at[__builtin_ctzll(rest)])
            to->saved &= ~(rest & -rest);
    if (to->saved_sp_addend != from->saved_sp_addend)
        to->saved &= ~REGISTER(sp);
    bool turns_variable = from->sp_is_variable && !to->sp_is_variable;
    to->sp_is_variable |= turns_variable;
    if (to->moved_at != from->moved_at)
        forget_moved_stack(to);
    if (state_get(to, sp).kind == VALUE_UNKNOWN)
        move_stack(machine, to, address, depth);
    return known != to->registers.known || saved != to->saved || moved_at != to->moved_at ||
           turns_variable || has_new_choice || !values_equal(old_sp, state_get(to, sp));
}
