/* Espressif's gprof component: the flash partition that it saves to, and the log in which it
   prints that file a field to a line. */
#include "nios-gprof/base/bytes.h"
#include "src/source/console/payload.h"

#include <inttypes.h>

/* The partition: the file's length, 12 reserved bytes, the file, and erased flash. */

enum { PARTITION_HEADER_BYTES = 16 };

static bool claims_partition(const struct reading *reading)
{
    const struct input *input = reading->input;
    return input->size >= PARTITION_HEADER_BYTES + 8 &&
           memcmp(input->bytes + PARTITION_HEADER_BYTES, "gmon\1\0\0", 8) == 0;
}

static struct error *read_partition(struct reading *reading)
{
    const struct input *input = reading->input;
    uint64_t length = load_uint(input->bytes, 4, false);
    size_t present = input->size - PARTITION_HEADER_BYTES;
    struct error *error = NULL;
    if (length == UINT32_MAX)
        error = error_create("%s: at byte 0: the partition has no length; esp_gprof_save did not "
                             "finish",
                             input->name);
    else if (length > present)
        error = error_create("%s: at byte %zu: the partition is %" PRIu64 " bytes short",
                             input->name, input->size, length - present);
    if (error)
        error = reading_damage(reading, error);
    return error ? error : gmon_file_read(reading, PARTITION_HEADER_BYTES, MIN(length, present));
}

const struct envelope espressif_partition_envelope = {"ESP-IDF partition", claims_partition,
                                                      .read = read_partition};

/* The log. The spare bytes and the unit, which never vary, are passed over. */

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

enum { GROUP_BINS = 8, HISTOGRAM_HEADER_BYTES = 33, ARC_BYTES = 13, SLIP_BYTES = 32 };

struct log {
    struct reading *reading;
    struct payload payload;
    bool open;
    enum field due; /* OFFSET between records, and after a fault until the next record */
    uint64_t values[FIELD_COUNT];
    uint64_t next_offset;
    bool in_bins;
    unsigned tail_bins;          /* how many of the last 16 were read */
    size_t bins_start, bins_end; /* in the payload */
    uint64_t next_bin, group_start, group_count;
    uint8_t group[2 * GROUP_BINS];
};

#define DAMAGE(log, ...) \
    payload_damage(&(log)->payload, (log)->reading, (log)->reading->lines.number, __VA_ARGS__)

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

/* A group counts only if it has all its bins, since it does not say which were lost. */
static void close_group(struct log *log)
{
    uint64_t bin_count = (log->bins_end - log->bins_start) / 2;
    uint64_t due = MIN(GROUP_BINS, bin_count - MIN(bin_count, log->group_start));
    if (log->group_start == UINT64_MAX)
        return;
    if (log->group_count != due || due == 0) {
        DAMAGE(log,
               "the bins before this line number %" PRIu64 ", not %" PRIu64
               "; a line was lost, doubled or garbled",
               log->group_count, due);
    } else {
        memcpy(log->payload.bytes.items + log->bins_start + 2 * log->group_start, log->group,
               2 * due);
        for (uint64_t bin = log->group_start; bin < log->group_start + due; bin++)
            log->tail_bins += bin + SLIP_BYTES / 2 >= bin_count;
    }
    log->next_bin = log->group_start + due;
    log->group_start = UINT64_MAX;
}

static void close_bins(struct log *log)
{
    if (!log->in_bins)
        return;
    close_group(log);
    if (log->bins_start + 2 * log->next_bin < log->bins_end)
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
            store_uint(log->group + 2 * log->group_count, 2, false, value);
        log->group_count++;
    } else if (item.end - item.start <= 6) {
        DAMAGE(log, "the line is garbled");
    }
}

static void open_bins(struct log *log)
{
    const uint64_t *values = log->values;
    uint32_t line = log->reading->lines.number;
    if (log->bins_end > 0) {
        DAMAGE(log, "a second histogram starts here; the header of its dump was probably lost");
        return;
    }
    log->payload.too_large |= values[BIN_COUNT] > MAX_BINS;
    uint8_t *bins = payload_put_histogram(&log->payload,
                                          (struct gmon_histogram){values[LOW], values[HIGH],
                                                                  (double)values[RATE],
                                                                  .size = 2 * values[BIN_COUNT]},
                                          line);
    if (!bins)
        return;
    memset(bins, 0, 2 * values[BIN_COUNT]);
    log->bins_end = log->payload.bytes.count;
    log->bins_start = log->bins_end - 2 * values[BIN_COUNT];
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
        payload_put_arc(&log->payload,
                        (struct recorded_arc){log->values[FROM], log->values[SELF], *value},
                        log->reading->lines.number);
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
    const uint8_t *tail = log->payload.bytes.items + log->bins_end - SLIP_BYTES;
    uint64_t self = load_uint(tail + 5, 4, false);
    return log->tail_bins != SLIP_BYTES / 2 || load_uint(tail, 8, false) == UINT64_MAX ||
           (tail[0] == GMON_TAG_ARC && self > log->values[LOW] && self <= log->values[HIGH]);
}

static struct error *finish_dump(struct log *log)
{
    struct payload *payload = &log->payload;
    struct reading *reading = log->reading;
    struct error *error = NULL;
    if (log->open && reading_next_dump(reading)) {
        close_bins(log);
        if (log->due != OFFSET || log->bins_end == 0)
            DAMAGE(log, "the dump stops before its records are complete; it was cut off");
        size_t size = log->bins_end - log->bins_start;
        if (size >= SLIP_BYTES && has_slipped(log)) {
            uint8_t *bins = payload->bytes.items + log->bins_start;
            memmove(bins + SLIP_BYTES, bins, size - SLIP_BYTES);
            memset(bins, 0, SLIP_BYTES);
            notice_add(reading->notices,
                       "%s: esp_gprof_dump leaves out any samples in the first 64 "
                       "bytes of code; the flash partition has them",
                       reading->input->name);
        }
        error = payload_add(payload, reading);
    }
    payload_clear(payload);
    *log = (struct log){reading, *payload, .next_offset = GMON_TAGGED_HEADER_BYTES + 1};
    return error;
}

static void open_dump(struct log *log)
{
    log->open = true;
    payload_put_header(&log->payload, log->reading->lines.number);
}

static struct error *take_item(struct log *log, struct line item)
{
    if (take_label(&item, "magic: gmon")) {
        struct error *error = finish_dump(log);
        open_dump(log);
        return error;
    }
    for (enum field field = 0; (log->open || field == OFFSET) && field < FIELD_COUNT; field++)
        if (take_label(&item, fields[field].label)) {
            if (!log->open)
                open_dump(log);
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
    for (struct line line; !error && !log.payload.too_large && lines_next(&reading->lines, &line);)
        if (find_item(&line))
            error = take_item(&log, line);
        else if (reading_hands_over(reading, line))
            break;
    if (!error)
        error = finish_dump(&log);
    payload_deinit(&log.payload);
    return error;
}

const struct envelope espressif_log_envelope = {"ESP-IDF log", .claims_line = claims_line,
                                                .read = read_log};
