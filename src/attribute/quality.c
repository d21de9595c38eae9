/* Why a profile is empty, or too weak to trust. */
#include "nios-gprof/attribute/costs.h"
#include "nios-gprof/program/hooks.h"

#include <inttypes.h>
#include <math.h>

/* Shares, in percent, from which a weakness changes what the report means. */
enum { LARGE_UNKNOWN_SHARE = 5, LARGE_PROFILER_SHARE = 10, LARGE_SPLIT_SHARE = 2 };
/* With fewer, even a function that has half the samples is uncertain by over a third. */
enum { FEW_SAMPLES = 16 };
/* Most runtimes can do no better. */
enum { USUAL_BIN_BYTES = 4 };

static double percent_of_samples(const struct costs *costs, double samples)
{
    return 100 * samples / (double)costs->total_samples;
}

/* NO_INDEX if there is none. */
static uint32_t sampled_caller_of_hook(const struct costs *costs)
{
    if (!image_has_hook(costs->image))
        return NO_INDEX;
    for (uint32_t function = 0; function < costs->image->function_count; function++)
        if (costs->first_span[function] < costs->first_span[function + 1] &&
            function_calls_hook(costs->image, costs->calls, function))
            return function;
    return NO_INDEX;
}

static void assess_calls(const struct costs *costs, struct notices *notices)
{
    const struct image *image = costs->image;
    if (costs->recording->arcs.count > 0 || costs->recording->blocks.count > 0)
        return;
    uint32_t instrumented = sampled_caller_of_hook(costs);
    if (!image->stripped && !image_has_hook(image))
        notice_add(notices,
                   "no calls were recorded: nothing in %s was compiled with -pg, which with -flto "
                   "must be on the link line too; -c shows the calls that the code can make",
                   image->path);
    else if (instrumented != NO_INDEX)
        notice_add(
            notices,
            "no calls were recorded although %s ran and calls mcount: the profile comes from "
            "a tool that only samples, or the compiler passes mcount no return address, as "
            "clang 14 does for some processors",
            image_name(image, instrumented));
    else
        notice_add(notices,
                   "no calls were recorded: either the code that ran was not compiled with "
                   "-pg, or the profile comes from a tool that only samples");
}

static void explain_no_samples(const struct costs *costs, struct notices *notices)
{
    const struct recording *recording = costs->recording;
    if (recording->histograms.count > 0)
        notice_add(notices,
                   "no samples were taken: the timer never fired, the run was shorter than "
                   "one tick, or it spent its time outside the profiled range");
    else if (recording->stacks.contexts.count > 0)
        notice_add(notices, "no samples were taken: the run ended before the first");
    else if (recording->arcs.count > 0 || recording->blocks.count > 0)
        notice_add(notices, "the profile has no histogram, so there are counts but no times: the "
                            "timer never fired, or this runtime does not sample");
    else
        notice_add(notices, "the profile is empty: the program probably stopped before its runtime "
                            "wrote any record");
}

/* One offset moves every sample, so it helps only if few are in functions now, and the others lie
   no further apart than the code does. */
static bool offset_may_help(const struct costs *costs, const struct span *outside, size_t count)
{
    const struct image *image = costs->image;
    if (image->extent_count == 0)
        return false;
    uint64_t code_bytes = image->extents[image->extent_count - 1].end - image->extents[0].start;
    double within = 0;
    for (size_t first = 0, end = 0; end < count; end++) {
        within += outside[end].samples;
        while (outside[end].start - outside[first].start > code_bytes)
            within -= outside[first++].samples;
        if (percent_of_samples(costs, within) >= 90)
            return true;
    }
    return false;
}

static void assess_unknown(const struct costs *costs, struct notices *notices)
{
    const struct image *image = costs->image;
    size_t count, busiest = 0;
    const struct span *spans = costs_spans(costs, image->unknown, &count);
    double samples = 0;
    for (size_t i = 0; i < count; i++) {
        samples += spans[i].samples;
        busiest = spans[i].samples > spans[busiest].samples ? i : busiest;
    }
    double percent = percent_of_samples(costs, samples);
    /* The reader has explained samples that a runtime could not place. */
    if (percent < LARGE_UNKNOWN_SHARE || image->stripped ||
        spans[busiest].start == UNPLACED_SAMPLES_ADDRESS)
        return;
    const struct section *section = image_section_at(image, spans[busiest].start);
    notice_add(notices,
               "%.0f%% of the samples lie outside every function of %s, most of all at 0x%" PRIx64
               ", and are listed as <unknown>; %s",
               percent, image->path, spans[busiest].start,
               section && section->executable ? "the code there has no symbol, which -S can give it"
               : offset_may_help(costs, spans, count)
                   ? "if the image ran at another address, give --load-offset"
                   : "that may be code in ROM, in a library or in another image");
}

static void assess_overhead(const struct costs *costs, struct notices *notices)
{
    double samples = 0, ticks = 0;
    for (size_t i = 0; i < costs->spans.count; i++) {
        const struct span *span = &costs->spans.items[i];
        if (costs->image->functions[span->function].flags & FUNCTION_PROFILER) {
            samples += span->samples;
            ticks += span->ticks;
        }
    }
    double time = costs_time(costs, ticks);
    if (percent_of_samples(costs, samples) >= LARGE_PROFILER_SHARE)
        notice_add(notices,
                   "%.0f%% of the samples (%.*g %s) fell in the profiler's own routines, which the "
                   "tables leave out; small functions that are called often cost less without -pg",
                   percent_of_samples(costs, samples), time < 1000 ? 4 : 15,
                   time < 1000 ? time : round(time), costs->unit);
}

static void assess_stacks(const struct costs *costs, struct notices *notices)
{
    const struct stack_node *nodes = costs->stacks.nodes.items;
    bool *incomplete = NEW_ARRAY(bool, costs->stacks.nodes.count);
    double ticks = 0;
    for (size_t i = 0; i < costs->stacks.nodes.count; i++) {
        incomplete[i] = nodes[i].function == costs->image->incomplete ||
                        (nodes[i].parent != NO_INDEX && incomplete[nodes[i].parent]);
        ticks += incomplete[i] ? nodes[i].self : 0;
    }
    free(incomplete);
    double percent = 100 * ticks / costs->total_ticks;
    if (ticks > 0)
        notice_add(notices,
                   "%s%.1f%% of the time is in stacks whose outer callers are not known, which "
                   "begin with <incomplete>",
                   percent < 0.1 ? "under " : "", MAX(percent, 0.1));
}

static void assess_resolution(const struct costs *costs, struct notices *notices)
{
    uint64_t saturated = 0;
    for (size_t i = 0; i < costs->recording->histograms.count; i++)
        saturated += costs->recording->histograms.items[i].saturated;
    if (saturated > 0)
        notice_add(notices,
                   "%" PRIu64 " histogram %s saturated at the counter's maximum, so the time there "
                   "is a lower bound; profile a shorter run or at a lower rate",
                   saturated, saturated == 1 ? "bin is" : "bins are");

    double split = 0;
    for (size_t i = 0; i < costs->spans.count; i++)
        split += costs->spans.items[i].split ? costs->spans.items[i].samples : 0;
    if (percent_of_samples(costs, split) >= LARGE_SPLIT_SHARE)
        notice_add(notices,
                   "bins are %.0f bytes wide: %.0f%% of the samples fell in bins that functions "
                   "share, and could only be split by code size%s",
                   costs->bin_bytes, percent_of_samples(costs, split),
                   costs->bin_bytes > USUAL_BIN_BYTES
                       ? "; use narrower bins, or sample a smaller address range"
                       : "");
    if (costs->total_samples < FEW_SAMPLES && !costs->exact)
        notice_add(notices,
                   "only %" PRIu64 " %s taken, too few to rank functions by time; profile a longer "
                   "run, or sum several",
                   costs->total_samples, costs->total_samples == 1 ? "sample was" : "samples were");
    if (!costs->rate_known)
        notice_add(notices, "the sampling rate is unknown, so times are in samples; give --rate=HZ "
                            "to get seconds");
}

void costs_assess(const struct costs *costs, struct notices *notices)
{
    if (costs->image->stripped)
        notice_add(notices,
                   "%s is stripped, so only the functions that it exports have names; use the "
                   "unstripped file, or -S",
                   costs->image->path);
    bool has_context = false; /* else costs_check_task says so */
    for (size_t i = 0; i < costs->contexts.count; i++)
        has_context |= costs->contexts.items[i].selected;
    if (!has_context || (costs->recording->sources.count == 0 && costs->total_samples == 0))
        return;
    if (costs->total_samples == 0) {
        explain_no_samples(costs, notices);
    } else {
        assess_unknown(costs, notices);
        assess_overhead(costs, notices);
        assess_stacks(costs, notices);
        assess_resolution(costs, notices);
    }
    if (costs->recording->histograms.count > 0 && !costs->measured)
        assess_calls(costs, notices);
}
