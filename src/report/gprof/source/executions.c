#include "src/report/gprof/source/executions.h"

#include "src/report/gprof/ranking.h"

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
    const struct recording *recording = collector->context->recording;
    for (size_t i = 0; i < recording->blocks.count; i++) {
        const struct block_count *block = &recording->blocks.items[i];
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
    struct execution *items = executions->items;
    size_t file_limit = 0;
    for (size_t i = 0; i < executions->count; i++)
        if (items[i].place.file)
            file_limit = MAX(file_limit, (size_t)items[i].place.file->index + 1);

    struct ranked *files = NEW_ARRAY(struct ranked, file_limit);
    for (uint32_t index = 0; index < file_limit; index++)
        files[index] = (struct ranked){0, "", index};
    for (size_t i = 0; i < executions->count; i++)
        if (items[i].place.file)
            files[items[i].place.file->index].name = items[i].place.file->location;
    rank_by_name(files, file_limit);
    for (size_t rank = 0; rank < file_limit; rank++)
        files[rank].key = rank + 1;
    SORT_BY(files, file_limit, item);

    for (size_t i = 0; i < executions->count; i++)
        if (items[i].place.file)
            items[i].line_key = files[items[i].place.file->index].key << 32 | items[i].place.line;
    free(files);
}

/* Blocks belong to -l, unless they are all that the profile holds. */
static bool wants_blocks(struct report_context *context)
{
    const struct recording *recording = context->recording;
    if (context->options->by_line ||
        (recording->arcs.count == 0 && recording->histograms.count == 0))
        return true;
    if (recording->blocks.count > 0)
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
