/* A console capture as clean lines: any line ending, and no colour codes, control characters or
   bytes beyond ASCII, which on a serial line are noise. Prefixes stay, so search for a marker. */
#ifndef NIOS_GPROF_SOURCE_LINES_H
#define NIOS_GPROF_SOURCE_LINES_H

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/input.h"
#include "nios-gprof/base/memory.h"

#include <string.h>
#include <strings.h>

/* Printable ASCII, not terminated; valid until the next line is taken. */
struct line {
    const char *start, *end;
};

struct line_position {
    size_t offset;
    uint32_t line_feeds, returns; /* passed so far */
};

struct lines {
    uint32_t number;                    /* of the current line, as an editor counts */
    bool is_unterminated;               /* the input ends in it, so it may be cut */
    bool too_long;                      /* stopped at a line beyond MAX_LINE_BYTES */
    struct line_position next, current; /* in a whole input, assign to `next` to go back */

    struct input input;
    struct stream *stream;
    size_t released;
    ARRAY(char) cleaned;
};

void lines_init(struct lines *lines, const struct input *input);
/* Takes each line off the stream, and waits for its end. A line that is too long ends the stream
   with an error. */
void lines_init_stream(struct lines *lines, struct stream *stream);
/* Only looks at what the stream holds now, and takes nothing. */
void lines_init_held(struct lines *lines, const struct stream *stream);
void lines_deinit(struct lines *lines);
/* The next line that is not empty, without trailing spaces. Memory stays small in any input. */
bool lines_next(struct lines *lines, struct line *line);

/* What follows the first `marker` in the line, or NULL. */
static inline const char *line_after(struct line line, const char *marker)
{
    size_t size = strlen(marker);
    for (const char *at = line.start;
         at < line.end && (*at == marker[0] || (at = memchr(at, marker[0], line.end - at))); at++)
        if ((size_t)(line.end - at) >= size && memcmp(at, marker, size) == 0)
            return at + size;
    return NULL;
}

/* In either case. Far cheaper than a search, for a test that every line of a log must pass. */
static inline bool line_ends_with(struct line line, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(line.end - line.start) >= size &&
           (line.end[-1] | ' ') == (text[size - 1] | ' ') &&
           strncasecmp(line.end - size, text, size) == 0;
}

/* Takes the next run of characters other than space off the front of `rest`. */
static inline bool line_take_word(struct line *rest, struct line *word)
{
    while (rest->start < rest->end && *rest->start == ' ')
        rest->start++;
    word->start = rest->start;
    while (rest->start < rest->end && *rest->start != ' ')
        rest->start++;
    word->end = rest->start;
    return word->start < word->end;
}

/* The complement of each hex digit's value, so that any other character has 0. */
extern const int8_t inverted_hex_digits[256];

/* From 0 to 15, or -1. */
static inline int hex_digit(char character)
{
    return ~inverted_hex_digits[(uint8_t)character];
}

/* The byte that two hex digits spell, or a negative number. */
static inline int hex_pair(const char *digits)
{
    return hex_digit(digits[0]) * 16 | hex_digit(digits[1]);
}

/* False unless the whole word is 1 to 16 digits of that radix. */
bool word_as_number(struct line word, unsigned radix, uint64_t *value);

#endif
