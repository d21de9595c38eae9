/* An input that may be endless or live, taken a piece at a time. gzip is undone on the way. */
#ifndef NIOS_GPROF_STREAM_H
#define NIOS_GPROF_STREAM_H

#include "nios-gprof/base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct stream {
    const char *name; /* for messages */
    /* What has been read and not yet taken. A reader takes bytes by advancing `next`. Zeros follow
       `end`, STREAM_PADDING of them, so that a parser may read that far. */
    const uint8_t *next, *end;
    uint64_t end_offset; /* of `end`, in the uncompressed content */
    bool is_live;        /* a pipe or a device, and no file */
    bool ended;          /* nothing will follow `end` */
    struct error *error; /* why it ended early; stream_close returns it */

    /* Optional. Called a few times a second from stream_fill, also while that waits, with the part
       of a file that was read (or -1). False ends the stream there. */
    bool (*on_progress)(void *context, double fraction);
    void *progress_context;
    bool stopped; /* by on_progress, so a last record that is cut is no damage */
    /* Optional. If set, gzip data that is cut short stops the stream in the same way, with a
     * notice. */
    struct notices *salvage_notices;

    struct stream_state *state; /* private */
};

enum { STREAM_PADDING = 64, STREAM_MOST_HELD = 128 << 20 };

/* "-" is standard input. */
MUST_CHECK struct error *stream_open(struct stream *stream, const char *path);
/* Copies the bytes. */
void stream_init_memory(struct stream *stream, const char *name, const void *bytes, size_t size);
MUST_CHECK struct error *stream_close(struct stream *stream);

/* Reads more, keeping what was not taken, which may move. False at the end; keeping over
   STREAM_MOST_HELD is an error. */
bool stream_fill(struct stream *stream);

static inline size_t stream_held(const struct stream *stream)
{
    return stream->end - stream->next;
}

/* False if stream_fill would still have to wait after so long. */
bool stream_wait(const struct stream *stream, int milliseconds);
/* After the first fill: the descriptor of a file whose bytes are the whole content, or -1. */
int stream_plain_file(const struct stream *stream, uint64_t *size);

#endif
