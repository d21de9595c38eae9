/* From arc records and the code's own calls to arcs between functions. */
#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/attribute/repair/routes.h"
#include "src/attribute/stages.h"

/* Callees come in no order, so each is fetched into the cache this many records early. */
enum { LOOK_AHEAD = 12 };

static void add_arc(struct analysis *analysis, const struct analysis_options *options,
                    struct site_arc made)
{
    *ARRAY_PUSH(&analysis->arcs) = made.arc;
    if (options->keep_addresses)
        *ARRAY_PUSH(&analysis->sites) = made;
}

static struct site_arc recorded_call(const struct recording *recording, size_t index,
                                     struct site site)
{
    return (struct site_arc){site.address,
                             {.count = recording->arcs.items[index].count,
                              .caller = site.caller,
                              .callee = site.callee,
                              .rank = index,
                              .kind = ARC_CALL,
                              .origin = ORIGIN_PROFILE}};
}

static void add_as_recorded(struct analysis *analysis, const struct analysis_options *options,
                            const uint32_t *callees)
{
    const struct image *image = analysis->image;
    for (size_t i = 0; i < analysis->recording->arcs.count; i++) {
        uint64_t from = code_address(image, analysis->recording->arcs.items[i].from);
        struct site site = {from, image_function_at(image, from), callees[i]};
        add_arc(analysis, options, recorded_call(analysis->recording, i, site));
    }
}

static void add_repaired(struct analysis *analysis, const struct analysis_options *options,
                         const uint32_t *callees)
{
    const struct image *image = analysis->image;
    const struct recording *recording = analysis->recording;
    const struct recorded_arc *records = recording->arcs.items;
    bool *recorded = NEW_ZEROED(bool, image->function_count);
    for (size_t i = 0; i < recording->arcs.count; i++)
        recorded[callees[i]] = true;
    struct site_finder finder;
    struct router router;
    site_finder_init(&finder, image, analysis->calls, recording, callees);
    router_init(&router, image, analysis->calls, recorded, !recording->calls_incomplete);

    for (size_t first = 0, end = 0; first < recording->arcs.count; first = end) {
        uint64_t from = code_address(image, records[first].from);
        while (end < recording->arcs.count && code_address(image, records[end].from) == from)
            end++;
        size_t count = end - first;
        __builtin_prefetch(
            &image->functions[callees[MIN(end + LOOK_AHEAD, recording->arcs.count - 1)]]);
        site_finder_search(&finder, records + first, callees + first, count);
        const struct site *sites = finder.found.items;
        if (count == 1 && finder.found.count == 1 && sites->callee == callees[first]) {
            add_arc(analysis, options, recorded_call(recording, first, *sites));
            continue;
        }
        router_route(&router, &(struct record_group){records + first, callees + first, count, first,
                                                     sites, finder.found.count});
        for (size_t i = 0; i < router.arcs.count; i++)
            add_arc(analysis, options, router.arcs.items[i]);
    }
    router_deinit(&router);
    site_finder_deinit(&finder);
    free(recorded);
}

static void add_static(struct analysis *analysis, const struct analysis_options *options)
{
    static const uint8_t kinds[] = {[CALL_DIRECT] = ARC_CALL,
                                    [CALL_TAIL] = ARC_TAIL,
                                    [CALL_INDIRECT] = ARC_INDIRECT,
                                    [CALL_INDIRECT_TAIL] = ARC_INDIRECT};
    uint32_t rank = analysis->recording->arcs.count;
    for (uint32_t extent = 0; extent < analysis->image->extent_count; extent++) {
        struct static_calls made = call_index_of_extent(analysis->calls, extent);
        for (size_t i = 0; i < made.count; i++)
            add_arc(analysis, options,
                    (struct site_arc){made.items[i].address,
                                      {.caller = analysis->image->extents[extent].function,
                                       .callee = made.items[i].callee,
                                       .rank = rank++,
                                       .kind = kinds[made.items[i].kind],
                                       .origin = ORIGIN_STATIC}});
    }
}

/* A pair is described by the most direct evidence for it, and counts as inferred if any of its
   calls were. */
static void absorb(struct arc *into, const struct arc *arc)
{
    bool was_static = into->origin == ORIGIN_STATIC, is_static = arc->origin == ORIGIN_STATIC;
    if (was_static == is_static) {
        into->kind = MIN(into->kind, arc->kind);
        into->origin = MAX(into->origin, arc->origin);
    } else if (was_static) {
        into->kind = arc->kind;
        into->origin = arc->origin;
    }
    into->rank = MIN(into->rank, arc->rank);
    into->count = MIN(arc->count, UINT64_MAX - into->count) + into->count;
}

static void merge_arcs(struct analysis *analysis)
{
    struct arc *arcs = analysis->arcs.items;
    size_t count = analysis->arcs.count, kept = 0;
    SORT_BY(arcs, count, caller);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && arcs[end].caller == arcs[first].caller)
            end++;
        SORT_BY(arcs + first, end - first, callee);
        arcs[kept++] = arcs[first];
        for (size_t i = first + 1; i < end; i++) {
            if (arcs[i].callee == arcs[kept - 1].callee)
                absorb(&arcs[kept - 1], &arcs[i]);
            else
                arcs[kept++] = arcs[i];
        }
    }
    analysis->arcs.count = kept;
}

static void merge_sites(struct analysis *analysis)
{
    struct site_arc *sites = analysis->sites.items;
    size_t kept = 0;
    SORT_BY(sites, analysis->sites.count, arc.callee);
    SORT_BY(sites, analysis->sites.count, address);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        if (kept > 0 && sites[kept - 1].address == sites[i].address &&
            sites[kept - 1].arc.callee == sites[i].arc.callee)
            absorb(&sites[kept - 1].arc, &sites[i].arc);
        else
            sites[kept++] = sites[i];
    }
    analysis->sites.count = kept;
}

void attribute_arcs(struct analysis *analysis, const struct analysis_options *options)
{
    const struct image *image = analysis->image;
    const struct recording *recording = analysis->recording;
    uint32_t *callees = NEW_ARRAY(uint32_t, recording->arcs.count);
    const struct recorded_arc *records = recording->arcs.items;
    for (size_t i = 0; i < recording->arcs.count; i++) {
        callees[i] = image_function_at(image, code_address(image, records[i].self));
    }

    ARRAY_RESERVE(&analysis->arcs, recording->arcs.count);
    if (options->as_recorded || !image->isa)
        add_as_recorded(analysis, options, callees);
    else
        add_repaired(analysis, options, callees);
    free(callees);
    if (options->static_arcs)
        add_static(analysis, options);
    merge_arcs(analysis);
    merge_sites(analysis);
}
