#include "nios-gprof/view/ledger.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <inttypes.h>

static bool has_mixed_rates(const struct analysis *analysis)
{
    const struct recording *recording = analysis->recording;
    for (size_t i = 0; analysis->rate_known && i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        if (histogram->bins.count > 0 && histogram->rate != analysis->rate)
            return true;
    }
    return false;
}

static bool took_part(const struct graph *graph, uint32_t function)
{
    return graph->analysis->samples[function] > 0 ||
           graph->first_out[function] < graph->first_out[function + 1] ||
           graph->first_in[function] < graph->first_in[function + 1];
}

struct candidate {
    uint64_t time_key, calls_key;
    uint32_t function;
};

static void choose_rows(struct ledger *ledger, bool with_unused)
{
    const struct graph *graph = ledger->graph;
    struct candidate *candidates = NEW_ARRAY(struct candidate, graph->node_count);
    for (uint32_t function = 0; function < graph->node_count; function++) {
        bool has_code = ledger->image->functions[function].extent != NO_INDEX;
        ledger->row_of[function] = NO_INDEX;
        if (!graph->nodes[function].shown)
            ledger->filtered = true;
        else if (took_part(graph, function) || (with_unused && has_code))
            candidates[ledger->row_count++] =
                (struct candidate){falling_key(ledger->analysis->time[function]),
                                   ~graph->nodes[function].calls, function};
    }
    SORT_BY(candidates, ledger->row_count, calls_key);
    SORT_BY(candidates, ledger->row_count, time_key);

    ledger->rows = NEW_ARRAY(struct ledger_row, ledger->row_count);
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        uint32_t function = candidates[i].function;
        const struct graph_node *node = &graph->nodes[function];
        double self_time = ledger->analysis->time[function];
        ledger->row_of[function] = i;
        ledger->rows[i] = (struct ledger_row){.self_time = self_time,
                                              .total_time = self_time + node->child_time,
                                              .calls = node->calls,
                                              .self_calls = node->self_calls,
                                              .function = function,
                                              .cycle = node->cycle};
        ledger->time += self_time;
    }
    free(candidates);
}

/* Rounds over all functions, so that a symspec never changes a row. */
static void count_samples(struct ledger *ledger)
{
    const struct analysis *analysis = ledger->analysis;
    uint32_t count = ledger->graph->node_count;
    uint64_t *samples = NEW_ARRAY(uint64_t, 2 * (size_t)count), *ticks = samples;
    apportion(analysis->total_samples, analysis->samples, count, samples);
    if (ledger->mixed_rates) {
        ticks = samples + count;
        apportion(nearest_count(analysis->total_time * analysis->rate), analysis->time, count,
                  ticks);
    }
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        struct ledger_row *row = &ledger->rows[i];
        ledger->samples += row->samples = samples[row->function];
        ledger->ticks += row->ticks = ticks[row->function];
    }
    free(samples);
}

void ledger_init(struct ledger *ledger, const struct graph *graph, bool with_unused)
{
    *ledger = (struct ledger){.image = graph->analysis->image,
                              .analysis = graph->analysis,
                              .graph = graph,
                              .row_of = NEW_ARRAY(uint32_t, graph->node_count),
                              .mixed_rates = has_mixed_rates(graph->analysis)};
    choose_rows(ledger, with_unused);
    count_samples(ledger);
}

void ledger_deinit(struct ledger *ledger)
{
    free(ledger->rows);
    free(ledger->row_of);
}

struct source_line ledger_source(const struct ledger *ledger, const struct ledger_row *row)
{
    struct source_line line;
    return image_function_source(ledger->image, row->function, &line) ? line
                                                                      : (struct source_line){0};
}

double ledger_arc_time(const struct ledger *ledger, const struct arc *arc)
{
    struct arc_time time = graph_arc_time(ledger->graph, arc);
    return time.self + time.children;
}

double ledger_error(const struct ledger *ledger, const struct ledger_row *row)
{
    return sampling_error(row->self_time, ledger->analysis->samples[row->function]);
}

double ledger_percent(const struct ledger *ledger, double time)
{
    return ledger->analysis->total_time > 0 ? 100 * time / ledger->analysis->total_time : 0;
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
static size_t relabel_twins(const struct ledger *ledger, char **labels, char ***places,
                            size_t count, char *(*relabel)(const struct image *, uint32_t))
{
    qsort(places, count, sizeof *places, compare_labels);
    size_t twins = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(*places[start], *places[end]) == 0)
            end++;
        for (size_t i = start; end - start > 1 && i < end; i++) {
            free(*places[i]);
            *places[i] = relabel(ledger->image, ledger->rows[places[i] - labels].function);
            places[twins++] = places[i];
        }
    }
    return twins;
}

char **ledger_labels_create(const struct ledger *ledger)
{
    char **labels = NEW_ARRAY(char *, ledger->row_count);
    char ***places = NEW_ARRAY(char **, ledger->row_count);
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        labels[i] = text_copy(image_name(ledger->image, ledger->rows[i].function));
        places[i] = &labels[i];
    }
    size_t twins = relabel_twins(ledger, labels, places, ledger->row_count, with_file);
    relabel_twins(ledger, labels, places, twins, with_address);
    free(places);
    return labels;
}

void ledger_labels_destroy(char **labels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(labels[i]);
    free(labels);
}
