#include "src/source/console/lines.h"

#include "src/source/limits.h"

enum { ESCAPE = 0x1b, BELL = 0x07, DELETE = 0x7f };

const int8_t inverted_hex_digits[256] = {
    ['0'] = ~0,  ['1'] = ~1,  ['2'] = ~2,  ['3'] = ~3,  ['4'] = ~4,  ['5'] = ~5,
    ['6'] = ~6,  ['7'] = ~7,  ['8'] = ~8,  ['9'] = ~9,  ['a'] = ~10, ['b'] = ~11,
    ['c'] = ~12, ['d'] = ~13, ['e'] = ~14, ['f'] = ~15, ['A'] = ~10, ['B'] = ~11,
    ['C'] = ~12, ['D'] = ~13, ['E'] = ~14, ['F'] = ~15,
};

bool word_as_number(struct line word, unsigned radix, uint64_t *value)
{
    *value = 0;
    for (const char *at = word.start; at < word.end; at++) {
        unsigned digit = hex_digit(*at);
        if (digit >= radix)
            return false;
        *value = *value * radix + digit;
    }
    return word.start < word.end && word.end - word.start <= 16;
}

void lines_init(struct lines *lines, const struct input *input)
{
    *lines = (struct lines){.input = *input};
}

void lines_init_stream(struct lines *lines, struct stream *stream)
{
    *lines = (struct lines){.stream = stream};
}

void lines_init_held(struct lines *lines, const struct stream *stream)
{
    lines_init(lines, &(struct input){stream->name, stream->next, stream_held(stream), false});
}

void lines_deinit(struct lines *lines)
{
    free(lines->cleaned.items);
}

static bool is_printable(uint8_t byte)
{
    return byte >= ' ' && byte < DELETE;
}

static bool ends_line(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static const uint8_t *skip_printable(const uint8_t *at, const uint8_t *end)
{
    while (at < end && is_printable(*at))
        at++;
    return at;
}

/* Passes the rest of an escape sequence. UTF-16 puts a zero beside each of its characters. */
static const uint8_t *skip_escape(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at == 0)
        at++;
    if (at == end || (*at != '[' && *at != ']' && *at != '('))
        return at;
    if (*at++ == ']') { /* a window title or a link */
        while (at < end && *at != BELL && *at != ESCAPE)
            at++;
        return at + 1 < end && at[0] == ESCAPE && at[1] == '\\' ? at + 2 : at;
    }
    while (at < end && (*at == 0 || (*at >= '0' && *at <= '?')))
        at++;
    return at < end && *at >= '@' && *at < DELETE ? at + 1 : at;
}

/* The first CR or LF, or `end`. */
static const uint8_t *find_line_end(const uint8_t *at, const uint8_t *end)
{
    enum { STEP = 256 }; /* or each search for an ending that the file lacks would cross it all */
    for (size_t size; (size = MIN((size_t)(end - at), STEP)); at += size) {
        const uint8_t *line_feed = memchr(at, '\n', size);
        const uint8_t *carriage_return =
            memchr(at, '\r', line_feed ? (size_t)(line_feed - at) : size);
        if (carriage_return || line_feed)
            return carriage_return ? carriage_return : line_feed;
    }
    return end;
}

static struct line without_noise(struct lines *lines, const uint8_t *at, const uint8_t *end)
{
    ARRAY_RESERVE(&lines->cleaned, (size_t)(end - at));
    char *out = lines->cleaned.items;
    while (at < end) {
        uint8_t byte = *at++;
        bool is_no_break_space = byte == 0xc2 && at < end && *at == 0xa0;
        if (is_printable(byte))
            *out++ = (char)byte;
        else if (byte == ESCAPE)
            at = skip_escape(at, end);
        else if (byte == '\t' || is_no_break_space)
            *out++ = ' ';
    }
    return (struct line){lines->cleaned.items, out};
}

/* Takes the line at the front of `size` bytes, and returns how many it and its ending took. */
static size_t take_line(struct lines *lines, const uint8_t *start, size_t size, struct line *line)
{
    const uint8_t *end = start + size, *limit = start + MIN(size, MAX_LINE_BYTES + 1);
    const uint8_t *noise = skip_printable(start, limit);
    const uint8_t *at = noise < limit && ends_line(*noise) ? noise : find_line_end(noise, limit);
    struct line_position *next = &lines->next;
    lines->current = *next;
    /* A terminal program that ends lines with CR alone may still add a few LF of its own. */
    bool ends_with_return = next->returns / 8 > next->line_feeds || next->line_feeds == 0;
    lines->number = 1 + (ends_with_return ? next->returns : next->line_feeds);
    lines->too_long = (uint64_t)(at - start) > MAX_LINE_BYTES;
    lines->is_unterminated = at == end;
    *line = at == noise || lines->too_long ? (struct line){(const char *)start, (const char *)noise}
                                           : without_noise(lines, start, at);
    while (line->end > line->start && line->end[-1] == ' ')
        line->end--;
    for (; at < end && ends_line(*at); at++)
        ++*(*at == '\n' ? &next->line_feeds : &next->returns);
    return at - start;
}

static bool take_from_stream(struct lines *lines, struct line *line)
{
    struct stream *stream = lines->stream;
    for (size_t searched = 0; find_line_end(stream->next + searched, stream->end) == stream->end;) {
        searched = stream_held(stream);
        if (!stream_fill(stream))
            break;
    }
    if (stream_held(stream) == 0 || (stream->error && stream_held(stream) >= STREAM_MOST_HELD))
        return false;
    stream->next += take_line(lines, stream->next, stream_held(stream), line);
    return true;
}

static bool take_from_input(struct lines *lines, struct line *line)
{
    size_t offset = lines->next.offset;
    if (offset >= lines->input.size)
        return false;
    if (offset / RELEASE_STEP != lines->released) {
        lines->released = offset / RELEASE_STEP;
        input_release_before(&lines->input, offset);
    }
    size_t taken = take_line(lines, lines->input.bytes + offset, lines->input.size - offset, line);
    lines->next.offset += taken;
    return true;
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (!lines->too_long &&
           (lines->stream ? take_from_stream(lines, line) : take_from_input(lines, line)))
        if (line->end > line->start && !lines->too_long)
            return true;
    return false;
}
