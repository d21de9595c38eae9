/* The log in which Espressif's gprof component prints its gmon file, a field to a line. The spare
   bytes and the unit, which never vary, are passed over. */
#include "nios-gprof/base/bytes.h"
#include "src/source/envelope.h"
#include "src/source/gmon/producers.h"

#include <inttypes.h>

enum field { OFFSET, TAG, LOW, HIGH, BIN_COUNT, RATE, SAMPLES, FROM, SELF, COUNT, FIELD_COUNT };

static const struct {
    const char *label;
    unsigned radix;
} fields[FIELD_COUNT] = {
    [OFFSET] = {"offset: 0x", 16},     [TAG] = {"tag: ", 16},
    [LOW] = {"low pc: 0x", 16},        [HIGH] = {"high pc: 0x", 16},
    [BIN_COUNT] = {"hist size: ", 10}, [RATE] = {"prof rate: ", 10},
    [SAMPLES] = {"hist samples:", 0},  [FROM] = {"from_pc: 0x", 16},
    [SELF] = {"self_pc: 0x", 16},      [COUNT] = {"count: ", 10},
};

enum { GROUP_BINS = 8, HISTOGRAM_HEADER_BYTES = 33, ARC_BYTES = 13, SLIP_BINS = 16 };

struct log {
    struct reading *reading;
    struct recording dump;
    struct error *damage; /* the first that was seen */
    bool open, too_large;
    enum field due; /* OFFSET between records, and after a fault until the next record */
    uint64_t values[FIELD_COUNT];
    uint64_t next_offset;
    bool in_bins;
    uint64_t next_bin, group_start, group_count;
    uint16_t group[GROUP_BINS];
    uint8_t tail[2 * SLIP_BINS]; /* the last bins that were printed, as bytes */
    unsigned tail_bins;          /* how many of them were read */
};

#define DAMAGE(log, ...) \
    reading_note_damage((log)->reading, &(log)->damage, (log)->reading->lines.number, __VA_ARGS__)

static bool take_label(struct line *item, const char *label)
{
    size_t length = strlen(label);
    if ((size_t)(item->end - item->start) < length || strncasecmp(item->start, label, length) != 0)
        return false;
    item->start += length;
    return true;
}

static bool find_item(struct line *line)
{
    const char *item = line_after(*line, "_gprof: ");
    item = item ? item : line_after(*line, "_GPROF: ");
    line->start = item ? item : line->start;
    return item;
}

static bool claims_line(struct line line)
{
    return line_ends_with(line, "_gprof: magic: gmon") ||
           line_ends_with(line, "_gprof: record: call-graph");
}

static void take_bin(struct log *log, uint64_t index, uint16_t count)
{
    struct histogram *histogram = log->dump.histograms.items;
    if (count > 0)
        *ARRAY_PUSH(&histogram->bins) = (struct bin){index, count};
    if (index + SLIP_BINS >= histogram->bin_count) {
        store_uint(log->tail + 2 * (index + SLIP_BINS - histogram->bin_count), 2, false, count);
        log->tail_bins++;
    }
}

/* A group counts only if it has all its bins, since it does not say which were lost. */
static void close_group(struct log *log)
{
    uint64_t bin_count = log->dump.histograms.items->bin_count;
    uint64_t due = MIN(GROUP_BINS, bin_count - MIN(bin_count, log->group_start));
    if (log->group_start == UINT64_MAX)
        return;
    if (log->group_count != due || due == 0) {
        DAMAGE(log,
               "the bins before this line number %" PRIu64 ", not %" PRIu64
               "; a line was lost, doubled or garbled",
               log->group_count, due);
    } else if (log->group_start >= log->next_bin) {
        for (uint64_t i = 0; i < due; i++)
            take_bin(log, log->group_start + i, log->group[i]);
    }
    log->next_bin = MAX(log->next_bin, log->group_start + due);
    log->group_start = UINT64_MAX;
}

static void close_bins(struct log *log)
{
    if (!log->in_bins)
        return;
    close_group(log);
    if (log->next_bin < log->dump.histograms.items->bin_count)
        DAMAGE(log, "the histogram stops at bin %" PRIu64 "; the rest was lost", log->next_bin);
    log->in_bins = false;
}

static void take_bin_item(struct log *log, struct line item)
{
    uint64_t value;
    if (take_label(&item, "0x") && word_as_number(item, 16, &value)) {
        close_group(log);
        if (value != log->next_bin)
            DAMAGE(log,
                   "bin %" PRIu64 " comes where %" PRIu64 " is due; lines were lost or doubled",
                   value, log->next_bin);
        log->group_start = value % GROUP_BINS == 0 ? value : UINT64_MAX;
        log->group_count = 0;
    } else if (item.end - item.start == 4 && word_as_number(item, 16, &value)) {
        if (log->group_count < GROUP_BINS)
            log->group[log->group_count] = value;
        log->group_count++;
    } else if (item.end - item.start <= 6) {
        DAMAGE(log, "the line is garbled");
    }
}

static void open_bins(struct log *log)
{
    const uint64_t *values = log->values;
    const struct image *image = log->reading->options->image;
    if (log->dump.histograms.count > 0) {
        DAMAGE(log, "a second histogram starts here; the header of its dump was probably lost");
        return;
    }
    log->too_large = values[BIN_COUNT] > MAX_BINS;
    if (log->too_large || values[BIN_COUNT] == 0 || values[LOW] >= values[HIGH]) {
        DAMAGE(log, "the histogram's range or size is impossible");
        return;
    }
    *ARRAY_PUSH(&log->dump.histograms) =
        (struct histogram){values[LOW], values[HIGH], values[BIN_COUNT],
                           producer_geometry(values[LOW], values[HIGH], values[BIN_COUNT],
                                             image ? &image->target : &(struct target){0}, image),
                           .rate = (double)values[RATE]};
    log->next_offset = values[OFFSET] + HISTOGRAM_HEADER_BYTES + 2 * values[BIN_COUNT];
    log->group_start = UINT64_MAX;
    log->in_bins = true;
}

static void take_offset(struct log *log, uint64_t offset)
{
    close_bins(log);
    if (log->due != OFFSET)
        DAMAGE(log, "the record before this line is incomplete; a line was lost or doubled");
    else if (offset != log->next_offset)
        DAMAGE(log,
               "offset 0x%" PRIx64 " comes where 0x%" PRIx64 " is due; lines were lost or doubled",
               offset, log->next_offset);
    log->due = offset >= log->next_offset ? TAG : OFFSET;
}

static void take_field(struct log *log, enum field field, struct line digits)
{
    uint64_t *value = &log->values[field];
    if (fields[field].radix &&
        (!word_as_number(digits, fields[field].radix, value) || *value > UINT32_MAX)) {
        DAMAGE(log, "the line is garbled");
        log->due = OFFSET;
    } else if (field == OFFSET) {
        take_offset(log, *value);
    } else if (field != log->due) {
        DAMAGE(log, "\"%s\" comes out of turn; a line was lost or doubled", fields[field].label);
        log->due = OFFSET;
    } else if (field == TAG) {
        log->due = *value == GMON_TAG_HISTOGRAM ? LOW : FROM;
    } else if (field == SAMPLES) {
        open_bins(log);
        log->due = OFFSET;
    } else if (field == COUNT) {
        *ARRAY_PUSH(&log->dump.arcs) =
            (struct recorded_arc){log->values[FROM], log->values[SELF], *value};
        log->next_offset = log->values[OFFSET] + ARC_BYTES;
        log->due = OFFSET;
    } else {
        log->due = field + 1;
    }
}

/* The component starts printing 16 bins late, and so ends with the bytes that follow the bins in
   flash: arcs, or erased flash. A release without that slip ends with bins. */
static bool has_slipped(const struct log *log)
{
    const struct histogram *histogram = log->dump.histograms.items;
    uint64_t self = load_uint(log->tail + 5, 4, false);
    return histogram->bin_count >= SLIP_BINS &&
           (log->tail_bins != SLIP_BINS || load_uint(log->tail, 8, false) == UINT64_MAX ||
            (log->tail[0] == GMON_TAG_ARC && self > histogram->low && self <= histogram->high));
}

static void undo_slip(struct log *log)
{
    struct histogram *histogram = log->dump.histograms.items;
    size_t kept = 0;
    for (; kept < histogram->bins.count &&
           histogram->bins.items[kept].index + SLIP_BINS < histogram->bin_count;
         kept++)
        histogram->bins.items[kept].index += SLIP_BINS;
    histogram->bins.count = kept;
    notice_add(log->reading->notices,
               "%s: esp_gprof_dump leaves out any samples in the first 64 bytes of code; the flash "
               "partition has them",
               log->reading->input->name);
}

static struct error *add_dump(struct log *log)
{
    struct reading *reading = log->reading;
    struct recording *dump = &log->dump;
    if (log->too_large)
        return error_create("%s:%" PRIu32 ": there are more histogram bins than the limit of "
                            "%" PRIu64,
                            reading->input->name, reading->lines.number, MAX_BINS);
    close_bins(log);
    if (log->due != OFFSET || dump->histograms.count == 0)
        DAMAGE(log, "the dump stops before its records are complete; it was cut off");
    struct error *error = log->damage ? reading_damage(reading, log->damage) : NULL;
    log->damage = NULL;
    if (error)
        return error;
    if (dump->histograms.count > 0) {
        strcpy(dump->unit, "seconds");
        dump->unit_letter = 's';
        if (has_slipped(log))
            undo_slip(log);
        warn_of_wrapping(dump, reading->input->name, reading->notices);
    }
    return reading_add(reading, dump,
                       (struct profile_source){.layout = "GNU tagged",
                                               .producer = "ESP-IDF",
                                               .version = GMON_VERSION,
                                               .pointer_bytes = 4,
                                               .histogram_records = dump->histograms.count,
                                               .arc_records = dump->arcs.count,
                                               .has_linker_range = true});
}

static struct error *finish_dump(struct log *log)
{
    struct error *error = log->open && reading_next_dump(log->reading) ? add_dump(log) : NULL;
    error_destroy(log->damage);
    recording_deinit(&log->dump);
    *log = (struct log){log->reading, .next_offset = GMON_TAGGED_HEADER_BYTES + 1};
    return error;
}

static struct error *take_item(struct log *log, struct line item)
{
    if (take_label(&item, "magic: gmon")) {
        struct error *error = finish_dump(log);
        log->open = true;
        return error;
    }
    for (enum field field = 0; (log->open || field == OFFSET) && field < FIELD_COUNT; field++)
        if (take_label(&item, fields[field].label)) {
            log->open = true;
            take_field(log, field, item);
            return NULL;
        }
    if (log->in_bins)
        take_bin_item(log, item);
    return NULL;
}

static struct error *read_log(struct reading *reading)
{
    struct log log = {reading, .next_offset = GMON_TAGGED_HEADER_BYTES + 1};
    struct error *error = NULL;
    for (struct line line; !error && !log.too_large && lines_next(&reading->lines, &line);)
        if (find_item(&line))
            error = take_item(&log, line);
        else if (reading_hands_over(reading, line))
            break;
    return error ? error : finish_dump(&log);
}

const struct envelope espressif_log_envelope = {"ESP-IDF log", .claims_line = claims_line,
                                                .read = read_log, .may_lose_arcs = true};
