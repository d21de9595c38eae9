#include "src/source/runtime/dump_lines.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <inttypes.h>
#include <zlib.h>

enum { MOST_NUMBERS = 256, MOST_LINES = 1 << 22 };
enum { LEADING_NUMBERS = 3 }; /* dump, line and kind; the checksum comes last */

struct numbers {
    uint8_t bytes[4 * MOST_NUMBERS];
    uint32_t count;
};

/* What follows a marker. */
struct marked_line {
    bool is_intact;
    struct dump_line line; /* if it is not, only its place */
    struct numbers numbers;
};

struct dump_reader {
    struct reading *reading;
    struct marked_words words;
    struct marked_line next; /* read, but not yet added to a dump */
    bool has_next;

    struct dump dump;
    ARRAY(uint32_t) by_number;    /* indices of its lines, some of them stale */
    uint32_t missing, missing_at; /* the first line found lacking, if that is the damage */
    bool ended;
    bool is_damaged_within, ends_garbled;
};

/* Digits come lowest first, and all but a number's last are written g to v. */
static bool decode(struct line word, struct numbers *numbers)
{
    uint32_t value = 0, shift = 0;
    numbers->count = 0;
    for (const char *at = word.start; at < word.end; at++) {
        unsigned leading = (unsigned)(*at | 0x20) - 'g';
        if (leading < 16 && shift < 28) {
            value |= leading << shift;
            shift += 4;
            continue;
        }
        int last = hex_digit(*at);
        if (last < 0 || (last == 0 && shift > 0) || numbers->count == MOST_NUMBERS)
            return false;
        store_uint(numbers->bytes + 4 * numbers->count++, 4, false,
                   value | (uint32_t)last << shift);
        value = shift = 0;
    }
    return shift == 0;
}

static uint32_t number_at(const struct numbers *numbers, uint32_t index)
{
    return (uint32_t)load_uint(numbers->bytes + 4 * index, 4, false);
}

static bool parse_line(struct line word, struct numbers *numbers, struct dump_line *line)
{
    if (!decode(word, numbers) || numbers->count <= LEADING_NUMBERS)
        return false;
    uint32_t covered = numbers->count - 1;
    *line = (struct dump_line){.dump = number_at(numbers, 0),
                               .number = number_at(numbers, 1),
                               .kind = number_at(numbers, 2),
                               .checksum = number_at(numbers, covered),
                               .field_count = covered - LEADING_NUMBERS};
    /* The runtime leaves out CRC-32's final inversion. */
    return line->checksum == (uint32_t)~crc32(0, numbers->bytes, 4 * covered) &&
           line->number < MOST_LINES;
}

/* Prose may hold the marker too. A line mangled beyond this shows as a gap in the numbering. */
static bool looks_like_numbers(struct line word)
{
    enum { SHORTEST = 8 };
    for (const char *at = word.start; at < word.end; at++)
        if (*at >= '0' && *at <= '9')
            return word.end - word.start >= SHORTEST;
    return false;
}

bool dump_line_is_ours(struct line line)
{
    struct numbers numbers;
    struct dump_line parsed;
    for (struct line word; line_take_marked_word(&line, DUMP_MARKER, &word);)
        if (looks_like_numbers(word) || word.start == line.end ||
            parse_line(word, &numbers, &parsed))
            return true;
    return false;
}

static bool next_line(void *context, struct line *line)
{
    struct reading *reading = context;
    return !reading->next_envelope && lines_next(&reading->lines, line) &&
           !reading_hands_over(reading, *line);
}

struct dump_reader *dump_reader_create(struct reading *reading)
{
    struct dump_reader *reader = NEW_ZEROED(struct dump_reader, 1);
    reader->reading = reading;
    reader->words = (struct marked_words){DUMP_MARKER, next_line, .context = reading};
    return reader;
}

void dump_reader_destroy(struct dump_reader *reader)
{
    marked_words_deinit(&reader->words);
    free(reader->by_number.items);
    free(reader->dump.lines.items);
    free(reader->dump.fields.items);
    error_destroy(reader->dump.damage);
    free(reader);
}

static bool take_marked_line(struct dump_reader *reader, struct marked_line *marked)
{
    for (struct line word; marked_words_next(&reader->words, &word);) {
        uint32_t place = reader->reading->lines.number;
        bool is_ours = looks_like_numbers(word);
        do
            marked->is_intact = parse_line(word, &marked->numbers, &marked->line);
        while (!marked->is_intact && marked_words_extend(&reader->words, &word));
        marked->line.place = place;
        if (marked->is_intact || is_ours)
            return true;
    }
    return false;
}

#define NOTE_DAMAGE(reader, ...) \
    reading_note_damage((reader)->reading, &(reader)->dump.damage, __VA_ARGS__)

static const struct dump_line *find_line(const struct dump_reader *reader, uint32_t number)
{
    const struct dump *dump = &reader->dump;
    uint32_t index = number < reader->by_number.count ? reader->by_number.items[number] : NO_INDEX;
    return index < dump->lines.count && dump->lines.items[index].number == number
               ? &dump->lines.items[index]
               : NULL;
}

static const struct dump_line *last_line(const struct dump *dump)
{
    return &dump->lines.items[dump->lines.count - 1];
}

/* After a reboot the firmware counts its dumps from 1 again, and may print the same lines. */
static bool starts_another_dump(const struct dump_reader *reader, const struct marked_line *marked)
{
    const struct dump *dump = &reader->dump;
    const struct dump_line *line = &marked->line;
    if (!marked->is_intact)
        return reader->ended;
    if (dump->lines.count == 0)
        return dump->damage && line->number == 0;
    if (line->dump != dump->lines.items[0].dump)
        return true;
    const struct dump_line *earlier = find_line(reader, line->number);
    if (!earlier)
        return line->number == 0 && reader->ended;
    if (earlier->checksum != line->checksum)
        return true;
    return earlier != last_line(dump) && (reader->ended || line->number == 0);
}

static void check_order(struct dump_reader *reader, const struct dump_line *line)
{
    struct dump *dump = &reader->dump;
    uint32_t expected = dump->lines.count ? last_line(dump)->number + 1 : 0;
    reader->is_damaged_within |= reader->ends_garbled || (expected && line->number != expected);
    if (reader->missing_at && line->number == reader->missing) {
        error_destroy(dump->damage);
        dump->damage = NULL;
        NOTE_DAMAGE(reader, line->place,
                    "the lines of the dump are out of order: this one belongs before line %" PRIu32,
                    reader->missing_at);
        reader->missing_at = 0;
    } else if (line->number > expected && !dump->damage) {
        uint32_t lost = line->number - expected;
        reader->missing = expected;
        reader->missing_at = line->place;
        NOTE_DAMAGE(reader, line->place, "%s%" PRIu32 " line%s of the dump %s lost before this one",
                    expected ? "" : "the first ", lost, plural(lost), lost == 1 ? "was" : "were");
    }
}

static void add_line(struct dump_reader *reader, const struct marked_line *marked)
{
    struct dump *dump = &reader->dump;
    struct dump_line line = marked->line;
    if (!marked->is_intact) {
        reader->is_damaged_within |= reader->ends_garbled;
        reader->ends_garbled = true;
        NOTE_DAMAGE(reader, line.place,
                    "this line of the dump is damaged: its checksum does not match");
        return;
    }
    const struct dump_line *earlier = find_line(reader, line.number);
    if (earlier) {
        reader->is_damaged_within = true;
        NOTE_DAMAGE(reader, line.place,
                    "this line of the dump is doubled: it repeats line %" PRIu32, earlier->place);
        return;
    }
    check_order(reader, &line);
    reader->ended |= line.kind == DUMP_END;

    size_t size = 4 * (size_t)line.field_count;
    dump->too_large |= dump->fields.count + size > MAX_DECODED_BYTES;
    if (dump->too_large)
        return;
    line.first_field = dump->fields.count / 4;
    ARRAY_APPEND(&dump->fields, marked->numbers.bytes + 4 * LEADING_NUMBERS, size);
    while (reader->by_number.count <= line.number)
        *ARRAY_PUSH(&reader->by_number) = NO_INDEX;
    reader->by_number.items[line.number] = dump->lines.count;
    *ARRAY_PUSH(&dump->lines) = line;
}

/* Lines that are each intact and in order may still come from two boots. */
static void check_whole(struct dump_reader *reader)
{
    struct dump *dump = &reader->dump;
    if (!reader->ended)
        NOTE_DAMAGE(reader, last_line(dump)->place,
                    "the dump breaks off after this line: its end was lost");
    SORT_BY(dump->lines.items, dump->lines.count, number);
    const struct dump_line *end = last_line(dump);
    if (!reader->ended || end->number + 1 != dump->lines.count)
        return;
    uint32_t digest = 0;
    for (const struct dump_line *line = dump->lines.items; line != end; line++)
        digest += line->checksum;
    if (end->kind == DUMP_END && end->field_count > 0 && dump_field(dump, end, 0) == digest)
        return;
    NOTE_DAMAGE(reader, end->place,
                "the dump that ends here is a mixture of lines from different runs");
    dump->lines.count = 0;
}

struct dump *dump_reader_next(struct dump_reader *reader)
{
    struct dump *dump = &reader->dump;
    error_destroy(dump->damage);
    dump->damage = NULL;
    dump->lines.count = dump->fields.count = reader->missing_at = 0;
    reader->ended = reader->is_damaged_within = reader->ends_garbled = false;

    while (!dump->too_large && (reader->has_next || take_marked_line(reader, &reader->next))) {
        reader->has_next = starts_another_dump(reader, &reader->next);
        if (reader->has_next)
            break;
        add_line(reader, &reader->next);
    }
    bool has_start = dump->lines.count == 0 || dump->lines.items[0].number == 0;
    dump->lacks_only_start = !reader->is_damaged_within && !has_start && reader->ended;
    dump->lacks_only_end = !reader->is_damaged_within && has_start && !reader->ended;
    dump->next_dump = !reader->has_next        ? 0
                      : reader->next.is_intact ? reader->next.line.dump
                                               : UINT32_MAX;
    if (dump->lines.count > 0)
        check_whole(reader);
    return dump->lines.count > 0 || dump->damage ? dump : NULL;
}
