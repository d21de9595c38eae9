/* Hex dumps with an offset on each line: xxd, od, hexdump and NuttX's hexdump. The offsets show any
   lost or doubled line, and a column of text shows most garbled digits. */
#include "nios-gprof/base/bytes.h"
#include "src/source/encoded/encoded_file.h"

#include <inttypes.h>

enum {
    MOST_LINE_BYTES = 256,
    FEWEST_OFFSET_DIGITS = 4,
    ADDRESS_DIGITS = 6, /* a first offset this long may be an address, and so need not be 0 */
    OD_OFFSET_DIGITS = 7,
    COLUMN_GAP = 3, /* spaces that end the data of a short line */
    HEADING_DIGITS = 8,
    CUT_HEADING_LENGTH = 32,
    LONGEST_LOSS = 1 << 20,
};

struct row {
    struct line offset, text;
    uint8_t bytes[MOST_LINE_BYTES];
    size_t size;
};

static size_t length_of(struct line text)
{
    return text.end - text.start;
}

/* Reduces a word to the digits of an offset, and says whether it had a colon. */
static bool as_offset(struct line *word, bool *colon)
{
    *colon = word->end[-1] == ':';
    word->end -= *colon;
    if (length_of(*word) > 2 && word->start[0] == '0' && (word->start[1] | ' ') == 'x')
        word->start += 2;
    return length_of(*word) >= FEWEST_OFFSET_DIGITS && word_as_number(*word, 16, &(uint64_t){0});
}

/* od spells a byte as three octal digits, and a word as six. */
static bool is_octal(size_t group_digits)
{
    return group_digits % 3 == 0;
}

static bool take_group(const struct hexdump_state *state, struct line word, struct row *row)
{
    size_t digits = length_of(word), per_byte = is_octal(state->group_digits) ? 3 : 2;
    size_t size = digits / per_byte;
    uint64_t value;
    if (digits % per_byte || digits > state->group_digits || size > MOST_LINE_BYTES - row->size ||
        !word_as_number(word, per_byte == 3 ? 8 : 16, &value) || (size < 8 && value >> 8 * size))
        return false;
    store_uint(row->bytes + row->size, size, !state->little_endian, value);
    row->size += size;
    return true;
}

static void take_groups(const struct hexdump_state *state, struct line rest, struct row *row)
{
    row->size = 0;
    row->text = rest;
    for (struct line word; row->size < state->line_bytes && line_take_word(&rest, &word);) {
        if ((row->size > 0 && word.start - row->text.start >= COLUMN_GAP &&
             !state->little_endian) ||
            !take_group(state, word, row))
            break;
        row->text = rest;
        if (length_of(word) < state->group_digits)
            break;
    }
}

/* Spaces and frames are left out of the comparison, since a log may have trimmed them. */
static bool is_frame(char character)
{
    return character == ' ' || character == '|' || character == '<' || character == '>';
}

static bool text_agrees(const struct row *row, bool whole)
{
    const char *at = row->text.start;
    for (size_t i = 0; i < row->size; i++) {
        char shown = row->bytes[i] >= ' ' && row->bytes[i] <= '~' ? (char)row->bytes[i] : '.';
        while (at < row->text.end && is_frame(*at))
            at++;
        if (at == row->text.end && !whole)
            return true;
        if (!is_frame(shown) && (at == row->text.end || *at++ != shown))
            return false;
    }
    return true;
}

/* xxd prints the bytes of a group in file order, and od and hexdump as the host loads them. */
static void learn_order(struct hexdump_state *state, struct line rest, struct row *row)
{
    int merit[2];
    for (unsigned little = 0; little < 2; little++) {
        struct gmon_form form;
        state->little_endian = little;
        take_groups(state, rest, row);
        merit[little] = 2 * text_agrees(row, true) +
                        (gmon_recognise(row->bytes, row->size, NULL, &form) == GMON_CERTAIN);
    }
    bool has_words = state->group_digits > 3;
    state->little_endian =
        has_words && (merit[0] == merit[1] ? !state->colon : merit[1] > merit[0]);
    take_groups(state, rest, row);
    state->has_text = text_agrees(row, true);
}

static bool start_at(struct hexdump_state *state, struct line offset, struct line rest)
{
    struct line after = rest, group;
    bool colon;
    if (!as_offset(&offset, &colon) || !line_take_word(&after, &group))
        return false;
    *state = (struct hexdump_state){.offset_digits = length_of(offset),
                                    .group_digits = length_of(group),
                                    .line_bytes = MOST_LINE_BYTES,
                                    .colon = colon};
    word_as_number(offset, 16, &state->origin);
    if ((state->origin != 0 && state->offset_digits < ADDRESS_DIGITS) ||
        (!colon && state->group_digits == state->offset_digits))
        return false;
    struct row row;
    learn_order(state, rest, &row);
    state->line_bytes = row.size;
    return row.size >= 4;
}

static bool start(struct encoded_file *file, struct line line)
{
    file->payload.counted = true;
    for (struct line word; line_take_word(&line, &word);)
        if (start_at(&file->offsets, word, line))
            return true;
    return false;
}

/* Finds the offset after any prefix. A row without bytes is the closing offset. */
static bool parse_row(const struct hexdump_state *state, struct line line, struct row *row)
{
    for (bool colon; line_take_word(&line, &row->offset);) {
        size_t widest = state->offset_digits + (state->offset_digits < 8 ? 2 : 0);
        if (!as_offset(&row->offset, &colon) || colon != state->colon ||
            length_of(row->offset) < state->offset_digits || length_of(row->offset) > widest)
            continue;
        take_groups(state, line, row);
        if (row->size > 0 || (line.start == line.end && !colon))
            return true;
    }
    return false;
}

static bool resembles_row(const struct hexdump_state *state, struct line line)
{
    struct row row = {.size = 0};
    bool has_offset = false;
    for (struct line word; line_take_word(&line, &word);)
        if (length_of(word) == state->group_digits)
            take_group(state, word, &row);
        else
            has_offset |= length_of(word) >= 3 && memcmp(word.start, "000", 3) == 0;
    return 4 * row.size >= 3 * state->line_bytes || (has_offset && row.size > 0);
}

/* "PATH at 00000200:", under which NuttX counts from 0 again. */
static bool take_heading(struct hexdump_state *state, struct line line)
{
    if (line.end[-1] != ':')
        return false;
    struct line number = {line.end - 1, line.end - 1};
    while (number.start > line.start && hex_digit(number.start[-1]) >= 0)
        number.start--;
    bool is_whole = line_ends_with((struct line){line.start, number.start}, " at ") &&
                    length_of(number) >= HEADING_DIGITS;
    if (is_whole)
        word_as_number(number, 16, &state->base);
    else if (length_of(line) < CUT_HEADING_LENGTH || state->offset_digits != FEWEST_OFFSET_DIGITS)
        return false;
    state->after_cut_heading = !is_whole;
    return true;
}

/* All blocks are as long as the first, so one that lost its last lines still shows. False if the
   row begins another file. */
static bool start_block(struct encoded_file *file, const struct row *row)
{
    struct hexdump_state *state = &file->offsets;
    uint64_t offset;
    if (!word_as_number(row->offset, 16, &offset) || offset != 0)
        return true;
    if (encoded_file_restarts(file, row->bytes, row->size))
        return false;
    if (state->block_bytes == 0)
        state->block_bytes = file->payload.bytes.count;
    state->base += state->block_bytes;
    return true;
}

/* od counts in octal unless told otherwise. The second line's offset shows which it did. */
static uint64_t position_of(struct hexdump_state *state, const struct row *row, size_t expected)
{
    static const unsigned radixes[] = {16, 8, 10};
    if (state->colon || state->offset_digits != OD_OFFSET_DIGITS)
        state->radix = 16;
    uint64_t value;
    for (size_t i = 0; !state->radix && expected > 0 && i < COUNT_OF(radixes); i++)
        if (word_as_number(row->offset, radixes[i], &value) && value - state->origin == expected)
            state->radix = radixes[i];
    unsigned radix = state->radix ? state->radix : is_octal(state->group_digits) ? 8 : 16;
    return word_as_number(row->offset, expected ? radix : 16, &value) && value >= state->origin
               ? state->base + value - state->origin
               : UINT64_MAX;
}

/* Before a loss, a short line may lack bytes from anywhere, and a full one may end with those of a
   later line unless its text says otherwise. */
static void distrust_last_line(struct encoded_file *file)
{
    struct hexdump_state *state = &file->offsets;
    struct payload *payload = &file->payload;
    size_t size = state->last_line_bytes, end = payload->bytes.count;
    bool full = size == state->line_bytes;
    if ((full && state->has_text) || size > end || payload_has_hole(payload, end - size, end))
        return;
    if (!full)
        PAYLOAD_DAMAGE(payload, file->reading, state->last_line,
                       "the line is garbled, or a part of it was lost");
    payload->bytes.count -= size;
    payload->lines.count -= size > 0;
    payload_add_hole(payload, size, state->last_line);
}

/* Brings the payload up to `position`. */
static void fill_gap(struct encoded_file *file, uint64_t position, bool closing)
{
    struct hexdump_state *state = &file->offsets;
    uint64_t gap = position - file->payload.bytes.count;
    if (state->repeating && !state->unplaced && state->last_line_bytes == state->line_bytes &&
        (gap % state->line_bytes == 0 || closing)) {
        const uint8_t *line =
            file->payload.bytes.items + (file->payload.bytes.count - state->line_bytes);
        state->doubtful |= memcmp(line, line + 2, state->line_bytes - 2) != 0;
        payload_repeat(&file->payload, state->line_bytes, gap, state->last_line);
        return;
    }
    distrust_last_line(file);
    NOTE_DAMAGE(file, "%" PRIu64 " bytes are missing before this line", gap);
    payload_add_hole(&file->payload, gap, file->reading->lines.number);
}

/* Either this offset is wrong or an earlier one was, so only what precedes any doubt is kept. */
static void give_up(struct encoded_file *file)
{
    struct hexdump_state *state = &file->offsets;
    struct payload *payload = &file->payload;
    NOTE_DAMAGE(
        file,
        "the offset does not follow from the lines before; it is garbled, or a line was lost");
    if (payload->holes.count > 0)
        payload->bytes.count = payload->holes.items[--payload->holes.count].start;
    if (state->radix != 16 && !is_octal(state->group_digits)) { /* a guess from the second line */
        payload->bytes.count = MIN(payload->bytes.count, state->line_bytes);
        payload->holes.count = 0;
    }
    state->lost = true;
}

static void take_earlier_row(struct encoded_file *file, const struct row *row, uint64_t position)
{
    const struct payload *payload = &file->payload;
    if (row->size <= payload->bytes.count - position &&
        memcmp(payload->bytes.items + position, row->bytes, row->size) == 0 &&
        !payload_has_hole(payload, position, position + row->size))
        NOTE_DAMAGE(file, "the offset goes back; a line was doubled, or a heading lost");
    else
        give_up(file);
}

static void append(struct encoded_file *file, const struct row *row)
{
    struct hexdump_state *state = &file->offsets;
    state->last_line = file->reading->lines.number;
    state->last_line_bytes = row->size;
    state->repeating = state->unplaced = false;
    if (state->has_text && !text_agrees(row, row->size < state->line_bytes)) {
        NOTE_DAMAGE(file, "the line is garbled: its bytes and its text disagree");
        payload_add_hole(&file->payload, row->size, state->last_line);
        state->unplaced = true;
        return;
    }
    uint8_t *room = payload_extend(&file->payload, row->size, state->last_line);
    if (room)
        memcpy(room, row->bytes, row->size);
}

static bool is_within_reach(const struct encoded_file *file, uint64_t position)
{
    return position != UINT64_MAX &&
           (file->offsets.repeating || position <= file->payload.bytes.count + LONGEST_LOSS);
}

static void take_closing_offset(struct encoded_file *file, uint64_t position)
{
    struct hexdump_state *state = &file->offsets;
    struct payload *payload = &file->payload;
    if (position > payload->bytes.count && is_within_reach(file, position))
        fill_gap(file, position, true);
    state->ended = payload->bytes.count - position < MAX(1, state->group_digits / 2) &&
                   !payload_has_hole(payload, position, payload->bytes.count);
    if (state->ended) { /* the last word may have been padded */
        payload->bytes.count = MIN(payload->bytes.count, position);
        state->repeating = false;
    }
}

static bool take_row(struct encoded_file *file, const struct row *row)
{
    struct hexdump_state *state = &file->offsets;
    size_t expected = file->payload.bytes.count;
    if (state->after_cut_heading && !start_block(file, row))
        return false;
    state->after_cut_heading = false;
    uint64_t position = position_of(state, row, expected);
    bool may_lack_heading = state->offset_digits == FEWEST_OFFSET_DIGITS &&
                            state->last_line_bytes == state->line_bytes &&
                            !encoded_file_restarts(file, row->bytes, row->size);
    if (row->size > 0 && position == 0 && (state->lost || expected > 0) && !may_lack_heading)
        return false;
    if (state->lost)
        return true;
    if (row->size == 0) {
        take_closing_offset(file, position);
    } else if (position < expected) {
        take_earlier_row(file, row, position);
    } else if (position > expected && (!state->radix || !is_within_reach(file, position) ||
                                       (position - state->base) % state->line_bytes != 0)) {
        give_up(file);
    } else {
        if (position > expected)
            fill_gap(file, position, false);
        append(file, row);
    }
    return true;
}

static bool take(struct encoded_file *file, struct line line)
{
    struct hexdump_state *state = &file->offsets;
    struct row row;
    if (state->ended || file->payload.too_large)
        return false;
    /* A lost line ending leaves a second row where the text should be. */
    if (parse_row(state, line, &row) &&
        (length_of(row.text) < 2 * state->line_bytes || !resembles_row(state, row.text)))
        return take_row(file, &row);
    if (line.end[-1] == '*' && (length_of(line) == 1 || strchr(" ]>", line.end[-2]))) {
        state->repeating = true;
    } else if (!take_heading(state, line) && state->last_line_bytes == state->line_bytes &&
               resembles_row(state, line)) {
        NOTE_DAMAGE(file, "the line is garbled");
        state->unplaced = true;
    }
    return true;
}

static void finish(struct encoded_file *file)
{
    const struct hexdump_state *state = &file->offsets;
    if (state->doubtful)
        notice_add(file->reading->notices,
                   "%s: a * repeats a line that is not empty; if the line just before it was lost, "
                   "the report is wrong, so list the file with -v",
                   file->reading->input->name);
    /* od and hexdump close with the size. A short line with its text is as good. */
    bool closes = !state->colon && state->origin == 0 &&
                  (state->offset_digits == OD_OFFSET_DIGITS || state->has_text);
    bool complete =
        state->ended || !closes || (state->has_text && state->last_line_bytes < state->line_bytes);
    if (state->lost || file->payload.too_large || (complete && !state->repeating))
        return;
    PAYLOAD_DAMAGE(
        &file->payload, file->reading, state->last_line,
        "the listing stops after this line, without the offset that ends it; it was cut off");
    distrust_last_line(file);
}

const struct encoding hexdump_encoding = {
    {.name = "hex listing", .may_lose_arcs = true}, start, take, finish};
