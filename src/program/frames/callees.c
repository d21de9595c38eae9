#include "src/program/frames/callees.h"

enum { MAX_TAIL_CALLEES = 16, MAX_STRAIGHT_STEPS = 128 };

void callees_init(struct callees *callees, const struct image *image, struct call_index *calls)
{
    *callees = (struct callees){
        .image = image,
        .calls = calls,
        .instructions = instruction_index_create(image),
        .machine = {image->isa,
                    image->isa ? image->isa->registers(&image->target) : NULL,
                    {.target = &image->target, .memory = &image->memory}},
        .functions = NEW_ZEROED(struct callee, image->function_count),
    };
}

void callees_deinit(struct callees *callees)
{
    instruction_index_destroy(callees->instructions);
    free(callees->functions);
}

/* Looks for a return in the function, or in those that it leaves to. */
static void find_return(struct callees *callees, uint32_t function, struct callee *callee)
{
    const struct image *image = callees->image;
    uint32_t queue[MAX_TAIL_CALLEES] = {function};
    for (size_t next = 0, count = 1; next < count && !callee->may_return; next++) {
        uint32_t extent = image->functions[queue[next]].extent;
        callee->may_return = extent == NO_INDEX;
        for (; extent != NO_INDEX; extent = image->extents[extent].next) {
            struct static_calls made = call_index_of_extent(callees->calls, extent);
            callee->may_return |= made.may_return;
            callee->popped_bytes = MAX(callee->popped_bytes, made.popped_bytes);
            for (size_t i = 0; i < made.count && !callee->may_return; i++) {
                enum call_kind kind = made.items[i].kind;
                if (kind == CALL_INDIRECT_TAIL || (kind == CALL_TAIL && count == MAX_TAIL_CALLEES))
                    callee->may_return = true;
                else if (kind == CALL_TAIL)
                    queue[count++] = made.items[i].callee;
            }
        }
    }
}

struct callee callee_of(struct callees *callees, uint32_t function)
{
    const struct image *image = callees->image;
    struct callee *callee = &callees->functions[function];
    if (!callee->is_known) {
        callee->is_known = true;
        callee->is_frame_helper =
            image->functions[function].extent != NO_INDEX &&
            symbol_fits(image->isa->frame_helper_names, image->functions[function].symbol);
        find_return(callees, function, callee);
    }
    return *callee;
}

static bool moves_stack(const struct machine *machine, const struct machine_state *state,
                        const struct instruction *instruction)
{
    struct machine_state after = *state;
    state_execute(machine, &after, instruction);
    return instruction->control == CONTROL_NONE &&
           state_depth(machine, &after) != state_depth(machine, state);
}

bool run_straight(struct callees *callees, uint64_t address, struct machine_state *state,
                  struct straight_run *run)
{
    const struct machine *machine = &callees->machine;
    struct instruction instruction, slot;
    *run = (struct straight_run){0};
    for (int step = 0; step < MAX_STRAIGHT_STEPS; step++) {
        if (!instruction_at(callees->instructions, address, &instruction))
            return false;
        struct execution execution = {0};
        enum control control = instruction.condition ? CONTROL_NONE : instruction.control;
        if (!instruction.condition)
            execution = state_execute(machine, state, &instruction);
        else
            run->skipped_stack_change |= moves_stack(machine, state, &instruction);
        if (instruction.delay_slot_bytes &&
            instruction_at(callees->instructions, address + instruction.size, &slot) &&
            !slot.condition)
            state_execute(machine, state, &slot);
        run->deepest = MAX(run->deepest, state_depth(machine, state));
        run->destination = execution.destination;
        address = control == CONTROL_JUMP ? instruction.target : instruction_end(&instruction);

        if (control == CONTROL_CALL) {
            state->registers.known &= ~(execution.clobbered | REGISTER(instruction.link));
            run->made_calls = true;
        } else if (control == CONTROL_RETURN ||
                   (control != CONTROL_NONE && instruction.is_indirect)) {
            run->returned = control == CONTROL_RETURN;
            return true;
        } else if (control != CONTROL_NONE && control != CONTROL_JUMP) {
            return false;
        }
    }
    return false;
}
