/* A log to dumps: which lines are intact, which dump each belongs to, and what is amiss. */
#include "src/source/runtime/dump.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>
#include <strings.h>
#include <zlib.h>

#define MARKER "@gprof "
enum { MOST_NUMBERS = 256, MOST_LINES = 1 << 22 };
enum { LEADING_NUMBERS = 3 }; /* dump, line and kind; the checksum comes last */

struct numbers {
    uint8_t bytes[4 * MOST_NUMBERS];
    uint32_t count;
};

/* Takes the next marker and the word after it off the front of `rest`. A lost line ending may
   have left two on one line, even with nothing between them. */
static bool take_marked_word(struct line *rest, struct line *word)
{
    size_t size = strlen(MARKER);
    const char *at = rest->start;
    for (; at != rest->end && (at = memchr(at, MARKER[0], rest->end - at)); at++) {
        if ((size_t)(rest->end - at) <= size || strncasecmp(at, MARKER, size) != 0)
            continue;
        word->start = word->end = at + size;
        while (word->end < rest->end && *word->end != ' ' && *word->end != MARKER[0])
            word->end++;
        rest->start = word->end;
        return true;
    }
    rest->start = rest->end;
    return false;
}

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
    for (struct line word; take_marked_word(&line, &word);)
        if (looks_like_numbers(word) || parse_line(word, &numbers, &parsed))
            return true;
    return false;
}

/* Takes `cause`, and keeps it if it is the dump's first fault. */
static void note_damage(struct dump *dump, const struct reading *reading, uint32_t place,
                        char *cause)
{
    if (!dump->damage)
        dump->damage = error_create("%s:%" PRIu32 ": %s", reading->input->name, place, cause);
    free(cause);
}

static const struct dump_line *find_line(const struct dump *dump, uint32_t number)
{
    uint32_t index = number < dump->by_number.count ? dump->by_number.items[number] : UINT32_MAX;
    return index < dump->lines.count && dump->lines.items[index].number == number
               ? &dump->lines.items[index]
               : NULL;
}

static const struct dump_line *last_line(const struct dump *dump)
{
    return &dump->lines.items[dump->lines.count - 1];
}

/* After a reboot the firmware counts its dumps from 1 again, and may print the same lines. */
static bool starts_another_dump(const struct dump *dump, const struct dump_line *line)
{
    if (dump->lines.count == 0)
        return dump->damage && line->number == 0;
    if (line->dump != dump->lines.items[0].dump)
        return true;
    const struct dump_line *earlier = find_line(dump, line->number);
    if (!earlier)
        return line->number == 0 && dump->lines.count > 1 && dump->ended;
    if (earlier->checksum != line->checksum)
        return true;
    return earlier != last_line(dump) && (dump->ended || line->number == 0);
}

static void check_order(struct dump *dump, const struct reading *reading,
                        const struct dump_line *line)
{
    uint32_t expected = dump->lines.count ? last_line(dump)->number + 1 : 0;
    if (dump->missing_at && line->number == dump->missing) {
        error_destroy(dump->damage);
        dump->damage = NULL;
        note_damage(dump, reading, line->place,
                    text_format("the lines of the dump are out of order: this one belongs before "
                                "line %" PRIu32,
                                dump->missing_at));
        dump->missing_at = 0;
    } else if (line->number > expected && !dump->damage) {
        uint32_t lost = line->number - expected;
        dump->missing = expected;
        dump->missing_at = line->place;
        note_damage(dump, reading, line->place,
                    text_format("%s%" PRIu32 " line%s of the dump %s lost before this one",
                                expected ? "" : "the first ", lost, lost == 1 ? "" : "s",
                                lost == 1 ? "was" : "were"));
    }
}

static void add_line(struct dump *dump, const struct reading *reading, struct dump_line line,
                     const struct numbers *numbers)
{
    const struct dump_line *earlier = find_line(dump, line.number);
    if (earlier) {
        note_damage(dump, reading, line.place,
                    text_format("this line of the dump is doubled: it repeats line %" PRIu32,
                                earlier->place));
        return;
    }
    check_order(dump, reading, &line);
    dump->ended |= line.kind == DUMP_END;

    size_t size = 4 * (size_t)line.field_count;
    dump->too_large |= dump->fields.count + size > MAX_DECODED_BYTES;
    if (dump->too_large)
        return;
    line.first_field = dump->fields.count / 4;
    ARRAY_RESERVE(&dump->fields, dump->fields.count + size);
    memcpy(dump->fields.items + dump->fields.count, numbers->bytes + 4 * LEADING_NUMBERS, size);
    dump->fields.count += size;

    while (dump->by_number.count <= line.number)
        *ARRAY_PUSH(&dump->by_number) = UINT32_MAX;
    dump->by_number.items[line.number] = dump->lines.count;
    *ARRAY_PUSH(&dump->lines) = line;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(((const struct dump_line *)a)->number, ((const struct dump_line *)b)->number);
}

/* Lines that are each intact and in order may still come from two boots. */
static void check_whole(struct dump *dump, const struct reading *reading)
{
    if (!dump->ended)
        note_damage(dump, reading, last_line(dump)->place,
                    text_copy("the dump breaks off after this line: its end was lost"));
    if (dump->damage)
        qsort(dump->lines.items, dump->lines.count, sizeof *dump->lines.items, compare_numbers);
    const struct dump_line *end = last_line(dump);
    if (!dump->ended || end->number + 1 != dump->lines.count)
        return;
    uint32_t digest = 0;
    for (const struct dump_line *line = dump->lines.items; line != end; line++)
        digest += line->checksum;
    if (end->kind == DUMP_END && end->field_count > 0 && dump_field(dump, end, 0) == digest)
        return;
    note_damage(dump, reading, end->place,
                text_copy("the dump that ends here is a mixture of lines from different runs"));
    dump->lines.count = 0;
}

bool dump_gather(struct dump *dump, struct reading *reading)
{
    error_destroy(dump->damage);
    dump->damage = NULL;
    dump->lines.count = dump->fields.count = dump->missing_at = 0;
    dump->ended = false;

    while (!dump->too_large) {
        struct line rest = dump->rest, word;
        if (!take_marked_word(&rest, &word)) {
            if (!reading->next_envelope && lines_next(&reading->lines, &dump->rest) &&
                !reading_hands_over(reading, dump->rest))
                continue;
            dump->rest = (struct line){0};
            break;
        }
        struct numbers numbers;
        struct dump_line line;
        if (parse_line(word, &numbers, &line)) {
            if (starts_another_dump(dump, &line))
                break;
            line.place = reading->lines.number;
            add_line(dump, reading, line, &numbers);
        } else if (looks_like_numbers(word)) {
            if (dump->ended)
                break;
            note_damage(dump, reading, reading->lines.number,
                        text_copy("this line of the dump is damaged: its checksum does not match"));
        }
        dump->rest = rest;
    }
    if (dump->lines.count > 0)
        check_whole(dump, reading);
    return dump->lines.count > 0 || dump->damage;
}

void dump_deinit(struct dump *dump)
{
    free(dump->lines.items);
    free(dump->fields.items);
    free(dump->by_number.items);
    error_destroy(dump->damage);
}
