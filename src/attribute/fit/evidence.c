#include "src/attribute/fit/evidence.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"

enum {
    /* A change to an image moves all that follows it, so a spread of callees is as good as all. */
    MAX_WITNESSES = 512,
    /* Generators and converters put the callee's address a little way in. */
    NEAR_ENTRY_BYTES = 8,
    /* The longest code ahead of the mcount call in public images. */
    PROLOGUE_BYTES = 72,
};

/* Some simulators round the callee's address as well as the caller's. */
static bool selves_are_rounded(const struct witness *witness)
{
    enum { ROUNDING = 16, BEYOND_CHANCE = 4 };
    uint64_t bits = 0;
    for (size_t i = 0; i < witness->selves.count; i++)
        bits |= witness->selves.items[i];
    if (witness->selves.count < BEYOND_CHANCE || bits % ROUNDING != 0)
        return false;
    /* Aligned functions with equal prologues give such addresses too. */
    struct evidence evidence = witness_examine(witness, 0);
    return evidence.at_hook == 0 && evidence.outside == 0;
}

/* A simulator records calls by itself, though the image may carry an unused mcount. */
static bool code_calls_hook(const struct witness *witness)
{
    const struct image *image = witness->image;
    if (!image->isa || !image_has_hook(image))
        return false;
    for (size_t i = 0; i < witness->selves.count; i++)
        if (function_calls_hook(image, witness->calls,
                                image_function_at(image, witness->selves.items[i])))
            return true;
    for (uint32_t i = 0; i < image->function_count; i++)
        if (function_calls_hook(image, witness->calls, i))
            return true;
    return false;
}

void witness_init(struct witness *witness, const struct image *image, struct call_index *calls,
                  const struct recording *recording)
{
    *witness = (struct witness){.image = image, .calls = calls, .recording = recording};
    size_t step = recording->arcs.count / MAX_WITNESSES + 1, kept = 0;
    for (size_t i = 0; i < recording->arcs.count; i += step)
        *ARRAY_PUSH(&witness->selves) = code_address(image, recording->arcs.items[i].self);
    uint64_t *selves = witness->selves.items;
    sort_by_key(selves, witness->selves.count, sizeof *selves, 0, sizeof *selves);
    for (size_t i = 0; i < witness->selves.count; i++)
        if (kept == 0 || selves[i] != selves[kept - 1])
            selves[kept++] = selves[i];
    witness->selves.count = kept;
    witness->hooks_visible = kept > 0 && code_calls_hook(witness);
    if (witness->hooks_visible && selves_are_rounded(witness))
        witness->hooks_visible = false;
}

void witness_deinit(struct witness *witness)
{
    free(witness->selves.items);
}

enum placement { AT_HOOK, BESIDE_HOOK, PLAUSIBLE, MISPLACED, OUTSIDE };

static enum placement place_in_extent(const struct witness *witness, uint32_t index, uint64_t self)
{
    const struct image *image = witness->image;
    uint64_t depth = self - image->extents[index].start;
    if (!witness->hooks_visible)
        return depth <= PROLOGUE_BYTES ? PLAUSIBLE : MISPLACED;

    struct static_calls made = call_index_of_extent(witness->calls, index);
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
    return function_calls_hook(image, witness->calls, image->extents[index].function) ? BESIDE_HOOK
                                                                                      : PLAUSIBLE;
}

static enum placement place(const struct witness *witness, uint64_t self)
{
    const struct image *image = witness->image;
    uint32_t extent = image_extent_at(image, self);
    /* Without all the symbols, a function of unknown size may seem to run on over others. */
    if (extent != NO_INDEX)
        return image->stripped ? PLAUSIBLE : place_in_extent(witness, extent, self);
    const struct section *section = image_section_at(image, self);
    return section && section->executable ? PLAUSIBLE : OUTSIDE;
}

static bool touches_image(const struct witness *witness, uint64_t offset)
{
    const struct image *image = witness->image;
    for (size_t i = 0; i < witness->recording->histograms.count; i++) {
        const struct histogram *histogram = &witness->recording->histograms.items[i];
        uint64_t low = histogram->low - offset, size = histogram->high - histogram->low;
        size_t next = LOWER_BOUND(image->sections, image->section_count, address, low);
        if (image_section_at(image, low) ||
            (next < image->section_count && image->sections[next].address - low < size))
            return true;
    }
    return false;
}

static void examine_range(const struct witness *witness, uint64_t offset, struct evidence *evidence)
{
    const struct recording *recording = witness->recording;
    if (recording->histograms.count == 0 || recording->sources.count == 0)
        return;
    const struct profile_source *source = &recording->sources.items[0];
    evidence->range_outside = source->linked_runtime && !touches_image(witness, offset);
    if (!source->end_symbol ||
        !image_symbol_value(witness->image, source->end_symbol, &evidence->expected_end))
        return;
    uint64_t end = 0;
    for (size_t i = 0; i < recording->histograms.count; i++)
        end = MAX(end, recording->histograms.items[i].high - offset);
    evidence->end_symbol = source->end_symbol;
    evidence->actual_end = end;
    evidence->end_agrees = MAX(end, evidence->expected_end) - MIN(end, evidence->expected_end) <=
                           source->end_tolerance;
}

struct evidence witness_examine(const struct witness *witness, uint64_t offset)
{
    struct evidence evidence = {0};
    examine_range(witness, offset, &evidence);
    size_t beside_hook = 0;
    uint64_t last_beside_hook = 0;
    for (size_t i = 0; i < witness->selves.count; i++) {
        uint64_t self = witness->selves.items[i] - offset;
        enum placement placement = place(witness, self);
        evidence.at_hook += placement == AT_HOOK;
        evidence.plausible += placement == PLAUSIBLE;
        if (placement == MISPLACED && evidence.misplaced++ == 0)
            evidence.a_misplaced = self;
        if (placement == OUTSIDE && evidence.outside++ == 0)
            evidence.an_outside = self;
        if (placement == BESIDE_HOOK) {
            beside_hook++;
            last_beside_hook = self;
        }
    }
    /* A runtime that hits most calls to mcount would hit them all, unless those functions moved. */
    if (witness->recording->sources.items[0].linked_runtime && beside_hook > 0 &&
        evidence.at_hook > beside_hook) {
        evidence.misplaced += beside_hook;
        evidence.a_misplaced = last_beside_hook;
    } else {
        evidence.plausible += beside_hook;
    }
    return evidence;
}

bool evidence_of_misplaced_callees(const struct evidence *evidence)
{
    /* A real run is exact, so one miss tells. Otherwise allow for unusual prologues. */
    if (evidence->at_hook > evidence->plausible)
        return evidence->misplaced > 0;
    return evidence->misplaced * 2 > evidence->at_hook + evidence->plausible;
}

bool evidence_of_outside_callees(const struct evidence *evidence)
{
    /* A few may be in a boot loader or a ROM that shares the runtime. */
    return evidence->outside > evidence->at_hook + evidence->plausible;
}

bool evidence_of_another_range(const struct evidence *evidence)
{
    return evidence->range_outside || (evidence->end_symbol && !evidence->end_agrees);
}
