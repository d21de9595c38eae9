#include "nios-gprof/base/sort.h"
#include "src/attribute/stages.h"

#include <math.h>

struct rates {
    double fastest, slowest_used;
};

static void meet_rate(struct rates *rates, double rate, bool has_samples)
{
    rates->fastest = MAX(rates->fastest, rate);
    if (has_samples)
        rates->slowest_used = MIN(rates->slowest_used, rate);
}

/* One unknown rate among those that took samples leaves the sum without a time. */
static void choose_unit(struct costs *costs)
{
    const struct recording *recording = costs->recording;
    struct rates rates = {0, INFINITY};
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        meet_rate(&rates, histogram->rate, histogram->bins.count > 0);
    }
    for (size_t i = 0; i < recording->stacks.contexts.count; i++)
        meet_rate(&rates, recording->stacks.contexts.items[i].rate, true);

    costs->rate_known = costs->exact || (rates.fastest > 0 && rates.slowest_used > 0);
    costs->rate = 1;
    costs->unit = costs->exact ? "instructions" : "samples";
    costs->unit_letter = costs->unit[0];
    if (costs->exact || !costs->rate_known)
        return;
    costs->rate = rates.fastest;
    costs->mixed_rates = rates.slowest_used < rates.fastest;
    costs->unit = recording->histograms.count > 0 ? recording->unit : "seconds";
    if (recording->histograms.count > 0)
        costs->unit_letter = recording->unit_letter;
}

static void index_spans(struct costs *costs)
{
    struct span *spans = costs->spans.items;
    SORT_BY(spans, costs->spans.count, start);
    SORT_BY(spans, costs->spans.count, function);
    costs->first_span = NEW_ZEROED(uint32_t, (size_t)costs->image->function_count + 1);
    for (size_t i = 0; i < costs->spans.count; i++) {
        costs->first_span[spans[i].function + 1]++;
        costs->total_ticks += spans[i].ticks;
    }
    for (uint32_t function = 0; function < costs->image->function_count; function++)
        costs->first_span[function + 1] += costs->first_span[function];
}

static void index_sites(struct costs *costs)
{
    SORT_BY(costs->sites.items, costs->sites.count, arc.callee);
    SORT_BY(costs->sites.items, costs->sites.count, arc.caller);
    costs->first_site = NEW_ZEROED(uint32_t, (size_t)costs->image->function_count + 1);
    for (size_t i = 0; i < costs->sites.count; i++)
        costs->first_site[costs->sites.items[i].arc.caller + 1]++;
    for (uint32_t function = 0; function < costs->image->function_count; function++)
        costs->first_site[function + 1] += costs->first_site[function];
}

void costs_init(struct costs *costs, const struct image *image, struct call_index *calls,
                const struct recording *recording, const struct costs_options *options)
{
    const struct stack_table *stacks = &recording->stacks;
    bool has_stacks = stacks->has_callers && stacks->frames.count > 0;
    *costs = (struct costs){.image = image,
                            .recording = recording,
                            .calls = calls,
                            .measured = has_stacks,
                            .has_addresses = options->keep_addresses,
                            .exact = has_stacks && stacks->exact && !recording->histograms.count};
    ARRAY_RESERVE(&costs->spans, 1);
    ARRAY_RESERVE(&costs->sites, 1);
    choose_unit(costs);
    uint32_t *contexts = list_contexts(costs, options->task);

    /* Arc records do not say which task made the calls. */
    const struct recording *counted =
        has_stacks && options->task ? &(struct recording){0} : recording;
    costs->counts_calls = costs->exact || counted->arcs.count > 0;
    arcs_from_recording(image, calls, counted,
                        (struct arc_options){options->static_arcs, options->as_recorded},
                        &costs->arcs, options->keep_addresses ? &costs->sites : NULL);
    if (contexts[stacks->contexts.count] != NO_INDEX)
        attribute_bins(costs, contexts[stacks->contexts.count]);
    attribute_stacks(costs, contexts, options->keep_addresses);
    free(contexts);

    index_spans(costs);
    index_sites(costs);
}

void costs_deinit(struct costs *costs)
{
    for (size_t i = 0; i < costs->contexts.count; i++) {
        free(costs->contexts.items[i].name);
        free(costs->contexts.items[i].label);
    }
    free(costs->contexts.items);
    free(costs->spans.items);
    free(costs->first_span);
    free(costs->arcs.items);
    free(costs->sites.items);
    free(costs->first_site);
    free(costs->stacks.nodes.items);
    free(costs->stacks.leaves.items);
    *costs = (struct costs){0};
}

static size_t sites_before(const struct costs *costs, uint32_t caller, uint32_t callee)
{
    size_t low = costs->first_site[caller], high = costs->first_site[caller + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (costs->sites.items[middle].arc.callee < callee)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct site_arc *costs_sites(const struct costs *costs, const struct arc *arc, size_t *count)
{
    size_t first = sites_before(costs, arc->caller, arc->callee);
    *count = sites_before(costs, arc->caller, arc->callee + 1) - first;
    return costs->sites.items + first;
}

/* A count of samples is a Poisson variable, whose variance is its mean. */
double costs_error(const struct costs *costs, double ticks, double samples)
{
    return samples > 0 && !costs->exact ? ticks / sqrt(samples) : 0;
}
