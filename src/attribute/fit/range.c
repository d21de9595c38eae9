/* A runtime takes the ends of its range from the linker, so they lie where some part of the image
   starts or ends, give or take its rounding. */
#include "src/attribute/fit/proofs.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/program/hooks.h"

#include <inttypes.h>
#include <math.h>

/* An address or a size that is a multiple of this was chosen by hand, and says nothing. */
enum { ROUND_BYTES = 1024, ROUND_BIN_COUNT = 100, FUNCTION_PADDING = 16 };

/* The addresses that may have been rounded to one end of a range. */
struct interval {
    uint64_t first, last;
};

static bool holds(struct interval interval, uint64_t address)
{
    return address >= interval.first && address <= interval.last;
}

static uint64_t alignment_of(uint64_t value)
{
    return UINT64_C(1) << __builtin_ctzll(value | ROUND_BYTES);
}

static bool holds_section_edge(const struct image *image, struct interval interval)
{
    for (size_t i = 0; i < image->section_count; i++)
        if (holds(interval, image->sections[i].address) ||
            holds(interval, image->sections[i].address + image->sections[i].size))
            return true;
    return false;
}

/* A label between two functions may lie anywhere in the padding. */
static bool holds_function_edge(const struct image *image, struct interval interval)
{
    uint64_t from = interval.first - MIN(interval.first, FUNCTION_PADDING);
    for (uint32_t i = image_extent_from(image, from);
         i < image->extent_count && image->extents[i].start <= interval.last; i++)
        if (holds(interval, image->extents[i].start) ||
            (image->extents[i].end <= interval.last &&
             (image->extents[i].end >= interval.first ||
              image_extent_at(image, interval.first) == NO_INDEX)))
            return true;
    return false;
}

static bool start_fits(const struct image *image, const struct histogram *histogram)
{
    uint64_t low = histogram->low, rounding = alignment_of(low);
    uint64_t bin = (uint64_t)ceil(histogram_bin_width(histogram));
    return rounding == ROUND_BYTES ||
           holds_section_edge(image, (struct interval){low, low + rounding - 1}) ||
           holds_function_edge(image, (struct interval){low, low + bin - 1});
}

static bool end_fits(const struct image *image, const struct histogram *histogram)
{
    uint64_t high = histogram->high, bin = (uint64_t)ceil(histogram_bin_width(histogram));
    uint64_t rounding = MAX(alignment_of(high), alignment_of(high - histogram->low));
    /* Some runtimes add a bin for good measure, and some leave out the last part of one. */
    struct interval of_section = {high - MIN(high, MAX(rounding - 1, bin)), high + bin - 1};
    struct interval of_function = {high - MIN(high, bin - 1), high};
    return rounding == ROUND_BYTES || histogram->bin_count % ROUND_BIN_COUNT == 0 ||
           holds_section_edge(image, of_section) || holds_function_edge(image, of_function);
}

char *reason_from_range(const struct pairing *pairing, const struct findings *findings)
{
    const struct image *image = pairing->image;
    const struct recording *recording = pairing->recording;
    const struct profile_source *source = recording->sources.items;
    const struct histogram *histogram = recording->histograms.items;
    if (!source->has_linker_range || findings->end_symbol || image->stripped ||
        recording->histograms.count != 1 || !image_has_hook(image) || end_fits(image, histogram))
        return NULL;
    if (source->linked_runtime || found_a_real_run(findings))
        return text_format("the profiled range ends at 0x%" PRIx64
                           ", where no section or function of the image does",
                           histogram->high);
    if (recording->arcs.count == 0 && !start_fits(image, histogram))
        return text_format("the profiled range 0x%" PRIx64 "-0x%" PRIx64
                           " neither starts nor ends where a section or function of the image does",
                           histogram->low, histogram->high);
    return NULL;
}
