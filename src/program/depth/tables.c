#include "src/program/depth/tables.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

/* An index that starts from 1, or from a few more, puts the table's address before its object. */
enum { INDEX_BIAS_BYTES = 64, LOWEST_ARRAY = 64 };
/* Far above what real code needs. Further calls stay unknown, which keeps the work linear. */
enum { MAX_TABLE_EDGES = 1 << 24 };

struct virtual_function {
    uint64_t offset; /* from where an object's table pointer may point */
    uint32_t function;
};

struct tables {
    struct call_graph *graph;
    unsigned width; /* of a code pointer */
    size_t edges_left;
    ARRAY(struct virtual_function) virtuals; /* by offset */
    bool *is_accounted; /* per function: it is a root, a constructor, or in a virtual table */
    bool has_other_pointers;
};

/* The loader fixes some tables up, so the file's bytes come second. */
static uint64_t word_at(const struct tables *tables, uint64_t address)
{
    const struct image *image = tables->graph->image;
    const struct section *section = image_section_at(image, address);
    uint64_t word;
    if (image->memory.read_constant(image->memory.context, address, tables->width, &word))
        return word;
    if (!section || !section->bytes || section->address + section->size - address < tables->width)
        return 0;
    return load_uint(section->bytes + (address - section->address), tables->width,
                     image->target.big_endian);
}

static uint32_t function_stored_at(const struct tables *tables, uint64_t address)
{
    return call_graph_pointee(tables->graph, word_at(tables, address));
}

/* False if that would be too much work. */
static bool add_targets(struct tables *tables, const struct pointer_call *call, uint64_t start,
                        uint64_t end)
{
    size_t count = (end - start) / tables->width;
    if (count > tables->edges_left)
        return false;
    tables->edges_left -= count;
    for (size_t i = 0; i < count; i++) {
        uint32_t callee = function_stored_at(tables, start + i * tables->width);
        if (callee != NO_INDEX)
            call_graph_add_target(tables->graph, call, callee);
    }
    return true;
}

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
    if (!image_section_at(image, address + tables->width) || address < LOWEST_ARRAY)
        return false;
    bool holds_pointer = object && (function_stored_at(tables, address) != NO_INDEX ||
                                    word_at(tables, address) == 0);
    size_t before = tables->graph->edges.count;
    bool is_whole = !holds_pointer ||
                    add_targets(tables, call, object->address, object->address + object->size);

    for (uint64_t bias = tables->width;
         bias <= INDEX_BIAS_BYTES && !(holds_pointer && object->address == address);
         bias += tables->width) {
        const struct data_object *next = constant_object_at(image, address + bias);
        if (next && next != object) {
            is_whole &= add_targets(tables, call, next->address, next->address + next->size);
            break;
        }
    }
    return is_whole && tables->graph->edges.count > before;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The C libraries' start-up code walks lists in sections, or tables that lead to its own routines.
 */
static const struct start_up_routine {
    const char *const *symbols, *const *lists, *const *targets;
} start_up_routines[] = {
    {NAMES("__libc_init_array", "__do_global_ctors*", "_do_ctors"),
     NAMES(".preinit_array", ".init_array", ".ctors"), NULL},
    {NAMES("__libc_fini_array", "__do_global_dtors*", "_do_dtors"), NAMES(".fini_array", ".dtors"),
     NULL},
    {NAMES("__TI_auto_init*"), NAMES(".init_array", ".pinit"),
     NAMES("__TI_decompress_*", "__TI_zero_init*")},
    {NAMES("__iar_data_init3"), NULL,
     NAMES("__iar_zero_init*", "__iar_copy_init*", "__iar_packbits_init*", "__iar_lz77_init*")},
    {NAMES("__scatterload", "__scatterload_rt2*", "__scatterload_null"), NULL,
     NAMES("__scatterload_copy", "__scatterload_zeroinit", "__decompress*")},
};

static const struct start_up_routine *start_up_routine_named(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(start_up_routines); i++)
        if (symbol_fits(start_up_routines[i].symbols, symbol))
            return &start_up_routines[i];
    return NULL;
}

/* Many linker scripts put the lists inside another section, and mark them with symbols. */
static bool find_list(const struct image *image, const char *name, uint64_t *start, uint64_t *end)
{
    for (size_t i = 0; i < image->section_count; i++)
        if (strcmp(image->sections[i].name, name) == 0) {
            *start = image->sections[i].address;
            *end = *start + image->sections[i].size;
            return true;
        }
    bool is_old = strstr(name, "tors");
    const char *old_name = name[1] == 'c' ? "CTOR" : "DTOR";
    char *first =
        is_old ? text_format("__%s_LIST__", old_name) : text_format("__%s_start", name + 1);
    char *last = is_old ? text_format("__%s_END__", old_name) : text_format("__%s_end", name + 1);
    bool found = image_symbol_value(image, first, start) && image_symbol_value(image, last, end) &&
                 *start <= *end;
    free(first);
    free(last);
    return found;
}

static bool add_start_up_calls(struct tables *tables, const struct pointer_call *call,
                               const struct start_up_routine *routine)
{
    struct call_graph *graph = tables->graph;
    size_t before = graph->edges.count;
    bool found = false, is_whole = true;
    for (uint32_t i = 0; routine->targets && i < graph->image->unknown; i++)
        if (symbol_fits(routine->targets, graph->image->functions[i].symbol)) {
            found = true;
            call_graph_add_target(graph, call, i);
        }
    uint64_t start, end;
    for (const char *const *lists = routine->lists; lists && *lists; lists++)
        if (find_list(graph->image, *lists, &start, &end)) {
            found = true;
            is_whole &= add_targets(tables, call, start, end);
        }
    for (size_t i = before; i < graph->edges.count; i++)
        tables->is_accounted[graph->edges.items[i].callee] = true;
    return found && is_whole;
}

/* Each part of a table starts after two words that are no functions. */
static void read_virtual_table(struct tables *tables, const struct data_object *table)
{
    ARRAY(uint64_t) starts = {0};
    const struct section *section = image_section_at(tables->graph->image, table->address);
    uint64_t size = section && section->bytes ? MIN(table->size, section->size) : 0;
    unsigned others = 0;
    for (uint64_t at = 0; at < size && tables->edges_left > starts.count; at += tables->width) {
        uint32_t function = function_stored_at(tables, table->address + at);
        if (others >= 2)
            *ARRAY_PUSH(&starts) = at;
        others = function == NO_INDEX ? others + 1 : 0;
        for (size_t i = 0; i < starts.count && function != NO_INDEX; i++, tables->edges_left--) {
            *ARRAY_PUSH(&tables->virtuals) =
                (struct virtual_function){at - starts.items[i], function};
            tables->is_accounted[function] = true;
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
        tables->has_other_pointers |= tables->graph->is_taken[i] && !tables->is_accounted[i];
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
    if (first >= end || is_surely_c || end - first > tables->edges_left)
        return false;
    tables->edges_left -= end - first;
    for (size_t i = first; i < end; i++)
        if (i == first || virtuals[i].function != virtuals[i - 1].function)
            call_graph_add_target(tables->graph, call, virtuals[i].function);
    return !tables->has_other_pointers;
}

void add_calls_through_tables(struct call_graph *graph, const bool *is_root)
{
    const struct image *image = graph->image;
    struct tables tables = {
        .graph = graph,
        .width = image->isa->code_pointer_bytes ? image->isa->code_pointer_bytes
                                                : image->target.pointer_bytes,
        .edges_left = MAX_TABLE_EDGES,
        .is_accounted = NEW_ARRAY(bool, image->function_count),
    };
    memcpy(tables.is_accounted, is_root, image->function_count * sizeof *is_root);
    for (size_t i = 0; i < graph->pointer_calls.count; i++) {
        struct pointer_call *call = &graph->pointer_calls.items[i];
        const struct start_up_routine *routine =
            start_up_routine_named(image->functions[call->caller].symbol);
        enum pointer_origin origin = call->call->pointer.origin;
        call->is_settled = origin == POINTER_NULL ||
                           (routine ? add_start_up_calls(&tables, call, routine)
                                    : origin == POINTER_FROM_ARRAY && add_array(&tables, call));
    }

    read_virtual_tables(&tables);
    for (size_t i = 0; i < graph->pointer_calls.count; i++) {
        struct pointer_call *call = &graph->pointer_calls.items[i];
        if (!call->is_settled && call->call->pointer.origin == POINTER_FROM_OBJECT)
            call->is_settled = add_virtual_functions(&tables, call);
    }
    free(tables.virtuals.items);
    free(tables.is_accounted);
    call_graph_index(graph);
}
