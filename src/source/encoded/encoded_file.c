#include "src/source/encoded/encoded_file.h"

#include <ctype.h>

static const struct encoding *const encodings[] = {&hexdump_encoding, &hex_encoding,
                                                   &base64_encoding};

enum { LINES_TO_RECOGNISE = 12, SAME_HEADER_BYTES = 12 };

static bool varies(char character)
{
    return character == ' ' || isdigit((uint8_t)character);
}

bool prefix_learn(struct prefix *prefix, const char *line_start, const char *data)
{
    *prefix = (struct prefix){.ends_word = data > line_start && data[-1] == ' '};
    bool word_has_skeleton = false;
    for (const char *at = line_start; at < data; at++) {
        if (!varies(*at) && prefix->length == sizeof prefix->skeleton)
            return false;
        if (!varies(*at))
            prefix->skeleton[prefix->length++] = *at;
        word_has_skeleton = *at != ' ' && (word_has_skeleton || !varies(*at));
        if (*at != ' ')
            prefix->ends_in_number = !word_has_skeleton;
    }
    return true;
}

bool prefix_strip(const struct prefix *prefix, struct line *line)
{
    const char *at = line->start;
    for (size_t i = 0; i < prefix->length; i++) {
        while (at < line->end && varies(*at))
            at++;
        if (at == line->end || *at++ != prefix->skeleton[i])
            return false;
    }
    while (prefix->length > 0 && prefix->ends_word && at < line->end && isdigit((uint8_t)*at))
        at++;
    struct line rest = {at, line->end}, word;
    if (prefix->ends_in_number)
        line_take_word(&rest, &word);
    while (rest.start < rest.end && *rest.start == ' ')
        rest.start++;
    line->start = rest.start;
    return rest.start < rest.end;
}

bool encoded_file_restarts(const struct encoded_file *file, const uint8_t *bytes, size_t size)
{
    const uint8_t *first = file->payload.bytes.items;
    if (size < SAME_HEADER_BYTES || file->payload.bytes.count < SAME_HEADER_BYTES)
        return false;
    /* A 64-bit header whose range starts at 0 would begin much like a line of empty bins. */
    size_t compared = MIN(MIN(size, file->payload.bytes.count), GMON_RECOGNISABLE_BYTES - 4);
    return memcmp(bytes, first, compared) == 0;
}

static bool is_recognised(const struct encoded_file *file)
{
    const struct payload *payload = &file->payload;
    struct gmon_form form;
    bool told = file->reading->options->layout == LAYOUT_BSD43;
    return gmon_recognise(payload->bytes.items, payload->bytes.count, reading_target(file->reading),
                          &form) >= (told ? GMON_POSSIBLE : GMON_LIKELY);
}

/* Tries each encoding on the lines from the current one. Leaves that line to be read again if one
   finds a header there, and goes on to the next if none does. */
static const struct encoding *find_encoding(struct encoded_file *file, struct line line)
{
    struct lines *lines = &file->reading->lines;
    struct line_position start = lines->current;
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (!encodings[i]->start(file, line))
            continue;
        payload_clear(&file->payload);
        unsigned taken = 0;
        while (encodings[i]->take(file, line) && ++taken < LINES_TO_RECOGNISE &&
               file->payload.bytes.count < GMON_RECOGNISABLE_BYTES && lines_next(lines, &line))
            continue;
        bool recognised = is_recognised(file);
        payload_clear(&file->payload);
        lines->next = start;
        if (!lines_next(lines, &line))
            break;
        if (recognised) {
            encodings[i]->start(file, line);
            lines->next = start;
            return encodings[i];
        }
    }
    return NULL;
}

static struct error *add_payload(struct payload *payload, struct reading *reading)
{
    struct gmon gmon;
    payload_parse(payload, reading, &gmon);
    if (!payload->counted)
        payload_check_uncounted(payload, reading, &gmon);
    return payload_finish(payload, reading, &gmon);
}

static struct error *read_file(struct encoded_file *file, const struct encoding *encoding)
{
    struct reading *reading = file->reading;
    for (struct line line; !file->payload.too_large && lines_next(&reading->lines, &line);)
        if (!encoding->take(file, line)) {
            reading->lines.next = reading->lines.current;
            break;
        }
    if (encoding->finish)
        encoding->finish(file);
    reading->envelope = &encoding->envelope;
    struct error *error = reading_next_dump(reading) ? add_payload(&file->payload, reading) : NULL;
    payload_clear(&file->payload);
    return error;
}

static struct error *read_log(struct reading *reading)
{
    struct encoded_file file = {.reading = reading};
    struct error *error = NULL;
    for (struct line line; !error && lines_next(&reading->lines, &line);) {
        const struct encoding *encoding = find_encoding(&file, line);
        if (encoding)
            error = read_file(&file, encoding);
        else if (file.payload.earlier_bytes > MAX_FILE_BYTES)
            error = payload_limit_error(&file.payload, reading);
    }
    payload_deinit(&file.payload);
    return error;
}

const struct envelope encoded_file_envelope = {"listing", .read = read_log};
