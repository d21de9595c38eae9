#include "nios-gprof/view/comparison.h"

#include "nios-gprof/attribute/sampling.h"

#include <math.h>
#include <string.h>

struct entry {
    const struct snapshot_item *item;
    size_t plain_length; /* of its symbol */
    enum side side;
};

static int compare_plain_symbols(const struct entry *a, const struct entry *b)
{
    int order = memcmp(a->item->symbol, b->item->symbol, MIN(a->plain_length, b->plain_length));
    return order ? order : COMPARE(a->plain_length, b->plain_length);
}

static int compare_symbols(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = compare_plain_symbols(a, b);
    order = order ? order : strcmp(a->item->symbol, b->item->symbol);
    return order ? order : COMPARE(a->side, b->side);
}

static int compare_files(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strcmp(a->item->file, b->item->file);
    return order ? order : compare_symbols(a, b);
}

/* Files tell functions apart only where a build has one symbol twice: on its own, a file may just
   mean that the function has moved. */
static bool has_namesakes(const struct entry *entries, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].item->file)
            return false;
        found |= i > 0 && compare_symbols(&entries[i - 1], &entries[i]) == 0;
    }
    return found;
}

struct comparer {
    struct comparison *comparison;
    const struct snapshot *runs[2];
    enum measure measure;
    double budget;
};

static bool is_exact(const struct comparer *comparer)
{
    return !measure_is_time(comparer->measure) ||
           (comparer->runs[BEFORE]->exact && comparer->runs[AFTER]->exact);
}

static struct change sum_entries(const struct entry *entries, size_t count, enum measure measure)
{
    struct change change = {0};
    uint64_t part_calls[2] = {0};
    double part_amounts[2] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct snapshot_item *item = entries[i].item;
        enum side side = entries[i].side;
        if (item->excluded)
            continue;
        if (!change.item)
            change.item = item;
        change.present[side] = true;
        change.is_minimum[side] |= item->is_minimum;
        bool part = strstr(item->symbol + entries[i].plain_length, ".part.");
        (part ? part_calls : change.calls)[side] += item->calls;
        if (measure == STACK_BYTES)
            change.amount[side] = MAX(change.amount[side], item->amount);
        else
            (part && measure == TOTAL_TIME ? part_amounts : change.amount)[side] += item->amount;
    }
    /* A part is the rest of its function, so one call, and its time, may be counted in both. */
    for (int side = BEFORE; side <= AFTER; side++) {
        change.calls[side] = MAX(change.calls[side], part_calls[side]);
        change.amount[side] = MAX(change.amount[side], part_amounts[side]);
    }
    return change;
}

static double growth(const struct change *change)
{
    return change->amount[AFTER] - change->amount[BEFORE];
}

/* Takes out what rounding alone has changed. */
static void settle(const struct comparer *comparer, struct change *change)
{
    bool has_times = comparer->runs[BEFORE]->rate && comparer->runs[AFTER]->rate;
    if (is_exact(comparer)) {
        change->amount[BEFORE] = round(change->amount[BEFORE]);
        change->amount[AFTER] = round(change->amount[AFTER]);
    } else if (!has_times || fabs(growth(change)) <= 1e-11 * change->amount[BEFORE]) {
        change->amount[AFTER] = change->amount[BEFORE];
    }
}

/* Supposes that nothing changed, and asks how far apart two measurements would then fall. Pooling
   the samples keeps a slow clock's zero from passing for an exact figure. */
static double noise_of(const struct comparer *comparer, const struct change *change)
{
    double before = comparer->runs[BEFORE]->rate, after = comparer->runs[AFTER]->rate;
    double time =
        (change->amount[BEFORE] * before + change->amount[AFTER] * after) / (before + after);
    return hypot(sampling_error(time, time * before), sampling_error(time, time * after));
}

/* Whether a change can break a budget. Sizes count as a whole, and a new caller of old code has
   not grown. */
static bool matters(const struct comparer *comparer, const struct change *change)
{
    if (!change->item)
        return true;
    if (!measure_adds_up(comparer->measure) && comparer->measure != CONTEXT_TIME &&
        !change->present[BEFORE])
        return false;
    if (measure_is_time(comparer->measure))
        return 100 * change->amount[AFTER] >= MATTERING_PERCENT * comparer->runs[AFTER]->busy;
    return comparer->measure == STACK_BYTES;
}

static void judge(const struct comparer *comparer, struct change *change)
{
    bool lost_bound = change->is_minimum[AFTER] && !change->is_minimum[BEFORE];
    bool is_over = 100 * growth(change) > comparer->budget * change->amount[BEFORE] * (1 + 1e-9);
    change->beyond_noise = change->is_minimum[BEFORE] != change->is_minimum[AFTER] ||
                           (growth(change) != 0 &&
                            (is_exact(comparer) ||
                             fabs(growth(change)) > NOISE_DEVIATIONS * noise_of(comparer, change)));
    change->over_budget = comparer->budget >= 0 && change->beyond_noise &&
                          (is_over || lost_bound) && matters(comparer, change);
}

static void add_to(struct change *sum, const struct change *change)
{
    for (int side = BEFORE; side <= AFTER; side++) {
        sum->present[side] = true;
        sum->amount[side] += change->amount[side];
        sum->calls[side] += change->calls[side];
    }
}

static void add_change(const struct comparer *comparer, const struct entry *entries, size_t count,
                       bool by_file)
{
    struct comparison *comparison = comparer->comparison;
    struct change change = sum_entries(entries, count, comparer->measure);
    /* The baseline has the stack of every function, and the later run those that are asked for. */
    bool excluded = measure_is_time(comparer->measure)
                        ? comparer->runs[AFTER]->narrowed && !comparer->runs[BEFORE]->filtered
                        : comparer->measure == STACK_BYTES;
    bool is_leaf = true;
    for (size_t i = 0; i < count; i++) {
        excluded |= entries[i].item->excluded;
        is_leaf &= entries[i].item->is_leaf;
    }
    if (!change.item || is_leaf || (excluded && !change.present[AFTER]))
        return;

    change.by_file = by_file;
    settle(comparer, &change);
    judge(comparer, &change);
    add_to(&comparison->total, &change);
    comparison->over_budget += change.over_budget;
    if (change.beyond_noise || growth(&change) != 0 || change.calls[BEFORE] != change.calls[AFTER])
        *ARRAY_PUSH(&comparison->changes) = change;
    else if (change.amount[AFTER] > 0 || change.calls[AFTER] > 0)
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
        while (end < count && !strcmp(entries[start].item->file, entries[end].item->file))
            end++;
        add_change(comparer, entries + start, end - start, end - start < count);
    }
}

static void match_items(const struct comparer *comparer)
{
    enum measure measure = comparer->measure;
    size_t count = 0;
    struct entry *entries =
        NEW_ARRAY(struct entry, comparer->runs[BEFORE]->items[measure].count +
                                    comparer->runs[AFTER]->items[measure].count);
    for (int side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < comparer->runs[side]->items[measure].count; i++) {
            const struct snapshot_item *item = &comparer->runs[side]->items[measure].items[i];
            entries[count++] = (struct entry){item, image_plain_length(item->symbol), side};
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

static uint64_t calls_change(const struct change *change)
{
    return MAX(change->calls[BEFORE], change->calls[AFTER]) -
           MIN(change->calls[BEFORE], change->calls[AFTER]);
}

static bool is_only_noise(const struct change *change)
{
    return !change->beyond_noise && calls_change(change) == 0;
}

static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    int order = COMPARE(b->beyond_noise, a->beyond_noise);
    order = order ? order : COMPARE(is_only_noise(a), is_only_noise(b));
    order = order ? order : COMPARE(fabs(growth(b)), fabs(growth(a)));
    order = order ? order : COMPARE(calls_change(b), calls_change(a));
    order = order ? order : strcmp(a->item->symbol, b->item->symbol);
    return order || !a->by_file ? order : strcmp(a->item->file, b->item->file);
}

/* Totals overlap, so their noise has no sum. Contexts are few, and all stay. */
static void sum_noise(struct comparison *comparison, enum measure measure)
{
    size_t kept = comparison->changes.count;
    while (kept > 0 && is_only_noise(&comparison->changes.items[kept - 1]))
        kept--;
    if (measure == CONTEXT_TIME || (measure == SELF_TIME && kept + 1 == comparison->changes.count))
        return;
    for (; comparison->changes.count > kept; comparison->noisy++)
        add_to(&comparison->noise, &comparison->changes.items[--comparison->changes.count]);
}

void comparison_init(struct comparison *comparison, const struct snapshot *before,
                     const struct snapshot *after, enum measure measure, double budget)
{
    *comparison = (struct comparison){.total.present = {true, true}};
    ARRAY_RESERVE(&comparison->changes, 1);
    struct comparer comparer = {comparison, {before, after}, measure, budget};
    match_items(&comparer);
    if (measure_adds_up(measure)) {
        settle(&comparer, &comparison->total);
        judge(&comparer, &comparison->total);
    }
    qsort(comparison->changes.items, comparison->changes.count, sizeof(struct change),
          compare_changes);
    sum_noise(comparison, measure);
    settle(&comparer, &comparison->noise);
}

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->changes.items);
}
