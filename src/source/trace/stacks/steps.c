#include "src/source/trace/stacks/steps.h"

static const struct step unlinked = {.followers = {{.block = NO_INDEX}, {.block = NO_INDEX}}};

void steps_init(struct steps *steps, struct shadow *shadow)
{
    *steps = (struct steps){.shadow = shadow};
    *ARRAY_PUSH(&steps->all) = unlinked;
}

void steps_deinit(struct steps *steps)
{
    free(steps->all.items);
    index_table_deinit(&steps->index);
}

uint32_t steps_find(struct steps *steps, struct position from, uint32_t block)
{
    struct index_probe probe = index_table_probe(
        &steps->index, hash_pair((uint64_t)from.activation << 32 | from.instruction, block));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (steps->all.items[i].block == block && position_equals(steps->all.items[i].from, from))
            return i;

    const struct trace_code *code = steps->shadow->code;
    struct block run = code->blocks.items[block];
    struct move move;
    if (!shadow_move(steps->shadow, from, run.first, &move))
        return NO_STEP;
    struct step step = unlinked;
    step.block = block;
    step.called = move.called;
    step.from = from;
    step.first = step.to = move.to;
    for (uint32_t i = 0; i < run.count; i++) {
        if (i > 0 &&
            !shadow_move(steps->shadow, step.to, code->members.items[run.members + i], &move))
            return NO_STEP;
        step.to = move.to;
        step.to.has_run = true;
    }
    index_probe_add(&probe, steps->all.count);
    *ARRAY_PUSH(&steps->all) = step;
    return steps->all.count - 1;
}

struct recorder {
    struct shadow *shadow;
    struct stack_table *table;
    uint64_t offset;
    ARRAY(uint32_t) frames; /* per activation: the parent of its instructions, or NO_INDEX */
    ARRAY(uint32_t) path;
};

static uint64_t recorded_address(const struct recorder *recorder, uint64_t address)
{
    return MIN(address + recorder->offset, ADDRESS_ASLEEP - 1);
}

static uint64_t address_of(const struct recorder *recorder, uint32_t instruction)
{
    return recorded_address(
        recorder, recorder->shadow->code->instructions.items[instruction].decoded.address);
}

static bool is_main(const struct trace_code *code, uint32_t function)
{
    return function != code->image->unknown &&
           strcmp(code->image->functions[function].symbol, "main") == 0;
}

static uint32_t root_frame(const struct recorder *recorder, const struct activation *root)
{
    const struct trace_code *code = recorder->shadow->code;
    struct recorded_context context = {.entry = address_of(recorder, root->entry)};
    if (root->kind == ACTIVATION_INTERRUPT || root->kind == ACTIVATION_ORPHAN_INTERRUPT) {
        context.kind = CONTEXT_INTERRUPT;
        context.entry = recorded_address(recorder, trace_code_handler(code, root->entry));
    } else if (root->kind == ACTIVATION_MAIN || !recorder->shadow->has_tasks ||
               (root->kind == ACTIVATION_ORPHAN && is_main(code, root->function))) {
        context.entry = NO_ADDRESS;
    } else {
        context.kind = CONTEXT_TASK;
        /* The outermost function that was seen names a task only if it can have no caller. */
        if (root->kind == ACTIVATION_ORPHAN &&
            (!root->is_private || !trace_code_never_returns(code, root->function)))
            context = (struct recorded_context){CONTEXT_TASK, "<unknown>", .entry = NO_ADDRESS};
    }
    uint32_t frame = stack_table_root(recorder->table, context);
    return root->kind >= ACTIVATION_ORPHAN
               ? stack_table_child(recorder->table, frame, ADDRESS_INCOMPLETE)
               : frame;
}

static uint32_t frame_of(struct recorder *recorder, uint32_t activation)
{
    const struct activation *all = recorder->shadow->activations.items;
    ARRAY_RESERVE(&recorder->frames, recorder->shadow->activations.count);
    while (recorder->frames.count < recorder->shadow->activations.count)
        *ARRAY_PUSH(&recorder->frames) = NO_INDEX;
    uint32_t *frames = recorder->frames.items;
    for (uint32_t i = activation; i != NO_INDEX && frames[i] == NO_INDEX; i = all[i].parent)
        *ARRAY_PUSH(&recorder->path) = i;
    while (recorder->path.count > 0) {
        uint32_t i = recorder->path.items[--recorder->path.count];
        frames[i] = all[i].parent == NO_INDEX
                        ? root_frame(recorder, &all[i])
                        : stack_table_child(recorder->table, frames[all[i].parent],
                                            recorded_address(recorder, all[i].site));
    }
    return frames[activation];
}

static struct recorded_frame *frame_at(struct recorder *recorder, uint32_t activation,
                                       uint32_t instruction)
{
    uint32_t frame = stack_table_child(recorder->table, frame_of(recorder, activation),
                                       address_of(recorder, instruction));
    return &recorder->table->frames.items[frame];
}

static void record_calls(struct recorder *recorder, uint32_t called, uint64_t count)
{
    if (called != NO_INDEX && count > 0)
        frame_at(recorder, called, recorder->shadow->activations.items[called].entry)->calls +=
            count;
}

static void record_step(struct recorder *recorder, const struct step *step)
{
    const struct trace_code *code = recorder->shadow->code;
    struct block run = code->blocks.items[step->block];
    struct move move = {.to = step->first};
    record_calls(recorder, step->called, step->count);
    for (uint32_t i = 0; i < run.count; i++) {
        uint32_t instruction = code->members.items[run.members + i];
        move.to.has_run = true;
        if (i > 0 && shadow_move(recorder->shadow, move.to, instruction, &move))
            record_calls(recorder, move.called, step->count);
        frame_at(recorder, move.to.activation, instruction)->samples += step->count;
    }
}

void steps_record(const struct steps *steps, struct stack_table *table, uint64_t offset)
{
    struct recorder recorder = {.shadow = steps->shadow, .table = table, .offset = offset};
    stack_table_deinit(table);
    table->exact = true;
    table->has_callers = steps->shadow->code->image->isa != NULL;
    for (size_t i = 0; i < steps->all.count; i++)
        if (steps->all.items[i].count > 0)
            record_step(&recorder, &steps->all.items[i]);
    for (uint32_t i = 0; i < steps->shadow->activations.count; i++)
        record_calls(&recorder, i, steps->shadow->activations.items[i].interrupts);
    free(recorder.frames.items);
    free(recorder.path.items);
}
