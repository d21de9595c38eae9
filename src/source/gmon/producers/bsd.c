/* The BSDs, and the runtimes that descend from theirs. */
#include "src/source/gmon/producers/producer.h"

#include "nios-gprof/base/bytes.h"

#include <elf.h>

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

const struct producer freebsd_producer = {
    .name = "FreeBSD",
    .wrote = freebsd_wrote,
    .correct = freebsd_correct,
    .end_symbol = bsd_end,
    .is_linked = has_junk_in_spare,
    .end_tolerance = 32,
};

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

const struct producer thumb_runtime_producer = {
    .name = "Thumb runtime",
    .wrote = thumb_runtime_wrote,
    .correct = thumb_runtime_correct,
};

/* Alpha OSF/1: the parser has passed over the padding of its header. */

static bool osf_wrote(const struct evidence *evidence)
{
    return has_layout(evidence, LAYOUT_BSD43) && only_histogram(evidence) &&
           only_histogram(evidence)->offset == 24;
}

const struct producer osf_producer = {
    .name = "OSF/1 or Solaris",
    .wrote = osf_wrote,
};

/* Any other. Most are copies of the same code, junk and all. */

static bool unknown_wrote(const struct evidence *evidence)
{
    (void)evidence;
    return true;
}

const struct producer unknown_producer = {
    .name = "unknown",
    .wrote = unknown_wrote,
    .is_linked = has_junk_in_spare,
};
