/* The classic Nios console dump. A line is "###" and up to 16 bytes in hex; a "*" closes a block,
   which is what the runtime wrote in one call. There is no checksum, so the blocks are all that
   can show a loss: the bins come in one, and each arc in one of its own. */
#include "src/source/console/payload.h"

#include <ctype.h>
#include <inttypes.h>

enum { LINE_BYTES = 16, SAME_HEADER_BYTES = 12, LARGEST_ARC = 24, TELLING_PAIRS = 4 };

/* The runtime reports a full arc table through its hex writer. */
static const char overflow_message[] = "mcount: tos overflow\n";

struct data_line {
    uint8_t bytes[LINE_BYTES];
    unsigned size;
    bool closes, garbled;
    bool is_empty; /* 16 zeros, and nothing after them */
};

struct block {
    uint32_t start, end;
    bool closed;
};

struct console {
    struct reading *reading;
    struct payload payload;
    ARRAY(struct block) blocks; /* of the dump so far */
    bool has_magic, overflowed, next_overflowed, in_message;
    uint32_t short_line; /* one that lacks bytes and its "*": the last of a cut log, or damaged */
};

/* Lines */

static inline bool is_pair(const char *at, const char *end)
{
    return end - at >= 2 && hex_pair(at) >= 0 && (end - at == 2 || !isalnum((uint8_t)at[2]));
}

/* More than half its words are bytes in hex. */
static bool resembles_data(struct line text, unsigned least_pairs)
{
    unsigned words = 0, pairs = 0;
    for (struct line word; line_take_word(&text, &word); words++)
        pairs += word.end - word.start == 2 && hex_pair(word.start) >= 0;
    return pairs >= least_pairs && 2 * pairs >= words;
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

/* Decodes the 16 characters " hh hh hh hh hh " at once, or returns false. */
static inline bool decode_five(const char *text, uint8_t *bytes)
{
    static const text_chunk is_space = {255, 0, 0, 255, 0, 0, 255, 0, 0, 255, 0, 0, 255, 0, 0, 255};
    text_chunk chunk;
    memcpy(&chunk, text, sizeof chunk);
    text_chunk is_letter = (text_chunk)((text_chunk)((chunk | ' ') - 'a') < 6);
    text_chunk is_digit = (text_chunk)((text_chunk)(chunk - '0') < 10) | is_letter;
    text_chunk fits = (is_digit & ~is_space) | ((text_chunk)(chunk == ' ') & is_space);
    if (~(chunk_half(fits, 0) & chunk_half(fits, 1)))
        return false;
    text_chunk values = (chunk & 15) + (is_letter & 9);
    uint64_t low = chunk_half(values, 0), high = chunk_half(values, 1);
    /* Each character's value becomes the upper half of a byte, and the next one's the lower. */
    low = low << 4 | low >> 8 | high << 56;
    high = high << 4 | high >> 8;
    bytes[0] = low >> 8;
    bytes[1] = low >> 32;
    bytes[2] = low >> 56;
    bytes[3] = high >> 16;
    bytes[4] = high >> 40;
    return true;
}

/* Takes bytes for as long as they are spelled exactly as the runtime does. */
ALWAYS_INLINE const char *decode_exact(const char *at, const char *end, struct data_line *data)
{
    static const char empty_bins[] = " 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00";
    if (end - at == 3 * LINE_BYTES && memcmp(at, empty_bins, 3 * LINE_BYTES) == 0) {
        data->size = LINE_BYTES;
        data->is_empty = true;
        return end;
    }
    unsigned size = 0;
    for (; size + 5 <= LINE_BYTES && end - at > 3 * 5 && decode_five(at, data->bytes + size);
         size += 5)
        at += 3 * 5;
    for (; size < LINE_BYTES && end - at >= 3; at += 3) {
        int byte = hex_pair(at + 1);
        if ((byte | -(at[0] ^ ' ')) < 0)
            break;
        data->bytes[size++] = (uint8_t)byte;
    }
    bool runs_on = size > 0 && at < end && *at != ' ';
    data->size = size - runs_on;
    return at - 3 * runs_on;
}

/* Takes one line's data off the front of `text`, which follows a marker. Other output may follow
   the data, since the runtime ends a line only when it starts the next. */
ALWAYS_INLINE bool decode(struct line *text, struct data_line *data, bool in_dump)
{
    *data = (struct data_line){0};
    const char *end = text->end, *at = decode_exact(text->start, end, data);
    for (at = skip_spaces(at, end); data->size < LINE_BYTES && is_pair(at, end);
         at = skip_spaces(at + 2, end))
        data->bytes[data->size++] = (uint8_t)hex_pair(at);
    data->closes = data->size > 0 && at < end && *at == '*';
    if (data->closes || (data->size == LINE_BYTES && !is_pair(at, end))) {
        text->start = at;
        return true;
    }
    bool only_hex = at == end || (at + 1 == end && hex_digit(*at) >= 0);
    if (in_dump && only_hex && at > text->start && (data->size > 0 || at < end)) {
        text->start = end;
        return true;
    }
    if (!resembles_data(
            (struct line){text->start, text->start + MIN(end - text->start, 4 * LINE_BYTES)},
            TELLING_PAIRS))
        return false;
    data->garbled = true;
    data->closes = end[-1] == '*';
    data->size = data->closes ? MIN(LINE_BYTES, (end - text->start - 1) / 3) : LINE_BYTES;
    text->start = end;
    return true;
}

/* Inlined with its parts, so that the line's bounds stay in registers. */
ALWAYS_INLINE bool next_data(struct line *rest, struct data_line *data, bool in_dump)
{
    for (const char *after; (after = line_after(*rest, "###"));) {
        while (after < rest->end && *after == '#')
            after++;
        rest->start = after;
        if (decode(rest, data, in_dump))
            return true;
    }
    return false;
}

static bool claims_line(struct line line)
{
    struct data_line data;
    return next_data(&line, &data, false) && data.size >= 2 * TELLING_PAIRS;
}

/* The end of a block whose marker was garbled, or which other output broke in two. */
static bool is_stray_data(struct line line)
{
    if (line.end[-1] != '*')
        return false;
    size_t tail = 3 * TELLING_PAIRS + 1;
    return (size_t)(line.end - line.start) >= tail &&
           resembles_data((struct line){line.end - tail, line.end - 1}, TELLING_PAIRS);
}

/* Checking a dump against its blocks */

static size_t size_of(const struct block *block)
{
    return block->end - block->start;
}

/* The writer knew nothing of records: it sent the whole file, or buffers of one size. */
static bool is_unstructured(const struct console *console)
{
    const struct block *blocks = console->blocks.items;
    size_t count = console->blocks.count;
    for (size_t i = 1; i < count; i++)
        if (size_of(&blocks[i]) > size_of(blocks) ||
            (i + 1 < count && size_of(&blocks[i]) != size_of(blocks)))
            return false;
    return count == 1 || (count > 2 && size_of(blocks) > LARGEST_ARC);
}

/* Its last line was lost, and an arc of the same length took the place. */
static bool swallowed_an_arc(const struct console *console, const struct gmon *gmon,
                             const struct block *block)
{
    const struct payload *payload = &console->payload;
    return size_of(block) % LINE_BYTES == gmon_arc_bytes(gmon->form) &&
           size_of(block) > LINE_BYTES && gmon_histogram_ends_in_arcs(gmon, 1) &&
           payload_line_at(payload, block->end - 1) >
               payload_line_at(payload, block->end - LINE_BYTES) + 1;
}

/* Takes away the first histogram that does not fill its block, and all after it. */
static void check_histograms(struct console *console, struct gmon *gmon)
{
    struct payload *payload = &console->payload;
    const struct block *block = console->blocks.items, *last = block + console->blocks.count - 1;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        const struct gmon_histogram *histogram = &gmon->histograms.items[i];
        while (block < last && block->end <= histogram->offset)
            block++;
        uint64_t end = histogram->offset + histogram->size;
        if (block->end == end ? !swallowed_an_arc(console, gmon, block) : !block->closed)
            continue;
        if (block->end == end)
            payload_damage(payload, console->reading, payload_line_at(payload, end - 1),
                           "the histogram ends with an arc; its last line was probably lost");
        else
            payload_damage(
                payload, console->reading, payload_line_at(payload, block->end - 1),
                "the histogram that starts on line %" PRIu32 " is %" PRIu64
                " bytes %s; a line was probably %s",
                payload_line_at(payload, block->start), MAX(end, block->end) - MIN(end, block->end),
                block->end < end ? "short" : "too long", block->end < end ? "lost" : "doubled");
        gmon->histograms.count = i;
    }
}

/* The bytes of the arc that is all of a block, after its tag if the layout has one; or NULL. */
static const uint8_t *arc_of_block(const struct console *console, const struct gmon *gmon,
                                   size_t index)
{
    const struct block *block = &console->blocks.items[index];
    const uint8_t *bytes = console->payload.bytes.items;
    size_t size = gmon_arc_bytes(gmon->form), tag = gmon->form.layout == LAYOUT_TAGGED;
    if (!block->closed || block->end < size + tag || (index == 0 && gmon->counter_bytes))
        return NULL;
    size_t start = block->end - size - tag;
    bool whole = start == block->start ||
                 (tag && index > 0 && start + 1 == block->start && size_of(block - 1) == 1);
    if (!whole || (tag && bytes[start] != GMON_TAG_ARC) ||
        payload_has_hole(&console->payload, start, block->end))
        return NULL;
    return bytes + start + tag;
}

/* Where most arcs have a block of their own, any other is damaged, and those that do are intact
   whatever happened before them. */
static void check_arcs(struct console *console, struct gmon *gmon, size_t bins_start)
{
    struct payload *payload = &console->payload;
    struct placed_arc *arcs = NEW_ARRAY(struct placed_arc, console->blocks.count);
    size_t count = 0, first_other = 0, others = 0;
    bool has_one_histogram = gmon->form.layout != LAYOUT_TAGGED;
    for (size_t i = 0; i < console->blocks.count; i++) {
        const struct block *block = &console->blocks.items[i];
        const uint8_t *bytes = arc_of_block(console, gmon, i);
        if (bytes && (block->start > bins_start || bins_start == 0))
            arcs[count++] = (struct placed_arc){gmon_arc_at(bytes, gmon->form), block->start};
        else if (size_of(block) > 1 &&
                 (count > 0 || (has_one_histogram && block->start > bins_start)) && others++ == 0)
            first_other = block->start;
        else if (i > 0 && size_of(block) == 1 && size_of(block - 1) == 1 && !payload->damage)
            payload_damage(payload, console->reading, payload_line_at(payload, block->start),
                           "a tag has no record; a line was probably lost or doubled");
    }
    if (count > others && others > 0 && (gmon->fault[0] || has_one_histogram))
        payload_damage(payload, console->reading, payload_line_at(payload, first_other),
                       "this block is not one arc; something was lost or doubled");
    payload_check_arcs(payload, console->reading, gmon, arcs, count > others ? count : 0);
    free(arcs);
}

static struct error *finish_dump(struct console *console)
{
    struct payload *payload = &console->payload;
    struct reading *reading = console->reading;
    struct error *error = NULL;
    if (console->blocks.count > 0 && reading_next_dump(reading)) {
        bool cut = !console->blocks.items[console->blocks.count - 1].closed;
        if (cut)
            payload_damage(payload, reading, payload_line_at(payload, SIZE_MAX),
                           "the dump stops here, without the * that ends a block; it was cut off");
        struct gmon gmon;
        payload_parse(payload, reading, &gmon);
        gmon.records.calls_incomplete = console->overflowed;
        if (gmon.counter_bytes && is_unstructured(console)) {
            if (!cut)
                payload_check_uncounted(payload, reading, &gmon);
        } else if (!payload->too_large) {
            size_t bins_start = gmon.histograms.count ? gmon.histograms.items[0].offset : 0;
            check_histograms(console, &gmon);
            check_arcs(console, &gmon, bins_start);
        }
        error = payload_finish(payload, reading, &gmon);
    }
    payload_clear(payload);
    console->blocks.count = 0;
    console->short_line = 0;
    return error;
}

/* Splitting a log into dumps */

static bool starts_dump(const struct console *console, const struct data_line *data,
                        enum gmon_likeness *likeness)
{
    size_t count = console->blocks.count;
    const struct block *last = count ? &console->blocks.items[count - 1] : NULL;
    if (last && !last->closed && data->is_empty)
        return false;
    /* A target that resets in mid-dump starts the next one in mid-block. */
    bool repeats_header = last && data->size >= SAME_HEADER_BYTES &&
                          size_of(console->blocks.items) >= SAME_HEADER_BYTES &&
                          memcmp(data->bytes, console->payload.bytes.items, SAME_HEADER_BYTES) == 0;
    if (last && !last->closed && !repeats_header)
        return false;
    if (last && !repeats_header && data->closes && data->bytes[0] != 'g')
        return false;
    struct gmon_form form;
    *likeness = data->garbled ? GMON_UNLIKE
                              : gmon_recognise(data->bytes, data->size,
                                               reading_target(console->reading), &form);
    if (!last || *likeness == GMON_CERTAIN)
        return true;
    if (repeats_header)
        return memcmp(data->bytes, (uint8_t[SAME_HEADER_BYTES]){0}, SAME_HEADER_BYTES) != 0;
    if (console->has_magic || data->closes)
        return false;
    return count > 1 ? size_of(last) == SAME_HEADER_BYTES
                     : size_of(last) > LARGEST_ARC && *likeness == GMON_LIKELY;
}

static bool take_overflow_message(struct console *console, const struct data_line *data)
{
    bool is_start = data->size == LINE_BYTES && !memcmp(data->bytes, overflow_message, LINE_BYTES);
    bool is_rest = console->in_message && data->size <= sizeof overflow_message - LINE_BYTES &&
                   !memcmp(data->bytes, overflow_message + LINE_BYTES, data->size);
    console->next_overflowed |= is_start;
    console->in_message = is_start;
    return is_start || is_rest;
}

static void append(struct console *console, const struct data_line *data)
{
    struct payload *payload = &console->payload;
    uint32_t line = console->reading->lines.number;
    size_t count = console->blocks.count;
    if (console->short_line) {
        payload_damage(payload, console->reading, console->short_line,
                       "the line has too few bytes; a part of it was lost");
        payload_add_hole(payload, -size_of(&console->blocks.items[count - 1]) % LINE_BYTES, line);
        console->short_line = 0;
    }
    if (count == 0 || console->blocks.items[count - 1].closed)
        *ARRAY_PUSH(&console->blocks) = (struct block){.start = payload->bytes.count};
    if (data->garbled) {
        payload_damage(payload, console->reading, line, "the line is garbled");
        payload_add_hole(payload, data->size, line);
    } else if (data->size < LINE_BYTES && !data->closes) {
        console->short_line = line;
        payload_add_hole(payload, data->size, line);
    } else {
        uint8_t *room = payload_extend(payload, data->size, line);
        if (room && data->size == LINE_BYTES) /* a constant size needs no call */
            memcpy(room, data->bytes, LINE_BYTES);
        else if (room)
            memcpy(room, data->bytes, data->size);
    }
    struct block *block = &console->blocks.items[console->blocks.count - 1];
    block->end = payload->bytes.count;
    block->closed = data->closes;
}

static struct error *take_data(struct console *console, const struct data_line *data)
{
    if ((data->bytes[0] == (uint8_t)overflow_message[0] || console->in_message) &&
        take_overflow_message(console, data))
        return NULL;
    struct error *error = NULL;
    enum gmon_likeness likeness = GMON_UNLIKE;
    if (starts_dump(console, data, &likeness)) {
        error = finish_dump(console);
        console->has_magic = likeness == GMON_CERTAIN;
        console->overflowed = console->next_overflowed;
        console->next_overflowed = false;
    }
    append(console, data);
    return error;
}

/* Copies of a line of empty bins. */
static void take_copies(struct console *console)
{
    struct lines *lines = &console->reading->lines;
    payload_repeat(&console->payload, LINE_BYTES, LINE_BYTES * lines_skip_copies(lines),
                   lines->number + 1);
    console->blocks.items[console->blocks.count - 1].end = console->payload.bytes.count;
}

static struct error *take_line(struct console *console, const char *start, const char *end)
{
    struct reading *reading = console->reading;
    struct line rest = {start, end};
    struct data_line data;
    size_t parts = 0;
    for (; rest.start < end && next_data(&rest, &data, console->blocks.count > 0); parts++) {
        struct error *error = take_data(console, &data);
        if (error)
            return error;
    }
    if (parts == 0 && reading_hands_over(reading, (struct line){start, end}))
        return NULL;
    if (parts == 0 && console->blocks.count > 0 && is_stray_data((struct line){start, end}))
        payload_damage(&console->payload, reading, reading->lines.number,
                       "the line is garbled: it ends like a block, but has no ###");
    if (parts == 1 && data.is_empty && !console->payload.too_large)
        take_copies(console);
    return NULL;
}

static struct error *read_log(struct reading *reading)
{
    struct console console = {.reading = reading};
    struct error *error = NULL;
    for (struct line line; !error && !console.payload.too_large && !reading->next_envelope &&
                           lines_next(&reading->lines, &line);)
        error = take_line(&console, line.start, line.end);
    if (!error)
        error = finish_dump(&console);
    payload_deinit(&console.payload);
    free(console.blocks.items);
    return error;
}

const struct envelope nios_console_envelope = {"### console log", .claims_line = claims_line,
                                               .read = read_log};
