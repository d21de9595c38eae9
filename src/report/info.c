/* -i: what each profile is, and what they hold together. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"

#include <inttypes.h>

static void put_records(struct output *output, uint64_t count, const char *kind)
{
    put_format(output, "\t%" PRIu64 " %s record%s\n", count, kind, plural(count));
}

/* The first four lines are GNU gprof's, which scripts read. */
static void put_source(struct output *output, const struct profile_source *source)
{
    char *name = text_printable(source->name);
    put_format(output, "File `%s' (version %" PRIu32 ") contains:\n", name, source->version);
    free(name);
    if (source->layout) {
        put_records(output, source->histogram_records, "histogram");
        put_records(output, source->arc_records, "call-graph");
        put_records(output, source->block_records, "basic-block count");
    }
    put_format(output, "\tproducer: %s\n", source->producer);
    if (source->layout)
        put_format(output, "\tlayout: %s, %u-bit, %s-endian\n", source->layout,
                   source->pointer_bytes * 8U, source->big_endian ? "big" : "little");
    if (source->envelope)
        put_format(output, "\tstored as: %s\n", source->envelope);
}

static uint64_t put_histogram(struct output *output, const struct recording *recording,
                              const struct histogram *histogram)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < histogram->bins.count; i++)
        samples += histogram->bins.items[i].count;
    put_format(output, "\trange 0x%" PRIx64 "-0x%" PRIx64 ": %" PRIu64 " bin%s of %g bytes, ",
               histogram->low, histogram->high, histogram->bin_count, plural(histogram->bin_count),
               histogram_bin_width(histogram));
    if (histogram->rate <= 0)
        put_string(output, "rate unknown");
    else if (strcmp(recording->unit, "seconds") == 0)
        put_format(output, "rate %.10g Hz", histogram->rate);
    else
        put_format(output, "rate %.10g per unit (%s)", histogram->rate, recording->unit);
    put_format(output, ", %" PRIu64 " sample%s\n", samples, plural(samples));
    return samples;
}

static void put_stacks(struct output *output, const struct stack_table *stacks)
{
    uint64_t samples = stack_table_samples(stacks), places = 0, calls = 0;
    for (size_t i = 0; i < stacks->frames.count; i++) {
        places += stacks->frames.items[i].samples > 0;
        calls += stacks->frames.items[i].calls;
    }
    put_format(output, "\t%" PRIu64 " %s%s in %" PRIu64 " distinct %s and %zu context%s", samples,
               stacks->exact ? "instruction" : "sample", plural(samples), places,
               stacks->has_callers ? "stacks" : "addresses", stacks->contexts.count,
               plural(stacks->contexts.count));
    if (stacks->exact)
        put_format(output, ", with %" PRIu64 " call%s", calls, plural(calls));
    put_char(output, '\n');
}

static struct error *write_info(struct report_context *context, struct output *output)
{
    const struct recording *recording = context->recording;
    for (size_t i = 0; i < recording->sources.count; i++)
        put_source(output, &recording->sources.items[i]);

    put_string(output, "In total:\n");
    if (recording->stacks.frames.count > 0) {
        put_stacks(output, &recording->stacks);
        if (recording->histograms.count + recording->arcs.count == 0)
            return NULL;
    }
    uint64_t samples = 0, calls = 0;
    double time = 0;
    bool timed = true;
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        uint64_t held = put_histogram(output, recording, histogram);
        samples += held;
        timed &= histogram->rate > 0;
        time += timed ? (double)held / histogram->rate : 0;
    }
    put_format(output, "\t%" PRIu64 " sample%s%s", samples, plural(samples),
               recording->stacks.frames.count > 0 ? " in bins" : "");
    if (timed && samples > 0)
        put_format(output, " (%.10g %s)", time, recording->unit);
    for (size_t i = 0; i < recording->arcs.count; i++)
        calls += recording->arcs.items[i].count;
    put_format(output, "\n\t%s%" PRIu64 " call%s along %zu arc%s\n",
               recording->calls_incomplete ? "at least " : "", calls, plural(calls),
               recording->arcs.count, plural(recording->arcs.count));
    return NULL;
}

const struct report report_info = {.name = "info", .write = write_info};
