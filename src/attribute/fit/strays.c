/* Callee addresses that miss every call to mcount although the profile is this image's. */
#include "src/attribute/fit/proofs.h"

#include "nios-gprof/program/hooks.h"
#include "src/attribute/repair/sites.h"

/* arduino-pico's runtime keeps this many bits of a callee's address and takes the rest from its
   range, so a function in RAM appears to lie in flash. */
enum { KEPT_BITS = 24 };
enum { HITS_PER_STRAY = 16, NEARBY_BYTES = 4096 };

static void sort_arcs_again(struct recording *recording)
{
    recording_shift(recording, 0, sizeof(uint64_t));
}

size_t restore_cut_addresses(const struct pairing *pairing, struct recording *recording)
{
    const struct image *image = pairing->image;
    size_t restored = 0;
    for (size_t i = 0; i < recording->arcs.count; i++) {
        struct recorded_arc *arc = &recording->arcs.items[i];
        uint64_t self = code_address(image, arc->self);
        if (hook_call_at(image, pairing->calls, self))
            continue;
        for (size_t k = 0; k < image->section_count; k++) {
            uint64_t whole = image->sections[k].address >> KEPT_BITS << KEPT_BITS |
                             self % (UINT64_C(1) << KEPT_BITS);
            if (hook_call_at(image, pairing->calls, whole)) {
                arc->self = whole;
                restored++;
                break;
            }
        }
    }
    if (restored > 0)
        sort_arcs_again(recording);
    return restored;
}

/* The call at its site goes to an instrumented function close by, which therefore has moved. */
static bool shows_a_move(const struct pairing *pairing, struct site_finder *finder,
                         struct recorded_arc arc)
{
    const struct image *image = pairing->image;
    site_finder_scan(finder, code_address(image, arc.from), finder->bucket_bytes,
                     finder->own_address);
    for (size_t i = 0; i < finder->found.count; i++) {
        uint32_t callee = finder->found.items[i].callee;
        uint64_t entry = image->functions[callee].address;
        if (MAX(entry, arc.self) - MIN(entry, arc.self) <= NEARBY_BYTES &&
            function_calls_hook(image, pairing->calls, callee))
            return true;
    }
    return false;
}

/* An edit moves all that follows it, so one miss with many hits around it is no edit. */
size_t set_strays_aside(const struct pairing *pairing, const struct findings *findings,
                        struct recording *recording)
{
    const struct image *image = pairing->image;
    uint64_t stray = findings->a_misplaced;
    if (findings->misplaced != 1 || findings->at_hook < HITS_PER_STRAY ||
        !hook_call_at(image, pairing->calls, pairing->selves.items[pairing->selves.count - 1]))
        return 0;
    struct site_finder finder;
    site_finder_init(&finder, image, pairing->calls, recording);
    struct recorded_arc *arcs = recording->arcs.items;
    bool has_moved = false;
    for (size_t i = 0; i < recording->arcs.count && !has_moved; i++)
        has_moved =
            code_address(image, arcs[i].self) == stray && shows_a_move(pairing, &finder, arcs[i]);
    site_finder_deinit(&finder);
    if (has_moved)
        return 0;

    size_t changed = 0;
    for (size_t i = 0; i < recording->arcs.count; i++)
        if (code_address(image, arcs[i].self) == stray) {
            arcs[i].self = UNPLACED_SAMPLES_ADDRESS;
            changed++;
        }
    sort_arcs_again(recording);
    return changed;
}
