#include "src/report/gprof/flat_rows.h"

#include "nios-gprof/base/sort.h"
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
    }
}

static void add_functions(struct flat_rows *rows, const struct report_context *context)
{
    const struct graph *graph = context->graph;
    const struct analysis *analysis = context->analysis;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        struct flat_row row = {
            .place.function = node,
            .self = graph_ticks(analysis, analysis->samples[node], analysis->time[node]),
            .children = graph->tallies[node].children,
            .calls = graph->nodes[node].calls};
        add_row(rows, context, &row, is_selected(context, FILTER_FLAT, node));
    }
}

/* Something to be added to the row of its line. */
struct piece {
    struct flat_row row;
    uint64_t line_key;
};

struct pieces {
    struct piece *items;
    size_t count, capacity;
};

static struct flat_row *add_piece(struct pieces *pieces, struct place place)
{
    struct piece *piece = ARRAY_PUSH(pieces);
    *piece = (struct piece){.row.place = place, .line_key = place_line_key(&place)};
    return &piece->row;
}

/* The calls go to a function's first line. */
static void add_entries(struct pieces *pieces, const struct report_context *context)
{
    const struct graph *graph = context->graph;
    uint64_t *calls = entry_counts(context);
    struct places places = {0};
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (calls[node] > 0)
            add_piece(pieces, place_of_entry(context->image, node))->calls = calls[node];
        places.count = 0;
        if (context->options->show_unused)
            places_of_function(context->image, node, &places);
        for (size_t i = 0; i < places.count; i++)
            add_piece(pieces, places.items[i]);
    }
    free(places.items);
    free(calls);
}

static void add_samples(struct pieces *pieces, const struct analysis *analysis)
{
    struct place_times times = {0};
    for (size_t span = 0; span < analysis->spans.count; span++) {
        times.count = 0;
        places_of_span(analysis->image, &analysis->spans.items[span], &times);
        for (const struct place_time *time = times.items; time < times.items + times.count; time++)
            add_piece(pieces, time->place)->self = graph_ticks(analysis, time->samples, time->time);
    }
    free(times.items);
}

/* Only a row with calls shows inherited time, so only calls made from a first line matter. */
static void add_callees(struct pieces *pieces, const struct report_context *context)
{
    const struct analysis *analysis = context->analysis;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site_arc *site = &analysis->sites.items[i];
        const struct arc *arc = &site->arc;
        struct arc_time ticks = graph_arc_ticks(context->graph, arc);
        if (ticks.self + ticks.children == 0 || context->graph->nodes[arc->caller].calls == 0 ||
            !graph_keeps_arc(context->graph, arc))
            continue;
        struct place place = place_at(context->image, arc->caller, site->address, NULL);
        struct place entry = place_of_entry(context->image, arc->caller);
        if (place.file == entry.file && place.line == entry.line)
            add_piece(pieces, entry)->children = ticks.self + ticks.children;
    }
}

/* A line whose code lies in several runs has one row, at the first run that has anything. */
static void add_lines(struct flat_rows *rows, const struct report_context *context)
{
    struct pieces pieces = {0};
    add_entries(&pieces, context);
    add_samples(&pieces, context->analysis);
    add_callees(&pieces, context);
    SORT_BY(pieces.items, pieces.count, line_key);
    SORT_BY(pieces.items, pieces.count, row.place.function);
    for (size_t next = 0; next < pieces.count;) {
        struct piece line = pieces.items[next++];
        for (; next < pieces.count && pieces.items[next].line_key == line.line_key &&
               pieces.items[next].row.place.function == line.row.place.function;
             next++) {
            const struct flat_row *piece = &pieces.items[next].row;
            line.row.place.address = MIN(line.row.place.address, piece->place.address);
            line.row.self += piece->self;
            line.row.children += piece->children;
            line.row.calls += piece->calls;
        }
        add_row(rows, context, &line.row, is_place_selected(context, FILTER_FLAT, &line.row.place));
    }
    free(pieces.items);
    SORT_BY(rows->items, rows->count, place.address);
}

void flat_rows_init(struct flat_rows *rows, const struct report_context *context)
{
    *rows = (struct flat_rows){0};
    if (context->options->by_line)
        add_lines(rows, context);
    else
        add_functions(rows, context);
}
