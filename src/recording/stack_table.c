#include "nios-gprof/recording/stack_table.h"

#include "nios-gprof/base/text.h"

void stack_table_deinit(struct stack_table *table)
{
    for (size_t i = 0; i < table->contexts.count; i++)
        free((char *)table->contexts.items[i].name);
    free(table->contexts.items);
    free(table->frames.items);
    index_table_deinit(&table->frame_index);
    index_table_deinit(&table->context_index);
    *table = (struct stack_table){0};
}

static bool is_same_context(const struct recorded_context *a, const struct recorded_context *b)
{
    return a->kind == b->kind && a->entry == b->entry && a->rate == b->rate &&
           (a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name);
}

uint32_t stack_table_root(struct stack_table *table, struct recorded_context context)
{
    uint32_t name_hash = context.name ? hash_bytes(context.name, strlen(context.name)) : 0;
    struct index_probe probe =
        index_table_probe(&table->context_index, hash_pair(context.entry, name_hash));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (is_same_context(&table->contexts.items[i], &context))
            return table->contexts.items[i].root;

    index_probe_add(&probe, table->contexts.count);
    context.name = context.name ? text_copy(context.name) : NULL;
    context.root = table->frames.count;
    *ARRAY_PUSH(&table->frames) = (struct recorded_frame){
        .address = ADDRESS_ROOT, .parent = NO_INDEX, .context = table->contexts.count};
    *ARRAY_PUSH(&table->contexts) = context;
    return context.root;
}

uint32_t stack_table_child(struct stack_table *table, uint32_t parent, uint64_t address)
{
    struct index_probe probe = index_table_probe(&table->frame_index, hash_pair(address, parent));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (table->frames.items[i].address == address && table->frames.items[i].parent == parent)
            return i;

    index_probe_add(&probe, table->frames.count);
    uint32_t context = table->frames.items[parent].context;
    *ARRAY_PUSH(&table->frames) =
        (struct recorded_frame){.address = address, .parent = parent, .context = context};
    return table->frames.count - 1;
}

uint32_t stack_table_add(struct stack_table *table, uint32_t root, const uint64_t *addresses,
                         size_t depth, uint64_t samples)
{
    uint32_t frame = root;
    while (depth-- > 0)
        frame = stack_table_child(table, frame, addresses[depth]);
    table->frames.items[frame].samples += samples;
    return frame;
}

void stack_table_add_pc(struct stack_table *table, uint32_t root, uint64_t address,
                        uint64_t samples)
{
    const uint64_t stack[] = {address, ADDRESS_INCOMPLETE};
    stack_table_add(table, root, stack, address == ADDRESS_ASLEEP ? 1 : 2, samples);
}

void stack_table_set_rate(struct stack_table *table, double rate)
{
    for (size_t i = 0; i < table->contexts.count; i++)
        table->contexts.items[i].rate = rate;
}

uint64_t stack_table_samples(const struct stack_table *table)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < table->frames.count; i++)
        samples += table->frames.items[i].samples;
    return samples;
}

static uint64_t shifted(uint64_t address, uint64_t offset, uint64_t mask)
{
    return address >= ADDRESS_ASLEEP ? address : (address - offset) & mask;
}

void stack_table_merge(struct stack_table *into, const struct stack_table *from, uint64_t offset,
                       uint64_t mask)
{
    into->has_callers |= from->has_callers;
    into->exact |= from->exact;
    uint32_t *merged = NEW_ARRAY(uint32_t, from->frames.count);
    for (size_t i = 0; i < from->frames.count; i++) {
        const struct recorded_frame *frame = &from->frames.items[i];
        if (frame->parent == NO_INDEX) {
            struct recorded_context context = from->contexts.items[frame->context];
            context.entry = shifted(context.entry, offset, mask);
            merged[i] = stack_table_root(into, context);
        } else {
            merged[i] = stack_table_child(into, merged[frame->parent],
                                          shifted(frame->address, offset, mask));
        }
        into->frames.items[merged[i]].samples += frame->samples;
        into->frames.items[merged[i]].calls += frame->calls;
    }
    free(merged);
}
