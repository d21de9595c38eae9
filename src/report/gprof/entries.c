#include "src/report/gprof/entries.h"

#include "src/report/gprof/ranking.h"

/* The graph's self times with GNU gprof's rounding, which decides the rank of entries that are all
   but equal. A cycle's share is its callers', so one that nothing calls has no time. */
static void time_entries(struct entries *entries, const struct graph *graph)
{
    struct citation *citations = entries->citations;
    for (uint32_t i = graph->function_count; i-- > 0;) {
        const struct graph_node *node = &graph->nodes[graph->bottom_up[i]];
        if (node->self > 0 && !node->overhead)
            entries->total += citations[graph->bottom_up[i]].self =
                graph->costs->measured ? node->self : node->ticks * node->share;
    }
    for (uint32_t cycle = 0; cycle < graph->cycle_count; cycle++) {
        double *self = &citations[graph->function_count + cycle].self;
        for (uint32_t i = graph->first_member[cycle]; i < graph->first_member[cycle + 1]; i++)
            *self +=
                citations[graph->members[i]].self > 0 ? graph->nodes[graph->members[i]].ticks : 0;
        *self *= graph->nodes[graph->function_count + cycle].share;
    }
}

/* By time, then cycles, then names without a leading underscore, then by calls, then by name.
   Unused functions take numbers too, so that -z changes none. So do the image's markers, whose
   item is NO_INDEX, because they do in GNU gprof. */
static void rank_entries(const struct entries *entries, struct ranked *functions, size_t count)
{
    const struct graph *graph = entries->context->graph;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = functions[i].item;
        uint64_t calls = node == NO_INDEX ? 0 : MIN(graph->nodes[node].calls, INT64_MAX);
        functions[i].key = (uint64_t)(functions[i].name[0] == '_') << 63 | (INT64_MAX - calls);
    }
    SORT_BY(functions, count, key);

    struct ranked *order = functions - graph->cycle_count;
    for (uint32_t cycle = 0; cycle < graph->cycle_count; cycle++)
        order[cycle].item = graph->function_count + cycle;
    count += graph->cycle_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = order[i].item;
        order[i].key = ~time_key(entry == NO_INDEX ? 0 : entry_total(entries, entry));
    }
    SORT_BY(order, count, key);
}

static bool is_printed(const struct report_context *context, uint32_t entry)
{
    const struct graph *graph = context->graph;
    return graph->nodes[entry].listed &&
           (entry >= graph->function_count || !is_hidden(context, FILTER_GRAPH, entry));
}

void entries_init(struct entries *entries, const struct report_context *context)
{
    const struct graph *graph = context->graph;
    size_t limit = (size_t)graph->function_count + graph->cycle_count, count = 0;
    *entries = (struct entries){.context = context};
    entries->citations = NEW_ZEROED(struct citation, limit);
    output_init_memory(&entries->text);
    time_entries(entries, graph);

    struct ranked *order = NEW_ARRAY(struct ranked, limit + context->image->marker_count);
    struct ranked *functions = order + graph->cycle_count;
    for (uint32_t node = 0; node < graph->function_count; node++)
        if (is_listed_when_unused(graph, node))
            functions[count++] = (struct ranked){0, context->image->functions[node].symbol, node};
    for (size_t i = 0; i < context->image->marker_count; i++)
        functions[count++] = (struct ranked){0, context->image->markers[i], NO_INDEX};
    rank_by_name(functions, count);
    for (size_t i = 0; i < count; i++)
        if (functions[i].item != NO_INDEX)
            *ARRAY_PUSH(&entries->by_name) = functions[i].item;

    rank_entries(entries, functions, count);
    for (size_t i = 0; i < count + graph->cycle_count; i++) {
        uint32_t entry = order[i].item;
        if (entry == NO_INDEX)
            continue;
        *ARRAY_PUSH(&entries->by_number) = entry;
        entries->citations[entry].number = i + 1;
        entries->citations[entry].printed = is_printed(context, entry);
    }
    free(order);
}

void entries_deinit(struct entries *entries)
{
    free(entries->by_number.items);
    free(entries->by_name.items);
    free(entries->citations);
    output_discard(&entries->text);
}

int format_entry_number(char text[ENTRY_NUMBER_SIZE], uint32_t number, bool printed)
{
    struct output output = {.buffer = text, .capacity = ENTRY_NUMBER_SIZE};
    put_char(&output, printed ? '[' : '(');
    put_uint(&output, number, 0);
    put_bytes(&output, printed ? "]" : ")", sizeof "]");
    return (int)output.used - 1;
}

void put_citation_end(struct output *output, struct entries *entries, uint32_t function,
                      bool printed)
{
    uint32_t cycle = entries->context->graph->nodes[function].cycle;
    if (cycle != NO_INDEX) {
        put_string(output, " <cycle ");
        put_uint(output, cycle + 1, 0);
        put_char(output, '>');
    }
    char number[ENTRY_NUMBER_SIZE];
    put_char(output, ' ');
    put_bytes(output, number,
              format_entry_number(number, entries->citations[function].number, printed));
    put_char(output, '\n');
}

const struct citation *entries_cite(struct entries *entries, uint32_t function)
{
    struct citation *citation = &entries->citations[function];
    if (citation->size == 0) {
        citation->start = entries->text.used;
        put_function(&entries->text, entries->context, function);
        citation->name_size = entries->text.used - citation->start;
        put_citation_end(&entries->text, entries, function, citation->printed);
        citation->size = entries->text.used - citation->start;
    }
    return citation;
}
