#include "src/program/depth/tables.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

/* An index that starts from 1, or from a few more, puts the table's address before its object. */
enum { INDEX_BIAS_BYTES = 64, LOWEST_ARRAY = 64 };

struct virtual_function {
    uint64_t offset; /* from where an object's table pointer may point */
    uint32_t function;
};

struct tables {
    struct call_graph *graph;
    ARRAY(struct virtual_function) virtuals; /* by offset */
    bool *is_explained;
    bool has_other_pointers;
};

static const struct data_object *constant_object_at(const struct image *image, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    return section && section->constant && section->bytes ? image_object_at(image, address) : NULL;
}

static bool add_array(struct tables *tables, const struct pointer_call *call)
{
    const struct image *image = tables->graph->image;
    uint64_t address = call->call->pointer.number;
    const struct data_object *object = constant_object_at(image, address);
    /* A small constant that is added to a pointer looks like an array too. */
    if (!image_section_at(image, address + tables->graph->pointer_bytes) || address < LOWEST_ARRAY)
        return false;
    bool holds_pointer =
        object && (call_graph_pointee(tables->graph, call_graph_word_at(tables->graph, address)) !=
                       NO_INDEX ||
                   call_graph_word_at(tables->graph, address) == 0);
    size_t before = tables->graph->edges.count;
    bool is_whole =
        !holds_pointer || call_graph_add_stored_targets(tables->graph, call, object->address,
                                                        object->address + object->size);

    for (uint64_t bias = tables->graph->pointer_bytes;
         bias <= INDEX_BIAS_BYTES && !(holds_pointer && object->address == address);
         bias += tables->graph->pointer_bytes) {
        const struct data_object *next = constant_object_at(image, address + bias);
        if (next && next != object) {
            is_whole &= call_graph_add_stored_targets(tables->graph, call, next->address,
                                                      next->address + next->size);
            break;
        }
    }
    return is_whole && tables->graph->edges.count > before;
}

/* Each part of a table starts after two words that are no functions. */
static void read_virtual_table(struct tables *tables, const struct data_object *table)
{
    ARRAY(uint64_t) starts = {0};
    const struct section *section = image_section_at(tables->graph->image, table->address);
    uint64_t size = section && section->bytes ? MIN(table->size, section->size) : 0;
    unsigned others = 0;
    for (uint64_t at = 0; at < size && tables->graph->work_left > starts.count;
         at += tables->graph->pointer_bytes) {
        uint32_t function = call_graph_pointee(
            tables->graph, call_graph_word_at(tables->graph, table->address + at));
        if (others >= 2)
            *ARRAY_PUSH(&starts) = at;
        others = function == NO_INDEX ? others + 1 : 0;
        for (size_t i = 0; i < starts.count && function != NO_INDEX;
             i++, tables->graph->work_left--) {
            *ARRAY_PUSH(&tables->virtuals) =
                (struct virtual_function){at - starts.items[i], function};
            tables->is_explained[function] = true;
        }
    }
    free(starts.items);
}

static void read_virtual_tables(struct tables *tables)
{
    const struct image *image = tables->graph->image;
    size_t count;
    const struct data_object *objects = image_objects(image, &count);
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(objects[i].symbol, "_ZTV") ||
            text_starts_with(objects[i].symbol, "_ZTC"))
            read_virtual_table(tables, &objects[i]);
    SORT_BY(tables->virtuals.items, tables->virtuals.count, function);
    SORT_BY(tables->virtuals.items, tables->virtuals.count, offset);
    for (uint32_t i = 0; i < image->unknown; i++)
        tables->has_other_pointers |= tables->graph->is_taken[i] && !tables->is_explained[i];
}

/* C calls through a structure of operations in just the same way. So the call is settled only if
   the image has no function that could be in one. */
static bool add_virtual_functions(struct tables *tables, const struct pointer_call *call)
{
    const struct virtual_function *virtuals = tables->virtuals.items;
    uint64_t offset = call->call->pointer.number;
    size_t first = LOWER_BOUND(virtuals, tables->virtuals.count, offset, offset);
    size_t end = LOWER_BOUND(virtuals, tables->virtuals.count, offset, offset + 1);
    bool is_surely_c =
        tables->has_other_pointers &&
        !text_starts_with(tables->graph->image->functions[call->caller].symbol, "_Z");
    if (first >= end || is_surely_c || end - first > tables->graph->work_left)
        return false;
    for (size_t i = first; i < end; i++)
        call_graph_add_target(tables->graph, call,
                              i > first && virtuals[i].function == virtuals[i - 1].function
                                  ? NO_INDEX
                                  : virtuals[i].function);
    return !tables->has_other_pointers;
}

void add_calls_through_tables(struct call_graph *graph, bool *is_explained)
{
    struct tables tables = {.graph = graph, .is_explained = is_explained};
    read_virtual_tables(&tables);
    for (size_t i = 0; i < graph->pointer_calls.count; i++) {
        struct pointer_call *call = &graph->pointer_calls.items[i];
        enum pointer_origin origin = call->is_settled ? POINTER_NULL : call->call->pointer.origin;
        call->is_settled = origin == POINTER_NULL ||
                           (origin == POINTER_FROM_ARRAY && add_array(&tables, call)) ||
                           (origin == POINTER_FROM_OBJECT && add_virtual_functions(&tables, call));
    }
    free(tables.virtuals.items);
    call_graph_index(graph);
}
