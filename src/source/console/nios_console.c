/* The classic Nios console dump. A line is "###" and up to 16 bytes in hex; a "*" closes a block,
   which is what the runtime wrote in one call. There is no checksum, so the blocks are all that
   can show a loss: the bins come in one, and each arc in one of its own. */
#include "src/source/console/payload.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    LINE_BYTES = 16,
    SAME_HEADER_BYTES = 12,
    SMALLEST_ARC = 12,
    LARGEST_ARC = 24,
    TELLING_PAIRS = 4
};

/* The runtime reports a full arc table through its hex writer. */
static const char overflow_message[] = "mcount: tos overflow\n";

struct data_line {
    uint8_t bytes[LINE_BYTES];
    unsigned size;
    bool closes, garbled;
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

static bool is_pair(const char *at, const char *end)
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

/* Takes one line's data off the front of `text`, which follows a marker. Other output may follow
   the data, since the runtime ends a line only when it starts the next. */
static bool decode(struct line *text, struct data_line *data, bool in_dump)
{
    *data = (struct data_line){0};
    const char *end = text->end, *at = skip_spaces(text->start, end);
    for (; data->size < LINE_BYTES && is_pair(at, end); at = skip_spaces(at + 2, end))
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

static bool next_data(struct line *rest, struct data_line *data, bool in_dump)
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
            PAYLOAD_DAMAGE(payload, console->reading, payload_line_at(payload, end - 1),
                           "the histogram ends with an arc; its last line was probably lost");
        else
            PAYLOAD_DAMAGE(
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
    if (!block->closed || block->end < size + tag || (index == 0 && gmon->bytes))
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
            PAYLOAD_DAMAGE(payload, console->reading, payload_line_at(payload, block->start),
                           "a tag has no record; a line was probably lost or doubled");
    }
    if (count > others && others > 0 && (gmon->fault[0] || has_one_histogram))
        PAYLOAD_DAMAGE(payload, console->reading, payload_line_at(payload, first_other),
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
            PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, SIZE_MAX),
                           "the dump stops here, without the * that ends a block; it was cut off");
        struct gmon gmon;
        payload_parse(payload, reading, &gmon);
        gmon.records.calls_incomplete = console->overflowed;
        if (gmon.bytes && is_unstructured(console)) {
            if (!cut)
                payload_check_uncounted(payload, reading, &gmon);
        } else if (!payload->too_large) {
            size_t bins_start = gmon.histograms.count ? gmon.histograms.items[0].offset : 0;
            check_histograms(console, &gmon);
            check_arcs(console, &gmon, bins_start);
        }
        gmon.from_nios_console = true;
        error = payload_finish(payload, reading, &gmon);
    }
    payload_clear(payload);
    console->blocks.count = 0;
    console->short_line = 0;
    return error;
}

/* Splitting a log into dumps */

static enum gmon_likeness likeness_to_header(const struct console *console,
                                             const struct data_line *data)
{
    struct gmon_form form;
    return data->garbled
               ? GMON_UNLIKE
               : gmon_recognise(data->bytes, data->size, reading_target(console->reading), &form);
}

/* Zeros do not count: a 64-bit header may begin like a line of empty bins. */
static bool repeats_header(const struct console *console, const struct data_line *data)
{
    static const uint8_t zeros[SAME_HEADER_BYTES];
    return data->size >= SAME_HEADER_BYTES && size_of(console->blocks.items) >= SAME_HEADER_BYTES &&
           memcmp(data->bytes, console->payload.bytes.items, SAME_HEADER_BYTES) == 0 &&
           memcmp(data->bytes, zeros, SAME_HEADER_BYTES) != 0;
}

static bool starts_dump(const struct console *console, const struct data_line *data)
{
    /* A target that resets in mid-dump starts the next one even in mid-block. */
    if (console->blocks.count == 0 || repeats_header(console, data))
        return true;
    const struct block *last = &console->blocks.items[console->blocks.count - 1];
    if (!last->closed)
        return false;
    enum gmon_likeness likeness = likeness_to_header(console, data);
    if (likeness == GMON_CERTAIN)
        return true;

    /* A 4.3BSD header has no magic number. It shares a long block with the bins, and so only a
       header can open one after the arcs have begun. */
    bool opens_long_block = !data->closes;
    if (console->has_magic || !opens_long_block)
        return false;
    if (console->blocks.count > 1)
        return size_of(last) == SMALLEST_ARC;
    return size_of(last) > LARGEST_ARC && likeness == GMON_LIKELY;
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
        PAYLOAD_DAMAGE(payload, console->reading, console->short_line,
                       "the line has too few bytes; a part of it was lost");
        payload_add_hole(payload, -size_of(&console->blocks.items[count - 1]) % LINE_BYTES, line);
        console->short_line = 0;
    }
    if (count == 0 || console->blocks.items[count - 1].closed)
        *ARRAY_PUSH(&console->blocks) = (struct block){.start = payload->bytes.count};
    if (data->garbled) {
        PAYLOAD_DAMAGE(payload, console->reading, line, "the line is garbled");
        payload_add_hole(payload, data->size, line);
    } else if (data->size < LINE_BYTES && !data->closes) {
        console->short_line = line;
        payload_add_hole(payload, data->size, line);
    } else {
        uint8_t *room = payload_extend(payload, data->size, line);
        if (room)
            memcpy(room, data->bytes, data->size);
    }
    struct block *block = &console->blocks.items[console->blocks.count - 1];
    block->end = payload->bytes.count;
    block->closed = data->closes;
}

static struct error *take_data(struct console *console, const struct data_line *data)
{
    if (take_overflow_message(console, data))
        return NULL;
    struct error *error = NULL;
    if (starts_dump(console, data)) {
        error = finish_dump(console);
        console->has_magic = likeness_to_header(console, data) == GMON_CERTAIN;
        console->overflowed = console->next_overflowed;
        console->next_overflowed = false;
    }
    append(console, data);
    return error;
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
        PAYLOAD_DAMAGE(&console->payload, reading, reading->lines.number,
                       "the line is garbled: it ends like a block, but has no ###");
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
                                               .read = read_log, .may_lose_arcs = true};
