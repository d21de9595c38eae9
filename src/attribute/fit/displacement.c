/* Proving that a profile is this image's, run at another address. */
#include "src/attribute/fit/proofs.h"

#include "nios-gprof/program/hooks.h"

enum {
    /* Loaders and boot slots are aligned. Code that was added to a stale build shifts the rest too,
       but by some odd amount, and must not pass for a load offset. */
    SLOT_ALIGNMENT = 256,
    PAGE_BYTES = 4096,
    /* How many callees must fall exactly on calls to mcount for that to be no accident. */
    CONVINCING_CALLEES = 3,
    /* Runtimes round their range outward by no more than this. */
    RANGE_ROUNDING = 32,
};

static uint64_t nearest_slot(uint64_t offset)
{
    return (offset + SLOT_ALIGNMENT / 2) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
}

static bool all_callees_fit(const struct findings *findings)
{
    return findings->misplaced == 0 && findings->outside == 0 && !findings->range_outside &&
           !found_another_end(findings);
}

struct span {
    uint64_t start, end;
};

static struct span span_of_code(const struct image *image)
{
    struct span code = {UINT64_MAX, 0};
    for (size_t i = 0; i < image->section_count; i++)
        if (image->sections[i].executable) {
            code.start = MIN(code.start, image->sections[i].address);
            code.end = MAX(code.end, image->sections[i].address + image->sections[i].size);
        }
    return code;
}

static bool prove_by_end_symbol(const struct pairing *pairing, uint64_t *offset)
{
    struct findings unshifted = pairing_examine(pairing, 0);
    if (!unshifted.end_symbol)
        return false;
    *offset = nearest_slot(unshifted.actual_end - unshifted.expected_end);
    struct findings shifted = pairing_examine(pairing, *offset);
    /* Without callees to confirm it, the offset must be whole pages and the start must fit too. */
    const struct image *image = pairing->image;
    uint64_t low = pairing->recording->histograms.items[0].low - *offset;
    bool starts_with_code =
        low <= span_of_code(image).start || image_function_entered_at(image, low) != NO_INDEX;
    return all_callees_fit(&shifted) &&
           (pairing->selves.count > 0 || (*offset % PAGE_BYTES == 0 && starts_with_code));
}

static bool is_close(uint64_t a, uint64_t b, uint64_t tolerance)
{
    return MAX(a, b) - MIN(a, b) <= tolerance;
}

/* The histogram spans a section of code exactly, from its first function to its last. */
static bool prove_by_span(const struct pairing *pairing, uint64_t *offset)
{
    const struct image *image = pairing->image;
    if (pairing->recording->histograms.count != 1)
        return false;
    const struct histogram *histogram = pairing->recording->histograms.items;
    for (const struct section *section = image->sections;
         section < image->sections + image->section_count; section++) {
        *offset = nearest_slot(histogram->low - section->address);
        if (!section->executable || section->size < RANGE_ROUNDING ||
            !is_close(histogram->low - *offset, section->address, RANGE_ROUNDING) ||
            !is_close(histogram->high - *offset, section->address + section->size, RANGE_ROUNDING))
            continue;
        struct findings findings = pairing_examine(pairing, *offset);
        if (all_callees_fit(&findings) && pairing->selves.count > 0)
            return true;
    }
    return false;
}

static bool is_hook_return(const struct pairing *pairing, uint64_t address)
{
    struct pairing one = *pairing;
    one.selves.items = &address;
    one.selves.count = 1;
    return pairing_examine(&one, 0).at_hook == 1;
}

/* Tries the first callee on every call to mcount. Exactly one offset must put them all on one. */
static bool prove_by_hooks(const struct pairing *pairing, uint64_t *offset)
{
    const struct image *image = pairing->image;
    size_t count = pairing->selves.count, proofs = 0;
    if (!pairing->hooks_visible || count < CONVINCING_CALLEES)
        return false;
    const uint64_t *selves = pairing->selves.items;
    for (uint32_t extent = 0; extent < image->extent_count && proofs < 2; extent++) {
        struct static_calls made = call_index_of_extent(pairing->calls, extent);
        for (size_t i = 0; i < made.count; i++) {
            const struct static_call *call = &made.items[i];
            uint64_t candidate = nearest_slot(selves[0] - call->return_address);
            uint64_t first = selves[0] - candidate;
            if (!call_is_to_hook(image, call) || first < call->address ||
                first > call->return_address ||
                !is_hook_return(pairing, selves[count - 1] - candidate))
                continue;
            struct findings findings = pairing_examine(pairing, candidate);
            if (findings.at_hook == count && all_callees_fit(&findings)) {
                *offset = candidate;
                proofs++;
            }
        }
    }
    return proofs == 1;
}

/* Some runtimes count from the start of the code, wherever it lies. */
static bool prove_by_zero_start(const struct pairing *pairing, uint64_t *offset)
{
    const struct image *image = pairing->image;
    const struct histogram *histogram = pairing->recording->histograms.items;
    if (pairing->recording->histograms.count != 1 || histogram->low != 0)
        return false;
    for (size_t i = 0; i < image->section_count; i++) {
        if (!image->sections[i].executable)
            continue;
        *offset = -image->sections[i].address;
        struct findings findings = pairing_examine(pairing, *offset);
        bool is_confirmed =
            pairing->selves.count > 0
                ? findings.at_hook == pairing->selves.count
                : is_close(histogram->high, image->sections[i].size, RANGE_ROUNDING);
        if (is_confirmed && all_callees_fit(&findings))
            return true;
    }
    return false;
}

/* A shift by a few slots, within the code, is likelier a stale build whose first function grew. */
static bool moved_clear(const struct pairing *pairing, uint64_t offset)
{
    struct span code = span_of_code(pairing->image);
    return MIN(offset, -offset) >= MIN(code.end - code.start, PAGE_BYTES);
}

bool prove_load_offset(const struct pairing *pairing, uint64_t *offset)
{
    return pairing->image->extent_count > 0 &&
           (prove_by_end_symbol(pairing, offset) || prove_by_hooks(pairing, offset) ||
            prove_by_span(pairing, offset) || prove_by_zero_start(pairing, offset)) &&
           moved_clear(pairing, *offset);
}
