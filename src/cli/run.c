/* The run from top to bottom. */
#include "run.h"

#include "cli.h"

#include <stdio.h>

enum { EXIT_OVER_BUDGET = 2 };

static struct error *analyse(struct run *run)
{
    struct options *options = run->options;
    unsigned needs = run_needs(run);
    run->context = (struct report_context){
        .image = run->image,
        .recording = &run->recording,
        .options = &options->report,
        .notices = &run->notices,
        .with_flat = options->wanted[REPORT_FLAT],
        .with_graph = options->wanted[REPORT_GRAPH],
    };
    if (!needs)
        return NULL;
    struct error *error = selection_create(&run->selection, run->image, options->symspecs.items,
                                           options->symspecs.count);
    if (error)
        return error;
    run->context.selection = run->selection;

    progress_enter(&run->progress, "attributing calls and samples", 1, 1);
    options->analysis.keep_addresses = needs & NEEDS_ADDRESSES;
    analysis_init(&run->analysis, run->image, run->calls, &run->recording, &options->analysis);
    analysis_assess(&run->analysis, &run->notices);
    run->context.analysis = &run->analysis;

    if (needs & NEEDS_GRAPH) {
        progress_enter(&run->progress, "propagating time", 1, 1);
        graph_init(&run->graph, &run->analysis, run->selection);
        run->context.graph = &run->graph;
    }
    return NULL;
}

static void run_deinit(struct run *run)
{
    if (run->context.graph)
        graph_deinit(&run->graph);
    analysis_deinit(&run->analysis);
    if (run->selection)
        selection_destroy(run->selection);
    recording_deinit(&run->recording);
    call_index_destroy(run->calls);
    image_destroy(run->image);
    notices_deinit(&run->notices);
}

static struct error *report(struct options *options, bool *over_budget)
{
    static struct error *(*const stages[])(struct run *) = {
        run_load_image, run_load_profiles, run_plan, analyse, run_write,
    };
    struct run run = {.options = options};
    struct error *error = NULL;
    progress_start(&run.progress, options->trace);
    for (size_t i = 0; i < COUNT_OF(stages) && !error; i++)
        error = stages[i](&run);
    progress_enter(&run.progress, "finishing", 1, 1);
    progress_stop(&run.progress);
    run_show_notices(&run);
    *over_budget = run.context.over_budget;
    run_deinit(&run);
    return error;
}

static struct error *answer(const struct options *options)
{
    struct output output;
    struct error *error = output_open(&output, NULL);
    if (error)
        return error;
    options->answer(&output);
    return output_close(&output);
}

int cli_main(int argc, char **argv)
{
    struct options options;
    bool over_budget = false;
    struct error *error = options_parse(&options, argc, argv);
    if (!error)
        error = options.answer ? answer(&options) : report(&options, &over_budget);
    options_deinit(&options);
    if (!error)
        return over_budget ? EXIT_OVER_BUDGET : EXIT_SUCCESS;

    fprintf(stderr, "%s: %s\n", PACKAGE_NAME, error->message);
    if (error->hint)
        fprintf(stderr, "%s: %s\n", PACKAGE_NAME, error->hint);
    error_destroy(error);
    return EXIT_FAILURE;
}
