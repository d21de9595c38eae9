/* Why a profile is empty, or too weak to trust. */
#include "nios-gprof/attribute/analysis.h"
#include "nios-gprof/program/hooks.h"

#include <inttypes.h>

/* Shares, in percent, from which a weakness changes what the report means. */
enum { LARGE_UNKNOWN_SHARE = 5, LARGE_PROFILER_SHARE = 10, LARGE_BLURRED_SHARE = 10 };
/* With fewer, even a function that has half the samples is uncertain by over a third. */
enum { FEW_SAMPLES = 16 };

static double percent_of_samples(const struct analysis *analysis, double samples)
{
    return 100 * samples / (double)analysis->total_samples;
}

static void assess_calls(const struct analysis *analysis, struct notices *notices)
{
    const struct image *image = analysis->image;
    if (analysis->recording->arcs.count > 0 || analysis->recording->blocks.count > 0)
        return;
    if (!image->stripped && !image_has_hook(image))
        notice_add(notices,
                   "no calls were recorded: nothing in %s was compiled with -pg; "
                   "-c shows the calls that the code can make",
                   image->path);
    else
        notice_add(notices,
                   "no calls were recorded: either the code that ran was not compiled with "
                   "-pg, or the profile comes from a tool that only samples");
}

static void explain_no_samples(const struct analysis *analysis, struct notices *notices)
{
    const struct recording *recording = analysis->recording;
    if (recording->histograms.count > 0)
        notice_add(notices,
                   "no samples were taken: the timer never fired, the run was shorter than "
                   "one tick, or it spent its time outside the profiled range");
    else if (recording->arcs.count > 0 || recording->blocks.count > 0)
        notice_add(notices, "the profile has no histogram, so there are counts but no times: the "
                            "timer never fired, or this runtime does not sample");
    else
        notice_add(notices, "the profile is empty: the program probably stopped before its runtime "
                            "wrote any record");
}

static void assess_coverage(const struct analysis *analysis, struct notices *notices)
{
    const struct image *image = analysis->image;
    double unknown = percent_of_samples(analysis, analysis->samples[image->unknown]);
    /* The reader has explained samples that a runtime could not place. */
    if (unknown >= LARGE_UNKNOWN_SHARE && !image->stripped &&
        analysis->busiest_unknown_address != UNPLACED_SAMPLES_ADDRESS)
        notice_add(notices,
                   "%.0f%% of the samples lie outside every function of %s, most of all at "
                   "0x%" PRIx64 ", and are listed as <unknown>; if the image ran at another "
                   "address, give --load-offset",
                   unknown, image->path, analysis->busiest_unknown_address);

    double overhead = 0;
    for (uint32_t i = 0; i < image->function_count; i++)
        if (image->functions[i].flags & FUNCTION_PROFILER)
            overhead += analysis->samples[i];
    if (percent_of_samples(analysis, overhead) >= LARGE_PROFILER_SHARE)
        notice_add(notices,
                   "%.0f%% of the samples (%.4g %s) fell in the profiler's own routines, which the "
                   "tables leave out; small functions that are called often cost less without -pg",
                   percent_of_samples(analysis, overhead),
                   analysis->total_time * percent_of_samples(analysis, overhead) / 100,
                   analysis->unit);
}

static void assess_resolution(const struct analysis *analysis, struct notices *notices)
{
    uint64_t saturated = 0;
    for (size_t i = 0; i < analysis->recording->histograms.count; i++)
        saturated += analysis->recording->histograms.items[i].saturated;
    if (saturated > 0)
        notice_add(notices,
                   "%" PRIu64 " histogram %s saturated at the counter's maximum, so the time there "
                   "is a lower bound; profile a shorter run or at a lower rate",
                   saturated, saturated == 1 ? "bin is" : "bins are");

    double blurred = percent_of_samples(analysis, (double)analysis->blurred_samples);
    if (blurred >= LARGE_BLURRED_SHARE)
        notice_add(
            notices,
            "bins are %.0f bytes wide, wider than the functions: %.0f%% of the samples could "
            "only be split by code size; sample a smaller address range",
            analysis->bin_bytes, blurred);
    if (analysis->total_samples < FEW_SAMPLES)
        notice_add(notices,
                   "only %" PRIu64 " %s taken, too few to rank functions by time; profile a longer "
                   "run, or sum several",
                   analysis->total_samples,
                   analysis->total_samples == 1 ? "sample was" : "samples were");
    if (!analysis->rate_known)
        notice_add(notices, "the sampling rate is unknown, so times are in samples; give --rate=HZ "
                            "to get seconds");
}

void analysis_assess(const struct analysis *analysis, struct notices *notices)
{
    if (analysis->image->stripped)
        notice_add(notices,
                   "%s is stripped, so only the functions that it exports have names; use the "
                   "unstripped file, or -S",
                   analysis->image->path);
    if (analysis->recording->sources.count == 0)
        return;
    if (analysis->total_samples == 0) {
        explain_no_samples(analysis, notices);
    } else {
        assess_coverage(analysis, notices);
        assess_resolution(analysis, notices);
    }
    if (analysis->recording->histograms.count > 0)
        assess_calls(analysis, notices);
}
