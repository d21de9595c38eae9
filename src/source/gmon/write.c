/* gmon.sum. A count too large for its field is spread over repeated records, which every reader
   adds up. */
#include "nios-gprof/base/bytes.h"
#include "src/source/gmon/producers.h"
#include "src/source/limits.h"

#include <inttypes.h>
#include <math.h>

/* A counter at its maximum means that the sampler saturated, so a sum stays one below. */
enum { SATURATED = UINT16_MAX, LARGEST_COUNTER = SATURATED - 1 };

struct writer {
    const struct recording *recording;
    const struct target *target;
    struct output *output;
    struct gmon_form form;
    uint8_t spare[GMON_SPARE_BYTES];
    uint64_t largest_pointer, largest_calls;
};

static void put_field(const struct writer *writer, uint64_t value, unsigned width)
{
    uint8_t bytes[8];
    store_uint(bytes, width, writer->form.big_endian, value);
    put_bytes(writer->output, bytes, width);
}

static void put_pointer(const struct writer *writer, uint64_t value)
{
    put_field(writer, value, writer->form.pointer_bytes);
}

static void put_zeros(const struct writer *writer, uint64_t size)
{
    static const char zeros[4096];
    for (; size > 0; size -= MIN(size, sizeof zeros))
        put_bytes(writer->output, zeros, MIN(size, sizeof zeros));
}

/* The end of range from which a reader arrives at the same bins. */
static uint64_t high_to_write(const struct writer *writer, const struct histogram *histogram)
{
    struct bin_geometry read = producer_geometry(histogram->low, histogram->high,
                                                 histogram->bin_count, writer->target, NULL);
    return memcmp(&read, &histogram->geometry, sizeof read) == 0
               ? histogram->high
               : histogram_bin_start(histogram, histogram->bin_count);
}

static uint64_t records_for(uint64_t count, uint64_t largest)
{
    return count <= largest ? 1 : (count - 1) / largest + 1;
}

static uint64_t histogram_records(const struct histogram *histogram)
{
    uint64_t most = 0, saturated = histogram->saturated;
    for (size_t i = 0; i < histogram->bins.count; i++) {
        uint64_t count = histogram->bins.items[i].count;
        bool marked = count >= SATURATED && saturated > 0;
        saturated -= marked;
        most = MAX(most, count - marked);
    }
    return records_for(most, LARGEST_COUNTER);
}

static void put_counters(const struct writer *writer, const struct histogram *histogram,
                         uint64_t record)
{
    uint64_t next = 0, saturated = histogram->saturated;
    for (size_t i = 0; i < histogram->bins.count; i++) {
        const struct bin *bin = &histogram->bins.items[i];
        bool marked = bin->count >= SATURATED && saturated > 0;
        saturated -= marked;
        uint64_t count = bin->count - marked, left = count - MIN(count, record * LARGEST_COUNTER);
        put_zeros(writer, 2 * (bin->index - next));
        put_field(writer, MIN(left, LARGEST_COUNTER) + (marked && record == 0), 2);
        next = bin->index + 1;
    }
    put_zeros(writer, 2 * (histogram->bin_count - next));
}

static void put_arcs(const struct writer *writer)
{
    bool tagged = writer->form.layout == LAYOUT_TAGGED;
    for (size_t i = 0; i < writer->recording->arcs.count; i++) {
        struct recorded_arc arc = writer->recording->arcs.items[i];
        do {
            uint64_t part = MIN(arc.count, writer->largest_calls);
            if (tagged)
                put_char(writer->output, GMON_TAG_ARC);
            put_pointer(writer, arc.from);
            put_pointer(writer, arc.self);
            put_field(writer, part, tagged ? 4 : writer->form.pointer_bytes);
            arc.count -= part;
        } while (arc.count > 0);
    }
}

static uint64_t block_entries(const struct writer *writer)
{
    uint64_t entries = 0;
    for (size_t i = 0; i < writer->recording->blocks.count; i++)
        entries += records_for(writer->recording->blocks.items[i].count, writer->largest_pointer);
    return entries;
}

static void put_blocks(const struct writer *writer)
{
    put_char(writer->output, GMON_TAG_BLOCKS);
    put_field(writer, block_entries(writer), 4);
    for (size_t i = 0; i < writer->recording->blocks.count; i++) {
        struct block_count block = writer->recording->blocks.items[i];
        do {
            uint64_t part = MIN(block.count, writer->largest_pointer);
            put_pointer(writer, block.address);
            put_pointer(writer, part);
            block.count -= part;
        } while (block.count > 0);
    }
}

static void put_tagged(const struct writer *writer)
{
    const struct recording *recording = writer->recording;
    put_string(writer->output, "gmon");
    put_field(writer, GMON_VERSION, 4);
    put_bytes(writer->output, writer->spare, sizeof writer->spare);
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        for (uint64_t record = 0, count = histogram_records(histogram); record < count; record++) {
            put_char(writer->output, GMON_TAG_HISTOGRAM);
            put_pointer(writer, histogram->low);
            put_pointer(writer, high_to_write(writer, histogram));
            put_field(writer, histogram->bin_count, 4);
            put_field(writer, gmon_rate_field(histogram->rate), 4);
            put_string(writer->output, recording->unit);
            put_zeros(writer, GMON_UNIT_BYTES - strlen(recording->unit));
            put_char(writer->output, recording->unit_letter);
            put_counters(writer, histogram, record);
        }
    }
    put_arcs(writer);
    if (recording->blocks.count > 0)
        put_blocks(writer);
}

static void put_bsd(const struct writer *writer)
{
    const struct histogram none = {0};
    const struct histogram *histogram =
        writer->recording->histograms.count ? writer->recording->histograms.items : &none;
    bool has_rate = writer->form.layout == LAYOUT_BSD44;
    size_t header = 2 * writer->form.pointer_bytes + 4 + (has_rate ? 8 + GMON_SPARE_BYTES : 0);
    put_pointer(writer, histogram->low);
    put_pointer(writer, histogram == &none ? 0 : high_to_write(writer, histogram));
    put_field(writer, header + 2 * histogram->bin_count, 4);
    if (has_rate) {
        put_field(writer, GMON_BSD44_MAGIC, 4);
        put_field(writer, gmon_rate_field(histogram->rate), 4);
        put_bytes(writer->output, writer->spare, sizeof writer->spare);
    }
    put_counters(writer, histogram, 0);
    put_arcs(writer);
}

/* What a BSD layout cannot hold of this profile, or NULL. */
static const char *beyond_bsd(const struct recording *recording, struct gmon_form form)
{
    if (recording->arcs.count > 0 &&
        gmon_without_padding((const uint8_t *)&recording->arcs.items[recording->arcs.count - 1],
                             offsetof(struct recorded_arc, count)) == 0)
        return "a last arc whose addresses look like padding";
    if (recording->blocks.count > 0)
        return "basic-block counts";
    if (recording->histograms.count == 0)
        return NULL;
    if (recording->histograms.count > 1)
        return "histograms of several ranges or rates";
    uint8_t start[8];
    store_uint(start, form.pointer_bytes, form.big_endian, recording->histograms.items[0].low);
    if (memcmp(start, "gmon", MIN(4, form.pointer_bytes)) == 0)
        return "a range whose start looks like the GNU layout's header";
    if (strcmp(recording->unit, "seconds") != 0)
        return "a unit other than seconds";
    return histogram_records(recording->histograms.items) > 1 ? "a bin of more than 65534 samples"
                                                              : NULL;
}

/* What no layout can hold, or our own reader would refuse; or NULL. */
static const char *beyond_any(const struct writer *writer, const struct image *image)
{
    const struct recording *recording = writer->recording;
    double bins = 0, arcs = 0;
    uint64_t address_bits = 0;
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        bins += (double)histogram->bin_count * (double)histogram_records(histogram);
        uint64_t high = high_to_write(writer, histogram);
        /* With bins of two bytes, a reader can undo an end that wrapped. */
        address_bits |= high - histogram->low == 2 * histogram->bin_count ? histogram->low : high;
        if (histogram->rate > UINT32_MAX)
            return "a rate above 4294967295";
        struct bin_geometry read =
            producer_geometry(histogram->low, high, histogram->bin_count, writer->target, image);
        if (histogram->bin_count > 1 && read.denominator == 1 &&
            histogram->geometry.denominator == 1 &&
            (double)(read.step * read.numerator) != histogram_bin_width(histogram))
            return "so few bins of this width: they would be read as the HAL's";
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct recorded_arc *arc = &recording->arcs.items[i];
        arcs += (double)records_for(arc->count, writer->largest_calls);
        address_bits |= arc->from | arc->self;
    }
    for (size_t i = 0; i < recording->blocks.count; i++)
        address_bits |= recording->blocks.items[i].address;
    if (address_bits > writer->largest_pointer)
        return "addresses wider than the image's";
    if (bins > MAX_BINS || arcs > MAX_ARCS || block_entries(writer) > MAX_ARCS)
        return "counts this large within the limits on bins and arcs";
    return NULL;
}

/* Marks the header with what reading it back would lose otherwise. False if no mark will do. */
static bool choose_mark(struct writer *writer, const struct image *image)
{
    const struct recording *recording = writer->recording;
    struct gmon_mark mark = {.calls_incomplete = recording->calls_incomplete};
    for (size_t i = 0; i < recording->histograms.count; i++)
        if (recording->histograms.items[i].rate != floor(recording->histograms.items[i].rate))
            mark.rate = recording->histograms.items[i].rate;
    for (size_t i = 0; mark.rate > 0 && i < recording->histograms.count; i++) {
        double rate = recording->histograms.items[i].rate;
        if (rate != mark.rate &&
            (rate != floor(rate) || gmon_rate_field(rate) == gmon_rate_field(mark.rate)))
            return false;
    }
    /* Without arcs, big-endian counters could be taken for a debugger's little-endian ones. */
    bool needed = mark.calls_incomplete || mark.rate > 0 ||
                  (writer->form.big_endian && recording->arcs.count == 0);
    bool is_proved = false;
    for (size_t i = 0; i < recording->sources.count; i++) {
        needed |= recording->sources.items[i].corrected;
        is_proved |= recording->sources.items[i].is_proved;
    }
    mark.image_tag = is_proved ? gmon_image_tag(image) : 0;
    if (needed || is_proved)
        gmon_mark_store(writer->spare, mark);
    return true;
}

/* As in GNU gprof, -O bsd writes the later header when the earlier would lose something. */
static bool fits_bsd43(const struct writer *writer)
{
    const struct histogram *histogram = writer->recording->histograms.items;
    return writer->recording->histograms.count == 1 && !writer->spare[0] &&
           histogram->rate == producer_implied_rate(writer->target) &&
           gmon_divides_plainly(high_to_write(writer, histogram) - histogram->low,
                                histogram->bin_count) &&
           histogram_bin_width(histogram) <= GMON_WIDEST_USUAL_BIN;
}

static struct error *cannot_hold(const struct writer *writer, const char *what)
{
    return error_create("%s: the %s layout cannot hold %s",
                        writer->output->path ? writer->output->path : "the sum",
                        gmon_layout_name(writer->form), what);
}

static struct error *write_as_it_is(const struct recording *recording, const struct image *image,
                                    enum gmon_layout layout, struct output *output)
{
    const struct target *target = &image->target;
    struct writer writer = {recording, target, output,
                            .form = {layout == LAYOUT_AUTO ? LAYOUT_TAGGED : layout, GMON_VERSION,
                                     target->pointer_bytes, target->big_endian},
                            .largest_pointer = UINT64_MAX >> (64 - 8 * target->pointer_bytes)};
    bool tagged = writer.form.layout == LAYOUT_TAGGED;
    writer.largest_calls =
        tagged || target->format == OBJECT_PE ? UINT32_MAX : writer.largest_pointer;
    if (!choose_mark(&writer, image))
        return cannot_hold(&writer, "a fractional rate beside these other rates");
    const char *lost = beyond_any(&writer, image);
    if (lost)
        return cannot_hold(&writer, lost);
    if (tagged) {
        put_tagged(&writer);
        return NULL;
    }
    lost = beyond_bsd(recording, writer.form);
    if (lost)
        return error_with_hint(cannot_hold(&writer, lost),
                               "leave -O out, and the sum is written in the GNU layout");
    if (!fits_bsd43(&writer))
        writer.form.layout = LAYOUT_BSD44;
    put_bsd(&writer);
    return NULL;
}

/* GNU gprof refuses ranges that overlap in part. */
struct error *gmon_write(const struct recording *recording, const struct image *image,
                         enum gmon_layout layout, struct output *output)
{
    struct recording pieces = {0}, view = *recording;
    if (recording_split_overlaps(recording, &pieces))
        view.histograms = pieces.histograms;
    struct error *error = write_as_it_is(&view, image, layout, output);
    recording_deinit(&pieces);
    return error;
}
