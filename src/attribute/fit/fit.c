/* Whether a profile belongs to the image, and what to say if it does not. */
#include "src/attribute/fit/proofs.h"

#include "nios-gprof/attribute/fit.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/instructions.h"

#include <inttypes.h>

/* Text to be freed, or NULL if the callees and the range could be this image's. */
static char *reason_from_findings(const struct pairing *pairing, const struct findings *findings)
{
    const struct image *image = pairing->image;
    if (found_outside_callees(findings))
        return text_format("%zu of the %zu called addresses checked, such as 0x%" PRIx64
                           ", lie outside its code",
                           findings->outside, pairing->selves.count, findings->an_outside);
    if (found_misplaced_callees(findings)) {
        uint32_t function = image_function_at(image, findings->a_misplaced);
        return text_format(
            "%zu of the %zu called addresses checked are %s; 0x%" PRIx64 " is inside %s",
            findings->misplaced, pairing->selves.count,
            pairing->hooks_visible ? "not at a call to mcount" : "far from any function's entry",
            findings->a_misplaced, image_name(image, function));
    }
    if (found_another_end(findings))
        return text_format("the profiled range ends at 0x%" PRIx64
                           ", but this runtime ends it at %s, which is 0x%" PRIx64,
                           findings->actual_end, findings->end_symbol, findings->expected_end);
    const struct histogram *histogram = pairing->recording->histograms.items;
    /* A runtime profiles its own program, but a debugger may have caught it in a boot ROM. */
    if (findings->range_outside && pairing->recording->sources.items[0].linked_runtime)
        return text_format("the profiled range 0x%" PRIx64 "-0x%" PRIx64 " lies outside it",
                           histogram->low, histogram->high);
    return NULL;
}

/* Takes the reason. */
static struct error *refuse(const struct pairing *pairing, char *reason, bool may_be_displaced)
{
    struct error *error =
        error_create("%s does not belong to %s: %s", pairing->recording->sources.items[0].name,
                     pairing->image->path, reason);
    free(reason);
    return error_with_hint(
        error, "use the build that made the profile, %sor use --force to report anyway",
        may_be_displaced ? "give --load-offset if it ran at another address, " : "");
}

static bool makes_calls(const struct pairing *pairing, uint32_t function)
{
    const struct image *image = pairing->image;
    for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
         extent = image->extents[extent].next)
        if (call_index_of_extent(pairing->calls, extent).count > 0)
            return true;
    return false;
}

/* Without mcount in the image, callee addresses prove little, and a generated profile need not
   follow the code; so this is only grounds for a doubt. */
static void doubt_callers(const struct pairing *pairing, struct notices *notices)
{
    enum { CALLERS_CHECKED = 32 };

    const struct image *image = pairing->image;
    const struct recording *recording = pairing->recording;
    size_t step = recording->arcs.count / CALLERS_CHECKED + 1;
    uint32_t leaf = NO_INDEX;
    for (size_t i = 0; i < recording->arcs.count; i += step) {
        uint64_t from = code_address(image, recording->arcs.items[i].from);
        leaf = image_function_at(image, from);
        if (leaf == image->unknown || from == image->functions[leaf].address ||
            makes_calls(pairing, leaf))
            return;
    }
    /* The scanner must see calls somewhere, or their absence says nothing. */
    for (uint32_t i = 0; i < MIN(image->extent_count, CALLERS_CHECKED); i++) {
        if (call_index_of_extent(pairing->calls, i).count > 0) {
            notice_add(notices,
                       "%s may not belong to %s: it records calls from %s, which makes none",
                       recording->sources.items[0].name, image->path, image_name(image, leaf));
            return;
        }
    }
}

/* A processor's PC is always at the start of an instruction. But a list may have been rounded or
   generated, so this too is only a doubt. */
static void doubt_samples(const struct pairing *pairing, struct notices *notices)
{
    enum { ADDRESSES_CHECKED = 1024, FEWEST_MISPLACED = 3, LEAST_PERCENT = 4 };

    const struct image *image = pairing->image;
    const struct stack_table *stacks = &pairing->recording->stacks;
    struct instruction_index *index = instruction_index_create(image);
    size_t checked = 0, misplaced = 0;
    uint64_t example = 0;
    for (size_t i = 0; i < stacks->frames.count && checked < ADDRESSES_CHECKED; i++) {
        uint64_t pc = stacks->frames.items[i].address;
        uint32_t extent = image_extent_at(image, pc);
        if (stacks->frames.items[i].samples == 0 || extent == NO_INDEX)
            continue;
        struct instructions list = instructions_of_extent(index, extent);
        size_t at = LOWER_BOUND(list.items, list.count, address, pc);
        checked++;
        if (list.count > 0 && (at == list.count || list.items[at].address != pc)) {
            misplaced++;
            example = pc;
        }
    }
    instruction_index_destroy(index);
    if (misplaced >= FEWEST_MISPLACED && 100 * misplaced >= LEAST_PERCENT * checked)
        notice_add(notices,
                   "%s may not belong to %s: no instruction starts at %zu of the %zu sampled "
                   "addresses checked, such as 0x%" PRIx64 " in %s",
                   pairing->recording->sources.items[0].name, image->path, misplaced, checked,
                   example, image_name(image, image_function_at(image, example)));
}

static struct findings examine_again(struct pairing *pairing)
{
    pairing_deinit(pairing);
    pairing_init(pairing, pairing->image, pairing->calls, pairing->recording);
    return pairing_examine(pairing, 0);
}

static void mend_callees(struct pairing *pairing, struct findings *findings,
                         struct recording *recording, struct notices *notices)
{
    const char *name = recording->sources.items[0].name;
    if (findings->at_hook == 0 || findings->at_hook == pairing->selves.count)
        return;
    size_t count = restore_cut_addresses(pairing, recording);
    if (count > 0) {
        notice_add(notices,
                   "%s: the runtime cut the callee's address short in %zu arc%s; it was "
                   "restored from the image",
                   name, count, plural(count));
        *findings = examine_again(pairing);
    }
    count = set_strays_aside(pairing, findings, recording);
    if (count > 0) {
        notice_add(notices,
                   "%s: %zu stray arc%s to 0x%" PRIx64 ", where no call to mcount is, "
                   "went to <unknown>",
                   name, count, plural(count), findings->a_misplaced);
        *findings = examine_again(pairing);
    }
}

static bool shift_into_place(struct pairing *pairing, struct recording *recording,
                             struct notices *notices)
{
    uint64_t offset;
    if (!prove_load_offset(pairing, &offset))
        return false;
    bool below = offset > INT64_MAX;
    notice_add(notices,
               "%s: the image ran at a load offset of %s0x%" PRIx64 ", which was taken off",
               recording->sources.items[0].name, below ? "-" : "", below ? -offset : offset);
    recording_shift(recording, offset, pairing->image->target.pointer_bytes);
    return true;
}

static struct error *check(struct pairing *pairing, struct recording *recording, bool may_shift,
                           struct notices *notices)
{
    struct findings findings = pairing_examine(pairing, 0);
    mend_callees(pairing, &findings, recording, notices);
    char *reason = reason_from_findings(pairing, &findings);
    if ((reason || findings.range_outside) && may_shift &&
        shift_into_place(pairing, recording, notices)) {
        free(reason);
        reason = NULL;
        findings = examine_again(pairing);
    }
    /* An offset moves every address, so it cannot help if some callees are in place. */
    if (reason)
        return refuse(pairing, reason, findings.at_hook == 0);
    reason = reason_from_call_sites(pairing);
    if (!reason)
        reason = reason_from_range(pairing, &findings);
    if (reason)
        return refuse(pairing, reason, false);
    if (pairing->image->isa && recording->arcs.count > 0 && findings.at_hook == 0)
        doubt_callers(pairing, notices);
    if (pairing->image->isa && recording->stacks.frames.count > 0 && !recording->stacks.has_callers)
        doubt_samples(pairing, notices);
    return NULL;
}

struct error *recording_fit(struct recording *recording, const struct image *image,
                            struct call_index *calls, bool may_shift, struct notices *notices)
{
    if (recording->sources.count == 0 || recording->sources.items[0].is_proved)
        return NULL;
    struct pairing pairing;
    pairing_init(&pairing, image, calls, recording);
    struct error *error = check(&pairing, recording, may_shift, notices);
    pairing_deinit(&pairing);
    return error;
}
