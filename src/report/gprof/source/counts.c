/* Execution counts, one to a line, in the form that editors take for compiler messages. */
#include "src/report/gprof/source/executions.h"

static void put_count(struct output *output, const struct report_context *context,
                      const struct execution *execution)
{
    const struct report_options *options = context->options;
    const struct place *place = &execution->place;
    if (execution->count < (options->min_count_given ? options->min_count : 0) ||
        (execution->count == 0 && !options->show_unused))
        return;
    put_string(output, place->file ? place->file->name : "<unknown>");
    put_char(output, ':');
    put_uint(output, place->line, 0);
    put_string(output, ": (");
    put_printable(output, context->image->functions[place->function].symbol);
    put_char(output, ':');
    put_hex(output, execution->address == UINT64_MAX ? 0 : execution->address);
    put_string(output, ") ");
    put_uint(output, execution->count, 0);
    put_string(output, " executions\n");
}

/* Code without lines keeps its place before or after the code that has them. */
static struct error *write_counts(struct report_context *context, struct output *output)
{
    struct executions executions;
    executions_init(&executions, context, FILTER_COUNTS,
                    context->options->show_unused ? WITH_UNCALLED : 0);
    const struct execution *items = executions.items;
    size_t lineless = 0, before = 0;
    while (lineless < executions.count && !items[lineless].place.file)
        lineless++;
    uint64_t first_with_line = UINT64_MAX;
    for (size_t i = lineless; i < executions.count; i++)
        first_with_line = MIN(first_with_line, items[i].address);

    if (!context->costs->counts_calls && context->costs->total_samples > 0 && executions.count == 0)
        notice_add(context->notices, "-C lists nothing, since the profile counts no calls");
    if (context->follows_report)
        put_string(output, PAGE_BREAK);
    for (; before < lineless && items[before].address < first_with_line; before++)
        put_count(output, context, &items[before]);
    for (size_t i = lineless; i < executions.count; i++)
        put_count(output, context, &items[i]);
    for (size_t i = before; i < lineless; i++)
        put_count(output, context, &items[i]);
    free(executions.items);
    return NULL;
}

const struct report report_counts = {.name = "counts", .needs = NEEDS_GRAPH, .write = write_counts};
