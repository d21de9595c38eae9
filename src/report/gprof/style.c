#include "src/report/gprof/style.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SECONDS_WIDTH = 8 };

int time_decimals(const struct costs *costs, int column_width)
{
    int decimals = 2, most = column_width - (int)strlen("0.");
    for (uint64_t steps = 100; costs_time(costs, costs->total_ticks) < 1 &&
                               (double)steps < costs->rate && decimals < most;
         steps *= 10)
        decimals++;
    return decimals;
}

int extra_time_width(const struct costs *costs, int column_width)
{
    int width = snprintf(NULL, 0, "%.2f", costs_time(costs, costs->total_ticks));
    return costs->recording->histograms.count > 0 ? 0 : MAX(width - column_width, 0);
}

void put_samples(struct output *output, double samples, int width)
{
    put_fixed(output, samples, width, fabs(samples - round(samples)) < 1e-6 ? 0 : 1);
}

void put_granularity(struct output *output, const struct costs *costs, double total_ticks)
{
    bool by_address = costs->bin_bytes == 0 && costs->total_samples > 0;
    put_format(output, "\ngranularity: each sample hit covers %.0f byte(s)",
               by_address ? 1 : costs->bin_bytes);
    if (total_ticks > 0)
        put_format(output, " for %.2f%% of %.*f %s\n\n", 100 / total_ticks,
                   time_decimals(costs, SECONDS_WIDTH), total_ticks / costs->rate, costs->unit);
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
    if (context->options->by_line)
        put_format(output, " @ %" PRIx64, place->address);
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

void notice_split_lines(const struct report_context *context, double percent)
{
    notice_add(context->notices,
               "bins are %.0f bytes wide: the lines marked ~, with %.3g%% of the time, share bins "
               "with others, so their time is split by code size and some may never have run",
               context->costs->bin_bytes, percent);
}

bool is_listed_when_unused(const struct graph *graph, uint32_t function)
{
    const struct costs *costs = graph->costs;
    return !(costs->image->functions[function].flags & (FUNCTION_IMPORT | FUNCTION_PSEUDO)) ||
           graph->nodes[function].samples > 0 || graph_has_arcs(graph, function);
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
