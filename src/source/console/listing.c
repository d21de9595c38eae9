#include "src/source/console/listing.h"

#include <ctype.h>

static const struct listing_syntax *const syntaxes[] = {&offset_syntax, &hex_syntax,
                                                        &base64_syntax};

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

bool listing_restarts(const struct listing *listing, const uint8_t *bytes, size_t size)
{
    const uint8_t *first = listing->payload.bytes.items;
    if (size < SAME_HEADER_BYTES || listing->payload.bytes.count < SAME_HEADER_BYTES)
        return false;
    /* A 64-bit header whose range starts at 0 would begin much like a line of empty bins. */
    size_t compared = MIN(MIN(size, listing->payload.bytes.count), GMON_RECOGNISABLE_BYTES - 4);
    return memcmp(bytes, first, compared) == 0;
}

static bool is_recognised(const struct listing *listing)
{
    const struct payload *payload = &listing->payload;
    struct gmon_form form;
    bool told = listing->reading->options->layout == LAYOUT_BSD43;
    return gmon_recognise(payload->bytes.items, payload->bytes.count,
                          reading_target(listing->reading),
                          &form) >= (told ? GMON_POSSIBLE : GMON_LIKELY);
}

/* Tries each syntax on the lines from the current one. Leaves that line to be read again if one
   finds a header there, and goes on to the next if none does. */
static const struct listing_syntax *find_syntax(struct listing *listing, struct line line)
{
    struct lines *lines = &listing->reading->lines;
    struct line_position start = lines->current;
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
        if (!syntaxes[i]->start(listing, line))
            continue;
        payload_clear(&listing->payload);
        unsigned taken = 0;
        while (syntaxes[i]->take(listing, line) && ++taken < LINES_TO_RECOGNISE &&
               listing->payload.bytes.count < GMON_RECOGNISABLE_BYTES && lines_next(lines, &line))
            continue;
        bool recognised = is_recognised(listing);
        payload_clear(&listing->payload);
        lines->next = start;
        if (!lines_next(lines, &line))
            break;
        if (recognised) {
            syntaxes[i]->start(listing, line);
            lines->next = start;
            return syntaxes[i];
        }
    }
    return NULL;
}

static struct error *read_listing(struct listing *listing, const struct listing_syntax *syntax)
{
    struct reading *reading = listing->reading;
    for (struct line line; !listing->payload.too_large && lines_next(&reading->lines, &line);)
        if (!syntax->take(listing, line)) {
            reading->lines.next = reading->lines.current;
            break;
        }
    if (syntax->finish)
        syntax->finish(listing);
    reading->envelope = &syntax->envelope;
    struct error *error =
        reading_next_dump(reading) ? payload_add(&listing->payload, reading) : NULL;
    payload_clear(&listing->payload);
    return error;
}

static struct error *read_log(struct reading *reading)
{
    struct listing listing = {.reading = reading};
    struct error *error = NULL;
    for (struct line line; !error && lines_next(&reading->lines, &line);) {
        const struct listing_syntax *syntax = find_syntax(&listing, line);
        if (syntax)
            error = read_listing(&listing, syntax);
        else if (listing.payload.earlier_bytes > MAX_FILE_BYTES)
            error = payload_limit_error(&listing.payload, reading);
    }
    payload_deinit(&listing.payload);
    return error;
}

const struct envelope listing_envelope = {"listing", .read = read_log};
