#include "src/source/console/payload.h"

#include "src/source/gmon/add.h"

#include <inttypes.h>

void payload_clear(struct payload *payload)
{
    payload->earlier_bytes += payload->bytes.count;
    payload->bytes.count = payload->lines.count = payload->holes.count = 0;
    error_destroy(payload->damage);
    payload->damage = NULL;
    payload->too_large = false;
}

void payload_deinit(struct payload *payload)
{
    payload_clear(payload);
    free(payload->bytes.items);
    free(payload->lines.items);
    free(payload->holes.items);
}

void payload_repeat(struct payload *payload, size_t period, uint64_t size, uint32_t line)
{
    uint8_t *room = size ? payload_extend(payload, size, line) : NULL;
    for (uint64_t done = 0; room && done < size; done += done + period)
        memcpy(room + done, room - period, MIN(done + period, size - done));
}

void payload_add_hole(struct payload *payload, uint64_t size, uint32_t line)
{
    uint8_t *room = payload_extend(payload, size, line);
    if (room) {
        memset(room, 0, size);
        *ARRAY_PUSH(&payload->holes) =
            (struct payload_span){payload->bytes.count - size, payload->bytes.count};
    }
}

bool payload_has_hole(const struct payload *payload, size_t start, size_t end)
{
    size_t low = 0, high = payload->holes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (payload->holes.items[middle].end <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < payload->holes.count && payload->holes.items[low].start < end;
}

size_t payload_line_size(const struct payload *payload, size_t index)
{
    size_t end = index + 1 < payload->lines.count ? payload->lines.items[index + 1].offset
                                                  : payload->bytes.count;
    return end - payload->lines.items[index].offset;
}

uint32_t payload_line_at(const struct payload *payload, size_t offset)
{
    size_t low = 0, high = payload->lines.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (payload->lines.items[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return high ? payload->lines.items[low].number : 0;
}

/* Empties the bins that a hole touches. Returns where the first hole outside the bins starts. */
static size_t blank_bins(struct payload *payload, const struct gmon *gmon)
{
    const struct gmon_histogram *histogram = gmon->histograms.items;
    size_t left = gmon->histograms.count;
    for (size_t i = 0; i < payload->holes.count; i++) {
        struct payload_span hole = payload->holes.items[i];
        for (; left > 0 && histogram->offset + histogram->present <= hole.start; left--)
            histogram++;
        if (left == 0 || hole.start < histogram->offset)
            return hole.start;
        size_t end = histogram->offset + histogram->present;
        if ((hole.start - histogram->offset) % 2)
            payload->bytes.items[hole.start - 1] = 0;
        if (hole.end > end)
            return end;
        if (hole.end < end && (hole.end - histogram->offset) % 2)
            payload->bytes.items[hole.end] = 0;
    }
    return gmon->size;
}

void payload_parse(struct payload *payload, const struct reading *reading, struct gmon *gmon)
{
    const uint8_t *bytes = payload->bytes.items;
    size_t size = payload->bytes.count;
    struct gmon_form form;
    *gmon = (struct gmon){0};
    if (payload->too_large)
        return;
    if (gmon_recognise(bytes, size, reading_target(reading), &form) == GMON_UNLIKE) {
        gmon->form = form;
        PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, 0),
                       "the dump does not start with a profile's header; its beginning was "
                       "probably lost");
        return;
    }
    gmon_parse(gmon, bytes, size, form);
    size_t intact = blank_bins(payload, gmon);
    if (intact < size) {
        form = gmon->form;
        gmon_deinit(gmon);
        gmon_parse(gmon, bytes, intact, form);
    }
}

struct error *payload_limit_error(const struct payload *payload, const struct reading *reading)
{
    bool in_all = payload->earlier_bytes > MAX_FILE_BYTES;
    return error_create("%s:%" PRIu32 ": %s larger than the limit of %" PRIu64 " MiB",
                        reading->input->name, reading->lines.number,
                        in_all ? "the dumps together are" : "the dump is",
                        (in_all ? MAX_FILE_BYTES : MAX_DECODED_BYTES) / MEBIBYTE);
}

struct error *payload_finish(struct payload *payload, struct reading *reading, struct gmon *gmon)
{
    if (gmon->fault[0]) {
        const struct gmon_histogram *last =
            gmon->histograms.count ? &gmon->histograms.items[gmon->histograms.count - 1] : NULL;
        bool bins_cut = last && last->present < last->size;
        PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, bins_cut ? SIZE_MAX : gmon->end),
                       "%s; %s", gmon->fault,
                       payload->counted ? "the dump was probably cut off"
                                        : "a line up to here was probably lost or doubled");
    }
    struct error *error = payload->damage;
    payload->damage = NULL;
    if (payload->too_large) {
        error_destroy(error);
        error = payload_limit_error(payload, reading);
    } else if (error) {
        error = reading_damage(reading, error);
    }
    if (!error && gmon->bytes)
        error = gmon_add(reading, gmon);
    gmon_deinit(gmon);
    return error;
}
