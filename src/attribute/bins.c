/* From histogram bins to spans. */
#include "nios-gprof/program/hooks.h"
#include "src/attribute/stages.h"

struct bin_splitter {
    struct costs *costs;
    bool *took_part; /* per function: in a recorded call. NULL if the calls prove nothing. */
    bool hooks_visible;
    /* Per extent, from 1: the span of the split bins that hold all of it. With one each, memory
       does not grow with wide bins times functions. */
    uint32_t *whole_span;
};

static bool *find_participants(const struct costs *costs)
{
    const struct image *image = costs->image;
    if (!costs->counts_calls || costs->recording->calls_incomplete)
        return NULL;
    bool *took_part = NEW_ARRAY(bool, image->function_count);
    for (uint32_t i = 0; i < image->function_count; i++)
        took_part[i] = image->functions[i].flags & FUNCTION_PROFILER;
    for (size_t i = 0; i < costs->arcs.count; i++) {
        const struct arc *arc = &costs->arcs.items[i];
        if (arc->count > 0)
            took_part[arc->caller] = took_part[arc->callee] = true;
    }
    return took_part;
}

/* Had it run, it would have left a record. Where the code does not show who calls mcount, whatever
   recorded its neighbours' calls is taken to have watched it too. */
static bool cannot_have_run(const struct bin_splitter *splitter, uint32_t function)
{
    const struct costs *costs = splitter->costs;
    return !splitter->took_part[function] &&
           (!splitter->hooks_visible || function_calls_hook(costs->image, costs->calls, function));
}

static struct span overlap(const struct extent *extent, struct span bin)
{
    bin.start = MAX(extent->start, bin.start);
    bin.end = MIN(extent->end, bin.end);
    bin.function = extent->function;
    return bin;
}

static void add_part(const struct bin_splitter *splitter, const struct extent *extent,
                     struct span part)
{
    struct costs *costs = splitter->costs;
    if (part.split && part.start == extent->start && part.end == extent->end) {
        uint32_t *whole = &splitter->whole_span[extent - costs->image->extents];
        if (*whole) {
            costs->spans.items[*whole - 1].samples += part.samples;
            costs->spans.items[*whole - 1].ticks += part.ticks;
            return;
        }
        *whole = costs->spans.count + 1;
    }
    *ARRAY_PUSH(&costs->spans) = part;
}

/* Among several extents, by their bytes in it. */
static void split_bin(const struct bin_splitter *splitter, struct span bin, double weight,
                      const struct extent *first, const struct extent *end)
{
    bool choosy = false;
    for (const struct extent *extent = first; splitter->took_part && extent < end; extent++)
        choosy |= splitter->took_part[extent->function];

    uint64_t bytes = 0;
    uint32_t previous = NO_INDEX;
    for (const struct extent *extent = first; extent < end; extent++) {
        if (choosy && cannot_have_run(splitter, extent->function))
            continue;
        bytes += overlap(extent, bin).end - overlap(extent, bin).start;
        bin.split |= previous != NO_INDEX && previous != extent->function;
        previous = extent->function;
    }
    for (const struct extent *extent = first; extent < end; extent++) {
        if (choosy && cannot_have_run(splitter, extent->function))
            continue;
        struct span part = overlap(extent, bin);
        part.samples = bin.samples * (double)(part.end - part.start) / (double)bytes;
        part.ticks = part.samples * weight;
        add_part(splitter, extent, part);
    }
}

static void attribute_histogram(const struct bin_splitter *splitter,
                                const struct histogram *histogram, uint32_t context)
{
    struct costs *costs = splitter->costs;
    const struct image *image = costs->image;
    for (size_t i = 0; i < histogram->bins.count; i++) {
        const struct bin *bin = &histogram->bins.items[i];
        double weight = ticks_per_sample(costs, histogram->rate);
        struct span span = {.start = histogram_bin_start(histogram, bin->index),
                            .end = histogram_bin_start(histogram, bin->index + 1),
                            .samples = (double)bin->count,
                            .ticks = (double)bin->count * weight,
                            .function = image->unknown,
                            .context = context};
        span.end = MAX(span.end, span.start + 1);
        const struct extent *first = image->extents + image_extent_from(image, span.start);
        const struct extent *end = first;
        while (end < image->extents + image->extent_count && end->start < span.end)
            end++;
        if (end - first > 1)
            split_bin(splitter, span, weight, first, end);
        else
            *ARRAY_PUSH(&costs->spans) = end > first ? overlap(first, span) : span;
    }
}

void attribute_bins(struct costs *costs, uint32_t context)
{
    const struct image *image = costs->image;
    struct bin_splitter splitter = {.costs = costs,
                                    .took_part = find_participants(costs),
                                    .hooks_visible = image->isa && image_has_hook(image),
                                    .whole_span = NEW_ZEROED(uint32_t, image->extent_count)};
    for (size_t i = 0; i < costs->recording->histograms.count; i++)
        attribute_histogram(&splitter, &costs->recording->histograms.items[i], context);
    free(splitter.took_part);
    free(splitter.whole_span);
}
