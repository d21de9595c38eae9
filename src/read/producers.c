/* Each producer is a test, a correction and a table line. The first whose test passes is taken. */
#include "src/read/producers.h"

#include "nios-gprof/bytes.h"

#include <elf.h>

enum { EM_CLASSIC_NIOS = 0xfebb };

struct producer {
    const char *name;
    bool (*wrote)(const struct evidence *evidence);
    void (*correct)(struct gmon *gmon, const struct evidence *evidence);
    /* The symbol at which the histogram ends, if a generator cannot have written the file. */
    const char *(*end_symbol)(const struct evidence *evidence);
    /* Whether the file is certainly not a generator's, where there is no such symbol. */
    bool (*is_linked)(const struct evidence *evidence);
    uint32_t end_tolerance;
    bool ignores_target_form; /* its pointer size or byte order need not be the image's */
    bool needs_mark;          /* a sum would be corrected a second time */
};

static bool symbol_value(const struct image *image, const char *name, uint64_t *value)
{
    return image && image_symbol_value(image, name, value);
}

static bool has_symbol(const struct image *image, const char *name)
{
    uint64_t value;
    return symbol_value(image, name, &value);
}

static bool has_section(const struct image *image, const char *name)
{
    for (size_t i = 0; image && i < image->section_count; i++)
        if (strcmp(image->sections[i].name, name) == 0)
            return true;
    return false;
}

static bool has_layout(const struct evidence *evidence, enum gmon_layout layout)
{
    return evidence->gmon->form.layout == layout;
}

static const struct gmon_histogram *only_histogram(const struct evidence *evidence)
{
    return evidence->gmon->histograms.count == 1 ? evidence->gmon->histograms.items : NULL;
}

static bool spare_is_zero(const struct gmon *gmon, size_t from)
{
    static const uint8_t zeros[GMON_SPARE_BYTES];
    return memcmp(gmon->spare + from, zeros, GMON_SPARE_BYTES - from) == 0;
}

static uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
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

/* nios-gprof -s, where the sum had to be marked. */

static bool sum_wrote(const struct evidence *evidence)
{
    return gmon_mark_load(evidence->gmon->spare, &(struct gmon_mark){0});
}

static void sum_correct(struct gmon *gmon, const struct evidence *evidence)
{
    struct gmon_mark mark = {0};
    gmon_mark_load(evidence->gmon->spare, &mark);
    gmon->records.calls_incomplete |= mark.calls_incomplete;
    for (size_t i = 0; mark.rate > 0 && i < gmon->histograms.count; i++)
        if (gmon->histograms.items[i].rate == (double)gmon_rate_field(mark.rate))
            gmon->histograms.items[i].rate = mark.rate;
}

/* Classic Nios: the timer runs at 10 kHz, which the dump does not say. */

static const double classic_nios_rate = 10000;

double producer_implied_rate(const struct target *target)
{
    return target->machine == EM_CLASSIC_NIOS ? classic_nios_rate : 0;
}

static bool classic_nios_wrote(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_BSD43) && (evidence->envelope == &nios_console_envelope ||
                                                  evidence->target.machine == EM_CLASSIC_NIOS);
}

static void classic_nios_correct(struct gmon *gmon, const struct evidence *evidence)
{
    (void)evidence;
    for (size_t i = 0; i < gmon->histograms.count; i++)
        gmon->histograms.items[i].rate = classic_nios_rate;
}

static const char *classic_nios_end(const struct evidence *evidence)
{
    return has_symbol(evidence->image, "nasys_program_mem") ? "etext" : NULL;
}

const char *producer_complaint(struct line line)
{
    if (line_after(line, "No space for profiling buffer"))
        return "the runtime had no space for its profiling buffers";
    if (line_after(line, "na_timer1 NOT defined"))
        return "the runtime found no timer (na_timer1), so it took no samples";
    if (line_after(line, "stack underflow - memory corruption"))
        return "the runtime found its stack corrupted";
    if (line_after(line, "tos overflow"))
        return "the runtime's arc table overflowed";
    if (line_after(line, "monstartup: out of memory"))
        return "the runtime could not allocate its buffers";
    return NULL;
}

/* The Nios II and Nios V HAL: bins of exactly 32 bytes, their number rounded down. */

enum { HAL_BIN_BYTES = 32 };

static bool runs_hal(const struct target *target, const struct image *image)
{
    return target->machine == EM_ALTERA_NIOS2 ||
           (target->machine == EM_RISCV && has_symbol(image, "alt_gmon_data"));
}

static bool hal_wrote(const struct evidence *evidence)
{
    const struct gmon_histogram *histogram = only_histogram(evidence);
    if (!has_layout(evidence, LAYOUT_TAGGED))
        return false;
    if (evidence->gmon->histograms.count == 0)
        return runs_hal(&evidence->target, evidence->image) &&
               has_symbol(evidence->image, "alt_gmon_data");
    return histogram && (histogram->high - histogram->low) / HAL_BIN_BYTES == histogram->size / 2 &&
           runs_hal(&evidence->target, evidence->image);
}

static const char *hal_end(const struct evidence *evidence)
{
    const struct gmon_histogram *histogram = only_histogram(evidence);
    uint64_t start;
    return histogram &&
                   ((histogram->high - histogram->low) % HAL_BIN_BYTES != 0 ||
                    (symbol_value(evidence->image, "stext", &start) && start == histogram->low))
               ? "etext"
               : NULL;
}

/* OP-TEE: addresses count from __text_start, plus the size of a header that once preceded it. */

enum { TA_HEAD_BYTES = 32 };

static bool optee_wrote(const struct evidence *evidence)
{
    const struct gmon *gmon = evidence->gmon;
    return has_layout(evidence, LAYOUT_TAGGED) &&
           (evidence->target.machine == EM_ARM || evidence->target.machine == EM_AARCH64) &&
           (gmon->histograms.count == 0 || gmon->histograms.items[0].low == TA_HEAD_BYTES) &&
           has_symbol(evidence->image, "ta_head") && has_symbol(evidence->image, "__text_start");
}

static void optee_correct(struct gmon *gmon, const struct evidence *evidence)
{
    uint64_t text_start = TA_HEAD_BYTES;
    symbol_value(evidence->image, "__text_start", &text_start);
    move_addresses(gmon, text_start - TA_HEAD_BYTES);
}

/* glibc's dynamic linker, with LD_PROFILE: arcs are offsets into the histogram's range. */

static bool ld_profile_wrote(const struct evidence *evidence)
{
    return evidence->gmon->form.version == GMON_LIBRARY_VERSION && only_histogram(evidence);
}

static void ld_profile_correct(struct gmon *gmon, const struct evidence *evidence)
{
    uint64_t low = only_histogram(evidence)->low;
    for (size_t i = 0; i < gmon->records.arcs.count; i++) {
        struct recorded_arc *arc = &gmon->records.arcs.items[i];
        arc->from += arc->from ? low : 0; /* 0 is a caller outside the library */
        arc->self += low;
    }
}

/* OpenOCD: no arcs, 32-bit addresses and little-endian bins whatever the target. */

enum { OPENOCD_EARLY_SAMPLES = 10000, OPENOCD_PLACEHOLDER_RATE = 64000000 };

static bool has_openocd_bins(uint64_t range, uint64_t bin_count)
{
    bool at_limit = bin_count == 1 << 14 || bin_count == 1 << 17 || bin_count == 1 << 18;
    return bin_count == range / 2 || (at_limit && bin_count < range / 2);
}

static bool openocd_wrote(const struct evidence *evidence)
{
    const struct gmon *gmon = evidence->gmon;
    if (!has_layout(evidence, LAYOUT_TAGGED) || gmon->form.pointer_bytes != 4 ||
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

static void openocd_correct(struct gmon *gmon, const struct evidence *evidence)
{
    if (gmon->counters_big_endian && has_swapped_counters(gmon))
        gmon->counters_big_endian = false;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        struct gmon_histogram *histogram = &gmon->histograms.items[i];
        if (histogram->rate == OPENOCD_PLACEHOLDER_RATE)
            histogram->rate = 0;
        if (evidence->target.pointer_bytes == 8) {
            uint64_t upper = lost_upper_half(evidence->image, histogram);
            histogram->low += upper;
            histogram->high += upper;
        }
    }
}

/* Espressif's component: glibc's sizing, but a sampler that divides by exactly 4. */

static bool runs_espressif(const struct target *target, const struct image *image)
{
    return (target->machine == EM_XTENSA || target->machine == EM_RISCV) &&
           target->pointer_bytes == 4 && has_symbol(image, "_gprof_text_start");
}

static bool espressif_wrote(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_TAGGED) &&
           runs_espressif(&evidence->target, evidence->image);
}

/* Xilinx's debugger, from the tables in the target's memory: nothing to undo. */

static bool xilinx_wrote(const struct evidence *evidence)
{
    uint16_t machine = evidence->target.machine;
    return has_layout(evidence, LAYOUT_TAGGED) &&
           (machine == EM_ARM || machine == EM_MICROBLAZE || machine == EM_PPC) &&
           has_symbol(evidence->image, "_profile_init");
}

/* glibc: the counters are rounded up to whole pointers, and the sampler spreads the range over
   them with a 16.16 scale. OP-TEE does the same. */

static bool has_glibc_bins(uint64_t range, uint64_t bin_count, unsigned pointer_bytes)
{
    return range % 4 == 0 && 2 * bin_count == round_up(range / 2, pointer_bytes);
}

static struct bin_geometry glibc_geometry(uint64_t range, uint64_t bin_count)
{
    enum { SCALE_ONE = 1 << 16 };
    float share = (float)(2 * bin_count) / (float)range;
    uint64_t scale = share < 1 ? (uint64_t)(share * SCALE_ONE) : SCALE_ONE;
    return SCALE_ONE % scale == 0 ? bins_of_width(2 * SCALE_ONE / scale)
                                  : (struct bin_geometry){2, SCALE_ONE, scale};
}

static bool has_spare_bins(const struct evidence *evidence)
{
    const struct gmon_histogram *histogram = only_histogram(evidence);
    return histogram->size != (histogram->high - histogram->low) / 2;
}

static bool glibc_wrote(const struct evidence *evidence)
{
    const struct gmon *gmon = evidence->gmon;
    const struct gmon_histogram *histogram = only_histogram(evidence);
    if (!has_layout(evidence, LAYOUT_TAGGED) || !histogram ||
        !has_glibc_bins(histogram->high - histogram->low, histogram->size / 2,
                        gmon->form.pointer_bytes))
        return false;
    uint64_t within_bucket = 2 * gmon->form.pointer_bytes - 1;
    for (size_t i = 0; i < gmon->records.arcs.count; i++)
        if ((gmon->records.arcs.items[i].from - histogram->low) & within_bucket)
            return false;
    return has_spare_bins(evidence) || histogram->rate == 100;
}

/* Only the start-up file of -pg ends the range at etext: a program may call monstartup itself. */
static const char *glibc_end(const struct evidence *evidence)
{
    enum { PAGE_BYTES = 4096 };
    const struct gmon_histogram *histogram = only_histogram(evidence);
    const struct image *image = evidence->image;
    uint64_t start;
    if (!has_symbol(image, "__gmon_start__"))
        return NULL;
    bool starts_alike = (symbol_value(image, "__executable_start", &start) ||
                         symbol_value(image, "_start", &start)) &&
                        (start - histogram->low) % PAGE_BYTES < 4;
    return has_spare_bins(evidence) || starts_alike ? "etext" : NULL;
}

/* The BSDs and MinGW end the range at etext. They start it at a label of their start-up file, and
   most leave junk in the spare words; a generator does neither. */

static bool has_junk_in_spare(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_BSD44) && !spare_is_zero(evidence->gmon, 4);
}

static const char *bsd_end(const struct evidence *evidence)
{
    const struct gmon_histogram *histogram = only_histogram(evidence);
    const struct image *image = evidence->image;
    uint64_t start;
    if (!histogram || (!has_symbol(image, "_mcleanup") && !has_symbol(image, "__mcleanup")))
        return NULL;
    bool starts_alike =
        (symbol_value(image, "eprol", &start) || symbol_value(image, "__eprol", &start)) &&
        start - histogram->low < 16;
    if (!starts_alike && !has_junk_in_spare(evidence))
        return NULL;
    return has_symbol(image, "__etext") ? "__etext" : "etext";
}

static bool other_bsd_wrote(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_BSD44) &&
           (has_section(evidence->image, ".note.netbsd.ident") ||
            has_section(evidence->image, ".note.openbsd.ident"));
}

/* FreeBSD: the first spare word is the width of a counter in bits, negative if it is signed. */

static int64_t freebsd_counter_type(const struct gmon *gmon)
{
    int64_t type = (int32_t)load_uint(gmon->spare, 4, gmon->form.big_endian), bits = llabs(type);
    return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? type : 0;
}

static bool freebsd_wrote(const struct evidence *evidence)
{
    if (!has_layout(evidence, LAYOUT_BSD44))
        return false;
    if (!evidence->image)
        return freebsd_counter_type(evidence->gmon) && spare_is_zero(evidence->gmon, 4);
    return evidence->target.os_abi == ELFOSABI_FREEBSD || has_section(evidence->image, ".note.tag");
}

static void freebsd_correct(struct gmon *gmon, const struct evidence *evidence)
{
    int64_t type = freebsd_counter_type(evidence->gmon);
    if (type) {
        gmon->counter_bytes = llabs(type) / 8;
        gmon->counters_signed = type < 0;
    }
}

/* MinGW: on Win64 a count is 32 bits, followed by padding that is never cleared. */

static bool mingw_wrote(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_BSD44) && evidence->target.format == OBJECT_PE &&
           !has_symbol(evidence->image, "cygwin_crt0");
}

static void mingw_correct(struct gmon *gmon, const struct evidence *evidence)
{
    (void)evidence;
    for (size_t i = 0; i < gmon->records.arcs.count; i++)
        gmon->records.arcs.items[i].count &= UINT32_MAX;
}

/* Cortex-M runtimes, and any other on ARM: bounds taken from function pointers have the Thumb bit.
   The analysis clears it in arcs. */

static bool thumb_runtime_wrote(const struct evidence *evidence)
{
    const struct gmon *gmon = evidence->gmon;
    if (evidence->target.machine != EM_ARM)
        return false;
    for (size_t i = 0; i < gmon->histograms.count; i++)
        if (gmon->histograms.items[i].low & 1)
            return true;
    return false;
}

static void thumb_runtime_correct(struct gmon *gmon, const struct evidence *evidence)
{
    (void)evidence;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        struct gmon_histogram *histogram = &gmon->histograms.items[i];
        histogram->high -= histogram->low & histogram->high & 1;
        histogram->low &= ~UINT64_C(1);
    }
}

/* GDB's simulators: a 32-bit 4.3BSD header for any target, and no arcs. */

static bool gdb_simulator_wrote(const struct evidence *evidence)
{
    const struct gmon *gmon = evidence->gmon;
    return has_layout(evidence, LAYOUT_BSD43) && gmon->records.arcs.count == 0 &&
           gmon->form.pointer_bytes < evidence->target.pointer_bytes;
}

/* Alpha OSF/1: the parser has passed over the padding of its header. */

static bool osf_wrote(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_BSD43) && only_histogram(evidence) &&
           only_histogram(evidence)->offset == 24;
}

static const struct producer producers[] = {
    {"nios-gprof -s", sum_wrote, .correct = sum_correct, .needs_mark = true},
    {"classic Nios SDK", classic_nios_wrote, classic_nios_correct, classic_nios_end,
     .end_tolerance = 15},
    {"glibc LD_PROFILE", ld_profile_wrote, .correct = ld_profile_correct,
     .is_linked = ld_profile_wrote},
    {"Nios HAL", hal_wrote, .end_symbol = hal_end},
    {"OP-TEE", optee_wrote, .correct = optee_correct, .needs_mark = true},
    {"ESP-IDF", .wrote = espressif_wrote},
    {"Xilinx", .wrote = xilinx_wrote},
    {"Thumb runtime", thumb_runtime_wrote, .correct = thumb_runtime_correct},
    {"glibc", glibc_wrote, .end_symbol = glibc_end, .is_linked = has_spare_bins,
     .end_tolerance = 8},
    {"OpenOCD", openocd_wrote, .correct = openocd_correct, .ignores_target_form = true},
    {"MinGW", mingw_wrote, mingw_correct, bsd_end, has_junk_in_spare, .end_tolerance = 8},
    {"FreeBSD", freebsd_wrote, freebsd_correct, bsd_end, has_junk_in_spare, .end_tolerance = 32},
    {"NetBSD or OpenBSD", other_bsd_wrote, .end_symbol = bsd_end, .is_linked = has_junk_in_spare,
     .end_tolerance = 8},
    {"GDB simulator", gdb_simulator_wrote, .ignores_target_form = true},
    {"OSF/1 or Solaris", .wrote = osf_wrote},
};

static const struct producer unknown_producer = {.name = "unknown", .is_linked = has_junk_in_spare};

bool producer_correct(struct gmon *gmon, const struct evidence *evidence,
                      struct profile_source *source)
{
    const struct producer *producer = &unknown_producer;
    for (size_t i = 0; i < COUNT_OF(producers) && producer == &unknown_producer; i++)
        if (producers[i].wrote(evidence))
            producer = &producers[i];
    source->producer = producer->name;
    source->end_symbol = producer->end_symbol ? producer->end_symbol(evidence) : NULL;
    source->end_tolerance = producer->end_tolerance;
    source->corrected = producer->needs_mark;
    source->linked_runtime =
        source->end_symbol || (producer->is_linked && producer->is_linked(evidence));
    if (producer->correct)
        producer->correct(gmon, evidence);
    return !evidence->image || producer->ignores_target_form ||
           (gmon->form.pointer_bytes == evidence->target.pointer_bytes &&
            gmon->form.big_endian == evidence->target.big_endian);
}

static bool has_even_instructions(const struct target *target)
{
    uint16_t machine = target->machine;
    return machine != EM_NONE && machine != EM_386 && machine != EM_X86_64 &&
           machine != EM_XTENSA && machine != EM_VAX;
}

struct bin_geometry producer_geometry(uint64_t low, uint64_t high, uint64_t bin_count,
                                      const struct target *target, const struct image *image)
{
    uint64_t range = high - low;
    if (range / HAL_BIN_BYTES == bin_count && runs_hal(target, image))
        return bins_of_width(HAL_BIN_BYTES);
    if (bin_count == round_up(range / 4, 2) && runs_espressif(target, image))
        return bins_of_width(4);
    if (range % bin_count == 0)
        return bins_of_width(range / bin_count);
    if (has_glibc_bins(range, bin_count, 4) || has_glibc_bins(range, bin_count, 8))
        return glibc_geometry(range, bin_count);
    /* Scripts that convert DWT samples give the last address as the end of the range. */
    if (range % 2 == 0 && bin_count == range / 2 + 1)
        return bins_of_width(2);
    if (has_openocd_bins(range, bin_count) && low % 2 == 0 && has_even_instructions(target))
        return (struct bin_geometry){2, range, 2 * bin_count};
    return (struct bin_geometry){1, range, bin_count};
}
