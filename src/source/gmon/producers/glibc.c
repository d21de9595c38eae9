/* glibc, and the runtimes that descend from it. */
#include "src/source/gmon/producers/producer.h"

/* glibc: the counters are rounded up to whole pointers, and the sampler spreads the range over
   them with a 16.16 scale. OP-TEE does the same. */

static bool has_glibc_bins(uint64_t range, uint64_t bin_count, unsigned pointer_bytes)
{
    return range % 4 == 0 && 2 * bin_count == round_up(range / 2, pointer_bytes);
}

static bool glibc_bins(struct shape shape, struct bin_geometry *geometry)
{
    enum { SCALE_ONE = 1 << 16 };
    if (shape.range % shape.bin_count == 0 || (!has_glibc_bins(shape.range, shape.bin_count, 4) &&
                                               !has_glibc_bins(shape.range, shape.bin_count, 8)))
        return false;
    float share = (float)(2 * shape.bin_count) / (float)shape.range;
    uint64_t scale = share < 1 ? (uint64_t)(share * SCALE_ONE) : SCALE_ONE;
    *geometry = SCALE_ONE % scale == 0 ? bins_of_width(2 * SCALE_ONE / scale)
                                       : (struct bin_geometry){2, SCALE_ONE, scale};
    return true;
}

static bool has_spare_bins(const struct clues *clues)
{
    const struct gmon_histogram *histogram = only_histogram(clues);
    return histogram->size != (histogram->high - histogram->low) / 2;
}

static bool glibc_wrote(const struct clues *clues)
{
    const struct gmon *gmon = clues->gmon;
    const struct gmon_histogram *histogram = only_histogram(clues);
    if (!has_layout(clues, LAYOUT_TAGGED) || !histogram ||
        !has_glibc_bins(histogram->high - histogram->low, histogram->size / 2,
                        gmon->form.pointer_bytes))
        return false;
    uint64_t within_bucket = 2 * gmon->form.pointer_bytes - 1;
    for (size_t i = 0; i < gmon->records.arcs.count; i++)
        if ((gmon->records.arcs.items[i].from - histogram->low) & within_bucket)
            return false;
    return has_spare_bins(clues) || histogram->rate == 100;
}

/* Only the start-up file of -pg ends the range at etext: a program may call monstartup itself. */
static const char *glibc_end(const struct clues *clues)
{
    enum { PAGE_BYTES = 4096 };
    const struct gmon_histogram *histogram = only_histogram(clues);
    const struct image *image = clues->image;
    uint64_t start;
    if (!has_symbol(image, "__gmon_start__"))
        return NULL;
    bool starts_alike = (symbol_value(image, "__executable_start", &start) ||
                         symbol_value(image, "_start", &start)) &&
                        (start - histogram->low) % PAGE_BYTES < 4;
    return has_spare_bins(clues) || starts_alike ? "etext" : NULL;
}

const struct producer glibc_producer = {
    .name = "glibc",
    .wrote = glibc_wrote,
    .bins = glibc_bins,
    .end_symbol = glibc_end,
    .is_linked = has_spare_bins,
    .end_tolerance = 8,
};

/* glibc's dynamic linker, with LD_PROFILE: arcs are offsets into the histogram's range. */

static bool ld_profile_wrote(const struct clues *clues)
{
    return clues->gmon->form.version == GMON_LIBRARY_VERSION && only_histogram(clues);
}

static void ld_profile_correct(struct gmon *gmon, const struct clues *clues)
{
    uint64_t low = only_histogram(clues)->low;
    for (size_t i = 0; i < gmon->records.arcs.count; i++) {
        struct recorded_arc *arc = &gmon->records.arcs.items[i];
        arc->from += arc->from ? low : 0; /* 0 is a caller outside the library */
        arc->self += low;
    }
}

const struct producer ld_profile_producer = {
    .name = "glibc LD_PROFILE",
    .wrote = ld_profile_wrote,
    .correct = ld_profile_correct,
    .is_linked = ld_profile_wrote,
};

/* OP-TEE: addresses count from __text_start, plus the size of a header that once preceded it. */

enum { TA_HEAD_BYTES = 32 };

static bool optee_wrote(const struct clues *clues)
{
    const struct gmon *gmon = clues->gmon;
    return has_layout(clues, LAYOUT_TAGGED) &&
           (gmon->histograms.count == 0 || gmon->histograms.items[0].low == TA_HEAD_BYTES) &&
           has_symbol(clues->image, "ta_head") && has_symbol(clues->image, "__text_start");
}

static void move_addresses(struct gmon *gmon, uint64_t distance)
{
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        gmon->histograms.items[i].low += distance;
        gmon->histograms.items[i].high += distance;
    }
    for (size_t i = 0; i < gmon->records.arcs.count; i++) {
        gmon->records.arcs.items[i].from += distance;
        gmon->records.arcs.items[i].self += distance;
    }
}

static void optee_correct(struct gmon *gmon, const struct clues *clues)
{
    uint64_t text_start = TA_HEAD_BYTES;
    symbol_value(clues->image, "__text_start", &text_start);
    move_addresses(gmon, text_start - TA_HEAD_BYTES);
}

const struct producer optee_producer = {
    .name = "OP-TEE",
    .wrote = optee_wrote,
    .correct = optee_correct,
    .needs_mark = true,
};

/* Espressif's component: glibc's sizing, but a sampler that divides by exactly 4. */

static bool runs_espressif(const struct target *target, const struct image *image)
{
    return target->pointer_bytes == 4 && has_symbol(image, "_gprof_text_start");
}

static bool espressif_wrote(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_TAGGED) && runs_espressif(&clues->target, clues->image);
}

static bool espressif_bins(struct shape shape, struct bin_geometry *geometry)
{
    *geometry = bins_of_width(4);
    /* Two bins over four bytes are a debugger's. */
    return shape.bin_count > 2 && shape.bin_count == round_up(round_up(shape.range, 4) / 4, 2) &&
           runs_espressif(shape.target, shape.image);
}

const struct producer espressif_producer = {
    .name = "ESP-IDF",
    .wrote = espressif_wrote,
    .bins = espressif_bins,
};
