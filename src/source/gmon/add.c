/* From the records of a gmon file to a dump in the profile. */
#include "nios-gprof/base/bytes.h"
#include "src/source/console/payload.h"
#include "src/source/gmon/producers.h"

#include <inttypes.h>

enum { SKIP_BYTES = 64, WORD_BYTES = 8 };

static bool all_zero(const uint8_t *bytes)
{
    typedef uint64_t chunk __attribute__((vector_size(16)));
    chunk parts[SKIP_BYTES / sizeof(chunk)];
    memcpy(parts, bytes, sizeof parts);
    chunk any = parts[0] | parts[1] | parts[2] | parts[3];
    return !(any[0] | any[1]);
}

/* A bit for each word of a stretch that is not zero. */
static unsigned words_in_use(const uint8_t *bytes)
{
    unsigned in_use = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < SKIP_BYTES / WORD_BYTES; i++)
        in_use |= (unsigned)(load_uint(bytes + i * WORD_BYTES, WORD_BYTES, false) != 0) << i;
    return in_use;
}

/* Adds the counters in [start, end) to bins that have room for them. */
ALWAYS_INLINE void collect_span(struct histogram *histogram, const struct gmon *gmon,
                                const uint8_t *counters, size_t start, size_t end, unsigned width)
{
    uint64_t largest = UINT64_MAX >> (64 - 8 * width + gmon->counters_signed), saturated = 0;
    bool big_endian = gmon->counters_big_endian;
    struct bin *next = histogram->bins.items + histogram->bins.count;
    for (size_t at = start; at + width <= end; at += width) {
        uint64_t count = load_uint(counters + at, width, big_endian);
        *next = (struct bin){at / width, count};
        next += count - 1 < largest; /* neither empty nor negative */
        saturated += count == largest;
    }
    histogram->bins.count = next - histogram->bins.items;
    histogram->saturated += saturated;
}

ALWAYS_INLINE void collect_bins(struct histogram *histogram, const struct gmon *gmon,
                                const uint8_t *counters, size_t size, unsigned width)
{
    size_t start = 0;
    for (; size - start >= SKIP_BYTES; start += SKIP_BYTES) {
        if (all_zero(counters + start))
            continue;
        ARRAY_RESERVE(&histogram->bins, histogram->bins.count + SKIP_BYTES / width);
        for (unsigned left = words_in_use(counters + start); left; left &= left - 1) {
            size_t word = start + WORD_BYTES * __builtin_ctz(left);
            collect_span(histogram, gmon, counters, word, word + WORD_BYTES, width);
        }
    }
    ARRAY_RESERVE(&histogram->bins, histogram->bins.count + (size - start) / width);
    collect_span(histogram, gmon, counters, start, size, width);
}

static struct histogram decode_histogram(const struct evidence *evidence,
                                         const struct gmon_histogram *record)
{
    const struct gmon *gmon = evidence->gmon;
    struct histogram histogram = {record->low, record->high, record->size / gmon->counter_bytes,
                                  .rate = record->rate};
    histogram.geometry = producer_geometry(record->low, record->high, histogram.bin_count,
                                           &evidence->target, evidence->image);
    const uint8_t *counters = gmon->bytes + record->offset;
    if (gmon->counter_bytes == 2)
        collect_bins(&histogram, gmon, counters, record->present, 2);
    else
        collect_bins(&histogram, gmon, counters, record->present, gmon->counter_bytes);
    return histogram;
}

static struct error *add_histograms(struct recording *dump, const struct evidence *evidence,
                                    const char *name)
{
    const struct gmon *gmon = evidence->gmon;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        const struct gmon_histogram *record = &gmon->histograms.items[i];
        if (record->size % gmon->counter_bytes != 0 || record->low >= record->high)
            return error_create("%s: at byte %zu: %" PRIu64 " bytes are not a histogram of %u-bit "
                                "counters from 0x%" PRIx64 " to 0x%" PRIx64,
                                name, record->offset, record->size, 8U * gmon->counter_bytes,
                                record->low, record->high);
        if (dump->unit[0] && strcmp(dump->unit, record->unit) != 0)
            return error_create("%s: at byte %zu: a histogram in %s cannot be added to one in %s",
                                name, record->offset, record->unit, dump->unit);
        memcpy(dump->unit, record->unit, sizeof dump->unit);
        dump->unit_letter = record->unit_letter;
        *ARRAY_PUSH(&dump->histograms) = decode_histogram(evidence, record);
    }
    return NULL;
}

static const char *byte_order(bool big_endian)
{
    return big_endian ? "big-endian" : "little-endian";
}

static struct error *other_target(const struct reading *reading, const struct image *image,
                                  struct gmon_form form)
{
    return error_with_hint(
        error_create("%s: the profile does not belong to %s: it is from a %u-bit %s program, and "
                     "the image is %u-bit %s",
                     reading->input->name, image->path, 8U * form.pointer_bytes,
                     byte_order(form.big_endian), 8U * image->target.pointer_bytes,
                     byte_order(image->target.big_endian)),
        "name the executable that wrote this profile, or use --force to report all the same");
}

/* As in GNU gprof, -O bsd stands for either BSD layout. */
static struct error *check_layout(const struct reading *reading, struct gmon_form form)
{
    enum gmon_layout wanted = reading->options->layout;
    if (wanted == LAYOUT_AUTO || wanted == form.layout ||
        (wanted == LAYOUT_BSD43 && form.layout == LAYOUT_BSD44))
        return NULL;
    return error_with_hint(error_create("%s: the layout is %s, not %s as -O says",
                                        reading->input->name, gmon_layout_name(form),
                                        gmon_layout_name((struct gmon_form){.layout = wanted})),
                           "leave -O out: the layout is told from the content");
}

struct error *gmon_add(struct reading *reading, struct gmon *gmon)
{
    const struct image *image = reading->options->image;
    struct evidence evidence = {gmon, reading->envelope, image,
                                image ? image->target : (struct target){0}};
    struct profile_source source = {
        .layout = gmon_layout_name(gmon->form),
        .version = gmon->form.version,
        .pointer_bytes = gmon->form.pointer_bytes,
        .big_endian = gmon->form.big_endian,
        .histogram_records = gmon->histograms.count,
        .arc_records = gmon->records.arcs.count,
        .block_records = gmon->block_records,
    };
    struct error *error = check_layout(reading, gmon->form);
    if (!error && !producer_correct(gmon, &evidence, &source) && image && !reading->options->force)
        error = other_target(reading, image, gmon->form);
    if (!error)
        error = add_histograms(&gmon->records, &evidence, reading->input->name);
    if (!error && gmon->records.calls_incomplete)
        notice_add(reading->notices, "%s: %s, so the call counts are lower bounds",
                   reading->input->name,
                   source.corrected ? "calls were lost from a profile in this sum"
                                    : "the runtime's arc table overflowed");
    return error ? error : reading_add(reading, &gmon->records, source);
}
