/* Which format a trace has. */
#include "src/source/trace/formats/format.h"

/* The first that claims a line gets the trace. */
static const struct trace_format *const formats[] = {
    &qemu_format, &execlog_format, &spike_format, &tarmac_format, &renode_format,
};

/* A line or two could be quotations in a console log. QEMU lists a block much as Renode traces it,
   so no format wins before more lines than a block can have. */
enum { FEWEST_LINES = 3, ENOUGH_LINES = 600 };

static const struct trace_format *format_of(const struct stream *stream,
                                            const struct read_options *options)
{
    unsigned claimed[COUNT_OF(formats)] = {0}, all = 0;
    struct lines lines;
    lines_init_held(&lines, stream);
    for (struct line line; all < ENOUGH_LINES && lines_next(&lines, &line);) {
        size_t i = 0;
        while (i < COUNT_OF(formats) && !formats[i]->claims(line, options))
            i++;
        if (i < COUNT_OF(formats))
            claimed[i]++, all++;
    }
    lines_deinit(&lines);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (claimed[i] > 0 && (all >= FEWEST_LINES || options->input == INPUT_TRACE))
            return formats[i];
    return NULL;
}

static bool is_renode_binary(const struct stream *stream)
{
    return stream_held(stream) > 7 && memcmp(stream->next, "ReTrace", 7) == 0 &&
           stream->next[7] < ' ';
}

static bool claims(const struct stream *stream, const struct read_options *options)
{
    return (options->input == INPUT_AUTO || options->input == INPUT_TRACE) &&
           (is_renode_binary(stream) || format_of(stream, options));
}

static struct error *read_trace(const struct stream_reading *reading)
{
    if (is_renode_binary(reading->stream))
        return error_with_hint(
            error_create("%s: this is a binary trace of Renode's", reading->stream->name),
            "trace as text: cpu CreateExecutionTracing \"trace\" @FILE PCAndOpcode");
    const struct trace_format *format = format_of(reading->stream, reading->options);
    struct trace *trace = trace_create(reading);
    struct lines lines;
    lines_init_stream(&lines, reading->stream);
    /* A list of addresses is Renode's simplest form. */
    (format ? format : &renode_format)->read(trace, &lines);
    lines_deinit(&lines);
    return trace_finish(trace);
}

const struct stream_source trace_source = {
    .name = "an instruction trace",
    .fallback_for = INPUT_TRACE,
    .claims = claims,
    .read = read_trace,
};
