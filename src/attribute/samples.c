/* From histogram bins to the samples and time of each function. */
#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/attribute/stages.h"

/* A shared bin wider than this holds whole functions, so splitting it is a guess. */
enum { BLURRED_BIN_BYTES = 64 };

struct sampler {
    struct analysis *analysis;
    bool keep_spans;
    bool *took_part; /* per function: in a recorded call. NULL if the calls prove nothing. */
    bool hooks_visible;
    double weight; /* of one sample of the current histogram, in samples at the analysis's rate */
    uint64_t busiest_unknown;
};

static bool *find_participants(const struct analysis *analysis)
{
    const struct image *image = analysis->image;
    if (analysis->recording->arcs.count == 0 || analysis->recording->calls_incomplete)
        return NULL;
    bool *took_part = NEW_ARRAY(bool, image->function_count);
    for (uint32_t i = 0; i < image->function_count; i++)
        took_part[i] = image->functions[i].flags & FUNCTION_PROFILER;
    for (size_t i = 0; i < analysis->arcs.count; i++) {
        const struct arc *arc = &analysis->arcs.items[i];
        if (arc->count > 0)
            took_part[arc->caller] = took_part[arc->callee] = true;
    }
    return took_part;
}

/* Had it run, it would have left a record. Where the code does not show who calls mcount, whatever
   recorded its neighbours' calls is taken to have watched it too. */
static bool cannot_have_run(const struct sampler *sampler, uint32_t function)
{
    const struct analysis *analysis = sampler->analysis;
    return !sampler->took_part[function] &&
           (!sampler->hooks_visible ||
            function_calls_hook(analysis->image, analysis->calls, function));
}

static void credit(const struct sampler *sampler, struct sample_span span)
{
    struct analysis *analysis = sampler->analysis;
    analysis->samples[span.function] += span.samples;
    analysis->time[span.function] += span.samples * sampler->weight;
    if (sampler->keep_spans) {
        span.time = span.samples * sampler->weight / analysis->rate;
        *ARRAY_PUSH(&analysis->spans) = span;
    }
}

static struct sample_span overlap(const struct extent *extent, struct sample_span bin)
{
    bin.start = MAX(extent->start, bin.start);
    bin.end = MIN(extent->end, bin.end);
    bin.function = extent->function;
    return bin;
}

/* Splits a bin among several extents by their bytes in it. */
static void share(const struct sampler *sampler, struct sample_span bin, const struct extent *first,
                  const struct extent *end)
{
    bool choosy = false, one_function = true;
    for (const struct extent *extent = first; extent < end; extent++) {
        choosy |= sampler->took_part && sampler->took_part[extent->function];
        one_function &= extent->function == first->function;
    }
    if (!one_function && bin.end - bin.start > BLURRED_BIN_BYTES)
        sampler->analysis->blurred_samples += (uint64_t)bin.samples;

    uint64_t bytes = 0;
    for (const struct extent *extent = first; extent < end; extent++)
        if (!choosy || !cannot_have_run(sampler, extent->function))
            bytes += overlap(extent, bin).end - overlap(extent, bin).start;
    for (const struct extent *extent = first; extent < end; extent++) {
        if (choosy && cannot_have_run(sampler, extent->function))
            continue;
        struct sample_span part = overlap(extent, bin);
        part.samples = bin.samples * (double)(part.end - part.start) / (double)bytes;
        credit(sampler, part);
    }
}

static void attribute_bin(struct sampler *sampler, uint64_t start, uint64_t end, uint64_t count)
{
    struct analysis *analysis = sampler->analysis;
    const struct image *image = analysis->image;
    struct sample_span bin = {start, end, start, end, (double)count, 0, image->unknown};
    const struct extent *first = image->extents + image_extent_from(image, start), *last = first;
    while (last < image->extents + image->extent_count && last->start < end)
        last++;

    analysis->total_samples += count;
    if (last - first > 1) {
        share(sampler, bin, first, last);
    } else if (last > first) {
        credit(sampler, overlap(first, bin));
    } else {
        credit(sampler, bin);
        if (count > sampler->busiest_unknown) {
            sampler->busiest_unknown = count;
            analysis->busiest_unknown_address = start;
        }
    }
}

static void attribute_histogram(struct sampler *sampler, const struct histogram *histogram)
{
    struct analysis *analysis = sampler->analysis;
    analysis->bin_bytes = MAX(analysis->bin_bytes, histogram_bin_width(histogram));
    sampler->weight = analysis->rate_known ? analysis->rate / histogram->rate : 1;
    for (size_t i = 0; i < histogram->bins.count; i++) {
        const struct bin *bin = &histogram->bins.items[i];
        uint64_t start = histogram_bin_start(histogram, bin->index);
        uint64_t end = histogram_bin_start(histogram, bin->index + 1);
        attribute_bin(sampler, start, MAX(end, start + 1), bin->count);
    }
}

/* One unknown rate among histograms that hold samples leaves the sum without a time. */
static void choose_unit(struct analysis *analysis)
{
    const struct recording *recording = analysis->recording;
    double fastest = 0;
    bool some_unknown = false;
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        fastest = MAX(fastest, histogram->rate);
        some_unknown |= histogram->rate <= 0 && histogram->bins.count > 0;
    }
    analysis->rate_known = fastest > 0 && !some_unknown;
    analysis->rate = analysis->rate_known ? fastest : 1;
    analysis->unit = analysis->rate_known ? recording->unit : "samples";
    analysis->unit_letter = analysis->rate_known ? recording->unit_letter : 's';
}

void attribute_samples(struct analysis *analysis, const struct analysis_options *options)
{
    const struct image *image = analysis->image;
    const struct recording *recording = analysis->recording;
    analysis->samples = NEW_ZEROED(double, image->function_count);
    analysis->time = NEW_ZEROED(double, image->function_count);
    choose_unit(analysis);

    struct sampler sampler = {
        .analysis = analysis,
        .keep_spans = options->keep_addresses,
        .took_part = find_participants(analysis),
        .hooks_visible = image->isa && image_has_hook(image),
    };
    for (size_t i = 0; i < recording->histograms.count; i++)
        attribute_histogram(&sampler, &recording->histograms.items[i]);
    free(sampler.took_part);
    SORT_BY(analysis->spans.items, analysis->spans.count, start);

    /* One division at the end keeps equal sample counts exactly equal in time. */
    for (uint32_t i = 0; i < image->function_count; i++) {
        analysis->total_time += analysis->time[i];
        analysis->time[i] /= analysis->rate;
    }
    analysis->total_time /= analysis->rate;
}
