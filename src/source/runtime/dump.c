/* The envelope of our own runtime: each dump's records to a profile. */
#include "src/source/runtime/dump.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <inttypes.h>

enum { FORMAT_VERSION = 1, RECORD_FIELDS = 3, WIDEST_SHIFT = 16 };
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
enum { LARGE_OUTSIDE_PERCENT = 5, LARGE_SHARED_PERCENT = 10 };

struct range {
    uint64_t low, high; /* on the edges of bins */
    uint64_t first_bin; /* among the runtime's counters */
    size_t histogram;
};

/* What the notices say of all the dumps that were read. */
struct totals {
    uint64_t samples, outside, lost_calls, lost_samples;
    bool arc_saturated;
};

struct decoder {
    struct reading *reading;
    struct dump dump;
    uint32_t previous_dump, previous_checksum; /* 0 if unknown; of its last line */
    struct build_identity identity, checked;
    bool any_checked;
    struct totals totals;

    uint32_t base, shift, rate;
    ARRAY(struct range) ranges; /* as the runtime lists them */
    uint64_t outside_bin;       /* follows the last of them */
    bool all_ranges_known;
    struct recording recording;
};

static struct error *malformed(const struct decoder *decoder, const struct dump_line *line,
                               const char *what)
{
    return error_create("%s:%" PRIu32 ": the dump has %s", decoder->reading->input->name,
                        line->place, what);
}

static struct error *read_header(struct decoder *decoder, const struct dump_line *line)
{
    const struct dump *dump = &decoder->dump;
    if (line->field_count < HEADER_UNIT || dump_field(dump, line, HEADER_SHIFT) > WIDEST_SHIFT)
        return malformed(decoder, line, "an impossible header");
    decoder->rate = dump_field(dump, line, HEADER_RATE);
    decoder->shift = dump_field(dump, line, HEADER_SHIFT);
    decoder->base = dump_field(dump, line, HEADER_BASE);
    decoder->identity.anchor = dump_field(dump, line, HEADER_ANCHOR);

    char *unit = decoder->recording.unit;
    size_t length = MIN(line->field_count - HEADER_UNIT, sizeof decoder->recording.unit - 1);
    for (size_t i = 0; i < length; i++)
        unit[i] = (char)dump_field(dump, line, HEADER_UNIT + i);
    if (length == 0)
        memcpy(unit, "seconds", sizeof "seconds");
    if (!unit[0] || !text_is_printable(unit))
        return malformed(decoder, line, "a unit whose name is not printable text");
    decoder->recording.unit_letter = (uint8_t)unit[0] < 0x80 ? unit[0] : 'u';
    return NULL;
}

/* A piece gives what is left of its range, so the first piece gives all of it. */
static void add_piece(struct decoder *decoder, uint32_t address, uint32_t left, uint32_t hash,
                      bool starts_range)
{
    *ARRAY_PUSH(&decoder->identity.pieces) =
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
    const struct dump *dump = &decoder->dump;
    decoder->ranges.count = decoder->identity.pieces.count = 0;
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
    struct histogram *histogram = ARRAY_PUSH(&decoder->recording.histograms);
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
            range[i].histogram = decoder->recording.histograms.count;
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
    decoder->totals.samples += count;
    if (bin == decoder->outside_bin) {
        *outside += count;
        return true;
    }
    size_t after = LOWER_BOUND(decoder->ranges.items, decoder->ranges.count, first_bin, bin + 1);
    const struct range *range = &decoder->ranges.items[after - 1];
    struct histogram *histogram = &decoder->recording.histograms.items[range->histogram];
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
        decoder->totals.lost_calls += high << 16 | low;
        decoder->recording.calls_incomplete = true;
    } else if (word == LOST_SAMPLES) {
        decoder->totals.lost_samples += high << 16 | low;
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
    decoder->totals.arc_saturated |= count == UINT32_MAX;
    decoder->recording.calls_incomplete |= count == UINT32_MAX;
    /* Code is at even addresses on every port; an odd one carries the Thumb bit. */
    *ARRAY_PUSH(&decoder->recording.arcs) = (struct recorded_arc){from & ~1U, self & ~1U, count};
    return true;
}

static struct error *read_records(struct decoder *decoder)
{
    const struct dump *dump = &decoder->dump;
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
        decoder->totals.outside += outside;
    }
    return NULL;
}

/* A long log repeats one build, whose code is then hashed only once. */
static struct error *check_identity(struct decoder *decoder, uint32_t place)
{
    struct build_identity *identity = &decoder->identity, earlier = decoder->checked;
    size_t size = identity->pieces.count * sizeof *identity->pieces.items;
    if (!decoder->reading->options->image ||
        (decoder->any_checked && identity->anchor == earlier.anchor &&
         identity->pieces.count == earlier.pieces.count &&
         (size == 0 || memcmp(identity->pieces.items, earlier.pieces.items, size) == 0)))
        return NULL;
    decoder->any_checked = true;
    decoder->checked = *identity;
    *identity = earlier;
    return build_identity_check(&decoder->checked, decoder->reading, place);
}

static struct error *add_dump(struct decoder *decoder)
{
    const struct dump_line *header = decoder->dump.lines.items;
    struct error *error = read_header(decoder, header);
    if (!error)
        error = read_ranges(decoder);
    if (!error)
        error = check_identity(decoder, header->place);
    if (error)
        return error;
    make_histograms(decoder);
    error = read_records(decoder);
    if (error)
        return error;
    if (decoder->recording.histograms.count == 0)
        decoder->recording.unit[0] = '\0';
    return reading_add(
        decoder->reading, &decoder->recording,
        (struct profile_source){.layout = "numbered lines",
                                .producer = "nios-gprof runtime",
                                .version = FORMAT_VERSION,
                                .pointer_bytes = 4,
                                .is_proved = decoder->checked.is_proved,
                                .histogram_records = decoder->recording.histograms.count,
                                .arc_records = decoder->recording.arcs.count});
}

/* Each dump holds only what is new, so a sum needs all of them, each once. */
static struct error *check_sequence(struct decoder *decoder, bool *repeated)
{
    const struct dump *dump = &decoder->dump;
    const char *name = decoder->reading->input->name;
    uint32_t number = dump->lines.items[0].dump, place = dump->lines.items[0].place;
    if (decoder->reading->options->run || number == 1)
        return NULL;
    if (decoder->reading->dump_count == 1)
        notice_add(decoder->reading->notices,
                   "%s starts at the firmware's dump %" PRIu32 ", so the report leaves out the "
                   "run before that",
                   name, number);
    if (decoder->previous_dump == 0 || number == decoder->previous_dump + 1)
        return NULL;
    *repeated = number == decoder->previous_dump &&
                dump->lines.items[dump->lines.count - 1].checksum == decoder->previous_checksum;
    if (*repeated)
        return error_create("%s:%" PRIu32 ": the dump that starts here is doubled", name, place);
    return error_create("%s:%" PRIu32 ": a whole dump was lost before this line: the firmware's "
                        "dump %" PRIu32 " follows its dump %" PRIu32,
                        name, place, number, decoder->previous_dump);
}

static struct error *read_dump(struct decoder *decoder)
{
    struct dump *dump = &decoder->dump;
    const struct dump_line *header = dump->lines.items;
    bool has_header = dump->lines.count > 0 && header->number == 0, repeated = false;
    if (has_header && (header->kind != DUMP_HEADER || header->field_count == 0))
        return malformed(decoder, header, "an impossible header");
    if (has_header && dump_field(dump, header, HEADER_VERSION) != FORMAT_VERSION)
        return error_with_hint(error_create("%s:%" PRIu32 ": the dump is of version %" PRIu32
                                            ", and this release reads version %d",
                                            decoder->reading->input->name, header->place,
                                            dump_field(dump, header, HEADER_VERSION),
                                            FORMAT_VERSION),
                               "use the nios-gprof that came with the firmware's runtime");
    struct error *damage = dump->damage;
    dump->damage = NULL;
    if (!damage)
        damage = check_sequence(decoder, &repeated);
    struct error *error = damage ? reading_damage(decoder->reading, damage) : NULL;
    if (error || !has_header || repeated)
        return error;
    decoder->recording.calls_incomplete = damage != NULL;
    return add_dump(decoder);
}

/* Samples in bins that hold the end of one function and the start of the next. */
static uint64_t shared_samples(const struct recording *recording, const struct image *image)
{
    uint64_t samples = 0;
    for (size_t i = 0; image && i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        for (size_t j = 0; j < histogram->bins.count; j++) {
            struct bin bin = histogram->bins.items[j];
            uint32_t next = image_extent_from(image, histogram_bin_start(histogram, bin.index)) + 1;
            if (next < image->extent_count &&
                image->extents[next].start < histogram_bin_start(histogram, bin.index + 1) &&
                !(image->functions[image->extents[next].function].flags & FUNCTION_PROFILER))
                samples += bin.count;
        }
    }
    return samples;
}

static double percent_of_samples(const struct totals *totals, uint64_t samples)
{
    return samples ? 100 * (double)samples / (double)totals->samples : 0;
}

static void add_notices(const struct totals *totals, const struct reading *reading)
{
    const char *name = reading->input->name;
    if (totals->lost_calls > 0)
        notice_add(reading->notices,
                   "%s: the arc table was full, so %" PRIu64 " calls along new arcs were lost; the "
                   "arcs shown are exact; give the runtime a larger buffer",
                   name, totals->lost_calls);
    if (totals->arc_saturated)
        notice_add(reading->notices,
                   "%s: an arc's counter saturated at %" PRIu32 " calls; dump more often", name,
                   UINT32_MAX);
    if (totals->lost_samples > 0)
        notice_add(reading->notices,
                   "%s: %" PRIu64 " samples fell in saturated bins, so the hottest places are "
                   "lower bounds; dump more often, or give the runtime a larger buffer",
                   name, totals->lost_samples);
    double outside = percent_of_samples(totals, totals->outside);
    if (outside >= LARGE_OUTSIDE_PERCENT)
        notice_add(reading->notices,
                   "%s: %.0f%% of the samples fell in none of the runtime's ranges, and are listed "
                   "as <unknown>; add the missing code to the ranges, and call nios_gprof_tick in "
                   "the timer's own handler",
                   name, outside);
    double shared =
        percent_of_samples(totals, shared_samples(reading->recording, reading->options->image));
    if (shared >= LARGE_SHARED_PERCENT)
        notice_add(reading->notices,
                   "%s: %.0f%% of the samples fell in bins that two functions share, and are split "
                   "by code size; compile with -falign-functions=16, or give the runtime a larger "
                   "buffer",
                   name, shared);
}

static struct error *read_log(struct reading *reading)
{
    struct decoder decoder = {.reading = reading};
    struct dump *dump = &decoder.dump;
    struct error *error = NULL;
    while (!error && dump_gather(dump, reading)) {
        if (dump->too_large)
            error = error_create(
                "%s:%" PRIu32 ": the dump is larger than the limit of %" PRIu64 " MiB",
                reading->input->name, reading->lines.number, MAX_DECODED_BYTES / MEBIBYTE);
        else if (reading_next_dump(reading))
            error = read_dump(&decoder);
        size_t count = dump->lines.count;
        decoder.previous_dump = count ? dump->lines.items[0].dump : 0;
        decoder.previous_checksum = count ? dump->lines.items[count - 1].checksum : 0;
    }
    add_notices(&decoder.totals, reading);
    dump_deinit(dump);
    recording_deinit(&decoder.recording);
    free(decoder.ranges.items);
    free(decoder.identity.pieces.items);
    free(decoder.checked.pieces.items);
    return error;
}

const struct envelope runtime_dump_envelope = {"nios-gprof runtime's dump",
                                               .claims_line = dump_line_is_ours, .read = read_log};
