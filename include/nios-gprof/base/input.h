/* A whole input file as bytes. */
#ifndef NIOS_GPROF_INPUT_H
#define NIOS_GPROF_INPUT_H

#include "nios-gprof/base/stream.h"

struct input {
    const char *name;     /* for messages; borrowed */
    const uint8_t *bytes; /* never NULL; valid until input_close */
    size_t size;
    bool mapped;
};

/* `path` may be a pipe, or "-" for standard input, and compressed with gzip. More than `size_limit`
   bytes are refused. */
MUST_CHECK struct error *input_open(struct input *input, const char *path, uint64_t size_limit);
/* The same for a stream from which nothing was taken, which it closes. */
MUST_CHECK struct error *input_from_stream(struct input *input, struct stream *stream,
                                           uint64_t size_limit);
/* Lets the system drop the bytes before `offset` from memory. They stay readable, so a reader that
   passes once over a huge file calls this every few megabytes to stay small. */
void input_release_before(const struct input *input, size_t offset);
void input_close(struct input *input);

/* A small text file as one string, to be freed, without any byte-order mark. UTF-16 and other
   content with NUL bytes is refused. */
MUST_CHECK struct error *input_read_text(const char *path, uint64_t size_limit, char **text);

#endif
