/* Plain hex, as from xxd -p, od -An or a loop over printf: no offsets, so only the gmon layout can
   show a lost line. */
#include "src/source/encoded/encoded_file.h"

#include <ctype.h>

enum { SHORTEST_FIRST_LINE = 4, GLUED_DIGITS = 8, LONG_WORD = 16 };

/* A word's digits without the "0x" and comma of a C array. */
static struct line digits_of(struct line word)
{
    if (word.end - word.start > 2 && word.start[0] == '0' && (word.start[1] | ' ') == 'x')
        word.start += 2;
    if (word.end - word.start > 1 && word.end[-1] == ',')
        word.end--;
    return word;
}

static size_t count_digits(struct line text)
{
    size_t count = 0;
    for (const char *at = text.start; at < text.end; at++)
        count += hex_digit(*at) >= 0;
    return count;
}

static bool is_bytes(struct line digits)
{
    size_t length = digits.end - digits.start;
    return length % 2 == 0 && count_digits(digits) == length;
}

/* Where the words of hex that end the line begin. */
static const char *find_data(struct line line)
{
    const char *data = line.end;
    for (const char *at = line.end; at > line.start;) {
        struct line word = {at, at};
        while (word.start > line.start && word.start[-1] != ' ')
            word.start--;
        if (!is_bytes(digits_of(word))) {
            const char *glued = word.end;
            while (glued > word.start && hex_digit(glued[-1]) >= 0)
                glued--;
            bool follows_prefix = glued > word.start && glued < word.end && ispunct(glued[-1]) &&
                                  (word.end - glued >= GLUED_DIGITS || strchr("]>", glued[-1]));
            return follows_prefix && (word.end - glued) % 2 == 0 ? glued : data;
        }
        data = word.start;
        for (at = word.start; at > line.start && at[-1] == ' ';)
            at--;
    }
    return data;
}

static bool start(struct encoded_file *file, struct line line)
{
    struct line data = {find_data(line), line.end}, rest = data, first, second;
    if (!line_take_word(&rest, &first))
        return false;
    /* A first word unlike the second is a timestamp in seconds. */
    bool grouped = line_take_word(&rest, &second);
    if (grouped && first.end - first.start != second.end - second.start &&
        word_as_number(first, 10, &(uint64_t){0})) {
        data.start = second.start;
        first = second;
        grouped = line_take_word(&rest, &second);
    }
    size_t bytes = 0;
    for (rest = data; line_take_word(&rest, &second);)
        bytes += count_digits(digits_of(second)) / 2;
    file->hex = (struct hex_state){data.end - data.start,
                                   grouped ? count_digits(digits_of(first)) : 0, bytes};
    file->payload.counted = false;
    return bytes >= SHORTEST_FIRST_LINE && prefix_learn(&file->prefix, line.start, data.start);
}

static bool decode_digits(struct line digits, uint8_t **bytes)
{
    int faults = -(int)((digits.end - digits.start) % 2);
    uint8_t *next = *bytes;
    for (const char *at = digits.start; at + 1 < digits.end; at += 2) {
        int byte = hex_pair(at);
        *next++ = (uint8_t)byte;
        faults |= byte;
    }
    *bytes = next;
    return faults >= 0;
}

/* Returns the end of the bytes, or NULL unless the line is data in the first line's style. */
static uint8_t *decode(const struct hex_state *state, struct line data, uint8_t *bytes)
{
    if (state->group_digits == 0)
        return decode_digits(digits_of(data), &bytes) ? bytes : NULL;
    for (struct line word; line_take_word(&data, &word);) {
        word = digits_of(word);
        size_t length = word.end - word.start;
        if (length > state->group_digits ||
            (length < state->group_digits && data.start < data.end) || !decode_digits(word, &bytes))
            return NULL;
    }
    return bytes;
}

static void check_other_line(struct encoded_file *file, struct line data)
{
    const struct hex_state *state = &file->hex;
    size_t length = data.end - data.start, digits = count_digits(data);
    bool full = length + 2 >= state->width && length <= state->width + 2 &&
                5 * digits >= 8 * state->line_bytes;
    if (length == 1 && *data.start == '*') {
        NOTE_DAMAGE(file, "this * hides how many lines were left out; give od the option -v");
    } else if (full || (length >= LONG_WORD && digits + 2 >= length)) {
        NOTE_DAMAGE(file, "the line is garbled");
        payload_add_hole(&file->payload, full ? state->line_bytes : (length + 1) / 2,
                         file->reading->lines.number);
    }
}

static bool take(struct encoded_file *file, struct line line)
{
    struct payload *payload = &file->payload;
    if (!prefix_strip(&file->prefix, &line))
        return true;
    ARRAY_RESERVE(&payload->bytes, payload->bytes.count + (line.end - line.start) / 2);
    uint8_t *bytes = payload->bytes.items + payload->bytes.count;
    const uint8_t *end = decode(&file->hex, line, bytes);
    if (!end) {
        check_other_line(file, line);
        return true;
    }
    if (encoded_file_restarts(file, bytes, end - bytes))
        return false;
    payload_extend(payload, end - bytes, file->reading->lines.number);
    return true;
}

const struct encoding hex_encoding = {
    {.name = "plain hex", .may_lose_arcs = true}, start, .take = take};
