/* Signs of lost and doubled lines in the records themselves, for envelopes that number nothing. */
#include "nios-gprof/base/sort.h"
#include "src/source/console/payload.h"

#include <inttypes.h>

static bool lies_within(const struct gmon_histogram *histogram, struct recorded_arc arc)
{
    return MIN(arc.from, arc.self) > histogram->low && MAX(arc.from, arc.self) <= histogram->high;
}

bool gmon_histogram_ends_in_arcs(const struct gmon *gmon, unsigned count)
{
    const struct gmon_histogram *histogram = gmon->histograms.items;
    size_t size = gmon_arc_bytes(gmon->form), stride = size + (gmon->form.layout == LAYOUT_TAGGED);
    if (gmon->histograms.count == 0 || histogram->present < count * stride)
        return false;
    const uint8_t *end = gmon->bytes + histogram->offset + histogram->present;
    for (unsigned i = 0; i < count; i++) {
        struct recorded_arc arc = gmon_arc_at(end - i * stride - size, gmon->form);
        if (!lies_within(histogram, arc) || !arc.count)
            return false;
    }
    return true;
}

/* The leading arcs that have a count and, if there is a histogram, lie within the first. */
static size_t count_believable_arcs(const struct gmon *gmon)
{
    const struct recorded_arc *arcs = gmon->records.arcs.items;
    size_t count = 0;
    while (count < gmon->records.arcs.count && arcs[count].count > 0 &&
           (gmon->histograms.count == 0 || lies_within(gmon->histograms.items, arcs[count])))
        count++;
    return count;
}

/* The first arc is nothing like one, or nothing like the last. */
static bool starts_with_bins(const struct gmon *gmon)
{
    const struct recorded_arc *first = gmon->records.arcs.items;
    const struct gmon_histogram *histogram = gmon->histograms.items;
    size_t count = gmon->records.arcs.count;
    if (count == 0 || gmon->histograms.count == 0)
        return false;
    return first->self == 0 || first->count == 0 ||
           (lies_within(histogram, first[count - 1]) &&
            !lies_within(histogram, (struct recorded_arc){first->from, first->from, 0}) &&
            !lies_within(histogram, (struct recorded_arc){first->self, first->self, 0}));
}

static void check_shifted_records(struct payload *payload, const struct reading *reading,
                                  const struct gmon *gmon)
{
    size_t bins_end = gmon->histograms.count == 0
                          ? 0
                          : gmon->histograms.items[0].offset + gmon->histograms.items[0].present;
    if (gmon_histogram_ends_in_arcs(gmon, 2))
        PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, bins_end),
                       "the histogram runs into the arcs; a line before this was probably lost");
    else if (gmon->form.layout != LAYOUT_TAGGED && starts_with_bins(gmon))
        PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, bins_end),
                       "the histogram is too long; a line before this was probably doubled");
    else if (gmon->end < gmon->size && gmon->bytes[gmon->end] == 0)
        PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, gmon->end),
                       "zeros follow the last record; a line before this was probably doubled");
}

/* Base64's lines differ by a byte, and lines that lost only their ending are whole. */
static bool breaks_even_lines(const struct payload *payload, size_t index)
{
    size_t size = payload_line_size(payload, index), usual = payload_line_size(payload, index - 1);
    return usual > 0 && MAX(size, usual) - MIN(size, usual) > 1 && size % usual != 0 &&
           payload_line_size(payload, index - 2) == usual &&
           payload_line_size(payload, index + 1) == usual;
}

/* The only line whose length neither the records nor a buffer explain; several are a habit of the
   producer's. Its bytes may be the two ends of a loss that left the records in step. */
static const struct payload_line *find_spliced_line(const struct payload *payload,
                                                    const struct gmon *gmon)
{
    enum { SMALLEST_BUFFER = 64 };
    const struct payload_line *found = NULL;
    const struct gmon_histogram *histogram = gmon->histograms.items;
    size_t left = gmon->histograms.count;
    for (size_t i = 2; i + 1 < payload->lines.count; i++) {
        if (!breaks_even_lines(payload, i))
            continue;
        size_t end = payload->lines.items[i + 1].offset;
        for (; left > 0 && histogram->offset + histogram->size < end; left--)
            histogram++;
        if (end % SMALLEST_BUFFER == 0 ||
            (left > 0 && (end <= histogram->offset || end == histogram->offset + histogram->size)))
            continue;
        if (found)
            return NULL;
        found = &payload->lines.items[i];
    }
    return found;
}

/* Keeps only the records that lie before such a line. */
static bool check_line_lengths(struct payload *payload, const struct reading *reading,
                               struct gmon *gmon)
{
    const struct payload_line *line = find_spliced_line(payload, gmon);
    if (!line)
        return false;
    PAYLOAD_DAMAGE(payload, reading, line->number,
                   "the line is not as long as those around it; a part of it was probably lost");
    struct gmon_form form = gmon->form;
    gmon_deinit(gmon);
    gmon_parse(gmon, payload->bytes.items, line->offset, form);
    return true;
}

void payload_check_uncounted(struct payload *payload, const struct reading *reading,
                             struct gmon *gmon)
{
    bool located = payload->holes.count > 0;
    if (!gmon->fault[0] && !located)
        check_shifted_records(payload, reading, gmon);
    if (!gmon->fault[0] && !payload->damage && check_line_lengths(payload, reading, gmon))
        return;
    bool stopped_at_hole = gmon->size < payload->bytes.count;
    bool in_place = located && !gmon_histogram_ends_in_arcs(gmon, 1);
    if (stopped_at_hole || (!gmon->fault[0] && (in_place || !payload->damage)))
        return;
    /* Arcs that make sense after the histogram prove its length. The last of them may be spliced
       from two. */
    size_t believable = gmon_histogram_ends_in_arcs(gmon, 1) ? 0 : count_believable_arcs(gmon);
    gmon->records.arcs.count = believable - (believable > 0);
    gmon->records.blocks.count = 0;
    gmon->histograms.count = MIN(gmon->histograms.count, believable > 0);
}

static bool same_arc(const struct recorded_arc *a, const struct recorded_arc *b)
{
    return a->from == b->from && a->self == b->self && a->count == b->count;
}

static size_t drop_doubled(struct payload *payload, const struct reading *reading,
                           struct placed_arc *arcs, size_t count)
{
    bool ascending = true;
    for (size_t i = 1; i < count; i++)
        ascending &=
            arcs[i - 1].arc.from < arcs[i].arc.from ||
            (arcs[i - 1].arc.from == arcs[i].arc.from && arcs[i - 1].arc.self < arcs[i].arc.self);
    if (ascending)
        return count;
    SORT_BY(arcs, count, arc.self);
    SORT_BY(arcs, count, arc.from);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (!same_arc(&arcs[i].arc, &arcs[kept - 1].arc))
            arcs[kept++] = arcs[i];
        else if (!payload->damage)
            PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, arcs[i].offset),
                           "the arc of line %" PRIu32 " comes again; a line was probably doubled",
                           payload_line_at(payload, arcs[kept - 1].offset));
    return kept;
}

void payload_check_arcs(struct payload *payload, const struct reading *reading, struct gmon *gmon,
                        struct placed_arc *arcs, size_t count)
{
    size_t size = gmon_arc_bytes(gmon->form), first = count ? arcs->offset : 0;
    /* The last line of the bins may have the length of an arc. */
    if (first >= size &&
        memcmp(payload->bytes.items + first - size, payload->bytes.items + first, size) == 0) {
        PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, first),
                       "the line before comes again; it was probably doubled");
        arcs++;
        count--;
    }
    count = drop_doubled(payload, reading, arcs, count);
    if (!payload->damage && !gmon->fault[0])
        return;
    gmon->records.arcs.count = 0;
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(&gmon->records.arcs) = arcs[i].arc;
}
