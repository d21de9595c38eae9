#include "src/attribute/repair/sites.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"

enum { WIDEST_BUCKET = 16, VOTERS = 64 };

static unsigned alignment_of(uint64_t address)
{
    return 1U << __builtin_ctzll(address | WIDEST_BUCKET);
}

static void scan_window(struct site_finder *finder, uint64_t from, unsigned bytes, bool own_address)
{
    const struct image *image = finder->image;
    finder->found.count = 0;
    for (uint32_t extent = image_extent_from(image, from - (from > 0));
         extent < image->extent_count && image->extents[extent].start < from + bytes; extent++) {
        struct static_calls made = call_index_of_extent(finder->calls, extent);
        size_t i = own_address ? LOWER_BOUND(made.items, made.count, address, from)
                               : LOWER_BOUND(made.items, made.count, return_address, from);
        for (; i < made.count; i++) {
            const struct static_call *call = &made.items[i];
            if ((own_address ? call->address : call->return_address) - from >= bytes)
                break;
            if (!call_is_tail(call) && !call_is_to_hook(image, call))
                *ARRAY_PUSH(&finder->found) =
                    (struct site){call->address, image->extents[extent].function, call->callee};
        }
    }
}

static bool found_call_to(const struct site_finder *finder, const uint32_t *callees, size_t count)
{
    for (size_t site = 0; site < finder->found.count; site++)
        for (size_t i = 0; i < count; i++)
            if (finder->found.items[site].callee == callees[i])
                return true;
    return false;
}

static bool holds_two_entries(const struct image *image, const struct recorded_arc *record)
{
    return image_function_entered_at(image, code_address(image, record->from)) != NO_INDEX &&
           image_function_entered_at(image, code_address(image, record->self)) != NO_INDEX;
}

static bool function_calls(const struct site_finder *finder, uint32_t caller, uint32_t callee)
{
    const struct image *image = finder->image;
    for (uint32_t extent = image->functions[caller].extent; extent != NO_INDEX;
         extent = image->extents[extent].next) {
        struct static_calls made = call_index_of_extent(finder->calls, extent);
        for (size_t i = 0; i < made.count; i++)
            if (made.items[i].callee == callee)
                return true;
    }
    return false;
}

void site_finder_search(struct site_finder *finder, const struct recorded_arc *records,
                        const uint32_t *callees, size_t count)
{
    const struct image *image = finder->image;
    uint64_t from = code_address(image, records->from);
    if (holds_two_entries(image, records)) {
        /* This names the caller as a whole, unless the function before it ends in such a call. */
        scan_window(finder, from, finder->entries_only ? 1 : finder->bucket_bytes, false);
        if (!found_call_to(finder, callees, count) ||
            (finder->entries_only &&
             function_calls(finder, image_function_at(image, from), callees[0])))
            finder->found.count = 0;
        return;
    }
    scan_window(finder, from, finder->bucket_bytes, finder->own_address);
    if (finder->found.count > 0)
        return;

    /* Summed profiles may come from runtimes that differ, so one that rounds hides among others. */
    unsigned widest = MAX(alignment_of(from), alignment_of(from - finder->bucket_base));
    scan_window(finder, from, widest, finder->own_address);
    if (!found_call_to(finder, callees, count))
        finder->found.count = 0;
}

static void measure_rounding(struct site_finder *finder, const struct recording *recording)
{
    const struct image *image = finder->image;
    uint64_t absolute = 0, relative = 0;
    if (recording->histograms.count > 0)
        finder->bucket_base = code_address(image, recording->histograms.items[0].low);
    finder->entries_only = true;
    for (size_t i = 0; i < recording->arcs.count && !(absolute & relative & 1); i++) {
        uint64_t from = code_address(image, recording->arcs.items[i].from);
        if (!image_section_at(image, from - 1) && !image_section_at(image, from))
            continue;
        absolute |= from;
        relative |= from - finder->bucket_base;
    }
    finder->bucket_bytes = MAX(alignment_of(absolute), alignment_of(relative));
    for (size_t i = 0; i < recording->arcs.count && finder->entries_only; i++)
        finder->entries_only = holds_two_entries(image, &recording->arcs.items[i]);
}

/* The right reading finds a direct call to the callee for more records than the wrong one. */
static void vote_on_own_address(struct site_finder *finder, const struct recording *recording,
                                const uint32_t *callees)
{
    int lead = 0;
    size_t step = recording->arcs.count / VOTERS + 1;
    for (size_t i = 0; i < recording->arcs.count; i += step) {
        uint64_t from = code_address(finder->image, recording->arcs.items[i].from);
        scan_window(finder, from, finder->bucket_bytes, true);
        lead += found_call_to(finder, &callees[i], 1);
        scan_window(finder, from, finder->bucket_bytes, false);
        lead -= found_call_to(finder, &callees[i], 1);
    }
    finder->own_address = lead > 0;
}

void site_finder_init(struct site_finder *finder, const struct image *image,
                      struct call_index *calls, const struct recording *recording,
                      const uint32_t *callees)
{
    *finder = (struct site_finder){.image = image, .calls = calls};
    measure_rounding(finder, recording);
    vote_on_own_address(finder, recording, callees);
}

void site_finder_deinit(struct site_finder *finder)
{
    free(finder->found.items);
}
