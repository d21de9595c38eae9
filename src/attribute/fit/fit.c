/* Whether a profile belongs to the image, and what to say if it does not. */
#include "src/attribute/fit/evidence.h"

#include "nios-gprof/attribute/fit.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/hooks.h"

#include <inttypes.h>

static char *describe(const struct witness *witness, const struct evidence *evidence)
{
    const struct image *image = witness->image;
    if (evidence_of_outside_callees(evidence))
        return text_format("%zu of the %zu called addresses checked, such as 0x%" PRIx64
                           ", lie outside its code",
                           evidence->outside, witness->selves.count, evidence->an_outside);
    if (evidence_of_misplaced_callees(evidence)) {
        uint32_t function = image_function_at(image, evidence->a_misplaced);
        return text_format(
            "%zu of the %zu called addresses checked are %s; 0x%" PRIx64 " is inside %s",
            evidence->misplaced, witness->selves.count,
            witness->hooks_visible ? "not at a call to mcount" : "far from any function's entry",
            evidence->a_misplaced, image_name(image, function));
    }
    if (!evidence->end_symbol) {
        const struct histogram *histogram = witness->recording->histograms.items;
        return text_format("the profiled range 0x%" PRIx64 "-0x%" PRIx64 " lies outside it",
                           histogram->low, histogram->high);
    }
    return text_format("the profiled range ends at 0x%" PRIx64 ", but this runtime ends it at %s, "
                       "which is 0x%" PRIx64,
                       evidence->actual_end, evidence->end_symbol, evidence->expected_end);
}

static struct error *refuse(const struct witness *witness, const struct evidence *evidence)
{
    char *reason = describe(witness, evidence);
    struct error *error =
        error_create("%s does not belong to %s: %s", witness->recording->sources.items[0].name,
                     witness->image->path, reason);
    free(reason);
    return error_with_hint(error,
                           "use the build that made the profile, give --load-offset if it ran "
                           "at another address, or use --force to report anyway");
}

static bool makes_calls(const struct witness *witness, uint32_t function)
{
    const struct image *image = witness->image;
    for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
         extent = image->extents[extent].next)
        if (call_index_of_extent(witness->calls, extent).count > 0)
            return true;
    return false;
}

/* Without mcount in the image, callee addresses prove little, and a generated profile need not
   follow the code; so this is only grounds for a doubt. */
static void doubt_callers(const struct witness *witness, struct notices *notices)
{
    enum { CALLERS_CHECKED = 32 };

    const struct image *image = witness->image;
    const struct recording *recording = witness->recording;
    size_t step = recording->arcs.count / CALLERS_CHECKED + 1;
    uint32_t leaf = NO_INDEX;
    for (size_t i = 0; i < recording->arcs.count; i += step) {
        uint64_t from = code_address(image, recording->arcs.items[i].from);
        leaf = image_function_at(image, from);
        if (leaf == image->unknown || from == image->functions[leaf].address ||
            makes_calls(witness, leaf))
            return;
    }
    /* The scanner must see calls somewhere, or their absence says nothing. */
    for (uint32_t i = 0; i < MIN(image->extent_count, CALLERS_CHECKED); i++) {
        if (call_index_of_extent(witness->calls, i).count > 0) {
            notice_add(notices,
                       "%s may not belong to %s: it records calls from %s, which makes none",
                       recording->sources.items[0].name, image->path, image_name(image, leaf));
            return;
        }
    }
}

struct error *recording_fit(struct recording *recording, const struct image *image,
                            struct call_index *calls, bool may_shift, struct notices *notices)
{
    if (recording->sources.count == 0)
        return NULL;
    struct witness witness;
    witness_init(&witness, image, calls, recording);
    struct evidence evidence = witness_examine(&witness, 0);
    struct error *error = NULL;
    uint64_t offset;
    if (!evidence_refutes(&evidence)) {
        if (image->isa && recording->arcs.count > 0 && evidence.at_hook == 0)
            doubt_callers(&witness, notices);
    } else if (may_shift && witness_prove_offset(&witness, &offset)) {
        bool below = offset > INT64_MAX;
        notice_add(notices,
                   "%s: the image ran at a load offset of %s0x%" PRIx64 ", which was taken off",
                   recording->sources.items[0].name, below ? "-" : "", below ? -offset : offset);
        recording_shift(recording, offset, image->target.pointer_bytes);
    } else {
        error = refuse(&witness, &evidence);
    }
    witness_deinit(&witness);
    return error;
}
