#include "nios-gprof/view/comparison.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"

#include <math.h>

/* Times are made from whole samples, as a baseline's are, so that equal runs compare equal. */
static struct run_function function_of_row(const struct function_table *table,
                                           const struct function_row *row)
{
    const struct function *function = &table->image->functions[row->function];
    const struct source_file *file = row_source(table, row).file;
    return (struct run_function){.symbol = text_printable(function->symbol),
                                 .name = text_copy(image_name(table->image, row->function)),
                                 .file = file ? text_copy(text_base_name(file->name)) : NULL,
                                 .time = table->costs->mixed_rates
                                             ? costs_time(table->costs, row->node->self)
                                             : (double)row->samples / table->costs->rate,
                                 .calls = row->node->calls,
                                 .excluded = function->flags & FUNCTION_PROFILER};
}

void run_init(struct run *run, const struct function_table *table)
{
    const struct costs *costs = table->costs;
    *run = (struct run){.unit = text_copy(costs->unit),
                        .filtered = table->filtered,
                        .calls_incomplete = costs->recording->calls_incomplete};
    if (costs_time(costs, costs->total_ticks) > 0)
        run->rate = (double)costs->total_samples / costs_time(costs, costs->total_ticks);
    for (uint32_t i = 0; i < table->row_count; i++)
        *ARRAY_PUSH(&run->functions) = function_of_row(table, &table->rows[i]);
    for (uint32_t i = 0; i < table->graph->function_count; i++)
        if (!table->graph->nodes[i].shown)
            *ARRAY_PUSH(&run->functions) = (struct run_function){
                .symbol = text_printable(table->image->functions[i].symbol), .excluded = true};
}

void run_deinit(struct run *run)
{
    for (size_t i = 0; i < run->functions.count; i++) {
        free(run->functions.items[i].symbol);
        free(run->functions.items[i].name);
        free(run->functions.items[i].file);
    }
    free(run->functions.items);
    free(run->unit);
}

struct entry {
    const struct run_function *function;
    size_t plain_length; /* of its symbol */
    enum side side;
};

static int compare_plain_symbols(const struct entry *a, const struct entry *b)
{
    int order =
        memcmp(a->function->symbol, b->function->symbol, MIN(a->plain_length, b->plain_length));
    return order ? order : COMPARE(a->plain_length, b->plain_length);
}

static int compare_symbols(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = compare_plain_symbols(a, b);
    order = order ? order : strcmp(a->function->symbol, b->function->symbol);
    return order ? order : COMPARE(a->side, b->side);
}

static int compare_files(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strcmp(a->function->file, b->function->file);
    return order ? order : compare_symbols(a, b);
}

/* Files tell functions apart only where a build has one symbol twice: on its own, a file may just
   mean that the function has moved. */
static bool has_namesakes(const struct entry *entries, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].function->file)
            return false;
        found |= i > 0 && compare_symbols(&entries[i - 1], &entries[i]) == 0;
    }
    return found;
}

struct comparer {
    struct comparison *comparison;
    const struct run *runs[2];
};

static struct change sum_entries(const struct entry *entries, size_t count)
{
    struct change change = {0};
    uint64_t part_calls[2] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct run_function *function = entries[i].function;
        enum side side = entries[i].side;
        if (function->excluded)
            continue;
        if (!change.function)
            change.function = function;
        change.present[side] = true;
        change.time[side] += function->time;
        bool part = strstr(function->symbol + entries[i].plain_length, ".part.");
        (part ? part_calls : change.calls)[side] += function->calls;
    }
    /* A part is the rest of its function, so one call may be counted in both. */
    for (int side = BEFORE; side <= AFTER; side++)
        change.calls[side] = MAX(change.calls[side], part_calls[side]);
    return change;
}

static double time_change(const struct change *change)
{
    double difference = change->time[AFTER] - change->time[BEFORE];
    return fabs(difference) > 1e-11 * change->time[BEFORE] ? difference : 0;
}

static void add_change(const struct comparer *comparer, const struct entry *entries, size_t count,
                       bool by_file)
{
    struct comparison *comparison = comparer->comparison;
    struct change change = sum_entries(entries, count);
    bool excluded = comparer->runs[AFTER]->narrowed && !comparer->runs[BEFORE]->filtered;
    for (size_t i = 0; i < count; i++)
        excluded |= entries[i].function->excluded;
    if (!change.function || (excluded && !change.present[AFTER]))
        return;

    change.by_file = by_file;
    if (time_change(&change) == 0 || !comparer->runs[BEFORE]->rate || !comparer->runs[AFTER]->rate)
        change.time[AFTER] = change.time[BEFORE];
    for (int side = BEFORE; side <= AFTER; side++) {
        comparison->total.time[side] += change.time[side];
        comparison->total.calls[side] += change.calls[side];
    }
    if (time_change(&change) != 0 || change.calls[BEFORE] != change.calls[AFTER])
        *ARRAY_PUSH(&comparison->changes) = change;
    else if (change.time[AFTER] > 0 || change.calls[AFTER] > 0)
        comparison->unchanged++;
}

/* For the entries of one plain symbol. */
static void add_changes(const struct comparer *comparer, struct entry *entries, size_t count)
{
    if (!has_namesakes(entries, count)) {
        add_change(comparer, entries, count, false);
        return;
    }
    qsort(entries, count, sizeof *entries, compare_files);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && !strcmp(entries[start].function->file, entries[end].function->file))
            end++;
        add_change(comparer, entries + start, end - start, end - start < count);
    }
}

static void match_functions(const struct comparer *comparer)
{
    size_t count = 0;
    struct entry *entries = NEW_ARRAY(struct entry, comparer->runs[BEFORE]->functions.count +
                                                        comparer->runs[AFTER]->functions.count);
    for (int side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < comparer->runs[side]->functions.count; i++) {
            const struct run_function *function = &comparer->runs[side]->functions.items[i];
            entries[count++] = (struct entry){function, image_plain_length(function->symbol), side};
        }
    }
    qsort(entries, count, sizeof *entries, compare_symbols);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_plain_symbols(&entries[start], &entries[end]) == 0)
            end++;
        add_changes(comparer, entries + start, end - start);
    }
    free(entries);
}

/* Supposes that nothing changed, and asks how far apart two measurements would then fall. Pooling
   the samples keeps a slow clock's zero from passing for an exact figure. */
static void judge(const struct comparer *comparer, struct change *change, double budget)
{
    double difference = time_change(change);
    if (difference == 0)
        return;
    double before = comparer->runs[BEFORE]->rate, after = comparer->runs[AFTER]->rate;
    double time = (change->time[BEFORE] * before + change->time[AFTER] * after) / (before + after);
    double noise = hypot(sampling_error(time, time * before), sampling_error(time, time * after));
    change->beyond_noise = fabs(difference) > NOISE_DEVIATIONS * noise;

    double total = comparer->comparison->total.time[AFTER];
    change->over_budget = budget >= 0 && change->beyond_noise &&
                          100 * change->time[AFTER] >= MATTERING_PERCENT * total &&
                          100 * difference > budget * change->time[BEFORE] * (1 + 1e-9);
}

static uint64_t calls_change(const struct change *change)
{
    return MAX(change->calls[BEFORE], change->calls[AFTER]) -
           MIN(change->calls[BEFORE], change->calls[AFTER]);
}

static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    int order = COMPARE(b->beyond_noise, a->beyond_noise);
    order = order ? order : COMPARE(fabs(time_change(b)), fabs(time_change(a)));
    order = order ? order : COMPARE(calls_change(b), calls_change(a));
    order = order ? order : strcmp(a->function->symbol, b->function->symbol);
    return order || !a->by_file ? order : strcmp(a->function->file, b->function->file);
}

void comparison_init(struct comparison *comparison, const struct run *before,
                     const struct run *after, double budget)
{
    *comparison = (struct comparison){.total.present = {true, true}};
    ARRAY_RESERVE(&comparison->changes, 1);
    struct comparer comparer = {comparison, {before, after}};
    match_functions(&comparer);
    if (time_change(&comparison->total) == 0)
        comparison->total.time[AFTER] = comparison->total.time[BEFORE];
    judge(&comparer, &comparison->total, budget);
    for (size_t i = 0; i < comparison->changes.count; i++)
        judge(&comparer, &comparison->changes.items[i], budget);
    qsort(comparison->changes.items, comparison->changes.count, sizeof(struct change),
          compare_changes);
}

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->changes.items);
}
