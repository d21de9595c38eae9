/* A suggested order of the object files on the linker's command line. */
#include "nios-gprof/base/sort.h"
#include "src/report/gprof/order/object_map.h"
#include "src/report/gprof/order/placement.h"
#include "src/report/gprof/style.h"

static void add_links(struct placement *placement, const struct graph *graph,
                      const uint32_t *object_of)
{
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[i];
        struct link link = {arc->count, object_of[arc->caller], object_of[arc->callee]};
        if (link.caller != NO_INDEX && link.callee != NO_INDEX && link.caller != link.callee)
            *ARRAY_PUSH(&placement->links) = link;
    }
    struct link *links = placement->links.items;
    SORT_BY(links, placement->links.count, callee);
    SORT_BY(links, placement->links.count, caller);
    size_t kept = 0;
    for (size_t i = 0; i < placement->links.count; i++) {
        if (kept > 0 && links[kept - 1].caller == links[i].caller &&
            links[kept - 1].callee == links[i].callee)
            links[kept - 1].count += links[i].count;
        else
            links[kept++] = links[i];
    }
    placement->links.count = kept;
    placement_sort_links(placement);
}

/* Chains, then the other objects with code as they are linked now, then those without. */
static struct error *write_file_order(struct report_context *context, struct output *output)
{
    struct object_map map;
    struct error *error = object_map_read(&map, context->image, context->options->object_map);
    if (error)
        return error;
    struct placement placement;
    placement_init(&placement, map.objects.count);
    add_links(&placement, context->graph, map.object_of);
    placement_add_chains(&placement);
    for (uint32_t function = 0; function < context->image->function_count; function++)
        if (map.object_of[function] != NO_INDEX)
            placement_add(&placement, map.object_of[function]);
    for (uint32_t object = 0; object < map.objects.count; object++)
        placement_add(&placement, object);

    for (size_t i = 0; i < placement.order.count; i++) {
        put_printable(output, map.objects.items[placement.order.items[i]]);
        put_char(output, '\n');
    }
    placement_deinit(&placement);
    object_map_deinit(&map);
    return NULL;
}

const struct report report_file_order = {
    .name = "file-order", .needs = NEEDS_GRAPH, .write = write_file_order};
