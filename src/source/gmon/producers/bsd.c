/* The BSDs, and the runtimes that descend from theirs. */
#include "src/source/gmon/producers/producer.h"

#include "nios-gprof/base/bytes.h"

#include <elf.h>

/* The BSDs and MinGW end the range at etext. They start it at a label of their start-up file, and
   most leave junk in the spare words; a generator does neither. */

static bool has_junk_in_spare(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_BSD44) && !spare_is_zero(clues->gmon, 4);
}

static const char *bsd_end(const struct clues *clues)
{
    const struct gmon_histogram *histogram = only_histogram(clues);
    const struct image *image = clues->image;
    uint64_t start;
    if (!histogram || (!has_symbol(image, "_mcleanup") && !has_symbol(image, "__mcleanup")))
        return NULL;
    bool starts_alike =
        (symbol_value(image, "eprol", &start) || symbol_value(image, "__eprol", &start)) &&
        start - histogram->low < 16;
    if (!starts_alike && !has_junk_in_spare(clues))
        return NULL;
    return has_symbol(image, "__etext") ? "__etext" : "etext";
}

static bool other_bsd_wrote(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_BSD44) && (has_section(clues->image, ".note.netbsd.ident") ||
                                               has_section(clues->image, ".note.openbsd.ident"));
}

const struct producer other_bsd_producer = {
    .name = "NetBSD or OpenBSD",
    .wrote = other_bsd_wrote,
    .end_symbol = bsd_end,
    .is_linked = has_junk_in_spare,
    .end_tolerance = 8,
};

/* FreeBSD: the first spare word is the width of a counter in bits, negative if it is signed. */

static int64_t freebsd_counter_type(const struct gmon *gmon)
{
    int64_t type = (int32_t)load_uint(gmon->spare, 4, gmon->form.big_endian), bits = llabs(type);
    return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? type : 0;
}

static bool freebsd_wrote(const struct clues *clues)
{
    if (!has_layout(clues, LAYOUT_BSD44))
        return false;
    if (!clues->image)
        return freebsd_counter_type(clues->gmon) && spare_is_zero(clues->gmon, 4);
    return clues->target.os_abi == ELFOSABI_FREEBSD || has_section(clues->image, ".note.tag");
}

static void freebsd_correct(struct gmon *gmon, const struct clues *clues)
{
    int64_t type = freebsd_counter_type(clues->gmon);
    if (type) {
        gmon->counters.bytes = llabs(type) / 8;
        gmon->counters.is_signed = type < 0;
    }
}

const struct producer freebsd_producer = {
    .name = "FreeBSD",
    .wrote = freebsd_wrote,
    .correct = freebsd_correct,
    .end_symbol = bsd_end,
    .is_linked = has_junk_in_spare,
    .end_tolerance = 32,
};

/* MinGW: on Win64 a count is 32 bits, followed by padding that is never cleared. */

static bool mingw_wrote(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_BSD44) && clues->target.format == OBJECT_PE &&
           !has_symbol(clues->image, "cygwin_crt0");
}

static void mingw_correct(struct gmon *gmon, const struct clues *clues)
{
    (void)clues;
    for (size_t i = 0; i < gmon->records.arcs.count; i++)
        gmon->records.arcs.items[i].count &= UINT32_MAX;
}

const struct producer mingw_producer = {
    .name = "MinGW",
    .wrote = mingw_wrote,
    .correct = mingw_correct,
    .end_symbol = bsd_end,
    .is_linked = has_junk_in_spare,
    .end_tolerance = 8,
};

/* Cortex-M runtimes, and any other on ARM: bounds taken from function pointers have the Thumb bit.
   The analysis clears it in arcs. */

static bool thumb_runtime_wrote(const struct clues *clues)
{
    const struct gmon *gmon = clues->gmon;
    if (clues->target.machine != EM_ARM)
        return false;
    for (size_t i = 0; i < gmon->histograms.count; i++)
        if (gmon->histograms.items[i].low & 1 && gmon->histograms.items[i].low != UINT32_MAX)
            return true;
    return false;
}

static void thumb_runtime_correct(struct gmon *gmon, const struct clues *clues)
{
    (void)clues;
    for (size_t i = 0; i < gmon->histograms.count; i++) {
        struct gmon_histogram *histogram = &gmon->histograms.items[i];
        histogram->high -= histogram->low & histogram->high & 1;
        histogram->low &= ~UINT64_C(1);
    }
}

const struct producer thumb_runtime_producer = {
    .name = "Thumb runtime",
    .wrote = thumb_runtime_wrote,
    .correct = thumb_runtime_correct,
};

/* The PSP SDK and its ports: a 32-bit counter for each 4 bytes, which the header does not say. */

/* The same bytes could be 16-bit counters for each 2, but then every second one would not be so
   nearly empty. Until a counter passes 65535, both readings give the same report. */
static bool has_wide_counters(const struct gmon *gmon, const struct gmon_histogram *histogram)
{
    enum { LOWER_TO_UPPER = 100 };
    const uint8_t *counters = gmon->bytes + histogram->offset;
    uint64_t lower = 0, upper = 0;
    for (size_t at = 0; at + 4 <= histogram->present; at += 4) {
        uint64_t count = load_uint(counters + at, 4, false);
        lower += count & UINT16_MAX;
        upper += count >> 16;
    }
    return lower >= LOWER_TO_UPPER * upper;
}

static bool psp_wrote(const struct clues *clues)
{
    const struct gmon *gmon = clues->gmon;
    const struct gmon_histogram *histogram = only_histogram(clues);
    return has_layout(clues, LAYOUT_BSD44) && histogram && histogram->rate == 1000 &&
           (clues->target.machine == EM_MIPS || clues->target.machine == EM_ARM) &&
           !gmon->form.big_endian &&
           histogram->size == round_up(histogram->high - histogram->low, 4) &&
           has_wide_counters(gmon, histogram);
}

static void psp_correct(struct gmon *gmon, const struct clues *clues)
{
    struct gmon_histogram *histogram = gmon->histograms.items;
    gmon->counters.bytes = 4;
    if (clues->target.machine == EM_ARM)
        histogram->low &= ~UINT64_C(1);
    histogram->high = histogram->low + histogram->size;
}

const struct producer psp_producer = {
    .name = "PSP or Vita SDK",
    .wrote = psp_wrote,
    .correct = psp_correct,
};

/* Alpha OSF/1: the parser has passed over the padding of its header. */

static bool osf_wrote(const struct clues *clues)
{
    return has_layout(clues, LAYOUT_BSD43) && only_histogram(clues) &&
           only_histogram(clues)->offset == 24;
}

const struct producer osf_producer = {
    .name = "OSF/1 or Solaris",
    .wrote = osf_wrote,
};

/* Any other. Most are copies of the same code, junk and all. */

static bool unknown_wrote(const struct clues *clues)
{
    (void)clues;
    return true;
}

const struct producer unknown_producer = {
    .name = "unknown",
    .wrote = unknown_wrote,
    .is_linked = has_junk_in_spare,
};
