/* From arc records and the code's own calls to arcs between functions. */
#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/attribute/repair/routes.h"

struct arc_maker {
    const struct image *image;
    struct call_index *calls;
    const struct recording *recording;
    struct arcs *arcs;
    struct site_arcs *sites; /* may be NULL */
};

static void add_arc(struct arc_maker *maker, struct site_arc made)
{
    *ARRAY_PUSH(maker->arcs) = made.arc;
    if (maker->sites)
        *ARRAY_PUSH(maker->sites) = made;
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

static void add_as_recorded(struct arc_maker *maker, const uint32_t *callees)
{
    const struct image *image = maker->image;
    for (size_t i = 0; i < maker->recording->arcs.count; i++) {
        uint64_t from = code_address(image, maker->recording->arcs.items[i].from);
        struct site site = {from, image_function_at(image, from), callees[i]};
        add_arc(maker, recorded_call(maker->recording, i, site));
    }
}

static void add_repaired(struct arc_maker *maker, const uint32_t *callees)
{
    const struct image *image = maker->image;
    const struct recording *recording = maker->recording;
    const struct recorded_arc *records = recording->arcs.items;
    bool *recorded = NEW_ZEROED(bool, image->function_count);
    for (size_t i = 0; i < recording->arcs.count; i++)
        recorded[callees[i]] = true;
    struct site_finder finder;
    struct router router;
    site_finder_init(&finder, image, maker->calls, recording, callees);
    router_init(&router, image, maker->calls, recorded, !recording->calls_incomplete);

    for (size_t first = 0, end = 0; first < recording->arcs.count; first = end) {
        uint64_t from = code_address(image, records[first].from);
        while (end < recording->arcs.count && code_address(image, records[end].from) == from)
            end++;
        size_t count = end - first;
        site_finder_search(&finder, records + first, callees + first, count);
        const struct site *sites = finder.found.items;
        if (count == 1 && finder.found.count == 1 && sites->callee == callees[first]) {
            add_arc(maker, recorded_call(recording, first, *sites));
            continue;
        }
        router_route(&router, &(struct record_group){records + first, callees + first, count, first,
                                                     sites, finder.found.count});
        for (size_t i = 0; i < router.arcs.count; i++)
            add_arc(maker, router.arcs.items[i]);
    }
    router_deinit(&router);
    site_finder_deinit(&finder);
    free(recorded);
}

enum arc_kind arc_kind_of(const struct static_call *call)
{
    return call->kind == CALL_DIRECT ? ARC_CALL : call->kind == CALL_TAIL ? ARC_TAIL : ARC_INDIRECT;
}

static void add_static(struct arc_maker *maker)
{
    uint32_t rank = maker->recording->arcs.count;
    for (uint32_t extent = 0; extent < maker->image->extent_count; extent++) {
        struct static_calls made = call_index_of_extent(maker->calls, extent);
        for (size_t i = 0; i < made.count; i++)
            add_arc(maker, (struct site_arc){made.items[i].address,
                                             {.caller = maker->image->extents[extent].function,
                                              .callee = made.items[i].callee,
                                              .rank = rank++,
                                              .kind = arc_kind_of(&made.items[i]),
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

static void merge_arcs(struct arcs *all)
{
    struct arc *arcs = all->items;
    size_t count = all->count, kept = 0;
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
    all->count = kept;
}

static void merge_sites(struct site_arcs *all)
{
    struct site_arc *sites = all->items;
    size_t kept = 0;
    SORT_BY(sites, all->count, arc.callee);
    SORT_BY(sites, all->count, address);
    for (size_t i = 0; i < all->count; i++) {
        if (kept > 0 && sites[kept - 1].address == sites[i].address &&
            sites[kept - 1].arc.callee == sites[i].arc.callee)
            absorb(&sites[kept - 1].arc, &sites[i].arc);
        else
            sites[kept++] = sites[i];
    }
    all->count = kept;
}

void arcs_merge(struct arcs *arcs, struct site_arcs *sites)
{
    merge_arcs(arcs);
    if (sites)
        merge_sites(sites);
}

void arcs_from_recording(const struct image *image, struct call_index *calls,
                         const struct recording *recording, struct arc_options options,
                         struct arcs *arcs, struct site_arcs *sites)
{
    struct arc_maker maker = {image, calls, recording, arcs, sites};
    uint32_t *callees = NEW_ARRAY(uint32_t, recording->arcs.count);
    const struct recorded_arc *records = recording->arcs.items;
    for (size_t i = 0; i < recording->arcs.count; i++)
        callees[i] = image_function_at(image, code_address(image, records[i].self));

    ARRAY_RESERVE(arcs, recording->arcs.count);
    if (options.as_recorded || !image->isa)
        add_as_recorded(&maker, callees);
    else
        add_repaired(&maker, callees);
    free(callees);
    if (options.static_arcs)
        add_static(&maker);
    arcs_merge(arcs, sites);
}

const char *arc_kind_name(const struct arc *arc)
{
    static const char *const names[] = {
        [ARC_CALL] = "call", [ARC_TAIL] = "tail", [ARC_INDIRECT] = "indirect"};
    return names[arc->kind];
}

const char *arc_origin_name(const struct arc *arc)
{
    static const char *const names[] = {
        [ORIGIN_PROFILE] = "profile", [ORIGIN_INFERRED] = "inferred", [ORIGIN_STATIC] = "static"};
    return names[arc->origin];
}
