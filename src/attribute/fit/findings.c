#include "src/attribute/fit/findings.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"

enum {
    /* A change to an image moves all that follows it, so a spread of callees is as good as all. */
    MOST_CALLEES_CHECKED = 512,
    /* Generators and converters put the callee's address a little way in. */
    NEAR_ENTRY_BYTES = 8,
    /* The longest code ahead of the mcount call in public images. */
    PROLOGUE_BYTES = 72,
};

/* Some simulators round the callee's address as well as the caller's. */
static bool selves_are_rounded(const struct pairing *pairing)
{
    enum { ROUNDING = 16, BEYOND_CHANCE = 4 };
    uint64_t bits = 0;
    for (size_t i = 0; i < pairing->selves.count; i++)
        bits |= pairing->selves.items[i];
    if (pairing->selves.count < BEYOND_CHANCE || bits % ROUNDING != 0)
        return false;
    /* Aligned functions with equal prologues give such addresses too. */
    struct findings findings = pairing_examine(pairing, 0);
    return findings.at_hook == 0 && findings.outside == 0;
}

/* A simulator records calls by itself, though the image may carry an unused mcount. */
static bool code_calls_hook(const struct pairing *pairing)
{
    const struct image *image = pairing->image;
    if (!image->isa || !image_has_hook(image))
        return false;
    for (size_t i = 0; i < pairing->selves.count; i++)
        if (function_calls_hook(image, pairing->calls,
                                image_function_at(image, pairing->selves.items[i])))
            return true;
    for (uint32_t i = 0; i < image->function_count; i++)
        if (function_calls_hook(image, pairing->calls, i))
            return true;
    return false;
}

void pairing_init(struct pairing *pairing, const struct image *image, struct call_index *calls,
                  const struct recording *recording)
{
    *pairing = (struct pairing){.image = image, .calls = calls, .recording = recording};
    size_t step = recording->arcs.count / MOST_CALLEES_CHECKED + 1, kept = 0;
    for (size_t i = 0; i < recording->arcs.count; i += step)
        *ARRAY_PUSH(&pairing->selves) = code_address(image, recording->arcs.items[i].self);
    uint64_t *selves = pairing->selves.items;
    sort_by_key(selves, pairing->selves.count, sizeof *selves, 0, sizeof *selves);
    for (size_t i = 0; i < pairing->selves.count; i++)
        if (kept == 0 || selves[i] != selves[kept - 1])
            selves[kept++] = selves[i];
    pairing->selves.count = kept;
    pairing->hooks_visible = kept > 0 && code_calls_hook(pairing);
    if (pairing->hooks_visible && selves_are_rounded(pairing))
        pairing->hooks_visible = false;
}

void pairing_deinit(struct pairing *pairing)
{
    free(pairing->selves.items);
}

enum placement { AT_HOOK, BESIDE_HOOK, PLAUSIBLE, MISPLACED, OUTSIDE };

static enum placement place_in_extent(const struct pairing *pairing, uint32_t index, uint64_t self)
{
    const struct image *image = pairing->image;
    uint64_t depth = self - image->extents[index].start;
    if (!pairing->hooks_visible)
        return depth <= PROLOGUE_BYTES ? PLAUSIBLE : MISPLACED;

    struct static_calls made = call_index_of_extent(pairing->calls, index);
    for (size_t i = LOWER_BOUND(made.items, made.count, return_address, self);
         i < made.count && made.items[i].address <= self; i++) {
        /* Some runtimes step back from the return address, to the call or just into it. */
        if (call_is_to_hook(image, &made.items[i]))
            return AT_HOOK;
        /* This may be a call to mcount that the scanner could not follow. */
        if (image->functions[made.items[i].callee].flags & FUNCTION_PSEUDO)
            return PLAUSIBLE;
    }
    if (depth > NEAR_ENTRY_BYTES)
        return MISPLACED;
    return function_calls_hook(image, pairing->calls, image->extents[index].function) ? BESIDE_HOOK
                                                                                      : PLAUSIBLE;
}

static enum placement place(const struct pairing *pairing, uint64_t self)
{
    const struct image *image = pairing->image;
    uint32_t extent = image_extent_at(image, self);
    /* Without all the symbols, a function of unknown size may seem to run on over others. */
    if (extent != NO_INDEX)
        return image->stripped ? PLAUSIBLE : place_in_extent(pairing, extent, self);
    const struct section *section = image_section_at(image, self);
    return section && section->executable ? PLAUSIBLE : OUTSIDE;
}

static bool touches_image(const struct pairing *pairing, uint64_t offset)
{
    const struct image *image = pairing->image;
    for (size_t i = 0; i < pairing->recording->histograms.count; i++) {
        const struct histogram *histogram = &pairing->recording->histograms.items[i];
        uint64_t low = histogram->low - offset, size = histogram->high - histogram->low;
        size_t next = LOWER_BOUND(image->sections, image->section_count, address, low);
        if (image_section_at(image, low) ||
            (next < image->section_count && image->sections[next].address - low < size))
            return true;
    }
    return false;
}

static void examine_range(const struct pairing *pairing, uint64_t offset, struct findings *findings)
{
    const struct recording *recording = pairing->recording;
    if (recording->histograms.count == 0 || recording->sources.count == 0)
        return;
    const struct profile_source *source = &recording->sources.items[0];
    findings->range_outside = !touches_image(pairing, offset);
    if (!source->end_symbol ||
        !image_symbol_value(pairing->image, source->end_symbol, &findings->expected_end))
        return;
    uint64_t end = 0;
    for (size_t i = 0; i < recording->histograms.count; i++)
        end = MAX(end, recording->histograms.items[i].high - offset);
    findings->end_symbol = source->end_symbol;
    findings->actual_end = end;
    findings->end_agrees = MAX(end, findings->expected_end) - MIN(end, findings->expected_end) <=
                           source->end_tolerance;
}

struct findings pairing_examine(const struct pairing *pairing, uint64_t offset)
{
    struct findings findings = {0};
    examine_range(pairing, offset, &findings);
    size_t beside_hook = 0;
    uint64_t last_beside_hook = 0;
    for (size_t i = 0; i < pairing->selves.count; i++) {
        uint64_t self = pairing->selves.items[i] - offset;
        enum placement placement = place(pairing, self);
        findings.at_hook += placement == AT_HOOK;
        findings.plausible += placement == PLAUSIBLE;
        if (placement == MISPLACED && findings.misplaced++ == 0)
            findings.a_misplaced = self;
        if (placement == OUTSIDE && findings.outside++ == 0)
            findings.an_outside = self;
        if (placement == BESIDE_HOOK) {
            beside_hook++;
            last_beside_hook = self;
        }
    }
    /* A runtime that hits most calls to mcount would hit them all, unless those functions moved. */
    if (pairing->recording->sources.items[0].linked_runtime && beside_hook > 0 &&
        findings.at_hook > beside_hook) {
        findings.misplaced += beside_hook;
        findings.a_misplaced = last_beside_hook;
    } else {
        findings.plausible += beside_hook;
    }
    return findings;
}

bool found_misplaced_callees(const struct findings *findings)
{
    /* A real run is exact, so one miss tells. Otherwise allow for unusual prologues. */
    if (found_a_real_run(findings))
        return findings->misplaced > 0;
    return findings->misplaced * 2 > findings->at_hook + findings->plausible;
}

bool found_outside_callees(const struct findings *findings)
{
    /* A few may be in a boot loader or a ROM that shares the runtime. */
    return findings->outside > findings->at_hook + findings->plausible;
}
