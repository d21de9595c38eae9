/* From a recording to all that its reports share. */
#include "run.h"

#include "nios-gprof/view/idle.h"

#include "nios-gprof/view/names.h"

#include <sys/ioctl.h>

void figures_init(struct figures *figures, struct run *run, const struct recording *recording,
                  unsigned needs, struct notices *notices)
{
    *figures = (struct figures){.options = run->options->report};
    figures->options.no_inline = run->options->image.no_inline;
    figures->context = (struct report_context){
        .image = run->image,
        .recording = recording,
        .selection = run->selection,
        .options = &figures->options,
        .notices = notices,
        .with_flat = run->wanted[REPORT_FLAT],
        .with_size = run->wanted[REPORT_SIZE],
        .with_graph = run->wanted[REPORT_GRAPH],
    };
    if (!needs)
        return;
    struct costs_options options = run->options->costs;
    options.keep_addresses =
        needs & NEEDS_ADDRESSES || idle_needs_addresses(run->image, run->selection);
    options.task = figures->options.task;
    costs_init(&figures->costs, run->image, run->calls, recording, &options);
    costs_assess(&figures->costs, notices);
    figures->context.costs = &figures->costs;

    if (needs & NEEDS_GRAPH) {
        graph_init(&figures->graph, &figures->costs, run->selection, options.as_recorded);
        figures->context.graph = &figures->graph;
    }
}

struct error *figures_add_stack_usage(struct figures *figures, struct run *run)
{
    const struct arcs *arcs = &figures->costs.arcs;
    struct call_pair *seen = NEW_ARRAY(struct call_pair, arcs->count);
    struct stack_inputs inputs = {figures->options.calls_file, seen, 0, is_short_name_of};
    for (size_t i = 0; i < arcs->count; i++)
        if (arcs->items[i].origin != ORIGIN_STATIC)
            seen[inputs.seen_count++] =
                (struct call_pair){arcs->items[i].caller, arcs->items[i].callee};
    struct error *error = stack_usage_init(&figures->stack_usage, run->image, run->calls, &inputs);
    figures->context.stack_usage = &figures->stack_usage;
    free(seen);
    return error;
}

void figures_deinit(struct figures *figures)
{
    stack_usage_deinit(&figures->stack_usage);
    if (figures->context.graph)
        graph_deinit(&figures->graph);
    costs_deinit(&figures->costs);
}

void figures_fit_terminal(struct figures *figures, int terminal)
{
    const char *no_colour = getenv("NO_COLOR");
    figures->options.colour = terminal >= 0 && !(no_colour && *no_colour) && !terminal_is_dumb();
    struct winsize size = {0};
    if (terminal >= 0)
        ioctl(terminal, TIOCGWINSZ, &size);
    figures->options.columns = size.ws_col;
    figures->options.rows = size.ws_row;
}
