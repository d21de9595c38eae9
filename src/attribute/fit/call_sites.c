/* Whether each recorded call site is a call that can reach its callee. An edit that leaves every
   function's entry in place still moves the calls after it. */
#include "src/attribute/fit/proofs.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/program/hooks.h"
#include "src/attribute/repair/sites.h"

#include <inttypes.h>

enum {
    MOST_SITES_CHECKED = 8192,
    MOST_JUMPS_FOLLOWED = 32,
    STEP_BACK_BYTES = 4, /* the most that runtimes take off a return address */
    NEARBY_BYTES = 1024,
    ENTRY_BYTES = 8, /* generators name a caller by an address this near its entry */
};

/* False only if the code shows that a call to `first` cannot enter `callee` by tail calls. */
static bool may_lead_to(const struct pairing *pairing, uint32_t first, uint32_t callee)
{
    const struct image *image = pairing->image;
    uint32_t reached[MOST_JUMPS_FOLLOWED] = {first};
    for (size_t next = 0, count = 1; next < count; next++) {
        uint32_t extent = image->functions[reached[next]].extent;
        if (reached[next] == callee || extent == NO_INDEX)
            return true;
        for (; extent != NO_INDEX; extent = image->extents[extent].next) {
            struct static_calls made = call_index_of_extent(pairing->calls, extent);
            for (size_t i = 0; i < made.count; i++) {
                if (count == MOST_JUMPS_FOLLOWED)
                    return true;
                if (call_is_tail(&made.items[i]))
                    reached[count++] = made.items[i].callee;
            }
        }
    }
    return false;
}

static bool found_way_to(const struct pairing *pairing, const struct site_finder *finder,
                         uint32_t callee)
{
    for (size_t i = 0; i < finder->found.count; i++)
        if (may_lead_to(pairing, finder->found.items[i].callee, callee))
            return true;
    return false;
}

static bool is_explained(const struct pairing *pairing, struct site_finder *finder, uint64_t from,
                         uint32_t callee)
{
    site_finder_scan(
        finder, from,
        MAX(finder->bucket_bytes + STEP_BACK_BYTES, site_finder_widest_bucket(finder, from)),
        false);
    if (found_way_to(pairing, finder, callee))
        return true;
    site_finder_scan(finder, from, finder->bucket_bytes, true);
    return found_way_to(pairing, finder, callee);
}

/* An interrupt handler or a task has no call site either, but then nothing nearby calls it. */
static bool is_called_nearby(struct site_finder *finder, uint64_t from, uint32_t callee)
{
    site_finder_scan(finder, from - MIN(from, NEARBY_BYTES), 2 * NEARBY_BYTES, false);
    return site_finder_found_call_to(finder, callee);
}

/* Code without a symbol is not scanned, so its calls do not show. */
static bool is_inside_scanned_code(const struct site_finder *finder, uint64_t from)
{
    const struct image *image = finder->image;
    uint32_t extent = image_extent_at(image, from);
    return extent != NO_INDEX && from - image->extents[extent].start > ENTRY_BYTES &&
           image_extent_at(image, from + finder->bucket_bytes - 1) != NO_INDEX;
}

char *reason_from_call_sites(const struct pairing *pairing)
{
    const struct image *image = pairing->image;
    const struct recording *recording = pairing->recording;
    if (!pairing->hooks_visible || image->stripped)
        return NULL;
    struct site_finder finder;
    site_finder_init(&finder, image, pairing->calls, recording);
    size_t explained = 0, moved = 0, at_other_calls = 0;
    size_t step = recording->arcs.count / MOST_SITES_CHECKED + 1;
    struct site example = {0};
    for (size_t i = 0; i < recording->arcs.count; i += step) {
        uint64_t from = code_address(image, recording->arcs.items[i].from);
        uint64_t self = code_address(image, recording->arcs.items[i].self);
        uint32_t callee = image_function_at(image, self);
        if (!hook_call_at(image, pairing->calls, self))
            continue;
        if (is_explained(pairing, &finder, from, callee)) {
            explained++;
        } else if (is_inside_scanned_code(&finder, from) &&
                   is_called_nearby(&finder, from, callee)) {
            if (moved++ == 0)
                example = (struct site){from, image_function_at(image, from), callee};
            site_finder_scan(&finder, from, 1, finder.own_address);
            at_other_calls += finder.found.count;
        }
    }
    site_finder_deinit(&finder);
    /* A generator may hit the calls to mcount by luck, but then it misses most call sites. */
    bool is_real = recording->sources.items[0].linked_runtime ||
                   2 * (explained + at_other_calls) >= explained + moved;
    if (moved == 0 || !is_real)
        return NULL;
    return text_format("%zu of the %zu call sites checked have moved; there is no call to %s at "
                       "0x%" PRIx64 " in %s",
                       moved, explained + moved, image_name(image, example.callee), example.address,
                       image_name(image, example.caller));
}
