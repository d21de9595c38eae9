#include "src/report/gprof/style.h"

#include "nios-gprof/base/text.h"

enum { SECONDS_WIDTH = 8 };

int time_decimals(const struct analysis *analysis, int column_width)
{
    int decimals = 2, most = column_width - (int)strlen("0.");
    for (uint64_t steps = 100;
         analysis->total_time < 1 && (double)steps < analysis->rate && decimals < most; steps *= 10)
        decimals++;
    return decimals;
}

void put_granularity(struct output *output, const struct analysis *analysis, double total_ticks)
{
    put_format(output, "\ngranularity: each sample hit covers %.0f byte(s)", analysis->bin_bytes);
    if (total_ticks > 0)
        put_format(output, " for %.2f%% of %.*f %s\n\n", 100 / total_ticks,
                   time_decimals(analysis, SECONDS_WIDTH), total_ticks / analysis->rate,
                   analysis->unit);
}

void put_printable(struct output *output, const char *text)
{
    char *copy = text_is_printable(text) ? NULL : text_printable(text);
    put_string(output, copy ? copy : text);
    free(copy);
}

void put_file_name(struct output *output, const struct report_context *context,
                   const struct source_file *file)
{
    put_string(output, context->options->full_paths ? file->name : text_base_name(file->name));
}

static void put_name(struct output *output, const struct report_context *context, uint32_t function)
{
    if (context->options->traditional)
        put_printable(output, context->image->functions[function].symbol);
    else
        put_string(output, image_name(context->image, function));
}

void put_place(struct output *output, const struct report_context *context,
               const struct place *place)
{
    put_name(output, context, place->function);
    if (!place->file)
        return;
    put_string(output, " (");
    put_file_name(output, context, place->file);
    put_char(output, ':');
    put_uint(output, place->line, 0);
    if (context->options->by_line) {
        char digits[sizeof place->address * 2], *first = digits + sizeof digits;
        uint64_t rest = place->address;
        do
            *--first = "0123456789abcdef"[rest % 16];
        while (rest /= 16);
        put_string(output, " @ ");
        put_bytes(output, first, digits + sizeof digits - first);
    }
    put_char(output, ')');
}

void put_function(struct output *output, const struct report_context *context, uint32_t function)
{
    if (context->options->by_line || context->options->inline_file_names) {
        struct place entry = place_of_entry(context->image, function);
        put_place(output, context, &entry);
    } else {
        put_name(output, context, function);
    }
}

bool is_listed_when_unused(const struct graph *graph, uint32_t function)
{
    const struct analysis *analysis = graph->analysis;
    return !(analysis->image->functions[function].flags & (FUNCTION_IMPORT | FUNCTION_PSEUDO)) ||
           analysis->samples[function] > 0 || graph_has_arcs(graph, function);
}

bool is_hidden(const struct report_context *context, enum filter filter, uint32_t function)
{
    return context->image->functions[function].flags & FUNCTION_PROFILER &&
           !(selection_marks(context->selection, filter, function) & MARK_INCLUDED);
}

bool is_selected(const struct report_context *context, enum filter filter, uint32_t function)
{
    return !is_hidden(context, filter, function) &&
           selection_has(context->selection, filter, function);
}

bool is_place_selected(const struct report_context *context, enum filter filter,
                       const struct place *place)
{
    return !is_hidden(context, filter, place->function) &&
           selection_has_place(context->selection, filter, place);
}
