/* Base64 in lines of one width. A word of other output is valid base64 too, so a short line is
   held back until it proves to be the last. */
#include "src/source/encoded/encoded_file.h"

enum { SHORTEST_FIRST_LINE = 16, LONGEST_WORD = 11, QUANTUM = 4, HEADER_CHARACTERS = 28 };

static int digit_value(char character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

static struct line without_padding(struct line text)
{
    for (unsigned i = 0; i < 2 && text.end > text.start && text.end[-1] == '='; i++)
        text.end--;
    return text;
}

static size_t count_strangers(struct line text)
{
    size_t count = 0;
    text = without_padding(text);
    for (const char *at = text.start; at < text.end; at++)
        count += digit_value(*at) < 0;
    return count;
}

static bool start(struct encoded_file *file, struct line line)
{
    const char *data = without_padding(line).end;
    while (data > line.start && digit_value(data[-1]) >= 0)
        data--;
    file->base64 = (struct base64_state){.width = line.end - data};
    file->payload.counted = false;
    return line.end - data >= SHORTEST_FIRST_LINE && prefix_learn(&file->prefix, line.start, data);
}

static size_t decoded_size(const struct base64_state *state, struct line text)
{
    text = without_padding(text);
    return (state->bit_count + 6 * (size_t)(text.end - text.start)) / 8;
}

static void decode(struct base64_state *state, struct line text, uint8_t *bytes)
{
    uint32_t bits = state->bits;
    unsigned bit_count = state->bit_count;
    text = without_padding(text);
    for (const char *at = text.start; at < text.end; at++) {
        bits = bits << 6 | (digit_value(*at) & 63);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            *bytes++ = (uint8_t)(bits >> bit_count);
        }
    }
    state->bits = bits;
    state->bit_count = bit_count;
}

static void append(struct encoded_file *file, struct line text, uint32_t number)
{
    uint8_t *room = payload_extend(&file->payload, decoded_size(&file->base64, text), number);
    if (room)
        decode(&file->base64, text, room);
}

static bool restarts(const struct encoded_file *file, struct line text)
{
    struct base64_state fresh = {0};
    uint8_t header[HEADER_CHARACTERS];
    text.end = text.start + MIN(text.end - text.start, HEADER_CHARACTERS);
    size_t size = decoded_size(&fresh, text);
    decode(&fresh, text, header);
    return encoded_file_restarts(file, header, size);
}

static bool could_be_a_word(const char *text, size_t length)
{
    return length <= LONGEST_WORD && text[length - 1] != '=';
}

/* Makes a hole of a garbled line, which keeps the later ones in place only if it is full. */
static void take_garbled(struct encoded_file *file, struct line text)
{
    struct base64_state *state = &file->base64;
    NOTE_DAMAGE(file, "the line is garbled");
    if ((size_t)(text.end - text.start) == state->width && state->width % QUANTUM == 0)
        payload_add_hole(&file->payload, decoded_size(state, text), file->reading->lines.number);
}

static void hold_tail(struct encoded_file *file, struct line text)
{
    struct base64_state *state = &file->base64;
    size_t length = text.end - text.start;
    bool outranks = state->tail_length == 0 || (could_be_a_word(state->tail, state->tail_length) &&
                                                !could_be_a_word(text.start, length));
    if (!outranks)
        return;
    state->tail_line = file->reading->lines.number;
    state->tail_is_latest = true;
    if (length > sizeof state->tail) { /* too long to be anything but the last line */
        append(file, text, state->tail_line);
        state->tail[0] = '=';
        state->tail_length = 1;
    } else {
        memcpy(state->tail, text.start, length);
        state->tail_length = length;
    }
}

static bool take(struct encoded_file *file, struct line line)
{
    struct base64_state *state = &file->base64;
    if (!prefix_strip(&file->prefix, &line))
        return true;
    size_t length = line.end - line.start, strangers = count_strangers(line);
    bool ended = state->tail_length > 0 && !could_be_a_word(state->tail, state->tail_length);
    bool follows_tail = state->tail_is_latest;
    state->tail_is_latest = false;
    if (strangers == 0 && length == state->width) {
        if (restarts(file, line) || (ended && !follows_tail))
            return false;
        if (ended)
            PAYLOAD_DAMAGE(&file->payload, file->reading, state->tail_line,
                           "the line is too short; a part of it was probably lost");
        state->tail_length = 0;
        append(file, line, file->reading->lines.number);
        if (line.end[-1] == '=')
            hold_tail(file, (struct line){line.end - 1, line.end});
    } else if (strangers == 0 && length < state->width &&
               (state->bit_count + 6 * length) % 8 == 0) {
        hold_tail(file, line);
    } else if (!ended && strangers <= 2 && 2 * length > state->width && length > LONGEST_WORD) {
        take_garbled(file, line);
    }
    return true;
}

static bool is_whole(const struct encoded_file *file, size_t size)
{
    const uint8_t *bytes = file->payload.bytes.items;
    struct gmon_form form;
    struct gmon gmon;
    gmon_recognise(bytes, size, reading_target(file->reading), &form);
    gmon_parse(&gmon, bytes, size, form);
    bool whole = !gmon.fault[0] && gmon.end == size;
    gmon_deinit(&gmon);
    return whole;
}

static void finish(struct encoded_file *file)
{
    const struct base64_state *state = &file->base64;
    if (state->tail_length > 0 && !(could_be_a_word(state->tail, state->tail_length) &&
                                    is_whole(file, file->payload.bytes.count)))
        append(file, (struct line){state->tail, state->tail + state->tail_length},
               state->tail_line);
}

const struct encoding base64_encoding = {
    {.name = "base64", .may_lose_arcs = true}, start, take, finish};
