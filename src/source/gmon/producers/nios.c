/* Altera's runtimes. */
#include "src/source/gmon/producers/producer.h"

#include <elf.h>

/* Classic Nios: the timer runs at 10 kHz, which the dump does not say. */

enum { EM_CLASSIC_NIOS = 0xfebb };

static const double classic_nios_rate = 10000;

double producer_implied_rate(const struct target *target)
{
    return target->machine == EM_CLASSIC_NIOS ? classic_nios_rate : 0;
}

static bool classic_nios_wrote(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_BSD43) &&
           (clues->gmon->from_nios_console || clues->target.machine == EM_CLASSIC_NIOS);
}

static void classic_nios_correct(struct gmon *gmon, const struct clues *clues)
{
    (void)clues;
    for (size_t i = 0; i < gmon->histograms.count; i++)
        gmon->histograms.items[i].rate = classic_nios_rate;
}

static const char *classic_nios_end(const struct clues *clues)
{
    return has_symbol(clues->image, "nasys_program_mem") ? "etext" : NULL;
}

const struct producer classic_nios_producer = {
    .name = "classic Nios SDK",
    .wrote = classic_nios_wrote,
    .correct = classic_nios_correct,
    .end_symbol = classic_nios_end,
    .end_tolerance = 15,
};

/* The Nios II and Nios V HAL: bins of exactly 32 bytes, their number rounded down. */

enum { HAL_BIN_BYTES = 32 };

static bool runs_hal(const struct target *target, const struct image *image)
{
    return target->machine == EM_ALTERA_NIOS2 ||
           (target->machine == EM_RISCV && has_symbol(image, "alt_gmon_data"));
}

static bool hal_wrote(const struct clues *clues)
{
    const struct gmon_histogram *histogram = only_histogram(clues);
    if (!has_layout(clues, LAYOUT_TAGGED))
        return false;
    if (clues->gmon->histograms.count == 0)
        return runs_hal(&clues->target, clues->image) && has_symbol(clues->image, "alt_gmon_data");
    return histogram && (histogram->high - histogram->low) / HAL_BIN_BYTES == histogram->size / 2 &&
           runs_hal(&clues->target, clues->image);
}

static const char *hal_end(const struct clues *clues)
{
    const struct gmon_histogram *histogram = only_histogram(clues);
    uint64_t start;
    return histogram && ((histogram->high - histogram->low) % HAL_BIN_BYTES != 0 ||
                         (symbol_value(clues->image, "stext", &start) && start == histogram->low))
               ? "etext"
               : NULL;
}

static bool hal_bins(struct shape shape, struct bin_geometry *geometry)
{
    *geometry = bins_of_width(HAL_BIN_BYTES);
    return shape.range / HAL_BIN_BYTES == shape.bin_count && runs_hal(shape.target, shape.image);
}

const struct producer hal_producer = {
    .name = "Nios HAL",
    .wrote = hal_wrote,
    .bins = hal_bins,
    .end_symbol = hal_end,
};
