/* The call graph's index: three columns, read downwards, with the cycles last. */
#include "src/report/gprof/entries.h"

enum { COLUMNS = 3, TRADITIONAL_NUMBER_WIDTH = 6, TRADITIONAL_NAME_WIDTH = 19 };
/* Numbers end this far into their column. */
enum { NUMBER_END = 5 };

static bool is_indexed(const struct entries *entries, uint32_t function)
{
    const struct report_context *context = entries->context;
    const struct graph *graph = context->graph;
    const struct graph_node *node = &graph->nodes[function];
    if (is_hidden(context, FILTER_GRAPH, function))
        return false;
    if (context->options->show_unused || node->calls > 0 ||
        (graph->costs->measured && node->children > 0) ||
        (node->ticks > 0 && is_selected(context, FILTER_FLAT, function)))
        return true;
    /* With -c, a callee that never ran. */
    for (uint32_t in = graph->first_in[function]; in < graph->first_in[function + 1]; in++)
        if (graph->arcs[graph->arcs_in[in]].caller != function)
            return true;
    return false;
}

static void put_cell_name(struct output *cell, struct entries *entries, uint32_t entry)
{
    const struct report_context *context = entries->context;
    if (entry >= context->graph->function_count) {
        put_format(cell, "<cycle %u>", entry - context->graph->function_count + 1);
        return;
    }
    const struct function *function = &context->image->functions[entry];
    if (context->options->traditional) {
        put_printable(cell, function->symbol);
        return;
    }
    const struct citation *citation = entries_cite(entries, entry);
    put_bytes(cell, entries->text.buffer + citation->start, citation->name_size);
    if (context->options->by_line || !(function->flags & FUNCTION_LOCAL))
        return;
    const struct source_file *file = image_function_file(context->image, entry);
    if (file) {
        put_string(cell, " (");
        put_file_name(cell, context, file);
        put_char(cell, ')');
    }
}

static void put_traditional_cell(struct output *output, const char *number,
                                 const struct output *name)
{
    size_t size = MIN(name->used, TRADITIONAL_NAME_WIDTH);
    while (size < name->used && (name->buffer[size] & 0xc0) == 0x80)
        size--; /* not in the middle of a character */
    put_padded(output, number, TRADITIONAL_NUMBER_WIDTH);
    put_char(output, ' ');
    put_bytes(output, name->buffer, size);
    put_spaces(output, TRADITIONAL_NAME_WIDTH - (int)size);
}

/* `used` leaves out the two spaces around each number, as GNU gprof's columns do. */
static void put_cell(struct output *output, const char *number, const struct output *name,
                     size_t column_start, size_t *used)
{
    *used += strlen(number);
    if (*used < column_start + NUMBER_END) {
        put_spaces(output, (int)(column_start + NUMBER_END - *used));
        *used = column_start + NUMBER_END;
    }
    put_char(output, ' ');
    put_string(output, number);
    put_char(output, ' ');
    put_bytes(output, name->buffer, name->used);
    *used += name->used;
}

void write_index(struct output *output, struct entries *entries)
{
    const struct report_options *options = entries->context->options;
    const struct graph *graph = entries->context->graph;
    ARRAY(uint32_t) cells = {0};
    for (size_t i = 0; i < entries->by_name.count; i++)
        if (is_indexed(entries, entries->by_name.items[i]))
            *ARRAY_PUSH(&cells) = entries->by_name.items[i];
    for (uint32_t cycle = 0; cycle < graph->cycle_count; cycle++)
        *ARRAY_PUSH(&cells) = graph->function_count + cycle;

    struct output name;
    output_init_memory(&name);
    size_t rows = (cells.count + COLUMNS - 1) / COLUMNS;
    size_t column_width = (MAX(options->width, 1) - 1) / COLUMNS;
    put_string(output, "Index by function name\n\n");
    for (size_t row = 0; row < rows; row++) {
        size_t used = 0;
        for (size_t column = 0, i = row; i < cells.count; column++, i += rows) {
            char number[ENTRY_NUMBER_SIZE];
            const struct citation *citation = &entries->citations[cells.items[i]];
            format_entry_number(number, citation->number, citation->printed);
            name.used = 0;
            put_cell_name(&name, entries, cells.items[i]);
            if (options->traditional)
                put_traditional_cell(output, number, &name);
            else
                put_cell(output, number, &name, column * column_width, &used);
        }
        put_char(output, '\n');
    }
    output_discard(&name);
    free(cells.items);
}
