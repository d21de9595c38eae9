#include "src/report/gprof/source/executions.h"

#include "nios-gprof/view/line_times.h"
#include "src/report/gprof/ranking.h"

struct collector {
    struct executions *executions;
    const struct report_context *context;
    enum filter filter;
};

uint64_t entry_count(const struct report_context *context, uint32_t function)
{
    const struct graph_node *node = &context->graph->nodes[function];
    if (!context->options->by_line || node->self_calls == 0)
        return node->calls;
    uint64_t calls = node->calls;
    size_t count;
    const struct site_arc *sites =
        costs_sites(context->costs, &(struct arc){.caller = function, .callee = function}, &count);
    struct place entry = place_of_entry(context->image, function);
    for (const struct site_arc *site = sites; site < sites + count; site++) {
        struct place caller = place_at(context->image, function, site->address, NULL);
        calls += place_line_key(&caller) != place_line_key(&entry) ? site->arc.count : 0;
    }
    return calls;
}

static void add(const struct collector *collector, struct execution execution)
{
    const struct report_context *context = collector->context;
    if (context->options->by_line
            ? selection_has_place(context->selection, collector->filter, &execution.place)
            : selection_has(context->selection, collector->filter, execution.place.function))
        *ARRAY_PUSH(collector->executions) = execution;
}

static void add_functions(const struct collector *collector, bool with_unused, bool every_line)
{
    const struct report_context *context = collector->context;
    struct places places = {0};
    for (uint32_t function = 0; function < context->graph->function_count; function++) {
        uint64_t count = entry_count(context, function);
        if (count == 0 && !(with_unused && is_listed_when_unused(context->graph, function)))
            continue;
        places.count = 0;
        if (with_unused && (context->options->by_line || every_line))
            places_of_function(context->image, function, &places);
        else
            *ARRAY_PUSH(&places) = place_of_entry(context->image, function);
        for (size_t i = 0; i < places.count; i++)
            add(collector, (struct execution){.place = places.items[i],
                                              .address = places.items[i].address,
                                              .count = i == 0 ? count : 0,
                                              .kind = i == 0 ? EXECUTION_ENTRY : EXECUTION_LINE});
    }
    free(places.items);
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
    struct line_times lines = {0};
    for (uint32_t function = 0; function < collector->context->graph->function_count; function++) {
        line_times_by_line(collector->context->costs, function, &lines);
        for (const struct line_time *line = lines.items; line < lines.items + lines.count; line++)
            add(collector, (struct execution){.place = line->place,
                                              .address = line->place.address,
                                              .count = line->executions,
                                              .samples = line->samples,
                                              .ticks = line->ticks,
                                              .kind = EXECUTION_SAMPLES,
                                              .split = line->split});
    }
    free(lines.items);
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
    add_functions(&collector, scope & WITH_UNCALLED, scope & WITH_SAMPLES && context->costs->exact);
    if (wants_blocks(context))
        add_blocks(&collector);
    if (scope & WITH_SAMPLES)
        add_samples(&collector);
    set_line_keys(executions);
    SORT_BY(executions->items, executions->count, address);
    SORT_BY(executions->items, executions->count, line_key);
}
