#include "nios-gprof/view/function_table.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <inttypes.h>

struct candidate {
    uint64_t time_key, calls_key;
    uint32_t function;
};

/* Per function, to be freed. Those that are not shown take part, so that hiding one changes no
   other. */
static uint64_t *whole_numbers(const struct graph *graph, bool of_ticks)
{
    double *amounts = NEW_ARRAY(double, graph->function_count), sum = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const struct graph_node *node = &graph->nodes[i];
        double amount = of_ticks ? node->ticks : node->samples;
        sum += amounts[i] = amount * (node->self == node->ticks ? 1 : node->share);
    }
    uint64_t *wholes = NEW_ARRAY(uint64_t, graph->function_count);
    uint64_t all = graph->costs->total_samples;
    bool is_all = !of_ticks && sum >= (double)all * (1 - 1e-9);
    apportion(is_all ? all : nearest_count(sum), amounts, graph->function_count, wholes);
    free(amounts);
    return wholes;
}

static void add_rows(struct function_table *table, const struct candidate *candidates)
{
    uint64_t *samples = whole_numbers(table->graph, false);
    uint64_t *ticks = table->costs->mixed_rates ? whole_numbers(table->graph, true) : samples;
    table->rows = NEW_ARRAY(struct function_row, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++) {
        uint32_t function = candidates[i].function;
        table->row_of[function] = i;
        table->rows[i] = (struct function_row){&table->graph->nodes[function], samples[function],
                                               ticks[function], function};
        table->samples += samples[function];
        table->ticks += ticks[function];
    }
    if (ticks != samples)
        free(ticks);
    free(samples);
}

void function_table_init(struct function_table *table, const struct graph *graph, unsigned scope)
{
    *table = (struct function_table){.image = graph->costs->image,
                                     .costs = graph->costs,
                                     .graph = graph,
                                     .row_of = NEW_ARRAY(uint32_t, graph->function_count)};
    struct candidate *candidates = NEW_ARRAY(struct candidate, graph->function_count);
    for (uint32_t function = 0; function < graph->function_count; function++) {
        const struct graph_node *node = &graph->nodes[function];
        bool has_code = table->image->functions[function].extent != NO_INDEX;
        table->row_of[function] = NO_INDEX;
        table->filtered |= !node->shown || node->self != node->ticks;
        if (node->shown && !(scope & WITHOUT_OVERHEAD && node->overhead) &&
            (node->samples > 0 || graph_has_arcs(graph, function) ||
             (scope & WITH_UNUSED && has_code)))
            candidates[table->row_count++] =
                (struct candidate){falling_key(node->self), ~node->calls, function};
    }
    SORT_BY(candidates, table->row_count, calls_key);
    SORT_BY(candidates, table->row_count, time_key);
    add_rows(table, candidates);
    free(candidates);
}

void function_table_deinit(struct function_table *table)
{
    free(table->rows);
    free(table->row_of);
}

struct source_line row_source(const struct function_table *table, const struct function_row *row)
{
    struct source_line line;
    return image_function_source(table->image, row->function, &line) ? line
                                                                     : (struct source_line){0};
}

uint64_t *row_amounts_by_part(const struct function_table *table, const struct time_part *parts,
                              size_t count, double scale)
{
    struct {
        uint32_t function, part;
    } *order = memory_allocate(count, sizeof *order);
    size_t timed = 0;
    for (size_t i = 0; i < count; i++) {
        order[timed].function = parts[i].function;
        order[timed].part = i;
        timed += parts[i].ticks > 0;
    }
    SORT_BY(order, timed, function);
    double *ticks = NEW_ARRAY(double, timed);
    uint64_t *shares = NEW_ARRAY(uint64_t, timed), *amounts = NEW_ZEROED(uint64_t, count);
    for (size_t first = 0, end = 0; first < timed; first = end) {
        for (; end < timed && order[end].function == order[first].function; end++)
            ticks[end - first] = parts[order[end].part].ticks;
        const struct function_row *row = &table->rows[table->row_of[order[first].function]];
        apportion(scale == 0   ? row->samples
                  : scale == 1 ? row->ticks
                               : nearest_count((double)row->ticks * scale),
                  ticks, end - first, shares);
        for (size_t i = first; i < end; i++)
            amounts[order[i].part] = shares[i - first];
    }
    free(order);
    free(ticks);
    free(shares);
    return amounts;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(**(char **const *)a, **(char **const *)b);
}

static char *with_file(const struct image *image, uint32_t function)
{
    struct source_line line;
    if (!image_function_source(image, function, &line))
        return text_copy(image_name(image, function));
    return text_format("%s (%s)", image_name(image, function), text_base_name(line.file->name));
}

static char *with_address(const struct image *image, uint32_t function)
{
    return text_format("%s (0x%" PRIx64 ")", image_name(image, function),
                       image->functions[function].address);
}

/* Gives a new label to each of the `places` in `labels` whose text another has too. Returns how
   many there were, having moved them to the front. */
static size_t relabel_twins(const struct function_table *table, char **labels, char ***places,
                            size_t count, char *(*relabel)(const struct image *, uint32_t))
{
    qsort(places, count, sizeof *places, compare_labels);
    size_t twins = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(*places[start], *places[end]) == 0)
            end++;
        for (size_t i = start; end - start > 1 && i < end; i++) {
            free(*places[i]);
            *places[i] = relabel(table->image, table->rows[places[i] - labels].function);
            places[twins++] = places[i];
        }
    }
    return twins;
}

char **row_labels_create(const struct function_table *table)
{
    char **labels = NEW_ARRAY(char *, table->row_count);
    char ***places = NEW_ARRAY(char **, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++) {
        labels[i] = text_copy(image_name(table->image, table->rows[i].function));
        places[i] = &labels[i];
    }
    size_t twins = relabel_twins(table, labels, places, table->row_count, with_file);
    relabel_twins(table, labels, places, twins, with_address);
    free(places);
    return labels;
}

void row_labels_destroy(char **labels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(labels[i]);
    free(labels);
}
