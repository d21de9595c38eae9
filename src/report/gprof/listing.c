#include "src/report/gprof/listing.h"

#include "src/report/gprof/ranking.h"

/* By time, then cycles, then names without a leading underscore, then by calls, then by name.
   Unused functions take numbers too, so that -z changes none. So do the image's markers, whose
   item is NO_INDEX, because they do in GNU gprof. */
static void rank_entries(const struct graph *graph, struct ranked *functions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t node = functions[i].item;
        uint64_t calls = node == NO_INDEX ? 0 : MIN(graph->nodes[node].calls, INT64_MAX);
        functions[i].key = (uint64_t)(functions[i].name[0] == '_') << 63 | (INT64_MAX - calls);
    }
    SORT_BY(functions, count, key);

    struct ranked *entries = functions - graph->cycle_count;
    for (uint32_t cycle = 0; cycle < graph->cycle_count; cycle++)
        entries[cycle].item = graph->node_count + cycle;
    count += graph->cycle_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = entries[i].item;
        entries[i].key = ~time_key(entry == NO_INDEX ? 0 : tally_total(&graph->tallies[entry]));
    }
    SORT_BY(entries, count, key);
}

static bool is_printed(const struct report_context *context, uint32_t entry)
{
    const struct graph *graph = context->graph;
    return graph->tallies[entry].listed &&
           (entry >= graph->node_count || !is_hidden(context, FILTER_GRAPH, entry));
}

void listing_init(struct listing *listing, const struct report_context *context)
{
    const struct graph *graph = context->graph;
    size_t limit = (size_t)graph->node_count + graph->cycle_count, count = 0;
    *listing = (struct listing){.context = context};
    listing->citations = NEW_ZEROED(struct citation, limit);
    output_init_memory(&listing->text);

    struct ranked *entries = NEW_ARRAY(struct ranked, limit + context->image->marker_count);
    struct ranked *functions = entries + graph->cycle_count;
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (is_listed_when_unused(graph, node))
            functions[count++] = (struct ranked){0, context->image->functions[node].symbol, node};
    for (size_t i = 0; i < context->image->marker_count; i++)
        functions[count++] = (struct ranked){0, context->image->markers[i], NO_INDEX};
    rank_by_name(functions, count);
    for (size_t i = 0; i < count; i++)
        if (functions[i].item != NO_INDEX)
            *ARRAY_PUSH(&listing->by_name) = functions[i].item;

    rank_entries(graph, functions, count);
    for (size_t i = 0; i < count + graph->cycle_count; i++) {
        uint32_t entry = entries[i].item;
        if (entry == NO_INDEX)
            continue;
        *ARRAY_PUSH(&listing->by_number) = entry;
        listing->citations[entry].number = i + 1;
        listing->citations[entry].printed = is_printed(context, entry);
    }
    free(entries);
}

void listing_deinit(struct listing *listing)
{
    free(listing->by_number.items);
    free(listing->by_name.items);
    free(listing->citations);
    output_discard(&listing->text);
}

int format_entry_number(char text[ENTRY_NUMBER_SIZE], const struct citation *citation)
{
    int length = (int)strlen("[1]");
    for (uint32_t rest = citation->number; rest >= 10; rest /= 10)
        length++;
    text[0] = citation->printed ? '[' : '(';
    text[length - 1] = citation->printed ? ']' : ')';
    text[length] = '\0';
    uint32_t rest = citation->number;
    for (int i = length - 2; i > 0; i--, rest /= 10)
        text[i] = (char)('0' + rest % 10);
    return length;
}

void put_citation_end(struct output *output, struct listing *listing, uint32_t function)
{
    uint32_t cycle = listing->context->graph->nodes[function].cycle;
    if (cycle != NO_INDEX) {
        put_string(output, " <cycle ");
        put_uint(output, cycle + 1, 0);
        put_char(output, '>');
    }
    char number[ENTRY_NUMBER_SIZE];
    put_char(output, ' ');
    put_bytes(output, number, format_entry_number(number, &listing->citations[function]));
    put_char(output, '\n');
}

const struct citation *listing_cite(struct listing *listing, uint32_t function)
{
    struct citation *citation = &listing->citations[function];
    if (citation->size == 0) {
        citation->start = listing->text.used;
        put_function(&listing->text, listing->context, function);
        citation->name_size = listing->text.used - citation->start;
        put_citation_end(&listing->text, listing, function);
        citation->size = listing->text.used - citation->start;
    }
    return citation;
}
