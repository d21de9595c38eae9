#include "src/program/depth/call_graph.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/pointer_targets.h"
#include "nios-gprof/program/vectors.h"

enum { MAX_POINTER_EDGES = 1 << 23 };

static void add_calls(struct call_graph *graph, uint32_t function, uint32_t extent)
{
    struct static_calls made = call_index_of_extent(graph->calls, extent);
    for (size_t i = 0; i < made.count; i++) {
        const struct static_call *call = &made.items[i];
        uint32_t depth;
        if (!frame_depth_at_call(graph->frames, call, &depth))
            continue;
        if (call->callee == graph->image->indirect_child)
            *ARRAY_PUSH(&graph->pointer_calls) =
                (struct pointer_call){call, function, depth, false};
        else
            *ARRAY_PUSH(&graph->edges) = (struct call_edge){call->address, function, call->callee,
                                                            depth, call_is_tail(call)};
    }
}

static void add_function(struct call_graph *graph, uint32_t function)
{
    const struct image *image = graph->image;
    uint32_t extent = image->functions[function].extent;
    if (extent == NO_INDEX)
        return;
    for (; extent != NO_INDEX; extent = image->extents[extent].next)
        add_calls(graph, function, extent);
    struct function_frame frame = frame_of_function(graph->frames, function);
    uint32_t next = frame.runs_into ? image_function_at(image, frame.runs_into) : function;
    if (next != function)
        *ARRAY_PUSH(&graph->edges) =
            (struct call_edge){frame.runs_into, function, next, frame.depth_at_end, true};
}

void call_graph_init(struct call_graph *graph, const struct image *image, struct call_index *calls)
{
    *graph = (struct call_graph){
        .image = image,
        .calls = calls,
        .frames = frame_index_create(image, calls),
        .first_edge = NEW_ARRAY(uint32_t, image->function_count + 1),
        .first_pointer_call = NEW_ZEROED(uint32_t, image->function_count + 1),
        .pointer_bytes = image->isa->code_pointer_bytes ? image->isa->code_pointer_bytes
                                                        : image->target.pointer_bytes,
        .work_left = MAX_POINTER_EDGES,
        .is_taken = find_taken_addresses(image, calls),
    };
    /* Code that jumps to the vectors restarts the program, and calls no handler. */
    struct vector_table table = vector_table_find(image);
    uint32_t vectors = table.is_code ? image_function_at(image, table.address) : NO_INDEX;
    for (uint32_t i = 0; i < image->function_count; i++) {
        if (i != vectors)
            add_function(graph, i);
        graph->first_pointer_call[i + 1] = (uint32_t)graph->pointer_calls.count;
    }
    call_graph_index(graph);
}

void call_graph_deinit(struct call_graph *graph)
{
    frame_index_destroy(graph->frames);
    free(graph->edges.items);
    free(graph->pointer_calls.items);
    free(graph->first_edge);
    free(graph->first_pointer_call);
    free(graph->is_taken);
}

bool call_graph_add_target(struct call_graph *graph, const struct pointer_call *call,
                           uint32_t callee)
{
    if (graph->work_left == 0)
        return false;
    graph->work_left--;
    if (callee != NO_INDEX)
        *ARRAY_PUSH(&graph->edges) = (struct call_edge){call->call->address, call->caller, callee,
                                                        call->depth, call_is_tail(call->call)};
    return true;
}

bool call_graph_add_stored_targets(struct call_graph *graph, const struct pointer_call *call,
                                   uint64_t start, uint64_t end)
{
    for (uint64_t at = start; end - at >= graph->pointer_bytes; at += graph->pointer_bytes)
        if (!call_graph_add_target(graph, call,
                                   call_graph_pointee(graph, call_graph_word_at(graph, at))))
            return false;
    return true;
}

void call_graph_index(struct call_graph *graph)
{
    SORT_BY(graph->edges.items, graph->edges.count, caller);
    uint32_t edge = 0;
    for (uint32_t function = 0; function <= graph->image->function_count; function++) {
        while (edge < graph->edges.count && graph->edges.items[edge].caller < function)
            edge++;
        graph->first_edge[function] = edge;
    }
}

void call_graph_reach(const struct call_graph *graph, bool *set)
{
    uint32_t *queue = NEW_ARRAY(uint32_t, graph->image->function_count);
    size_t count = 0;
    for (uint32_t i = 0; i < graph->image->function_count; i++)
        if (set[i])
            queue[count++] = i;
    for (size_t next = 0; next < count; next++)
        for (uint32_t i = graph->first_edge[queue[next]]; i < graph->first_edge[queue[next] + 1];
             i++) {
            const struct call_edge *edge = &graph->edges.items[i];
            if (!set[edge->callee]) {
                set[edge->callee] = true;
                queue[count++] = edge->callee;
            }
        }
    free(queue);
}

/* The loader fixes some tables up, so the file's bytes come second. */
uint64_t call_graph_word_at(const struct call_graph *graph, uint64_t address)
{
    const struct image *image = graph->image;
    uint64_t word;
    if (!image->memory.read_constant(image->memory.context, address, graph->pointer_bytes, &word) &&
        !image_word_at(image, address, graph->pointer_bytes, &word))
        return 0;
    return word;
}

uint32_t call_graph_pointee(const struct call_graph *graph, uint64_t pointer)
{
    const struct image *image = graph->image;
    if (pointer == 0)
        return NO_INDEX;
    uint64_t address =
        isa_code_address(image->isa, pointer << image->isa->code_pointer_shift, pointer);
    return image_function_entered_at(image, address) == NO_INDEX
               ? NO_INDEX
               : call_index_destination(graph->calls, address);
}
