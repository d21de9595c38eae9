/* From arc records and the code's own calls to arcs between functions. */
#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/attribute/repair/routes.h"

struct arc_maker {
    const struct image *image;
    struct call_index *calls;
    const struct recording *recording;
    struct arcs *arcs;
    struct site_arcs *sites;           /* may be NULL */
    bool *recorded;                    /* per function: it is the callee of a record met so far */
    ARRAY(struct call_record) records; /* of the group at hand */
};

static void add_arc(struct arc_maker *maker, struct site_arc made)
{
    *ARRAY_PUSH(maker->arcs) = made.arc;
    if (maker->sites)
        *ARRAY_PUSH(maker->sites) = made;
}

static void add_as_recorded(struct arc_maker *maker)
{
    const struct image *image = maker->image;
    for (size_t i = 0; i < maker->recording->arcs.count; i++) {
        const struct recorded_arc *record = &maker->recording->arcs.items[i];
        struct arc arc = {record->count,
                          recorded_caller(image, record->from),
                          image_function_at(image, code_address(image, record->self)),
                          i,
                          ARC_CALL,
                          ORIGIN_PROFILE};
        add_arc(maker, (struct site_arc){code_address(image, record->from), arc});
    }
}

/* A function that was inlined after it got its call to mcount, as with clang -flto, still makes
   that call, with the return address of the function that it now lies in. So it shows as a second
   record of that callee, at a later call to mcount, and is no call of it. */
static bool is_inlined_entry(const struct arc_maker *maker, const struct call_record *record)
{
    const struct image *image = maker->image;
    const struct call_record *before =
        maker->records.count ? &maker->records.items[maker->records.count - 1] : NULL;
    bool follows_own = before && before->extent == record->extent;
    if (record->extent == NO_INDEX || image->stripped ||
        (!follows_own && !image->extents[record->extent].is_cold))
        return false;
    const struct static_call *hook = hook_call_at(image, maker->calls, record->self);
    if (!hook || image->extents[record->extent].is_cold)
        return hook;
    const struct static_call *earlier = hook_call_at(image, maker->calls, before->self);
    return earlier && earlier != hook;
}

/* Looks up the records from `*next` on that share its caller address, and moves past them. */
static struct record_group gather_group(struct arc_maker *maker, size_t *next)
{
    const struct image *image = maker->image;
    const struct recorded_arc *arcs = maker->recording->arcs.items;
    size_t first = *next, end = first;
    uint64_t from = code_address(image, arcs[first].from);
    maker->records.count = 0;
    for (; end < maker->recording->arcs.count && code_address(image, arcs[end].from) == from;
         end++) {
        uint64_t self = code_address(image, arcs[end].self);
        uint32_t extent = image_extent_at(image, self);
        uint32_t callee = extent == NO_INDEX ? image->unknown : image->extents[extent].function;
        struct call_record record = {self, arcs[end].count, extent, callee, end};
        maker->recorded[callee] = true;
        if (!is_inlined_entry(maker, &record))
            *ARRAY_PUSH(&maker->records) = record;
    }
    *next = end;
    return (struct record_group){
        .from = arcs[first].from, .records = maker->records.items, .count = maker->records.count};
}

static void add_repaired(struct arc_maker *maker)
{
    const struct image *image = maker->image;
    const struct recording *recording = maker->recording;
    maker->recorded = NEW_ZEROED(bool, image->function_count);
    struct site_finder finder;
    site_finder_init(&finder, image, maker->calls, recording);

    /* A lone record of a direct call is an arc. Routes must wait until all callees are known. */
    ARRAY(size_t) waiting = {0};
    for (size_t next = 0, first = 0; next < recording->arcs.count; first = next) {
        struct record_group group = gather_group(maker, &next);
        struct site site;
        if (group.count == 1 && site_finder_peek(&finder, group.from, group.records, &site))
            add_arc(maker, (struct site_arc){site.address,
                                             {group.records->count, site.caller, site.callee,
                                              group.records->rank, ARC_CALL, ORIGIN_PROFILE}});
        else if (group.count > 0)
            *ARRAY_PUSH(&waiting) = first;
    }

    struct route_graph graph;
    struct site_arcs routed = {0};
    route_graph_init(&graph, image, maker->calls, maker->recorded, !recording->calls_incomplete);
    for (size_t i = 0; i < waiting.count; i++) {
        struct record_group group = gather_group(maker, &waiting.items[i]);
        site_finder_search(&finder, &group);
        routed.count = 0;
        route_group(&graph, &group, &routed);
        for (size_t made = 0; made < routed.count; made++)
            add_arc(maker, routed.items[made]);
    }
    free(waiting.items);
    free(routed.items);
    free(maker->records.items);
    route_graph_deinit(&graph);
    site_finder_deinit(&finder);
    free(maker->recorded);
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
    struct arc_maker maker = {image, calls, recording, arcs, .sites = sites};
    ARRAY_RESERVE(arcs, recording->arcs.count);
    if (options.as_recorded || !image->isa)
        add_as_recorded(&maker);
    else
        add_repaired(&maker);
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
