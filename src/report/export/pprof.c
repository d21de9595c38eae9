/* Stacks with their addresses, source lines and inlined functions, for pprof and speedscope. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/report/report.h"
#include "src/report/export/pprof_writer.h"

struct record {
    uint64_t first, second, id;
};

/* Records that have been written, by two numbers that identify them. */
struct written {
    ARRAY(struct record) records;
    struct index_table index;
};

struct pprof {
    struct pprof_writer *writer;
    struct function_table table;
    struct stacks stacks;
    char **labels; /* per row */
    struct written strings, functions, locations;
    uint64_t *call_locations; /* per node: where its parent calls it; 0 until written */
    struct source_frames frames;
    ARRAY(struct pprof_line) lines;
    ARRAY(uint64_t) stack;
};

/* The record's number, which is 0 if it is yet to be written. Valid until the next call. */
static uint64_t *id_of(struct written *written, uint64_t first, uint64_t second)
{
    struct index_probe probe = index_table_probe(&written->index, hash_pair(first, second));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (written->records.items[i].first == first && written->records.items[i].second == second)
            return &written->records.items[i].id;
    index_probe_add(&probe, written->records.count);
    struct record *added = ARRAY_PUSH(&written->records);
    *added = (struct record){first, second, 0};
    return &added->id;
}

static void written_deinit(struct written *written)
{
    free(written->records.items);
    index_table_deinit(&written->index);
}

/* The text must last as long as the export. */
static uint64_t string_id(struct pprof *export, const char *text)
{
    uint64_t *id = id_of(&export->strings, (uintptr_t)text, 0);
    if (!*id)
        *id = pprof_add_string(export->writer, text);
    return *id;
}

/* In pprof a file belongs to a function, so one whose code is from two files is two. */
static uint64_t function_id(struct pprof *export, const struct source_frame *frame)
{
    const struct inlined_function *inlined = frame->inlined;
    const char *name =
        inlined ? inlined->name : export->labels[export->table.row_of[frame->function]];
    uint64_t *id = id_of(&export->functions, (uintptr_t)name, (uintptr_t)frame->file);
    if (*id)
        return *id;
    struct place first = inlined ? (struct place){.file = inlined->file, .line = inlined->line}
                                 : place_of_entry(export->table.image, frame->function);
    uint64_t name_id = string_id(export, name);
    uint64_t file_id = frame->file ? string_id(export, frame->file->location) : 0;
    return *id = pprof_add_function(export->writer, name_id, file_id,
                                    frame->file == first.file ? first.line : 0);
}

static uint64_t add_label(struct pprof *export, const struct stack_node *node)
{
    char *label = stack_node_label(export->table.graph, node);
    struct pprof_line line = {
        pprof_add_function(export->writer, pprof_add_string(export->writer, label), 0, 0), 0};
    free(label);
    return pprof_add_location(export->writer, 0, &line, 1);
}

static uint64_t location_id(struct pprof *export, const struct stack_node *node, uint64_t address)
{
    bool is_root = node->parent == NO_INDEX;
    uint64_t *id = id_of(&export->locations, is_root ? node->context : address,
                         is_root ? NO_INDEX : node->function);
    if (*id)
        return *id;
    if (is_root || node->function >= export->table.graph->function_count)
        return *id = add_label(export, node);

    const struct image *image = export->table.image;
    stack_frames_at(image, node->function, address, &export->frames);
    export->lines.count = 0;
    for (size_t i = 0; i < export->frames.count; i++) {
        const struct source_frame *frame = &export->frames.items[i];
        *ARRAY_PUSH(&export->lines) = (struct pprof_line){function_id(export, frame), frame->line};
    }
    address = address < ADDRESS_ASLEEP ? address : image->functions[node->function].address;
    return *id = pprof_add_location(export->writer, address, export->lines.items,
                                    export->lines.count);
}

static void add_sample(struct pprof *export, const struct stack_leaf *leaf, const uint64_t *values)
{
    const struct stack_node *nodes = export->stacks.nodes.items;
    bool with_context = export->table.costs->contexts.count > 1;
    export->stack.count = 0;
    *ARRAY_PUSH(&export->stack) = location_id(export, &nodes[leaf->node], leaf->address);
    for (uint32_t node = leaf->node, parent; (parent = nodes[node].parent) != NO_INDEX;
         node = parent) {
        if (nodes[parent].parent == NO_INDEX && !with_context)
            break;
        if (!export->call_locations[node])
            export->call_locations[node] = location_id(export, &nodes[parent], nodes[node].site);
        *ARRAY_PUSH(&export->stack) = export->call_locations[node];
    }
    pprof_add_sample(export->writer, export->stack.items, export->stack.count, values);
}

static void add_samples(struct pprof *export, double scale)
{
    const struct stack_leaf *leaves = export->stacks.leaves.items;
    size_t count = export->stacks.leaves.count;
    struct time_part *parts = NEW_ARRAY(struct time_part, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct time_part){leaves[i].ticks,
                                      export->stacks.nodes.items[leaves[i].node].function};
    uint64_t *samples = row_amounts_by_part(&export->table, parts, count, 0);
    uint64_t *amounts = row_amounts_by_part(&export->table, parts, count, scale);
    for (size_t i = 0; i < count; i++)
        if (samples[i] > 0 || amounts[i] > 0)
            add_sample(export, &leaves[i], (uint64_t[]){samples[i], amounts[i]});
    free(parts);
    free(samples);
    free(amounts);
}

/* pprof shows the last measure first. Returns how much of a second one a tick is, or 0. */
static double add_measures(struct pprof_writer *writer, const struct costs *costs)
{
    pprof_add_measure(writer, costs->exact ? costs->unit : "samples", "count", 0);
    if (!costs->rate_known || costs->exact)
        return 0;
    bool seconds = strcmp(costs->unit, "seconds") == 0;
    double scale = (seconds ? 1e9 : 1) / costs->rate;
    pprof_add_measure(writer, seconds ? "cpu" : costs->unit, seconds ? "nanoseconds" : costs->unit,
                      nearest_count(scale));
    return scale;
}

static struct error *write_pprof(struct report_context *context, struct output *output)
{
    struct pprof export = {.writer = pprof_writer_create(output, context->image->path)};
    function_table_init(&export.table, context->graph, 0);
    stacks_init(&export.stacks, &export.table, BY_INLINE);
    export.labels = row_labels_create(&export.table);
    export.call_locations = NEW_ZEROED(uint64_t, export.stacks.nodes.count);

    double scale = add_measures(export.writer, context->costs);
    if (!context->costs->measured)
        pprof_add_comment(export.writer, "Stacks are estimated from call counts.");
    for (size_t i = 0; i < context->notices->count; i++)
        pprof_add_comment(export.writer, context->notices->items[i]);
    add_samples(&export, scale);

    pprof_writer_destroy(export.writer);
    written_deinit(&export.strings);
    written_deinit(&export.functions);
    written_deinit(&export.locations);
    free(export.call_locations);
    free(export.frames.items);
    free(export.lines.items);
    free(export.stack.items);
    row_labels_destroy(export.labels, export.table.row_count);
    stacks_deinit(&export.stacks);
    function_table_deinit(&export.table);
    return NULL;
}

const struct report report_pprof = {.name = "pprof",
                                    .extensions = "pb.gz pprof",
                                    .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                    .binary = true,
                                    .write = write_pprof};
