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
    *lines = (struct lines){.input = input};
    /* A terminal program that ends lines with CR alone may still add a few LF of its own. */
    size_t sample = MIN(input->size, 4096), line_feeds = 0, returns = 0;
    for (size_t i = 0; i < sample; i++) {
        line_feeds += input->bytes[i] == '\n';
        returns += input->bytes[i] == '\r';
    }
    lines->has_line_feeds = 8 * line_feeds >= returns;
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

static inline const uint8_t *skip_printable(const uint8_t *at, const uint8_t *end)
{
    for (text_chunk bytes; end - at >= (ptrdiff_t)sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        bytes = (text_chunk)((text_chunk)(bytes - ' ') >= DELETE - ' ');
        uint64_t first = chunk_half(bytes, 0), second = chunk_half(bytes, 1);
        if (first | second)
            return at + (first ? __builtin_ctzll(first) : 64 + __builtin_ctzll(second)) / 8;
    }
    while (at < end && is_printable(*at))
        at++;
    return at;
}

/* Passes the rest of an escape sequence, but never the end of the line. */
static const uint8_t *skip_escape(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at == 0)
        at++;
    if (at == end || (*at != '[' && *at != ']' && *at != '('))
        return at;
    if (*at++ == ']') { /* a window title or a link */
        while (at < end && !ends_line(*at) && *at != BELL && *at != ESCAPE)
            at++;
        return at + 1 < end && at[0] == ESCAPE && at[1] == '\\' ? at + 2 : at;
    }
    while (at < end && (*at == 0 || (*at >= '0' && *at <= '?')))
        at++;
    return at < end && *at >= '@' && *at < DELETE ? at + 1 : at;
}

/* Copies what is left of a line without its noise, and returns where it ends. */
static __attribute__((noinline)) const uint8_t *clean(struct lines *lines, const uint8_t *at,
                                                      const uint8_t *end)
{
    lines->cleaned.count = 0;
    for (;;) {
        const uint8_t *start = at;
        at = skip_printable(at, end);
        ARRAY_RESERVE(&lines->cleaned, lines->cleaned.count + (at - start) + 1);
        memcpy(lines->cleaned.items + lines->cleaned.count, start, at - start);
        lines->cleaned.count += at - start;
        while (at < end && *at == 0)
            at++;
        if (at == end || ends_line(*at))
            return at;
        if (is_printable(*at))
            continue;
        uint8_t byte = *at++;
        bool no_break_space = byte == 0xc2 && at < end && *at == 0xa0;
        if (byte == ESCAPE)
            at = skip_escape(at, end);
        else if (byte == '\t' || no_break_space)
            lines->cleaned.items[lines->cleaned.count++] = ' ';
    }
}

static const uint8_t *skip_escapes(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at == ESCAPE)
        at = skip_escape(at + 1, end);
    return at;
}

static bool take_line(struct lines *lines, struct line *line)
{
    const struct input *input = lines->input;
    const uint8_t *start = input->bytes + lines->next.offset, *end = input->bytes + input->size;
    const uint8_t *limit = start + MIN((uint64_t)(end - start), MAX_LINE_BYTES + 1);
    /* A line with colour codes at most around it needs no copy. */
    const uint8_t *text = skip_escapes(start, limit), *at = skip_printable(text, limit);
    *line = (struct line){(const char *)text, (const char *)at};
    at = skip_escapes(at, limit);
    if (at < limit && !ends_line(*at)) {
        at = clean(lines, start, limit);
        *line = (struct line){lines->cleaned.items, lines->cleaned.items + lines->cleaned.count};
    }
    lines->current = lines->next;
    lines->number = 1 + (lines->has_line_feeds ? lines->next.line_feeds : lines->next.returns);
    lines->too_long |= (uint64_t)(at - start) > MAX_LINE_BYTES;
    struct line_position next = lines->next;
    for (; at < end; at++)
        if (*at == '\n')
            next.line_feeds++;
        else if (*at == '\r')
            next.returns++;
        else
            break;
    next.offset = at - input->bytes;
    lines->next = next;
    return !lines->too_long;
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (lines->next.offset < lines->input->size && !lines->too_long) {
        if (lines->next.offset / RELEASE_STEP != lines->released) {
            lines->released = lines->next.offset / RELEASE_STEP;
            input_release_before(lines->input, lines->next.offset);
        }
        if (!take_line(lines, line))
            break;
        while (line->end > line->start && line->end[-1] == ' ')
            line->end--;
        if (line->end > line->start)
            return true;
    }
    return false;
}

size_t lines_skip_copies(struct lines *lines)
{
    const struct line_position from = lines->current, to = lines->next;
    const uint8_t *line = lines->input->bytes + from.offset;
    size_t size = to.offset - from.offset, left = MIN(lines->input->size - to.offset, RELEASE_STEP);
    size_t copies = 0;
    for (; left >= size && memcmp(line, line + (copies + 1) * size, size) == 0; left -= size)
        copies++;
    copies -= copies > 0;
    lines->next.offset += copies * size;
    lines->next.line_feeds += copies * (to.line_feeds - from.line_feeds);
    lines->next.returns += copies * (to.returns - from.returns);
    return copies;
}
