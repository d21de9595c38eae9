#include "src/source/sampled_stacks.h"

static uint32_t root_for(struct stack_table *table, const struct image *image,
                         const struct vector_table *vectors, const struct call_stack *stack,
                         struct sample_context sample)
{
    struct recorded_context context = {CONTEXT_MAIN, NULL, NO_ADDRESS, .rate = sample.rate};
    char *vector = NULL;
    uint64_t handler;
    if (sample.exception &&
        (stack->root != ROOT_INTERRUPT ||
         (vector_handler(image, vectors, sample.exception, &handler) && handler == stack->entry))) {
        context.kind = CONTEXT_INTERRUPT;
        context.name = vector = vector_name(image, vectors, sample.exception);
    } else if (stack->root == ROOT_INTERRUPT) {
        context.kind = CONTEXT_INTERRUPT;
        context.entry = stack->entry;
    } else if (sample.task || stack->root == ROOT_TASK) {
        context.kind = CONTEXT_TASK;
        context.name = sample.task;
        context.entry = sample.task ? NO_ADDRESS : stack->entry;
    }
    uint32_t root = stack_table_root(table, context);
    free(vector);
    return root;
}

uint32_t sampled_stack_add(struct stack_table *table, const struct image *image,
                           const struct vector_table *vectors, const struct call_stack *stack,
                           struct sample_context context, uint64_t samples)
{
    uint32_t frame = root_for(table, image, vectors, stack, context);
    table->has_callers = true;
    if (stack->root == ROOT_UNKNOWN)
        frame = stack_table_child(table, frame, ADDRESS_INCOMPLETE);
    if (!stack->is_asleep)
        return stack_table_add(table, frame, stack->addresses, stack->depth, samples);
    frame = stack_table_add(table, frame, stack->addresses, stack->depth, 0);
    return stack_table_add(table, frame, &(uint64_t){ADDRESS_ASLEEP}, 1, samples);
}
