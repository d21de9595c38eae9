#include "nios-gprof/source/source.h"

#include "src/source/envelope.h"
#include "src/source/saved/saved.h"
#include "src/source/stream_source.h"

struct error *recording_read(struct recording *recording, const char *path,
                             const struct read_options *options, struct notices *notices)
{
    struct stream stream;
    struct error *error = stream_open(&stream, path);
    if (error)
        return error;
    stream.salvage_notices = options->salvage ? notices : NULL;
    const struct stream_source *source = stream_source_recognise(&stream, options);
    if (source)
        return stream_source_read(source,
                                  &(struct stream_reading){&stream, options, recording, notices});

    struct input input;
    error = input_from_stream(&input, &stream, MAX_FILE_BYTES);
    if (error)
        return error;
    error = is_saved_profile(input.bytes, input.size)
                ? saved_read(recording, &input, options, notices)
                : recording_read_among(recording, &input, all_envelopes, options, notices);
    input_close(&input);
    return error;
}
