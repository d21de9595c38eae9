/* --dump-arcs: one tab-separated row per caller and callee, for scripts. */
#include "nios-gprof/report/report.h"

static void put_field(struct output *output, const char *text)
{
    put_string(output, text);
    put_char(output, '\t');
}

static void put_address(struct output *output, const struct function *function, char end)
{
    if (function->flags & FUNCTION_PSEUDO)
        put_char(output, '-');
    else
        put_hex(output, function->address);
    put_char(output, end);
}

/* In a trace, the call has gone to the function behind the stub, and this arc only bears time. */
static bool enters_stub(const struct costs *costs, const struct arc *arc)
{
    const struct function *callee = &costs->image->functions[arc->callee];
    return costs->exact && arc->count == 0 && !(callee->flags & FUNCTION_PSEUDO) &&
           call_index_destination(costs->calls, callee->address) != arc->callee;
}

static struct error *write_arcs(struct report_context *context, struct output *output)
{
    const struct image *image = context->image;
    const struct graph *filtered = context->graph;
    const struct arc *arcs = filtered ? filtered->arcs : context->costs->arcs.items;
    size_t count = filtered ? filtered->arc_count : context->costs->arcs.count;
    put_string(output, "caller\tcallee\tcount\tkind\torigin\tcaller_address\tcallee_address\n");
    for (size_t i = 0; i < count; i++) {
        if (enters_stub(context->costs, &arcs[i]))
            continue;
        put_field(output, image_name(image, arcs[i].caller));
        put_field(output, image_name(image, arcs[i].callee));
        put_uint(output, arcs[i].count, 0);
        put_char(output, '\t');
        put_field(output, arc_kind_name(&arcs[i]));
        put_field(output, arc_origin_name(&arcs[i]));
        put_address(output, &image->functions[arcs[i].caller], '\t');
        put_address(output, &image->functions[arcs[i].callee], '\n');
    }
    return NULL;
}

const struct report report_arcs = {.name = "arcs", .needs = NEEDS_COSTS, .write = write_arcs};
