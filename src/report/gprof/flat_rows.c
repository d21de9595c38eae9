#include "src/report/gprof/flat_rows.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/view/line_times.h"
#include "src/report/gprof/source/executions.h"

static void add_row(struct flat_rows *rows, const struct report_context *context,
                    const struct flat_row *row, bool selected)
{
    if (row->calls > 0)
        rows->dearest_call = MAX(rows->dearest_call,
                                 ((selected ? row->self : 0) + row->children) / (double)row->calls);
    if (!selected) {
        if (!(context->image->functions[row->place.function].flags & FUNCTION_PROFILER))
            rows->left_out += row->self;
    } else if (row->self > 0 || row->calls > 0 ||
               (context->options->show_unused &&
                is_listed_when_unused(context->graph, row->place.function))) {
        *ARRAY_PUSH(rows) = *row;
        rows->total += row->self;
        rows->split += row->split ? row->self : 0;
    }
}

/* As in GNU gprof, -n and -N leave this table's times whole. */
static void add_function(struct flat_rows *rows, const struct report_context *context,
                         uint32_t function)
{
    const struct graph_node *node = &context->graph->nodes[function];
    bool is_part = !context->costs->measured && node->share > 0;
    struct flat_row row = {.place.function = function,
                           .self = node->ticks,
                           .children = is_part ? node->children / node->share : node->children,
                           .calls = node->calls};
    add_row(rows, context, &row, is_selected(context, FILTER_FLAT, function));
}

/* Only a row with calls shows inherited time, so only calls made from a first line matter. */
static double time_called_from(const struct graph *graph, const struct place *entry)
{
    double ticks = 0;
    for (uint32_t out = graph->first_out[entry->function];
         out < graph->first_out[entry->function + 1]; out++) {
        size_t count;
        const struct site_arc *sites = costs_sites(graph->costs, &graph->arcs[out], &count);
        for (const struct site_arc *site = sites; site < sites + count; site++) {
            struct place place =
                place_at(graph->costs->image, entry->function, site->address, NULL);
            ticks +=
                place_line_key(&place) == place_line_key(entry) ? graph_site_total(graph, site) : 0;
        }
    }
    return ticks;
}

static void add_untimed(struct line_times *lines, struct place place)
{
    *ARRAY_PUSH(lines) = (struct line_time){.place = place, .line_key = place_line_key(&place)};
}

/* The calls go to a function's first line. A line whose code lies in several runs has one row, at
   the first run that has anything. */
static void add_lines(struct flat_rows *rows, const struct report_context *context,
                      uint32_t function, struct line_times *lines)
{
    uint64_t calls = entry_count(context, function);
    line_times_by_line(context->costs, function, lines);
    struct place entry = {0};
    if (calls > 0)
        add_untimed(lines, entry = place_of_entry(context->image, function));
    struct places places = {0};
    if (context->options->show_unused)
        places_of_function(context->image, function, &places);
    for (size_t i = 0; i < places.count; i++)
        add_untimed(lines, places.items[i]);
    free(places.items);

    SORT_BY(lines->items, lines->count, line_key);
    for (size_t next = 0; next < lines->count;) {
        const struct line_time *line = &lines->items[next];
        struct flat_row row = {.place = line->place, .self = line->ticks, .split = line->split};
        for (; next < lines->count && lines->items[next].line_key == line->line_key; next++)
            row.place.address = MIN(row.place.address, lines->items[next].place.address);
        if (calls > 0 && line->line_key == place_line_key(&entry)) {
            row.calls = calls;
            row.children = time_called_from(context->graph, &entry);
        }
        add_row(rows, context, &row, is_place_selected(context, FILTER_FLAT, &row.place));
    }
}

void flat_rows_init(struct flat_rows *rows, const struct report_context *context)
{
    *rows = (struct flat_rows){0};
    struct line_times lines = {0};
    for (uint32_t function = 0; function < context->graph->function_count; function++) {
        if (context->options->by_line)
            add_lines(rows, context, function, &lines);
        else
            add_function(rows, context, function);
    }
    free(lines.items);
    if (context->options->by_line)
        SORT_BY(rows->items, rows->count, place.address);
}
