#include "src/source/gmon/add.h"

#include "src/source/gmon/producers.h"

#include <inttypes.h>

static struct histogram decode_histogram(const struct clues *clues,
                                         const struct gmon_histogram *record)
{
    const struct gmon *gmon = clues->gmon;
    struct histogram histogram = {record->low, record->high, record->size / gmon->counters.bytes,
                                  .rate = record->rate};
    histogram.geometry = producer_geometry(record->low, record->high, histogram.bin_count,
                                           &clues->target, clues->image);
    histogram_take_counters(&histogram, gmon->bytes + record->offset, record->present,
                            gmon->counters);
    return histogram;
}

static struct error *add_histograms(struct recording *dump, const struct clues *clues,
                                    const char *name)
{
    const struct gmon *gmon = clues->gmon;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        const struct gmon_histogram *record = &gmon->histograms.items[i];
        if (record->size % gmon->counters.bytes != 0 || record->low >= record->high)
            return error_create("%s: at byte %zu: %" PRIu64 " bytes are not a histogram of %u-bit "
                                "counters from 0x%" PRIx64 " to 0x%" PRIx64,
                                name, record->offset, record->size, 8U * gmon->counters.bytes,
                                record->low, record->high);
        if (dump->unit[0] && strcmp(dump->unit, record->unit) != 0)
            return error_create("%s: at byte %zu: a histogram in %s cannot be added to one in %s",
                                name, record->offset, record->unit, dump->unit);
        memcpy(dump->unit, record->unit, sizeof dump->unit);
        dump->unit_letter = record->unit_letter;
        *ARRAY_PUSH(&dump->histograms) = decode_histogram(clues, record);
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

static struct error *check_mark(const struct reading *reading, const struct gmon *gmon,
                                struct profile_source *source)
{
    const struct read_options *options = reading->options;
    struct gmon_mark mark = {0};
    gmon_mark_load(gmon->spare, &mark);
    if (!mark.image_tag || !options->image)
        return NULL;
    source->is_proved = mark.image_tag == gmon_image_tag(options->image);
    if (source->is_proved)
        return NULL;
    struct error *error = error_create("%s does not belong to %s: the sum was made with an image "
                                       "whose code or constants differ",
                                       reading->input->name, options->image->path);
    error = error_with_hint(error,
                            "use the build that made the profile, or use --force to report anyway");
    return error_unless(options->force, error, reading->notices);
}

struct error *gmon_add(struct reading *reading, struct gmon *gmon)
{
    const struct image *image = reading->options->image;
    struct clues clues = {gmon, image, image ? image->target : (struct target){0}};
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
    if (!error && !producer_correct(gmon, &clues, &source) && image && !reading->options->force)
        error = other_target(reading, image, gmon->form);
    if (!error)
        error = check_mark(reading, gmon, &source);
    if (!error)
        error = add_histograms(&gmon->records, &clues, reading->input->name);
    /* Debuggers and our sums stop at the maximum. */
    if (!error && source.has_linker_range && gmon->counters.bytes == 2)
        warn_of_wrapping(&gmon->records, reading->input->name, reading->notices);
    if (!error && gmon->records.calls_incomplete)
        notice_add(reading->notices, "%s: %s, so the call counts are lower bounds",
                   reading->input->name,
                   source.corrected ? "calls were lost from a profile in this sum"
                                    : "the runtime's arc table overflowed");
    return error ? error : reading_add(reading, &gmon->records, source);
}
