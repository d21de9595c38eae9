#include "src/report/text/executions.h"

#include "src/report/text/ranking.h"

struct collector {
    struct executions *executions;
    const struct report_context *context;
    enum filter filter;
};

uint64_t *entry_counts(const struct report_context *context)
{
    const struct analysis *analysis = context->analysis;
    uint64_t *counts = NEW_ARRAY(uint64_t, context->graph->node_count);
    for (uint32_t node = 0; node < context->graph->node_count; node++)
        counts[node] = context->graph->nodes[node].calls;
    for (size_t i = 0; context->options->by_line && i < analysis->sites.count; i++) {
        const struct site_arc *site = &analysis->sites.items[i];
        uint32_t function = site->arc.callee;
        if (site->arc.caller != function || context->graph->nodes[function].self_calls == 0)
            continue;
        struct place caller = place_at(context->image, function, site->address, NULL);
        struct place entry = place_of_entry(context->image, function);
        if (place_line_key(&caller) != place_line_key(&entry))
            counts[function] += site->arc.count;
    }
    return counts;
}

static void add(const struct collector *collector, struct execution execution)
{
    const struct report_context *context = collector->context;
    if (context->options->by_line
            ? selection_has_place(context->selection, collector->filter, &execution.place)
            : selection_has(context->selection, collector->filter, execution.place.function))
        *ARRAY_PUSH(collector->executions) = execution;
}

static void add_functions(const struct collector *collector, bool with_unused)
{
    const struct report_context *context = collector->context;
    uint64_t *counts = entry_counts(context);
    struct places places = {0};
    for (uint32_t function = 0; function < context->graph->node_count; function++) {
        if (counts[function] == 0 &&
            !(with_unused && is_listed_when_unused(context->graph, function)))
            continue;
        places.count = 0;
        if (with_unused && context->options->by_line)
            places_of_function(context->image, function, &places);
        else
            *ARRAY_PUSH(&places) = place_of_entry(context->image, function);
        for (size_t i = 0; i < places.count; i++)
            add(collector, (struct execution){.place = places.items[i],
                                              .address = places.items[i].address,
                                              .count = i == 0 ? counts[function] : 0,
                                              .kind = i == 0 ? EXECUTION_ENTRY : EXECUTION_LINE});
    }
    free(places.items);
    free(counts);
}

static void add_blocks(const struct collector *collector)
{
    const struct image *image = collector->context->image;
    const struct profile *profile = collector->context->profile;
    for (size_t i = 0; i < profile->blocks.count; i++) {
        const struct block_count *block = &profile->blocks.items[i];
        uint32_t function = image_function_at(image, block->address);
        add(collector, (struct execution){.place = place_at(image, function, block->address, NULL),
                                          .address = block->address,
                                          .count = block->count,
                                          .kind = EXECUTION_BLOCK});
    }
}

static void add_samples(const struct collector *collector)
{
    const struct analysis *analysis = collector->context->analysis;
    struct place_times times = {0};
    for (size_t i = 0; i < analysis->spans.count; i++) {
        times.count = 0;
        places_of_span(analysis->image, &analysis->spans.items[i], &times);
        for (const struct place_time *time = times.items; time < times.items + times.count; time++)
            add(collector, (struct execution){.place = time->place,
                                              .address = time->place.address,
                                              .samples = time->samples,
                                              .time = time->time,
                                              .kind = EXECUTION_SAMPLES});
    }
    free(times.items);
}

static void set_line_keys(struct executions *executions)
{
    ARRAY(uint32_t) ranks = {0}; /* by file index, from 1 */
    ARRAY(struct ranked) files = {0};
    for (size_t i = 0; i < executions->count; i++) {
        const struct source_file *file = executions->items[i].place.file;
        while (file && ranks.count <= file->index)
            *ARRAY_PUSH(&ranks) = 0;
        if (file && !ranks.items[file->index]) {
            ranks.items[file->index] = 1;
            *ARRAY_PUSH(&files) = (struct ranked){0, file->location, file->index};
        }
    }
    rank_by_name(files.items, files.count);
    for (size_t i = 0; i < files.count; i++)
        ranks.items[files.items[i].item] = i + 1;
    for (size_t i = 0; i < executions->count; i++) {
        const struct place *place = &executions->items[i].place;
        if (place->file)
            executions->items[i].line_key =
                (uint64_t)ranks.items[place->file->index] << 32 | place->line;
    }
    free(ranks.items);
    free(files.items);
}

/* Blocks belong to -l, unless they are all that the profile holds. */
static bool wants_blocks(struct report_context *context)
{
    const struct profile *profile = context->profile;
    if (context->options->by_line || (profile->arcs.count == 0 && profile->histograms.count == 0))
        return true;
    if (profile->blocks.count > 0)
        notice_add(context->notices, "the profile has basic-block counts too; -l shows them");
    return false;
}

void executions_init(struct executions *executions, struct report_context *context,
                     enum filter filter, unsigned scope)
{
    struct collector collector = {executions, context, filter};
    *executions = (struct executions){0};
    add_functions(&collector, scope & WITH_UNUSED);
    if (wants_blocks(context))
        add_blocks(&collector);
    if (scope & WITH_SAMPLES)
        add_samples(&collector);
    set_line_keys(executions);
    SORT_BY(executions->items, executions->count, address);
    SORT_BY(executions->items, executions->count, line_key);
}
