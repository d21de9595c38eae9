/* From recorded frames, which are instructions, to spans and to stacks of functions. */
#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/attribute/stages.h"

struct stack_reader {
    struct costs *costs;
    bool keep_addresses;
    struct index_table span_index, node_index;
};

static uint32_t function_of_address(const struct image *image, uint64_t address)
{
    return address == ADDRESS_INCOMPLETE ? image->incomplete
           : address == ADDRESS_ASLEEP   ? image->asleep
                                         : image_function_at(image, address);
}

/* Returns the function that has them. */
static uint32_t add_samples(struct stack_reader *reader, const struct recorded_frame *frame,
                            uint32_t context, double ticks)
{
    struct costs *costs = reader->costs;
    uint64_t address = MIN(frame->address, NO_ADDRESS - 1);
    struct index_probe probe = index_table_probe(&reader->span_index, hash_pair(address, context));
    uint32_t i;
    while ((i = index_probe_next(&probe)) != NO_INDEX &&
           (costs->spans.items[i].start != address || costs->spans.items[i].context != context))
        ;
    if (i == NO_INDEX) {
        index_probe_add(&probe, i = costs->spans.count);
        *ARRAY_PUSH(&costs->spans) =
            (struct span){.start = address,
                          .end = address + 1,
                          .function = function_of_address(costs->image, address),
                          .context = context};
    }
    costs->spans.items[i].samples += (double)frame->samples;
    costs->spans.items[i].ticks += ticks;
    return costs->spans.items[i].function;
}

static uint32_t node_of(struct stack_reader *reader, uint32_t context, uint32_t parent,
                        uint64_t site, uint32_t function)
{
    struct stacks *stacks = &reader->costs->stacks;
    uint64_t place = parent == NO_INDEX ? context : (uint64_t)parent << 32 | function;
    struct index_probe probe = index_table_probe(&reader->node_index, hash_pair(place, site));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        const struct stack_node *node = &stacks->nodes.items[i];
        if (node->parent == parent && node->site == site && node->function == function &&
            node->context == context)
            return i;
    }
    index_probe_add(&probe, stacks->nodes.count);
    *ARRAY_PUSH(&stacks->nodes) = (struct stack_node){
        .site = site, .parent = parent, .function = function, .context = context};
    return stacks->nodes.count - 1;
}

static uint32_t root_of(struct stack_reader *reader, uint32_t context)
{
    const struct costs *costs = reader->costs;
    bool is_interrupt = costs->contexts.items[context].kind == CONTEXT_INTERRUPT;
    return node_of(reader, context, NO_INDEX, NO_ADDRESS,
                   is_interrupt ? costs->image->interrupt : NO_INDEX);
}

static void add_leaf(struct stack_reader *reader, struct stack_leaf leaf)
{
    struct stacks *stacks = &reader->costs->stacks;
    stacks->nodes.items[leaf.node].self += leaf.ticks;
    if (reader->keep_addresses && leaf.ticks > 0)
        *ARRAY_PUSH(&stacks->leaves) = leaf;
}

static void add_binned_stacks(struct stack_reader *reader)
{
    const struct costs *costs = reader->costs;
    for (size_t i = 0; i < costs->spans.count; i++) {
        const struct span *span = &costs->spans.items[i];
        uint32_t node = root_of(reader, span->context);
        node = node_of(reader, span->context, node, NO_ADDRESS, costs->image->incomplete);
        node = node_of(reader, span->context, node, NO_ADDRESS, span->function);
        add_leaf(reader, (struct stack_leaf){span->start, span->ticks, node, .split = true});
    }
}

static void add_frames(struct stack_reader *reader, const uint32_t *contexts)
{
    struct costs *costs = reader->costs;
    const struct stack_table *table = &costs->recording->stacks;
    uint32_t *nodes = NEW_ARRAY(uint32_t, table->frames.count);
    for (size_t i = 0; i < table->frames.count; i++) {
        const struct recorded_frame *frame = &table->frames.items[i];
        uint32_t context = contexts[frame->context], parent = frame->parent;
        if (context == NO_INDEX)
            continue;
        double ticks = (double)frame->samples *
                       ticks_per_sample(costs, table->contexts.items[frame->context].rate);
        uint32_t function = frame->samples > 0 ? add_samples(reader, frame, context, ticks)
                                               : function_of_address(costs->image, frame->address);
        if (!costs->measured)
            continue;

        uint32_t node;
        if (parent == NO_INDEX) {
            nodes[i] = root_of(reader, context);
            if (frame->samples == 0)
                continue;
            node = node_of(reader, context, nodes[i], NO_ADDRESS, function);
        } else if (frame[-1].parent == parent &&
                   costs->stacks.nodes.items[nodes[i - 1]].function == function) {
            node = nodes[i] = nodes[i - 1]; /* the next instruction of a trace */
        } else {
            uint64_t site = table->frames.items[parent].address;
            node = nodes[i] = node_of(reader, context, nodes[parent],
                                      site < ADDRESS_ASLEEP ? site : NO_ADDRESS, function);
        }
        costs->stacks.nodes.items[node].calls += costs->exact ? frame->calls : 0;
        add_leaf(reader, (struct stack_leaf){frame->address, ticks, .node = node});
    }
    free(nodes);
}

/* The call or jump that holds a site, or NULL. */
static const struct static_call *call_at(const struct costs *costs, uint64_t site)
{
    const struct static_call *call = call_index_last_up_to(costs->calls, site);
    return call && (site == call->address || site < call->return_address) ? call : NULL;
}

/* A sampler sees no tail call: its source worked that frame out from the code. */
static void identify_call(const struct costs *costs, struct site_arc *site)
{
    const struct static_call *call = call_at(costs, site->address);
    if (!call)
        return;
    site->address = call->address;
    site->arc.kind = arc_kind_of(call);
    if (call_is_tail(call) && !costs->exact)
        site->arc.origin = ORIGIN_INFERRED;
}

static void add_arcs(struct costs *costs, bool keep_sites)
{
    const struct stack_node *nodes = costs->stacks.nodes.items;
    struct site_arcs sites = {0};
    ARRAY_RESERVE(&sites, 1);
    struct index_table index = {0};
    for (const struct stack_node *node = nodes; node < nodes + costs->stacks.nodes.count; node++) {
        uint32_t caller = node->parent == NO_INDEX ? NO_INDEX : nodes[node->parent].function;
        if (caller == NO_INDEX)
            continue;
        struct index_probe probe = index_table_probe(&index, hash_pair(node->site, node->function));
        uint32_t i;
        while ((i = index_probe_next(&probe)) != NO_INDEX &&
               (sites.items[i].address != node->site || sites.items[i].arc.caller != caller ||
                sites.items[i].arc.callee != node->function))
            ;
        if (i == NO_INDEX) {
            index_probe_add(&probe, i = sites.count);
            *ARRAY_PUSH(&sites) =
                (struct site_arc){node->site, {.caller = caller, .callee = node->function}};
        }
        sites.items[i].arc.count += node->calls;
    }
    SORT_BY(sites.items, sites.count, address);
    for (size_t i = 0; i < sites.count; i++) {
        identify_call(costs, &sites.items[i]);
        sites.items[i].arc.rank = i;
        *ARRAY_PUSH(&costs->arcs) = sites.items[i].arc;
        if (keep_sites)
            *ARRAY_PUSH(&costs->sites) = sites.items[i];
    }
    arcs_merge(&costs->arcs, keep_sites ? &costs->sites : NULL);
    index_table_deinit(&index);
    free(sites.items);
}

void attribute_stacks(struct costs *costs, const uint32_t *contexts, bool keep_addresses)
{
    struct stack_reader reader = {.costs = costs, .keep_addresses = keep_addresses};
    if (costs->measured)
        add_binned_stacks(&reader);
    add_frames(&reader, contexts);
    index_table_deinit(&reader.span_index);
    index_table_deinit(&reader.node_index);
    if (costs->measured)
        add_arcs(costs, keep_addresses);
}
