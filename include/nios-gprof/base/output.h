/* Buffered output to standard output, memory, or a file that appears whole or not at all.
   Writers do not check for failure: the first one is kept, and output_close returns it. */
#ifndef NIOS_GPROF_OUTPUT_H
#define NIOS_GPROF_OUTPUT_H

#include "nios-gprof/base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct output {
    char *buffer;
    size_t used, capacity;
    int descriptor; /* -1 for memory */
    int failure;    /* errno of the first failed write */
    bool is_terminal;
    char *path;
    char *replaced_path; /* the file that closing replaces or makes, behind any links */
    unsigned mode;
};

/* A NULL or "-" path is standard output. */
MUST_CHECK struct error *output_open(struct output *output, const char *path);
/* Whether a file could be written there. A pipe or a device is left alone. */
MUST_CHECK struct error *output_check(const char *path);
/* Whether two paths lead to one file, which need not be there yet. */
bool output_paths_meet(const char *first, const char *second);
/* Everything written stays in `buffer[0..used)` until output_discard. */
void output_init_memory(struct output *output);
/* Flushes, puts a file in its place, and releases the output. */
MUST_CHECK struct error *output_close(struct output *output);
/* Releases the output, leaving any earlier file of that name as it was. */
void output_discard(struct output *output);

/* Makes room for `size` more bytes in the buffer. */
void output_make_room(struct output *output, size_t size);

static inline void put_bytes(struct output *output, const void *bytes, size_t size)
{
    if (size > output->capacity - output->used)
        output_make_room(output, size);
    memcpy(output->buffer + output->used, bytes, size);
    output->used += size;
}

static inline void put_string(struct output *output, const char *text)
{
    put_bytes(output, text, strlen(text));
}

static inline void put_char(struct output *output, char character)
{
    put_bytes(output, &character, 1);
}

/* Many times faster than put_format, for rows. A width pads as in printf: on the left, or on the
   right when it is negative. */
void put_spaces(struct output *output, int count);
void put_padded(struct output *output, const char *text, int width);          /* %*s */
void put_uint(struct output *output, uint64_t value, int width);              /* %*u */
void put_hex(struct output *output, uint64_t value);                          /* 0x%x */
void put_fixed(struct output *output, double value, int width, int decimals); /* %*.*f, exactly */
PRINTF_LIKE(2) void put_format(struct output *output, const char *format, ...);

#endif
