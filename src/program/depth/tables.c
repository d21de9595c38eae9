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
    size_t symbols_left; /* to look at in search of lists, which bounds the work */
};

static const struct data_object *constant_object_at(const struct image *image, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    return section && section->constant && section->bytes ? image_object_at(image, address) : NULL;
}

/* Such a word may be a routine in a ROM. Smaller ones are taken for a structure's numbers. */
static bool may_lead_outside(const struct call_graph *graph, uint64_t word)
{
    const struct image *image = graph->image;
    return word > UINT16_MAX && (uint32_t)-word > UINT16_MAX &&
           (word & 1) == (image->isa->odd_address_mode != 0) && !image_section_at(image, word) &&
           call_graph_pointee(graph, word) == NO_INDEX;
}

static bool add_slots(struct call_graph *graph, const struct pointer_call *call, uint64_t start,
                      uint64_t end)
{
    bool is_whole = call_graph_add_stored_targets(graph, call, start, end);
    for (uint64_t at = start; is_whole && end - at >= graph->pointer_bytes;
         at += graph->pointer_bytes)
        is_whole = !may_lead_outside(graph, call_graph_word_at(graph, at));
    return is_whole;
}

static bool are_neighbours(const struct data_object *left, const struct data_object *right)
{
    return left->size == right->size && right->address - left->address < 2 * left->size;
}

/* A list that the linker gathers is a row of objects of one size, with a label where it starts. */
static bool add_object(struct tables *tables, const struct pointer_call *call,
                       const struct data_object *object)
{
    const struct image *image = tables->graph->image;
    const struct section *section = image_section_at(image, object->address);
    size_t count;
    const struct data_object *objects = image_objects(image, &count);
    const struct data_object *first = object, *last = object;
    if (tables->symbols_left < count)
        return false;
    while (first > objects && first[-1].address >= section->address &&
           are_neighbours(first - 1, first))
        first--;
    while (last + 1 < objects + count && last[1].address - section->address < section->size &&
           are_neighbours(last, last + 1))
        last++;
    if (first != last) {
        tables->symbols_left -= count;
        if (!image_list_starts_between(image, first->address, object->address))
            first = last = object;
    }
    return add_slots(tables->graph, call, first->address, last->address + last->size);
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
    bool is_whole = !holds_pointer || add_object(tables, call, object);

    for (uint64_t bias = tables->graph->pointer_bytes;
         bias <= INDEX_BIAS_BYTES && !(holds_pointer && object->address == address);
         bias += tables->graph->pointer_bytes) {
        const struct data_object *next = constant_object_at(image, address + bias);
        if (next && next != object) {
            is_whole &= add_object(tables, call, next);
            break;
        }
    }
    return is_whole && tables->graph->edges.count > before;
}

/* The lists of constructors are marked writable for a dynamic linker's sake, and have no objects.
 */
static bool add_walked_table(struct tables *tables, const struct pointer_call *call, uint64_t slot)
{
    const struct image *image = tables->graph->image;
    const struct section *section = image_section_at(image, slot);
    const struct data_object *object = constant_object_at(image, slot);
    if (section && (strstr(section->name, "init_array") || strstr(section->name, "fini_array")))
        return !image->position_independent &&
               add_slots(tables->graph, call, section->address, section->address + section->size);
    size_t before = tables->graph->edges.count;
    return object && add_object(tables, call, object) && tables->graph->edges.count > before;
}

static bool add_followed_pointer(struct tables *tables, const struct pointer_call *call)
{
    struct call_graph *graph = tables->graph;
    struct pointer_source source = frame_pointer_source(graph->frames, call->call->address);
    if (source.kind == SOURCE_TABLE)
        return add_walked_table(tables, call, source.numbers[0]);
    bool is_whole = source.kind == SOURCE_CHOICE;
    for (size_t i = 0; i < COUNT_OF(source.numbers) && is_whole; i++) {
        uint32_t callee = call_graph_pointee(graph, source.numbers[i]);
        is_whole = (callee != NO_INDEX || source.numbers[i] == 0) &&
                   call_graph_add_target(graph, call, callee);
    }
    return is_whole;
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
    struct tables tables = {.graph = graph, .is_explained = is_explained, .symbols_left = 1 << 26};
    read_virtual_tables(&tables);
    for (size_t i = 0; i < graph->pointer_calls.count; i++) {
        struct pointer_call *call = &graph->pointer_calls.items[i];
        enum pointer_origin origin = call->is_settled ? POINTER_NULL : call->call->pointer.origin;
        call->is_settled =
            origin == POINTER_NULL || (origin == POINTER_FROM_ARRAY && add_array(&tables, call)) ||
            (origin == POINTER_FROM_OBJECT && add_virtual_functions(&tables, call)) ||
            add_followed_pointer(&tables, call);
    }
    free(tables.virtuals.items);
    call_graph_index(graph);
}
