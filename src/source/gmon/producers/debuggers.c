/* Tools on the host that write the file for the target. */
#include "src/source/gmon/producers/producer.h"

#include "nios-gprof/base/bytes.h"

#include <elf.h>

/* OpenOCD: no arcs, 32-bit addresses and little-endian bins whatever the target. */

enum { OPENOCD_EARLY_SAMPLES = 10000, OPENOCD_PLACEHOLDER_RATE = 64000000 };

static bool has_openocd_bins(uint64_t range, uint64_t bin_count)
{
    bool at_limit = bin_count == 1 << 14 || bin_count == 1 << 17 || bin_count == 1 << 18;
    return bin_count == range / 2 || (at_limit && bin_count < range / 2);
}

static bool openocd_wrote(const struct clues *clues)
{
    const struct gmon *gmon = clues->gmon;
    if (!has_layout(clues, LAYOUT_TAGGED) || gmon->form.pointer_bytes != 4 ||
        gmon->records.arcs.count > 0 || gmon->histograms.count == 0 || !spare_is_zero(gmon, 0))
        return false;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        const struct gmon_histogram *histogram = &gmon->histograms.items[i];
        if (!has_openocd_bins(histogram->high - histogram->low, histogram->size / 2))
            return false;
    }
    return true;
}

/* Another tool may write the same shape in the target's order. Counts are mostly small, so the
   wrong order makes them large; and OpenOCD's own ranges start and end on a sample. */
static bool has_swapped_counters(const struct gmon *gmon)
{
    uint64_t as_big = 0, as_little = 0;
    bool fits_samples = true;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        const struct gmon_histogram *histogram = &gmon->histograms.items[i];
        const uint8_t *counters = gmon->bytes + histogram->offset;
        for (size_t at = 0; at + 2 <= histogram->present; at += 2) {
            uint64_t count = load_uint(counters + at, 2, true);
            as_big += count;
            as_little += load_uint(counters + at, 2, false);
            fits_samples &= count > 0 || (at > 0 && at + 2 < histogram->size);
        }
    }
    if (fits_samples && as_little <= OPENOCD_EARLY_SAMPLES)
        return true;
    return as_little < as_big && as_big > OPENOCD_EARLY_SAMPLES;
}

/* The upper half that a 32-bit address lost, as the image's code gives it. */
static uint64_t lost_upper_half(const struct image *image, const struct gmon_histogram *histogram)
{
    uint64_t found = 0;
    for (size_t i = image->section_count; i-- > 0;) {
        const struct section *section = &image->sections[i];
        uint64_t upper = section->address & ~(uint64_t)UINT32_MAX, start = section->address - upper;
        if (section->executable && start < histogram->high &&
            histogram->low < start + section->size)
            found = upper;
    }
    return found;
}

static void openocd_correct(struct gmon *gmon, const struct clues *clues)
{
    if (gmon->counters.big_endian && has_swapped_counters(gmon))
        gmon->counters.big_endian = false;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        struct gmon_histogram *histogram = &gmon->histograms.items[i];
        if (histogram->rate == OPENOCD_PLACEHOLDER_RATE)
            histogram->rate = 0;
        if (clues->target.pointer_bytes == 8) {
            uint64_t upper = lost_upper_half(clues->image, histogram);
            histogram->low += upper;
            histogram->high += upper;
        }
    }
}

/* An odd range makes each bin start on an odd address, which no instruction has. */
static bool openocd_bins(struct shape shape, struct bin_geometry *geometry)
{
    *geometry = (struct bin_geometry){2, shape.range, 2 * shape.bin_count};
    return shape.range % shape.bin_count != 0 && has_openocd_bins(shape.range, shape.bin_count) &&
           shape.low % 2 == 0 && isa_has_even_instructions(shape.target);
}

const struct producer openocd_producer = {
    .name = "OpenOCD",
    .wrote = openocd_wrote,
    .correct = openocd_correct,
    .bins = openocd_bins,
    .ignores_target_form = true,
    .is_host_tool = true,
};

/* Xilinx's debugger, from the tables in the target's memory: nothing to undo. */

static bool xilinx_wrote(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_TAGGED) && has_symbol(clues->image, "_profile_init");
}

const struct producer xilinx_producer = {
    .name = "Xilinx",
    .wrote = xilinx_wrote,
};

/* Scripts that convert DWT samples give the last address as the end of the range. */

static bool dwt_bins(struct shape shape, struct bin_geometry *geometry)
{
    *geometry = bins_of_width(2);
    return shape.range % 2 == 0 && shape.bin_count == shape.range / 2 + 1 &&
           shape.range % shape.bin_count != 0;
}

static bool dwt_wrote(const struct clues *clues)
{
    const struct gmon_histogram *histogram = only_histogram(clues);
    return has_layout(clues, LAYOUT_TAGGED) && histogram && clues->target.machine == EM_ARM &&
           histogram->size == histogram->high - histogram->low + 2;
}

const struct producer dwt_producer = {
    .name = "DWT sample converter",
    .wrote = dwt_wrote,
    .bins = dwt_bins,
    .is_host_tool = true,
};

/* GDB's simulators: a 32-bit 4.3BSD header for any target, and no arcs. */

static bool gdb_simulator_wrote(const struct clues *clues)
{
    const struct gmon *gmon = clues->gmon;
    return has_layout(clues, LAYOUT_BSD43) && gmon->records.arcs.count == 0 &&
           gmon->form.pointer_bytes < clues->target.pointer_bytes;
}

const struct producer gdb_simulator_producer = {
    .name = "GDB simulator",
    .wrote = gdb_simulator_wrote,
    .ignores_target_form = true,
    .is_host_tool = true,
};
