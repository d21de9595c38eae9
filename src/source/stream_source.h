/* Sources that can be long or live, and so work on pieces. */
#ifndef NIOS_GPROF_SOURCE_STREAM_SOURCE_H
#define NIOS_GPROF_SOURCE_STREAM_SOURCE_H

#include "nios-gprof/base/stream.h"
#include "nios-gprof/source/source.h"

/* One stream being read into an empty recording. Whenever the source asks the stream for more, a
   live report may be made of the recording as it stands. */
struct stream_reading {
    struct stream *stream;
    const struct read_options *options;
    struct recording *recording;
    struct notices *notices;
};

/* To support such a source, fill one of these and list it in src/source/stream_sources.c. */
struct stream_source {
    const char *name; /* for -i */
    /* The value of --input that chooses it where no source of that kind claims the content, or
       INPUT_AUTO if the content must always say. */
    enum input_kind fallback_for;
    bool has_runs; /* and heeds --run */
    /* Tests the bytes that the stream holds, from the start of the input. They may end in mid-line
       and have other output above. It is asked again as more arrive. May be NULL. */
    bool (*claims)(const struct stream *stream, const struct read_options *options);
    /* A looser test, for when the input has proved to hold no dump. May be NULL. */
    bool (*claims_at_last)(const struct stream *stream, const struct read_options *options);
    /* Reads from the start to the end. `options->image` is not NULL. The caller lists the source in
       the recording, applies --rate and --load-offset, and reports the stream's own errors. */
    struct error *(*read)(const struct stream_reading *reading);
};

/* How far into an input a source is looked for before the input is read whole. */
enum { STREAM_HEAD_BYTES = 1 << 20 };

/* Reads as much as it needs, and takes nothing. NULL if the input is to be read whole. */
const struct stream_source *stream_source_recognise(struct stream *stream,
                                                    const struct read_options *options);
/* By the bytes that the stream holds now, or NULL. */
const struct stream_source *stream_source_claiming(const struct stream *stream,
                                                   const struct read_options *options,
                                                   bool at_last);
/* Closes the stream. */
MUST_CHECK struct error *stream_source_read(const struct stream_source *source,
                                            struct stream_reading *reading);

#endif
