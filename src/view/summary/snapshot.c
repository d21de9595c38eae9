/* One side of a comparison. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/comparison.h"
#include "nios-gprof/view/idle.h"
#include "nios-gprof/view/load.h"

const char *snapshot_string(struct snapshot *snapshot, const char *text)
{
    return text ? *ARRAY_PUSH(&snapshot->strings) = text_printable(text) : NULL;
}

static bool only_idled(const struct function_times *times)
{
    return times->idle_total > 0 && busy_ticks(times->total, times->idle_total) == 0;
}

void snapshot_add_function(struct snapshot *snapshot, struct snapshot_item item,
                           const struct function_times *times)
{
    double busy = busy_ticks(times->self, times->idle_self);
    item.amount = times->idle_self > 0 ? busy : times->whole_self;
    item.calls = only_idled(times) ? 0 : item.calls;
    *ARRAY_PUSH(&snapshot->items[SELF_TIME]) = item;
    snapshot->busy += item.excluded ? 0 : item.amount;
    snapshot->idle += times->idle_self;
    snapshot->has[SELF_TIME] |= item.amount > 0 || item.calls > 0 || snapshot->idle > 0;
    if (snapshot->has[TOTAL_TIME]) {
        item.amount = busy_ticks(times->total, times->idle_total);
        item.is_leaf = busy_ticks(item.amount, busy) == 0;
        item.calls = 0;
        *ARRAY_PUSH(&snapshot->items[TOTAL_TIME]) = item;
    }
}

void snapshot_add_context(struct snapshot *snapshot, const char *kind, const char *name,
                          double busy)
{
    char *label = strcmp(kind, name) == 0 ? text_copy(name) : text_format("%s %s", kind, name);
    const char *symbol = snapshot_string(snapshot, label);
    *ARRAY_PUSH(&snapshot->items[CONTEXT_TIME]) =
        (struct snapshot_item){symbol, symbol, .amount = busy};
    free(label);
}

static void add_row(struct snapshot *snapshot, const struct call_tree *tree,
                    const struct load *load, uint32_t index, const struct snapshot *baseline)
{
    const struct function_table *table = tree->table;
    const struct costs *costs = table->costs;
    const struct function_row *row = &table->rows[index];
    const struct source_file *file = row_source(table, row).file;
    struct function_times times = {
        .self = costs_time(costs, row->node->self),
        .total = costs_time(costs, node_total(row->node)),
        .idle_self = costs_time(costs, tree->frames.items[index].idle),
        .idle_total = costs_time(costs, load->idle_totals[index]),
        .whole_self =
            costs_time(costs, costs->mixed_rates ? row->node->self : (double)row->samples)};
    snapshot_add_function(
        snapshot,
        (struct snapshot_item){
            .symbol = snapshot_string(snapshot, table->image->functions[row->function].symbol),
            .name = image_name(table->image, row->function),
            .file = file ? text_base_name(file->name) : NULL,
            .calls = row->node->calls,
            .excluded = function_is_idle(table->graph, row->function) ||
                        (baseline->idle == 0 && only_idled(&times))},
        &times);
}

/* The baseline's function of that name is then left out too. */
static void add_exclusions(struct snapshot *snapshot, const struct function_table *table)
{
    const struct graph *graph = table->graph;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const struct graph_node *node = &graph->nodes[i];
        if (table->row_of[i] == NO_INDEX &&
            (!node->shown || node->overhead || function_is_idle(graph, i))) {
            const char *symbol = snapshot_string(snapshot, table->image->functions[i].symbol);
            snapshot_add_function(snapshot,
                                  (struct snapshot_item){.symbol = symbol, .excluded = true},
                                  &(struct function_times){0});
        }
    }
}

void snapshot_add_profile(struct snapshot *snapshot, const struct graph *graph,
                          const struct snapshot *baseline)
{
    const struct costs *costs = graph->costs;
    snapshot->unit = costs->unit;
    snapshot->exact = costs->exact;
    snapshot->calls_incomplete = costs->recording->calls_incomplete;
    snapshot->narrowed = selection_is_narrowed(graph->selection, FILTER_FLAT) ||
                         selection_is_narrowed(graph->selection, FILTER_GRAPH);
    if (costs->total_ticks > 0)
        snapshot->rate = (double)costs->total_samples / costs_time(costs, costs->total_ticks);
    snapshot->has[CONTEXT_TIME] = true;
    snapshot->has[TOTAL_TIME] = costs->measured;

    struct function_table table;
    struct call_tree tree;
    struct load load;
    function_table_init(&table, graph, WITHOUT_OVERHEAD | (snapshot->narrowed ? WITH_UNUSED : 0));
    call_tree_init(&tree, &table, BY_FUNCTION);
    load_init(&load, &tree);
    snapshot->filtered = table.filtered;
    for (uint32_t i = 0; i < table.row_count; i++)
        add_row(snapshot, &tree, &load, i, baseline);
    add_exclusions(snapshot, &table);
    for (size_t i = 0; i < load.contexts.count; i++) {
        const struct context_load *context = &load.contexts.items[i];
        snapshot_add_context(snapshot, context_kind_name(context->context->kind),
                             context->context->name, costs_time(costs, context->busy));
    }
    load_deinit(&load);
    call_tree_deinit(&tree);
    function_table_deinit(&table);
}

void snapshot_add_symbol(struct snapshot *snapshot, const char *name, const char *file,
                         struct byte_counts bytes)
{
    char *plain = text_copy(name), *clone = strstr(plain, " [clone .");
    if (clone)
        *clone = '\0';
    struct snapshot_item item = {.symbol = snapshot_string(snapshot, plain),
                                 .file =
                                     snapshot_string(snapshot, file ? text_base_name(file) : NULL)};
    item.name = item.symbol;
    free(plain);
    item.amount = (double)bytes_in_flash(&bytes);
    if (item.amount > 0)
        *ARRAY_PUSH(&snapshot->items[FLASH_BYTES]) = item;
    item.amount = (double)bytes_in_ram(&bytes);
    if (item.amount > 0)
        *ARRAY_PUSH(&snapshot->items[RAM_BYTES]) = item;
}

void snapshot_add_sizes(struct snapshot *snapshot, const struct image *image)
{
    struct sizes sizes;
    sizes_init(&sizes, image);
    snapshot->has[FLASH_BYTES] = snapshot->has[RAM_BYTES] = true;
    for (size_t i = 0; i < sizes.symbols.count; i++) {
        const struct size_symbol *symbol = &sizes.symbols.items[i];
        snapshot_add_symbol(snapshot, symbol->name, sizes.files.items[symbol->file].name,
                            symbol->bytes);
    }
    sizes_deinit(&sizes);
}

void snapshot_add_interrupted(struct snapshot *snapshot, const char *name,
                              struct stack_figure figure)
{
    char *label = text_format("%s + interrupts", name);
    const char *symbol = snapshot_string(snapshot, label);
    *ARRAY_PUSH(&snapshot->items[STACK_BYTES]) = (struct snapshot_item){
        symbol, symbol, .amount = (double)figure.bytes, .is_minimum = !figure.bounded};
    free(label);
}

void snapshot_add_stacks(struct snapshot *snapshot, const struct graph *graph,
                         const struct stack_usage *usage)
{
    const struct image *image = graph->costs->image;
    bool *is_root = NEW_ZEROED(bool, image->function_count);
    snapshot->has[STACK_BYTES] = true;
    for (const struct stack_root *root = usage->roots.items;
         root < usage->roots.items + usage->roots.count; root++) {
        is_root[root->function] =
            selection_has(graph->selection, FILTER_STACK_ROOTS, root->function);
        if (is_root[root->function] &&
            root->with_all_interrupts.bytes > usage->functions[root->function].stack_bytes)
            snapshot_add_interrupted(snapshot, image_name(image, root->function),
                                     root->with_all_interrupts);
    }
    for (uint32_t i = 0; i < image->unknown; i++) {
        struct source_line source;
        if (is_root[i] || selection_marks(graph->selection, FILTER_STACK_ROOTS, i) & MARK_INCLUDED)
            *ARRAY_PUSH(&snapshot->items[STACK_BYTES]) = (struct snapshot_item){
                .symbol = snapshot_string(snapshot, image->functions[i].symbol),
                .name = image_name(image, i),
                .file = image_function_source(image, i, &source) && source.file
                            ? text_base_name(source.file->name)
                            : NULL,
                .amount = (double)usage->functions[i].stack_bytes,
                .is_minimum = !usage->functions[i].bounded};
    }
    free(is_root);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        free(snapshot->items[i].items);
    for (size_t i = 0; i < snapshot->strings.count; i++)
        free(snapshot->strings.items[i]);
    free(snapshot->strings.items);
}
