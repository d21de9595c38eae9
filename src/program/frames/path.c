#include "src/program/frames/path.h"

#include "nios-gprof/base/sort.h"

uint32_t position_at(const struct function_code *code, uint64_t address)
{
    const struct position *positions = code->positions.items;
    size_t at = LOWER_BOUND(positions, code->positions.count, instruction.address, address);
    return at < code->positions.count && positions[at].instruction.address == address ? (uint32_t)at
                                                                                      : NO_INDEX;
}

static void add_extent(struct function_code *code, uint32_t extent)
{
    struct callees *callees = code->callees;
    const struct extent *bounds = &callees->image->extents[extent];
    struct static_calls made = call_index_of_extent(callees->calls, extent);
    struct instructions list =
        instructions_between(callees->instructions, bounds->start, bounds->end);
    for (size_t i = 0, call = 0; i < list.count; i++) {
        while (call < made.count && made.items[call].address < list.items[i].address)
            call++;
        bool is_listed = call < made.count && made.items[call].address == list.items[i].address;
        *ARRAY_PUSH(&code->positions) = (struct position){
            .instruction = list.items[i], .callee = is_listed ? made.items[call].callee : NO_INDEX};
    }
}

static int compare_positions(const void *left, const void *right)
{
    return COMPARE(((const struct position *)left)->instruction.address,
                   ((const struct position *)right)->instruction.address);
}

void function_code_init(struct function_code *code, struct callees *callees, uint32_t function)
{
    const struct image *image = callees->image;
    uint32_t first = image->functions[function].extent;
    *code = (struct function_code){callees, callees->machine, function, {0}};
    code->machine.code.start = image->extents[first].start;
    code->machine.code.end = image->extents[first].end;
    for (uint32_t extent = first; extent != NO_INDEX; extent = image->extents[extent].next)
        add_extent(code, extent);
    if (image->extents[first].next != NO_INDEX && code->positions.count > 0)
        qsort(code->positions.items, code->positions.count, sizeof(struct position),
              compare_positions);

    for (size_t i = 0; i < code->positions.count; i++) {
        const struct instruction *instruction = &code->positions.items[i].instruction;
        uint32_t target = instruction->target ? position_at(code, instruction->target) : NO_INDEX;
        if (target != NO_INDEX)
            code->positions.items[target].is_target = true;
    }
}

void path_start(struct path *path, uint32_t at, const struct machine_state *state)
{
    path->at = at;
    path->state = *state;
    path->condition = 0;
    path->last_call = NO_INDEX;
}

void path_end_condition(const struct function_code *code, struct path *path)
{
    if (path->condition)
        state_merge(&code->machine, &path->state, &path->skipped,
                    code->positions.items[path->at].instruction.address);
    path->condition = 0;
}

static bool is_own(const struct function_code *code, uint64_t address)
{
    return image_function_at(code->callees->image, address) == code->function;
}

static bool is_hook(const struct function_code *code, uint32_t function)
{
    return function != NO_INDEX && code->callees->image->functions[function].flags & FUNCTION_HOOK;
}

static void depart_within(const struct function_code *code, uint64_t address, struct step *step)
{
    step->target = position_at(code, address);
    step->departure = step->target == NO_INDEX ? DEPARTS_UNDECODED : DEPARTS_WITHIN;
}

static void depart_through(const struct function_code *code, struct step *step)
{
    const struct isa *isa = code->machine.isa;
    uint64_t address = isa_code_address(isa, step->destination.number << isa->code_pointer_shift,
                                        code->machine.code.start);
    if (step->destination.kind != VALUE_CONSTANT)
        return;
    struct instruction stub;
    if (isa->nameless_stubs_symbol && !is_own(code, address) &&
        instruction_at(code->callees->instructions, address, &stub) && stub.control == CONTROL_JUMP)
        address = stub.target;
    if (is_own(code, address))
        depart_within(code, address, step);
}

/* Leaves `step->state` as the callee returns it, if the callee is worth running and that works. */
static bool run_callee(const struct function_code *code, const struct position *position,
                       struct step *step)
{
    const struct image *image = code->callees->image;
    const struct register_map *map = code->machine.map;
    const struct instruction *instruction = &position->instruction;
    if (position->callee == NO_INDEX || image->functions[position->callee].extent == NO_INDEX)
        return false;
    bool is_call = instruction->control == CONTROL_CALL;
    bool is_helper = callee_of(code->callees, position->callee).is_frame_helper;
    bool has_own_convention = is_hook(code, position->callee) ||
                              (instruction->link != map->link && instruction->link != NO_REGISTER);
    if (!is_helper && !(is_call && has_own_convention))
        return false;

    struct machine_state state = step->state;
    struct straight_run run;
    int64_t pushed = is_call ? map->pushed_bytes : 0;
    bool is_direct = image_function_at(image, instruction->target) == position->callee;
    state_release(&code->machine, &state, -pushed);
    if (!run_straight(code->callees,
                      is_direct ? instruction->target : image->functions[position->callee].address,
                      &state, &run))
        return false;
    /* One that goes on through a table is a call through it, or if jumped to, a switch. */
    bool reads_table = is_helper && !run.returned && run.destination.kind != VALUE_CONSTANT;
    if (reads_table && is_call)
        return false;
    step->departure = is_call       ? DEPARTS_BY_CALL
                      : reads_table ? DEPARTS_BY_SWITCH
                                    : DEPARTS_BY_RETURN;
    state_release(&code->machine, &state, pushed);
    /* The state has no room for a second copy of a register, on the stack or in another window. */
    for (uint64_t rest = map->preserved; rest; rest &= rest - 1) {
        unsigned number = (unsigned)__builtin_ctzll(rest);
        enum value_kind kind = state_get(&state, number).kind;
        if (kind == VALUE_STACKED || kind == VALUE_UNKNOWN)
            state_set(&state, number, state_get(&step->state, number));
    }
    step->state = state;
    step->destination = run.destination;
    step->runs_helper = is_helper;
    step->deepest = is_helper ? MAX(step->deepest, run.deepest) : step->deepest;
    return true;
}

static void take_jump(const struct function_code *code, const struct position *position,
                      struct step *step)
{
    const struct instruction *instruction = &position->instruction;
    const struct register_map *map = code->machine.map;
    step->departure = DEPARTS_BY_TAIL_CALL;
    if (!instruction->is_indirect && is_own(code, instruction->target)) {
        depart_within(code, instruction->target, step);
    } else if (run_callee(code, position, step)) {
        depart_through(code, step);
    } else if (instruction->is_indirect) {
        /* No compiler makes a tail call before it has taken its frame down. */
        if (instruction->control == CONTROL_SWITCH ||
            (step->depth > map->pushed_bytes &&
             position->callee == code->callees->image->indirect_child))
            step->departure = DEPARTS_BY_SWITCH;
        if (values_equal(step->destination, (struct value){map->link, VALUE_AT_ENTRY}))
            step->departure = DEPARTS_BY_RETURN;
        depart_through(code, step);
    }
}

/* True if it may come back, with `*after` as the state then. */
static bool take_call(const struct function_code *code, const struct position *position,
                      const struct execution *execution, struct step *step,
                      struct machine_state *after)
{
    const struct machine *machine = &code->machine;
    const struct instruction *instruction = &position->instruction;
    uint64_t back = instruction_end(instruction);
    struct value old_link = state_get(&step->state, machine->map->link);
    if (instruction->link != NO_REGISTER)
        state_set(&step->state, instruction->link,
                  (struct value){back >> machine->isa->code_pointer_shift, VALUE_CONSTANT});

    /* A way to read the program counter, a far jump, or a local subroutine. */
    if (!instruction->is_indirect && position->callee != code->function &&
        is_own(code, instruction->target)) {
        *after = step->state;
        after->registers.known &= ~execution->clobbered;
        state_release(machine, &step->state, -(int64_t)machine->map->pushed_bytes);
        depart_within(code, instruction->target, step);
        return instruction->target != back;
    }

    struct callee callee = {.may_return = true};
    if (position->callee != NO_INDEX)
        callee = callee_of(code->callees, position->callee);
    step->departure = DEPARTS_BY_CALL;
    if (!run_callee(code, position, step)) {
        step->state.registers.known &= ~execution->clobbered;
        state_release(machine, &step->state, callee.popped_bytes + execution->popped_bytes);
        if (is_hook(code, position->callee) && machine->map->hook_popped_bytes) {
            state_release(machine, &step->state, machine->map->hook_popped_bytes);
            state_set(&step->state, machine->map->link, old_link);
        }
    }
    *after = step->state;
    return callee.may_return || step->runs_helper;
}

static bool has_instruction(const struct function_code *code, uint32_t at, uint64_t address)
{
    return at < code->positions.count && code->positions.items[at].instruction.address == address;
}

/* Returns the index of what follows. */
static uint32_t run_delay_slot(const struct function_code *code, struct path *path,
                               struct step *step)
{
    const struct instruction *instruction = &code->positions.items[path->at].instruction;
    uint64_t address = instruction->address + instruction->size;
    uint32_t next = path->at + 1;
    for (; address < step->next_address && has_instruction(code, next, address); next++) {
        const struct instruction *slot = &code->positions.items[next].instruction;
        step->lowers_stack_freely |=
            state_execute(&code->machine, &path->state, slot).lowers_stack_freely;
        if (path->condition && !slot->condition)
            state_execute(&code->machine, &path->skipped, slot);
        address += slot->size;
    }
    return next;
}

/* A veneer may borrow a register by way of the stack. */
static void pass_veneer(const struct function_code *code, const struct position *position,
                        struct step *step)
{
    const struct image *image = code->callees->image;
    if (position->callee == NO_INDEX || position->instruction.is_indirect)
        return;
    uint32_t extent = image_extent_at(image, position->instruction.target);
    if (extent == NO_INDEX || image->extents[extent].function == position->callee ||
        image->functions[position->callee].flags & FUNCTION_IMPORT)
        return;
    struct instructions veneer = instructions_of_extent(code->callees->instructions, extent);
    struct machine_state state = step->state;
    for (size_t i = 0; i < veneer.count && veneer.items[i].control == CONTROL_NONE; i++) {
        state_execute(&code->machine, &state, &veneer.items[i]);
        step->deepest = MAX(step->deepest, state_depth(&code->machine, &state));
    }
}

static void transfer(const struct function_code *code, struct path *path,
                     const struct execution *execution, struct step *step)
{
    const struct position *position = &code->positions.items[path->at];
    enum control control = position->instruction.control;
    step->state = path->state;
    step->goes_on = false;
    pass_veneer(code, position, step);
    if (control == CONTROL_CALL)
        step->goes_on =
            take_call(code, position, execution, step, &path->state) && !position->never_returns;
    else if (control == CONTROL_JUMP || control == CONTROL_SWITCH)
        take_jump(code, position, step);
    else
        step->departure =
            control == CONTROL_RETURN ? DEPARTS_BY_RETURN : DEPARTS_BY_EXCEPTION_RETURN;

    if (step->goes_on && !path->condition) {
        path->last_call = step->runs_helper ? NO_INDEX : path->at;
    } else if (step->goes_on) {
        path_end_condition(code, path);
    } else if (path->condition) {
        path->state = path->skipped;
        path->condition = 0;
        step->goes_on = true;
    }
}

void path_step(const struct function_code *code, struct path *path, struct step *step)
{
    const struct position *position = &code->positions.items[path->at];
    const struct instruction *instruction = &position->instruction;
    if (path->condition != instruction->condition) {
        path_end_condition(code, path);
        path->condition = instruction->condition;
        if (path->condition)
            path->skipped = path->state;
    }

    struct execution execution = state_execute(&code->machine, &path->state, instruction);
    step->execution = execution;
    step->departure = DEPARTS_NOT;
    step->destination = execution.destination;
    step->lowers_stack_freely = execution.lowers_stack_freely;
    step->runs_helper = false;
    step->goes_on = true;
    step->next_address = instruction_end(instruction);
    uint32_t next = run_delay_slot(code, path, step);
    step->depth = state_depth(&code->machine, &path->state);
    step->deepest = MAX(step->depth, execution.used_depth);

    if ((execution.changes_registers && !is_all_zeros(instruction)) ||
        instruction->control != CONTROL_NONE)
        path->last_call = NO_INDEX;
    if (control_transfers(instruction->control)) {
        transfer(code, path, &execution, step);
    } else if (instruction->control != CONTROL_NONE && !path->condition) {
        path->last_call = path->at;
        step->goes_on = !position->never_returns;
    } else if (instruction->ends_loop) {
        step->state = path->state;
        depart_within(code, instruction->target, step);
    }
    step->has_next = step->goes_on && has_instruction(code, next, step->next_address);
    if (step->has_next)
        path->at = next;
}
