#include "src/source/runtime/dump_records.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <inttypes.h>

enum { RECORD_FIELDS = 3, WIDEST_SHIFT = 16 };
enum header_field {
    HEADER_VERSION,
    HEADER_RATE,
    HEADER_SHIFT,
    HEADER_BASE,
    HEADER_ANCHOR,
    HEADER_UNIT
};
/* The runtime's counters are words: two whole ones, then a bin in each half. */
enum { LOST_CALLS, LOST_SAMPLES, FIRST_BIN = 4 };
/* An entry with this callee is no arc but the 65536s of a bin, whose index is its caller / 16. */
enum { CARRY = 2, CARRY_KEY_STEP = 16 };

struct range {
    uint64_t low, high; /* on the edges of bins */
    uint64_t first_bin; /* among the runtime's counters */
    size_t histogram;
};

struct decoder {
    const struct dump *dump;
    const char *name;
    struct recording *recording;
    struct build_identity *identity;
    struct dump_losses *losses;

    uint32_t base, shift, rate;
    ARRAY(struct range) ranges; /* as the runtime lists them */
    uint64_t outside_bin;       /* follows the last of them */
    bool all_ranges_known;
};

static struct error *malformed(const struct decoder *decoder, const struct dump_line *line,
                               const char *what)
{
    return error_create("%s:%" PRIu32 ": the dump has %s", decoder->name, line->place, what);
}

static struct error *read_header(struct decoder *decoder, const struct dump_line *line)
{
    const struct dump *dump = decoder->dump;
    if (line->kind == DUMP_HEADER && line->field_count > 0 &&
        dump_field(dump, line, HEADER_VERSION) != DUMP_VERSION)
        return unknown_runtime_version(decoder->name, line->place,
                                       dump_field(dump, line, HEADER_VERSION));
    if (line->kind != DUMP_HEADER || line->field_count < HEADER_UNIT ||
        dump_field(dump, line, HEADER_SHIFT) > WIDEST_SHIFT)
        return malformed(decoder, line, "an impossible header");
    decoder->rate = dump_field(dump, line, HEADER_RATE);
    decoder->shift = dump_field(dump, line, HEADER_SHIFT);
    decoder->base = dump_field(dump, line, HEADER_BASE);
    decoder->identity->anchor_name = "nios_gprof_mask";
    decoder->identity->anchor = dump_field(dump, line, HEADER_ANCHOR);

    char *unit = decoder->recording->unit;
    size_t length = MIN(line->field_count - HEADER_UNIT, sizeof decoder->recording->unit - 1);
    for (size_t i = 0; i < length; i++)
        unit[i] = (char)dump_field(dump, line, HEADER_UNIT + i);
    if (length == 0)
        memcpy(unit, "seconds", sizeof "seconds");
    if (!unit[0] || !text_is_printable(unit))
        return malformed(decoder, line, "a unit whose name is not printable text");
    decoder->recording->unit_letter = (uint8_t)unit[0] < 0x80 ? unit[0] : 'u';
    return NULL;
}

/* A piece gives what is left of its range, so the first piece gives all of it. */
static void add_piece(struct decoder *decoder, uint32_t address, uint32_t left, uint32_t hash,
                      bool starts_range)
{
    *ARRAY_PUSH(&decoder->identity->pieces) =
        (struct code_piece){address, MIN(left, DUMP_PIECE_BYTES), hash};
    if (!starts_range)
        return;
    uint64_t first = address >> decoder->shift;
    uint64_t end = (((uint64_t)address + left) >> decoder->shift) + 1;
    *ARRAY_PUSH(&decoder->ranges) =
        (struct range){first << decoder->shift, end << decoder->shift, decoder->outside_bin, 0};
    decoder->outside_bin += end - first;
}

/* Ranges that follow a lost line cannot be matched with their bins, so reading stops there. */
static struct error *read_ranges(struct decoder *decoder)
{
    const struct dump *dump = decoder->dump;
    decoder->ranges.count = decoder->identity->pieces.count = 0;
    decoder->outside_bin = FIRST_BIN;
    bool starts_range = true;
    const struct dump_line *line = dump->lines.items + 1,
                           *end = dump->lines.items + dump->lines.count;
    for (; line != end && line->number == line[-1].number + 1 && line->kind == DUMP_RANGES;
         line++) {
        for (size_t i = 0; i + RECORD_FIELDS <= line->field_count; i += RECORD_FIELDS) {
            uint32_t left = dump_field(dump, line, i + 1);
            add_piece(decoder, decoder->base + dump_field(dump, line, i), left,
                      dump_field(dump, line, i + 2), starts_range);
            starts_range = left <= DUMP_PIECE_BYTES;
        }
        if (decoder->outside_bin > MAX_BINS)
            return malformed(decoder, line, "more bins than the limit");
    }
    decoder->all_ranges_known = line != end && line->number == line[-1].number + 1;
    return NULL;
}

static struct histogram *add_histogram(struct decoder *decoder, uint64_t low, uint64_t high)
{
    struct histogram *histogram = ARRAY_PUSH(&decoder->recording->histograms);
    *histogram = (struct histogram){.low = low,
                                    .high = high,
                                    .bin_count = (high - low) >> decoder->shift,
                                    .geometry = bins_of_width(UINT64_C(1) << decoder->shift),
                                    .rate = decoder->rate};
    return histogram;
}

/* Ranges that share a bin become one histogram, as GNU gprof refuses any that overlap. */
static void make_histograms(struct decoder *decoder)
{
    SORT_BY(decoder->ranges.items, decoder->ranges.count, low);
    struct range *range = decoder->ranges.items;
    for (size_t i = 0; i < decoder->ranges.count;) {
        uint64_t low = range[i].low, high = range[i].high;
        for (; i < decoder->ranges.count && range[i].low < high; i++) {
            high = MAX(high, range[i].high);
            range[i].histogram = decoder->recording->histograms.count;
        }
        add_histogram(decoder, low, high);
    }
    SORT_BY(decoder->ranges.items, decoder->ranges.count, first_bin);
}

/* False if there is no such bin. */
static bool add_samples(struct decoder *decoder, uint64_t bin, uint64_t count, uint64_t *outside)
{
    if (count == 0)
        return true;
    if (bin >= decoder->outside_bin && !decoder->all_ranges_known)
        return true;
    if (bin < FIRST_BIN || bin > decoder->outside_bin)
        return false;
    decoder->losses->samples += count;
    if (bin == decoder->outside_bin) {
        *outside += count;
        return true;
    }
    size_t after = LOWER_BOUND(decoder->ranges.items, decoder->ranges.count, first_bin, bin + 1);
    const struct range *range = &decoder->ranges.items[after - 1];
    struct histogram *histogram = &decoder->recording->histograms.items[range->histogram];
    uint64_t index = bin - range->first_bin + ((range->low - histogram->low) >> decoder->shift);
    *ARRAY_PUSH(&histogram->bins) = (struct bin){index, count};
    return true;
}

static bool add_counter(struct decoder *decoder, const uint32_t *record, uint64_t *outside)
{
    uint64_t word = record[0], low = record[1], high = record[2];
    if (low > UINT16_MAX || high > UINT16_MAX)
        return false;
    if (word == LOST_CALLS) {
        decoder->losses->calls += high << 16 | low;
        decoder->recording->calls_incomplete = true;
    } else if (word == LOST_SAMPLES) {
        decoder->losses->saturated_samples += high << 16 | low;
    } else {
        return add_samples(decoder, 2 * word, low, outside) &&
               add_samples(decoder, 2 * word + 1, high, outside);
    }
    return true;
}

static bool add_entry(struct decoder *decoder, const uint32_t *record, uint64_t *outside)
{
    uint32_t from = decoder->base + record[0], self = decoder->base + record[1], count = record[2];
    if (self == CARRY)
        return add_samples(decoder, from / CARRY_KEY_STEP, (uint64_t)count << 16, outside);
    decoder->losses->arc_saturated |= count == UINT32_MAX;
    decoder->recording->calls_incomplete |= count == UINT32_MAX;
    /* Code is at even addresses on every port; an odd one carries the Thumb bit. */
    *ARRAY_PUSH(&decoder->recording->arcs) = (struct recorded_arc){from & ~1U, self & ~1U, count};
    return true;
}

static struct error *read_records(struct decoder *decoder)
{
    const struct dump *dump = decoder->dump;
    uint64_t outside = 0;
    for (size_t i = 1; i < dump->lines.count; i++) {
        const struct dump_line *line = &dump->lines.items[i];
        if (line->kind == DUMP_END)
            continue;
        if (line->kind < DUMP_RANGES || line->kind > DUMP_END || line->field_count % RECORD_FIELDS)
            return malformed(decoder, line, "a line of no known form");
        for (size_t at = 0; line->kind != DUMP_RANGES && at < line->field_count;) {
            uint32_t record[RECORD_FIELDS];
            for (size_t field = 0; field < RECORD_FIELDS; field++)
                record[field] = dump_field(dump, line, at++);
            if (!(line->kind == DUMP_COUNTERS ? add_counter : add_entry)(decoder, record, &outside))
                return malformed(decoder, line, "samples in a bin that does not exist");
        }
    }
    if (outside > 0) {
        uint64_t end = UNPLACED_SAMPLES_ADDRESS + (UINT64_C(1) << decoder->shift);
        struct histogram *histogram = add_histogram(decoder, UNPLACED_SAMPLES_ADDRESS, end);
        *ARRAY_PUSH(&histogram->bins) = (struct bin){0, outside};
        decoder->losses->outside_samples += outside;
    }
    return NULL;
}

struct error *dump_decode(const struct dump *dump, const char *name, struct recording *recording,
                          struct build_identity *identity, struct dump_losses *losses)
{
    struct decoder decoder = {dump, name, recording, identity, .losses = losses};
    struct error *error = read_header(&decoder, dump->lines.items);
    if (!error)
        error = read_ranges(&decoder);
    if (!error) {
        make_histograms(&decoder);
        error = read_records(&decoder);
    }
    free(decoder.ranges.items);
    return error;
}
