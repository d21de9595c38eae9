/* Which source a stream is, and reading it under the eyes of the observer. */
#include "src/source/stream_source.h"

#include "src/source/saved/saved.h"

extern const struct stream_source stack_log_source, address_list_source, swo_source, trace_source;

/* The first that claims a stream gets it. */
static const struct stream_source *const sources[] = {
    &stack_log_source,
    &trace_source,
    &swo_source,
    &address_list_source,
};

/* A pause in a live stream is the time to look at what it has sent. */
enum { PAUSE_MILLISECONDS = 50, ENOUGH_OF_A_TRACE = 4096 };

const struct stream_source *stream_source_claiming(const struct stream *stream,
                                                   const struct read_options *options, bool at_last)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if ((sources[i]->claims && sources[i]->claims(stream, options)) ||
            (at_last && sources[i]->claims_at_last && sources[i]->claims_at_last(stream, options)))
            return sources[i];
    return NULL;
}

static const struct stream_source *fallback_for(enum input_kind input)
{
    for (size_t i = 0; i < COUNT_OF(sources) && input != INPUT_AUTO; i++)
        if (sources[i]->fallback_for == input)
            return sources[i];
    return NULL;
}

static bool is_binary_profile(const struct stream *stream)
{
    size_t held = stream_held(stream);
    return is_saved_profile(stream->next, held) ||
           (held >= 8 && memcmp(stream->next, "gmon", 4) == 0 && memchr(stream->next + 4, 0, 4));
}

const struct stream_source *stream_source_recognise(struct stream *stream,
                                                    const struct read_options *options)
{
    const struct stream_source *fallback = fallback_for(options->input);
    size_t examined = 0;
    while (examined < STREAM_HEAD_BYTES && !stream->ended) {
        bool more = stream_fill(stream);
        size_t held = stream_held(stream);
        if (!options->image || is_binary_profile(stream))
            return NULL;
        if (more && held < MIN(8 * examined, STREAM_HEAD_BYTES) &&
            stream_wait(stream, PAUSE_MILLISECONDS))
            continue;
        const struct stream_source *source = stream_source_claiming(stream, options, false);
        if (source)
            return source;
        if (fallback && (options->input != INPUT_TRACE || held >= ENOUGH_OF_A_TRACE))
            break;
        examined = held;
    }
    return fallback;
}

static bool tell_observer(void *context, double fraction)
{
    const struct stream_reading *reading = context;
    const struct source_observer *observer = &reading->options->observer;
    return observer->update(observer->context, reading->recording, fraction,
                            reading->stream->is_live);
}

struct error *stream_source_read(const struct stream_source *source, struct stream_reading *reading)
{
    struct stream *stream = reading->stream;
    const struct target *target = &reading->options->image->target;
    stream->on_progress = reading->options->observer.update ? tell_observer : NULL;
    stream->progress_context = reading;
    struct error *error =
        source->has_runs ? NULL : read_options_check_one_run(reading->options, stream->name);
    if (!error)
        error = source->read(reading);
    if (reading->options->rate > 0)
        recording_set_rate(reading->recording, reading->options->rate);
    *ARRAY_PUSH(&reading->recording->sources) =
        (struct profile_source){.name = stream->name,
                                .producer = source->name,
                                .pointer_bytes = target->pointer_bytes,
                                .big_endian = target->big_endian};
    error = error_first(stream_close(stream), error);
    if (!error)
        error = read_options_check(reading->options, reading->recording);
    if (error)
        recording_deinit(reading->recording);
    return error;
}
