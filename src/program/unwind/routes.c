/* Searches go backwards from the function that is running. A pointer is one more node of the graph:
   every jump through one leads to it, and it leads to every function whose address is taken. */
#include "src/program/unwind/routes.h"

#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/inlines.h"
#include "nios-gprof/program/pointer_targets.h"

struct jump {
    uint64_t address;
    uint32_t from;
    uint32_t next; /* to the same function, or NO_INDEX */
};

struct node {
    uint32_t last_jump; /* to here, or NO_INDEX */
    uint32_t call_count;
    const struct static_call *call;
    bool is_pointer_target, is_complete;

    uint32_t search; /* the last one that came here */
    uint32_t toward; /* where it came from */
};

struct known_route {
    uint32_t from, to, first_jump, count;
    bool exists;
};

struct routes {
    const struct image *image;
    struct frame_index *frames;
    struct node *nodes; /* per function */
    ARRAY(struct jump) jumps;

    uint32_t search;
    ARRAY(uint32_t) reached, path;
    struct source_frames inlined;

    ARRAY(struct known_route) known;
    ARRAY(uint64_t) known_jumps;
    struct index_table known_index;
};

static void add_jump(struct routes *routes, uint32_t from, uint32_t to, uint64_t address)
{
    *ARRAY_PUSH(&routes->jumps) = (struct jump){address, from, routes->nodes[to].last_jump};
    routes->nodes[to].last_jump = routes->jumps.count - 1;
}

static void add_calls(struct routes *routes, uint32_t function, struct static_calls calls)
{
    for (size_t i = 0; i < calls.count; i++) {
        const struct static_call *call = &calls.items[i];
        if (call_is_tail(call)) {
            add_jump(routes, function, call->callee, call->address);
        } else {
            routes->nodes[call->callee].call_count++;
            routes->nodes[call->callee].call = call;
        }
    }
}

struct routes *routes_create(const struct image *image, struct call_index *calls,
                             struct frame_index *frames)
{
    struct routes *routes = NEW_ZEROED(struct routes, 1);
    *routes =
        (struct routes){image, frames, .nodes = NEW_ARRAY(struct node, image->function_count)};
    bool *targets = image->isa ? find_taken_addresses(image, calls) : NULL;
    for (uint32_t i = 0; i < image->function_count; i++)
        routes->nodes[i] =
            (struct node){.last_jump = NO_INDEX,
                          .is_pointer_target = i < image->unknown && targets && targets[i]};
    free(targets);
    for (uint32_t i = 0; i < image->extent_count; i++)
        add_calls(routes, image->extents[i].function, call_index_of_extent(calls, i));
    return routes;
}

void routes_destroy(struct routes *routes)
{
    free(routes->nodes);
    free(routes->jumps.items);
    free(routes->reached.items);
    free(routes->path.items);
    free(routes->inlined.items);
    free(routes->known.items);
    free(routes->known_jumps.items);
    index_table_deinit(&routes->known_index);
    free(routes);
}

/* Whether code runs off its end takes an analysis of its paths, so that is asked only at need. */
static void complete_node(struct routes *routes, uint32_t function)
{
    const struct image *image = routes->image;
    uint32_t extent = image->functions[function].extent;
    routes->nodes[function].is_complete = true;
    if (extent == NO_INDEX || extent == 0)
        return;
    const struct extent *before = &image->extents[extent - 1];
    if (frame_of_function(routes->frames, before->function).runs_into ==
        image->extents[extent].start)
        add_jump(routes, before->function, function, before->end - 1);
}

static void reach(struct routes *routes, uint32_t function, uint32_t toward, uint32_t barred)
{
    struct node *node = &routes->nodes[function];
    if (function == barred || node->search == routes->search)
        return;
    node->search = routes->search;
    node->toward = toward;
    *ARRAY_PUSH(&routes->reached) = function;
}

/* Lists in `reached` all that leads to `to` without passing `from` or `barred`. */
static bool search(struct routes *routes, uint32_t from, uint32_t to, uint32_t barred)
{
    routes->search++;
    routes->reached.count = 0;
    reach(routes, to, NO_INDEX, barred);
    for (size_t i = 0; i < routes->reached.count; i++) {
        uint32_t function = routes->reached.items[i];
        const struct node *node = &routes->nodes[function];
        if (function == from)
            continue;
        if (!node->is_complete)
            complete_node(routes, function);
        for (uint32_t jump = node->last_jump; jump != NO_INDEX;
             jump = routes->jumps.items[jump].next)
            reach(routes, routes->jumps.items[jump].from, function, barred);
        if (node->is_pointer_target)
            reach(routes, routes->image->indirect_child, function, barred);
    }
    return from != NO_INDEX && routes->nodes[from].search == routes->search;
}

static bool is_inlined(struct routes *routes, uint64_t address)
{
    image_frames_at(routes->image, address, &routes->inlined);
    return routes->inlined.count > 1;
}

/* Of several jumps that `function` may have taken, one that claims no inlined function for it. */
static uint64_t jump_taken(struct routes *routes, uint32_t function, uint32_t to)
{
    uint64_t address = 0;
    unsigned count = 0;
    search(routes, function, to, NO_INDEX);
    for (size_t i = 0; i < routes->reached.count; i++) {
        uint32_t next = routes->nodes[routes->reached.items[i]].last_jump;
        for (; routes->reached.items[i] != function && next != NO_INDEX;
             next = routes->jumps.items[next].next) {
            const struct jump *jump = &routes->jumps.items[next];
            if (jump->from == function && (count++ == 0 || is_inlined(routes, address)))
                address = jump->address;
        }
    }
    return count > 1 && is_inlined(routes, address) ? routes->image->functions[function].address
                                                    : address;
}

static struct known_route find_route(struct routes *routes, uint32_t from, uint32_t to)
{
    struct known_route route = {from, to, routes->known_jumps.count,
                                .exists = search(routes, from, to, NO_INDEX)};
    routes->path.count = 0;
    for (uint32_t at = from; route.exists && at != to; at = routes->nodes[at].toward)
        *ARRAY_PUSH(&routes->path) = at;
    /* What is on every route is on that one. */
    for (uint32_t inner = to; routes->path.count > 0;) {
        uint32_t function = routes->path.items[--routes->path.count];
        if (function == routes->image->indirect_child || search(routes, from, to, function))
            continue;
        uint64_t address = jump_taken(routes, function, inner);
        *ARRAY_PUSH(&routes->known_jumps) = address;
        route.count++;
        inner = function;
    }
    return route;
}

struct route route_between(struct routes *routes, uint32_t from, uint32_t to)
{
    if (from == to)
        return (struct route){.exists = true};
    struct index_probe probe = index_table_probe(&routes->known_index, hash_pair(from, to));
    uint32_t index;
    while ((index = index_probe_next(&probe)) != NO_INDEX &&
           (routes->known.items[index].from != from || routes->known.items[index].to != to))
        continue;
    if (index == NO_INDEX) {
        index_probe_add(&probe, index = routes->known.count);
        *ARRAY_PUSH(&routes->known) = find_route(routes, from, to);
    }
    const struct known_route *route = &routes->known.items[index];
    return (struct route){route->count ? routes->known_jumps.items + route->first_jump : NULL,
                          route->count, route->exists};
}

struct origin route_origin(struct routes *routes, uint32_t function)
{
    struct origin origin = {0};
    unsigned starts = 0;
    search(routes, NO_INDEX, function, routes->image->indirect_child);
    for (size_t i = 0; i < routes->reached.count; i++) {
        const struct node *node = &routes->nodes[routes->reached.items[i]];
        origin.call_count += node->call_count;
        origin.call = node->call ? node->call : origin.call;
        origin.by_pointer |= node->is_pointer_target;
        if (node->is_pointer_target || (node->last_jump == NO_INDEX && node->call_count == 0)) {
            origin.first = routes->reached.items[i];
            starts++;
        }
    }
    if (starts != 1)
        origin.first = function;
    return origin;
}
