/* The table of producers. */
#include "src/source/gmon/producers/producer.h"

/* nios-gprof -s, where the sum had to be marked. */

static bool sum_wrote(const struct clues *clues)
{
    return gmon_mark_load(clues->gmon->spare, &(struct gmon_mark){0});
}

static void sum_correct(struct gmon *gmon, const struct clues *clues)
{
    struct gmon_mark mark = {0};
    gmon_mark_load(clues->gmon->spare, &mark);
    gmon->records.calls_incomplete |= mark.calls_incomplete;
    for (size_t i = 0; mark.rate > 0 && i < gmon->histograms.count; i++)
        if (gmon->histograms.items[i].rate == (double)gmon_rate_field(mark.rate))
            gmon->histograms.items[i].rate = mark.rate;
}

static const struct producer sum_producer = {
    .name = "nios-gprof -s",
    .wrote = sum_wrote,
    .correct = sum_correct,
    .is_host_tool = true,
    .needs_mark = true,
};

/* The first whose test passes is taken. The last takes anything. */
static const struct producer *const producers[] = {
    &sum_producer,           &classic_nios_producer, &ld_profile_producer, &hal_producer,
    &optee_producer,         &espressif_producer,    &xilinx_producer,     &psp_producer,
    &thumb_runtime_producer, &glibc_producer,        &openocd_producer,    &dwt_producer,
    &mingw_producer,         &freebsd_producer,      &other_bsd_producer,  &gdb_simulator_producer,
    &osf_producer,           &unknown_producer,
};

bool producer_correct(struct gmon *gmon, const struct clues *clues, struct profile_source *source)
{
    const struct producer *const *entry = producers;
    while (!(*entry)->wrote(clues))
        entry++;
    const struct producer *producer = *entry;
    source->producer = producer->name;
    source->end_symbol = producer->end_symbol ? producer->end_symbol(clues) : NULL;
    source->end_tolerance = producer->end_tolerance;
    source->has_linker_range = !producer->is_host_tool;
    source->corrected = producer->needs_mark;
    source->linked_runtime =
        source->end_symbol || (producer->is_linked && producer->is_linked(clues));
    if (producer->correct)
        producer->correct(gmon, clues);
    return producer->ignores_target_form ||
           (gmon->form.pointer_bytes == clues->target.pointer_bytes &&
            gmon->form.big_endian == clues->target.big_endian);
}

struct bin_geometry producer_geometry(uint64_t low, uint64_t high, uint64_t bin_count,
                                      const struct target *target, const struct image *image)
{
    struct shape shape = {low, high - low, bin_count, target, image};
    struct bin_geometry geometry;
    for (size_t i = 0; i < COUNT_OF(producers); i++)
        if (producers[i]->bins && producers[i]->bins(shape, &geometry))
            return geometry;
    return shape.range % bin_count == 0 ? bins_of_width(shape.range / bin_count)
                                        : (struct bin_geometry){1, shape.range, bin_count};
}

const char *producer_complaint(struct line line)
{
    static const struct {
        const char *printed, *meaning;
    } complaints[] = {
        {"No space for profiling buffer", "the runtime had no space for its profiling buffers"},
        {"monstartup: out of memory", "the runtime had no space for its profiling buffers"},
        {"stack underflow - memory corruption", "the runtime found its stack corrupted"},
        {"tos overflow", "the runtime's arc table overflowed"},
    };
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        if (line_after(line, complaints[i].printed))
            return complaints[i].meaning;
    return NULL;
}
