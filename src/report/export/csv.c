/* The flat profile as CSV (RFC 4180, with bare line feeds). */
#include "nios-gprof/program/sizes.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/function_table.h"

#include <math.h>

/* A spreadsheet runs a cell that starts like a formula, even in quotes; an apostrophe stops it. */
static void put_text(struct output *output, const char *text)
{
    bool formula = strspn(text + strspn(text, " "), "=+-@") > 0;
    bool quoted = formula || strpbrk(text, "\",; ");
    if (quoted)
        put_string(output, formula ? "\"'" : "\"");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        put_bytes(output, text, quote - text);
        put_string(output, "\"\"");
    }
    put_string(output, text);
    if (quoted)
        put_char(output, '"');
}

static void put_count(struct output *output, uint64_t count)
{
    put_char(output, ',');
    put_uint(output, count, 0);
}

static void put_time(struct output *output, double time)
{
    put_format(output, time == floor(time) && time < 1e15 ? ",%.0f" : ",%.9g", time);
}

static void put_per_call(struct output *output, double time, uint64_t calls)
{
    if (calls > 0)
        put_time(output, time / (double)calls);
    else
        put_char(output, ',');
}

static void put_place(struct output *output, const struct function_table *table,
                      const struct function_row *row)
{
    const struct function *function = &table->image->functions[row->function];
    struct source_line entry = row_source(table, row);
    put_char(output, ',');
    if (!(function->flags & FUNCTION_PSEUDO))
        put_hex(output, function->address);
    put_char(output, ',');
    if (entry.file)
        put_text(output, entry.file->name);
    put_char(output, ',');
    if (entry.line > 0)
        put_uint(output, entry.line, 0);
}

static void put_row(struct output *output, const struct function_table *table,
                    const struct function_row *row)
{
    const struct costs *costs = table->costs;
    const struct graph_node *node = row->node;
    double self = costs_time(costs, node->self), total = costs_time(costs, node_total(node));
    put_text(output, image_name(table->image, row->function));
    put_char(output, ',');
    put_fixed(output, costs_percent(costs, node->self), 0, 4);
    put_count(output, row->samples);
    put_time(output, self);
    put_time(output, costs_time(costs, node_error(table->graph, node)));
    put_time(output, total);
    put_count(output, node->calls);
    put_count(output, node->self_calls);
    put_per_call(output, self, node->calls);
    put_per_call(output, total, node->calls);
    put_char(output, ',');
    put_text(output, costs->unit);
    put_place(output, table, row);
}

static void put_depth(struct output *output, const struct report_context *context,
                      uint32_t function)
{
    if (!context->stack_usage)
        return;
    if (function == NO_INDEX || context->image->functions[function].extent == NO_INDEX) {
        put_string(output, ",,,");
        return;
    }
    const struct function_depth *depth = &context->stack_usage->functions[function];
    put_count(output, depth->frame_bytes);
    put_count(output, depth->stack_bytes);
    put_string(output, depth->bounded ? ",true" : ",false");
}

/* A function that takes no room has no symbol. */
static void put_size(struct output *output, const struct sizes *sizes,
                     const struct size_symbol *symbol)
{
    struct byte_counts bytes = symbol ? symbol->bytes : (struct byte_counts){0};
    put_format(output, ",%s,", size_kind_name(symbol ? symbol->kind : SIZE_FUNCTION));
    put_text(output, symbol ? sizes->sections.items[symbol->section].name : "");
    put_count(output, bytes.code);
    put_count(output, bytes.constants);
    put_count(output, bytes.data);
    put_count(output, bytes.zeroed);
}

static void put_data_row(struct output *output, const struct sizes *sizes,
                         const struct size_symbol *symbol)
{
    put_text(output, symbol->name);
    put_string(output, ",,,,,,,,,,,");
    put_hex(output, symbol->address);
    put_char(output, ',');
    put_text(output, sizes->files.items[symbol->file].name);
    put_char(output, ',');
}

static bool has_figures(const struct graph *graph, const struct graph_node *node)
{
    return node->self > 0 || node->calls > 0 || (graph->costs->measured && node->children > 0);
}

static struct error *write_csv(struct report_context *context, struct output *output)
{
    bool with_unused = exports_unused(context);
    struct function_table table;
    function_table_init(&table, context->graph, with_unused ? WITH_UNUSED : 0);
    struct sizes sizes = {0};
    if (context->with_size)
        sizes_init(&sizes, context->image);
    const struct size_symbol *symbols = sizes.symbols.items;
    const struct size_symbol **symbol_of =
        NEW_ZEROED(const struct size_symbol *, context->image->function_count);
    for (size_t i = 0; i < sizes.symbols.count; i++)
        if (symbols[i].function != NO_INDEX)
            symbol_of[symbols[i].function] = &symbols[i];

    put_format(output,
               "name,percent,samples,self_time,self_error,total_time,calls,self_calls,"
               "self_per_call,total_per_call,unit,address,file,line%s%s\n",
               context->stack_usage ? ",frame_bytes,stack_bytes,stack_bounded" : "",
               context->with_size
                   ? ",kind,section,code_bytes,constant_bytes,data_bytes,zeroed_bytes"
                   : "");
    for (const struct function_row *row = table.rows; row < table.rows + table.row_count; row++) {
        if (!with_unused && !has_figures(context->graph, row->node))
            continue;
        put_row(output, &table, row);
        put_depth(output, context, row->function);
        if (context->with_size)
            put_size(output, &sizes, symbol_of[row->function]);
        put_char(output, '\n');
    }
    for (size_t i = 0; i < sizes.symbols.count; i++) {
        if (symbols[i].function != NO_INDEX)
            continue;
        put_data_row(output, &sizes, &symbols[i]);
        put_depth(output, context, NO_INDEX);
        put_size(output, &sizes, &symbols[i]);
        put_char(output, '\n');
    }
    free(symbol_of);
    sizes_deinit(&sizes);
    function_table_deinit(&table);
    return NULL;
}

const struct report report_csv = {
    .name = "csv", .extensions = "csv", .needs = NEEDS_GRAPH, .write = write_csv};
