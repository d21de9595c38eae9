#include "src/source/trace/stacks/shadow.h"

/* Each has a tree of its own, and memory must not follow the length of the trace. */
enum { MOST_PRIVATE_ORPHANS = 256 };
enum { DEEPEST_TASK_SWITCH = 64 };

void shadow_deinit(struct shadow *shadow)
{
    free(shadow->activations.items);
    index_table_deinit(&shadow->index);
}

static const struct traced_instruction *instruction_of(const struct shadow *shadow, uint32_t index)
{
    return &shadow->code->instructions.items[index];
}

static uint32_t add_activation(struct shadow *shadow, struct activation added)
{
    added.function = instruction_of(shadow, added.entry)->function;
    added.is_stub = added.parent != NO_INDEX && trace_code_is_stub(shadow->code, added.entry);
    added.landing = NO_ADDRESS;
    added.interrupts = 0;
    *ARRAY_PUSH(&shadow->activations) = added;
    return shadow->activations.count - 1;
}

static uint32_t find_activation(struct shadow *shadow, struct activation wanted)
{
    struct index_probe probe = index_table_probe(
        &shadow->index, hash_pair(wanted.site, (uint64_t)wanted.parent << 32 | wanted.entry));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        const struct activation *known = &shadow->activations.items[i];
        /* One that was made a task's root since then has lost its parent. */
        if (known->site == wanted.site && known->entry == wanted.entry &&
            known->parent == wanted.parent && known->kind == wanted.kind)
            return i;
    }
    index_probe_add(&probe, shadow->activations.count);
    return add_activation(shadow, wanted);
}

static struct activation parentless(enum activation_kind kind, uint32_t entry)
{
    return (struct activation){
        .return_address = NO_ADDRESS, .parent = NO_INDEX, .entry = entry, .kind = kind};
}

struct position shadow_root(struct shadow *shadow, enum activation_kind kind, uint32_t instruction)
{
    shadow->has_tasks |= kind == ACTIVATION_TASK;
    return position_before(find_activation(shadow, parentless(kind, instruction)), instruction);
}

static struct position private_orphan(struct shadow *shadow, uint32_t instruction)
{
    struct activation orphan = parentless(ACTIVATION_ORPHAN, instruction);
    orphan.is_private = true;
    return position_before(add_activation(shadow, orphan), instruction);
}

struct position shadow_orphan(struct shadow *shadow, uint32_t instruction)
{
    if (shadow->private_orphans == MOST_PRIVATE_ORPHANS)
        return shadow_root(shadow, ACTIVATION_ORPHAN, instruction);
    shadow->private_orphans++;
    return private_orphan(shadow, instruction);
}

const struct traced_instruction *shadow_decider(const struct shadow *shadow, struct position at)
{
    if (!at.has_run && !instruction_of(shadow, at.instruction)->is_outside)
        return NULL;
    return instruction_of(shadow, at.branch != NO_INDEX ? at.branch : at.instruction);
}

bool shadow_goes_anywhere(const struct shadow *shadow, struct position at)
{
    const struct traced_instruction *decider = shadow_decider(shadow, at);
    if (!decider || (decider->decoded.delay_slot_bytes && at.branch == NO_INDEX))
        return false;
    enum control control = decider->decoded.control;
    return decider->is_outside || decider->decoded.is_indirect || control == CONTROL_SWITCH ||
           control == CONTROL_RETURN || control == CONTROL_EXCEPTION_RETURN;
}

struct activation *shadow_base(const struct shadow *shadow, uint32_t activation)
{
    struct activation *base = &shadow->activations.items[activation];
    while (base->kind == ACTIVATION_JUMPED_TO)
        base = &shadow->activations.items[base->parent];
    return base;
}

static struct move move_to(uint32_t activation, uint32_t next)
{
    return (struct move){.to = position_before(activation, next), .called = NO_INDEX};
}

/* A jump into the middle of a function is no call, and neither is the way into a stub. */
static struct move enter(struct shadow *shadow, struct activation callee)
{
    uint32_t entered = find_activation(shadow, callee);
    const struct traced_instruction *first = instruction_of(shadow, callee.entry);
    struct move move = move_to(entered, callee.entry);
    if (!shadow->activations.items[entered].is_stub &&
        (callee.kind == ACTIVATION_CALLED || first->is_entry || first->is_outside))
        move.called = entered;
    if (callee.kind == ACTIVATION_CALLED &&
        trace_code_is_setjmp(shadow->code, first->decoded.address))
        shadow->activations.items[callee.parent].landing = callee.return_address;
    return move;
}

static struct move call(struct shadow *shadow, struct position from, uint32_t next)
{
    const struct traced_instruction *caller = shadow_decider(shadow, from);
    return enter(
        shadow,
        (struct activation){
            .site = caller->decoded.address,
            .return_address = caller->is_outside ? NO_ADDRESS : instruction_end(&caller->decoded),
            .parent = from.activation,
            .entry = next,
            .kind = ACTIVATION_CALLED,
        });
}

/* Functions that jump to one another in a ring would make the stack as long as the run. So a jump
   to one that is still waiting for the same return goes back to its activation. */
static uint32_t waiting_activation(const struct shadow *shadow, uint32_t activation,
                                   uint32_t function)
{
    const struct activation *all = shadow->activations.items;
    for (; all[activation].function != function; activation = all[activation].parent)
        if (all[activation].kind != ACTIVATION_JUMPED_TO)
            return NO_INDEX;
    return activation;
}

struct move shadow_jump(struct shadow *shadow, struct position from, uint32_t next)
{
    const struct traced_instruction *target = instruction_of(shadow, next);
    const struct traced_instruction *jump = shadow_decider(shadow, from);
    struct activation callee = shadow->activations.items[from.activation];
    if (target->function == jump->function && target->is_outside == jump->is_outside)
        return move_to(from.activation, next);

    /* Its return to a caller outside the image would not be seen. */
    const struct activation *base = shadow_base(shadow, from.activation);
    if (target->is_outside && base->parent != NO_INDEX && base->return_address == NO_ADDRESS)
        return move_to(base->parent, next);

    if (!callee.is_stub)
        callee = (struct activation){.site = jump->decoded.address,
                                     .return_address = NO_ADDRESS,
                                     .parent = from.activation,
                                     .kind = ACTIVATION_JUMPED_TO};
    callee.entry = next;
    struct move move = enter(shadow, callee);
    if (callee.kind == ACTIVATION_JUMPED_TO &&
        !shadow->activations.items[move.to.activation].is_stub) {
        uint32_t waiting = waiting_activation(shadow, callee.parent, target->function);
        if (waiting != NO_INDEX)
            move.to.activation = waiting;
    }
    return move;
}

static bool try_return(struct shadow *shadow, struct position from, uint32_t next,
                       struct move *move)
{
    const struct activation *base = shadow_base(shadow, from.activation);
    const struct traced_instruction *target = instruction_of(shadow, next);
    if (base->parent == NO_INDEX)
        return false;
    /* Outside the image, calls are not seen, and neither is where they would return to. */
    if (base->return_address != target->decoded.address &&
        (base->return_address != NO_ADDRESS || !target->is_outside ||
         shadow_decider(shadow, from)->decoded.control != CONTROL_RETURN))
        return false;
    *move = move_to(base->parent, next);
    return move->is_return = true;
}

/* A C++ function calls these when it has cleaned up and passes an exception on. */
static bool passes_exception_on(const struct shadow *shadow, const struct activation *callee)
{
    return callee && (trace_code_is_named(shadow->code, callee->function, "_Unwind_Resume") ||
                      trace_code_is_named(shadow->code, callee->function, "__cxa_end_cleanup"));
}

/* The helpers that compilers call for a switch return to one of its cases. */
static bool try_return_to_case(struct shadow *shadow, struct position from, uint32_t next,
                               struct move *move)
{
    const struct activation *base = shadow_base(shadow, from.activation);
    const struct traced_instruction *target = instruction_of(shadow, next);
    struct instruction call;
    if (base->parent == NO_INDEX || target->is_entry || target->is_outside ||
        shadow->activations.items[base->parent].function != target->function ||
        passes_exception_on(shadow, base) || trace_code_follows_call(shadow->code, next, &call))
        return false;
    *move = move_to(base->parent, next);
    return true;
}

static bool move_from_outside(struct shadow *shadow, struct position from, uint32_t next,
                              struct move *move)
{
    const struct traced_instruction *target = instruction_of(shadow, next);
    if (target->is_outside)
        *move = move_to(from.activation, next);
    else if (try_return(shadow, from, next, move))
        return true;
    else if (target->is_entry)
        *move = call(shadow, from, next);
    return target->is_outside || target->is_entry;
}

static bool move_by_transfer(struct shadow *shadow, struct position from, uint32_t next,
                             struct move *move)
{
    const struct traced_instruction *decider = shadow_decider(shadow, from);
    const struct traced_instruction *target = instruction_of(shadow, next);
    enum control control = decider->decoded.control;
    bool is_direct =
        (control == CONTROL_CALL || control == CONTROL_JUMP) && !decider->decoded.is_indirect;
    bool has_name = target->function != shadow->code->image->unknown;
    bool is_local = has_name && target->function == decider->function && !target->is_entry;
    if (!control_transfers(control) ||
        (is_direct && decider->decoded.target != target->decoded.address))
        return false;

    /* A call within a function is a long jump, or a way to read the program counter. */
    if (control == CONTROL_CALL) {
        bool reads_pc =
            target->decoded.address == instruction_end(&decider->decoded) && !target->is_entry;
        *move = is_local || reads_pc ? move_to(from.activation, next) : call(shadow, from, next);
        return true;
    }
    bool is_jump = is_direct || (control == CONTROL_SWITCH && is_local);
    if (!is_jump && try_return(shadow, from, next, move))
        return true;
    if (is_jump || shadow->activations.items[from.activation].is_stub ||
        ((control == CONTROL_JUMP || control == CONTROL_SWITCH) &&
         (is_local || target->is_entry || !has_name ||
          waiting_activation(shadow, from.activation, target->function) != NO_INDEX))) {
        *move = shadow_jump(shadow, from, next);
        return true;
    }
    return control != CONTROL_EXCEPTION_RETURN && try_return_to_case(shadow, from, next, move);
}

bool shadow_move(struct shadow *shadow, struct position from, uint32_t next, struct move *move)
{
    *move = (struct move){.to = from, .called = NO_INDEX};
    const struct traced_instruction *decider = shadow_decider(shadow, from);
    if (!decider)
        return next == from.instruction;
    if (decider->is_outside)
        return move_from_outside(shadow, from, next, move);

    const struct instruction *last = &instruction_of(shadow, from.instruction)->decoded;
    const struct instruction *branch = &decider->decoded;
    uint64_t address = instruction_of(shadow, next)->decoded.address, end = instruction_end(branch);
    if (address == last->address + last->size && address < end) {
        move->to = (struct position){
            from.activation, next, from.branch != NO_INDEX ? from.branch : from.instruction, false};
        return true;
    }
    if ((address == end && (!control_transfers(branch->control) || branch->condition)) ||
        (branch->ends_loop && address == branch->target)) {
        *move = shadow_jump(shadow, from, next);
        return true;
    }
    if (move_by_transfer(shadow, from, next, move))
        return true;
    /* It has a repeat prefix, or a handler has dealt with its fault. */
    *move = move_to(from.activation, next);
    move->to.branch = next == from.instruction ? from.branch : NO_INDEX;
    struct instruction recursion;
    return move->is_repeat = (address == branch->address || next == from.instruction) &&
                             (branch->control != CONTROL_RETURN ||
                              !trace_code_follows_call(shadow->code, next, &recursion));
}

bool shadow_can_resume(struct shadow *shadow, struct position position, uint32_t next)
{
    const struct traced_instruction *decider = shadow_decider(shadow, position);
    const struct traced_instruction *target = instruction_of(shadow, next);
    struct move move;
    /* A call through a pointer would explain any address. */
    if (decider && decider->decoded.control == CONTROL_CALL && decider->decoded.is_indirect &&
        !target->is_entry && !target->is_outside &&
        target->decoded.address != instruction_end(&decider->decoded))
        return false;
    return shadow_move(shadow, position, next, &move) && !move.is_repeat;
}

bool shadow_unwind(const struct shadow *shadow, struct position *position, uint32_t next,
                   enum unwinding how, size_t depth)
{
    const struct traced_instruction *target = instruction_of(shadow, next);
    const struct activation *callee = NULL;
    uint64_t address = target->decoded.address;
    for (uint32_t index = position->activation; index != NO_INDEX && depth-- > 0;
         index = callee->parent) {
        const struct activation *activation = &shadow->activations.items[index];
        if (how == UNWIND_TO_CALL
                ? activation->landing == address || (callee && callee->return_address == address &&
                                                     !passes_exception_on(shadow, callee))
                : activation->function == target->function &&
                      !passes_exception_on(shadow, callee)) {
            *position = position_before(index, next);
            return true;
        }
        callee = activation;
    }
    return false;
}

bool shadow_return_from_orphan(struct shadow *shadow, struct position *position, uint32_t next)
{
    struct activation *base = shadow_base(shadow, position->activation);
    struct instruction call;
    if (base->kind != ACTIVATION_ORPHAN)
        return false;
    bool is_known = trace_code_follows_call(shadow->code, next, &call);
    if (!is_known && !instruction_of(shadow, next)->is_outside)
        return false;
    /* Otherwise functions lie between the two that left by a tail jump, or by longjmp. */
    if (!base->is_private || !is_known ||
        (!call.is_indirect &&
         call_index_destination(shadow->code->calls, call.target) != base->function)) {
        *position = shadow_orphan(shadow, next);
        return true;
    }
    size_t orphan = base - shadow->activations.items;
    *position = private_orphan(shadow, next);
    base = &shadow->activations.items[orphan];
    base->kind = ACTIVATION_CALLED;
    base->is_private = false;
    base->parent = position->activation;
    base->site = call.address;
    base->return_address = instruction_end(&call);
    return true;
}

bool shadow_detach_task(struct shadow *shadow, uint32_t activation, uint32_t above,
                        struct position *starter)
{
    struct activation *all = shadow->activations.items, *task = NULL;
    for (unsigned depth = 0; activation != above && all[activation].parent != NO_INDEX; depth++) {
        struct instruction start;
        if (depth == DEEPEST_TASK_SWITCH)
            return false;
        if (!task && instruction_at(shadow->code->decoder, all[activation].site, &start) &&
            start.is_indirect && trace_code_never_returns(shadow->code, all[activation].function))
            task = &all[activation];
        activation = all[activation].parent;
    }
    if (!task || (activation != above && all[activation].kind != ACTIVATION_MAIN))
        return false;
    *starter = position_before(task->parent, all[task->parent].entry);
    task->kind = ACTIVATION_TASK;
    task->parent = NO_INDEX;
    task->return_address = NO_ADDRESS;
    return shadow->has_tasks = true;
}
