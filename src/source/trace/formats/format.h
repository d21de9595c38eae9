/* The text formats of instruction traces. Each is a parser in front of the follower. */
#ifndef NIOS_GPROF_SOURCE_TRACE_FORMAT_H
#define NIOS_GPROF_SOURCE_TRACE_FORMAT_H

#include "src/source/console/lines.h"
#include "src/source/trace/trace.h"

/* To support a format, fill one of these and list it in source.c. */
struct trace_format {
    /* Whether the line is certainly of this format. Every line at the head of any input is asked.
     */
    bool (*claims)(struct line line, const struct read_options *options);
    /* Takes lines with trace_next_line, and passes over those that are other output. */
    void (*read)(struct trace *trace, struct lines *lines);
};

extern const struct trace_format qemu_format, execlog_format, spike_format, tarmac_format,
    renode_format;

static inline bool trace_next_line(struct trace *trace, struct lines *lines, struct line *line)
{
    if (trace->error || !lines_next(lines, line))
        return false;
    trace->line = lines->number;
    trace->is_cut = lines->is_unterminated;
    return true;
}

/* These take something off the front of `rest` if it is there. */

static inline bool take_spaces(struct line *rest)
{
    const char *start = rest->start;
    while (rest->start < rest->end && *rest->start == ' ')
        rest->start++;
    return rest->start > start;
}

static inline bool take_text(struct line *rest, const char *text)
{
    size_t size = strlen(text);
    if ((size_t)(rest->end - rest->start) < size || memcmp(rest->start, text, size) != 0)
        return false;
    rest->start += size;
    return true;
}

/* Everything up to the end of the first `marker`. */
static inline bool take_through(struct line *rest, const char *marker)
{
    const char *after = line_after(*rest, marker);
    rest->start = after ? after : rest->start;
    return after;
}

/* Says how many digits there were. */
static inline unsigned take_digits(struct line *rest, unsigned radix, uint64_t *value)
{
    const char *at = rest->start;
    uint64_t number = 0;
    for (unsigned digit; at < rest->end && (digit = hex_digit(*at)) < radix; at++)
        number = number * radix + digit;
    size_t digits = at - rest->start;
    if (digits > 16)
        return 0;
    *value = number;
    rest->start = at;
    return digits;
}

/* With or without 0x. */
static inline unsigned take_hex(struct line *rest, uint64_t *value)
{
    if (rest->end - rest->start > 2 && rest->start[0] == '0' && (rest->start[1] | ' ') == 'x')
        rest->start += 2;
    return take_digits(rest, 16, value);
}

static inline bool at_word_end(struct line rest)
{
    return rest.start == rest.end || *rest.start == ' ';
}

#endif
