/* The run from top to bottom. */
#include "run.h"

#include "cli.h"

#include <stdio.h>

enum { EXIT_OVER_BUDGET = 2 };

static struct error *analyse(struct run *run)
{
    progress_enter(&run->progress, "attributing calls and samples", 1, 1);
    figures_init(&run->figures, run, &run->recording, run_needs(run), &run->notices);
    const struct costs *costs = run->figures.context.costs;
    struct error *error = costs ? costs_check_task(costs, run->options->report.task) : NULL;
    if (!error && run->wanted[REPORT_STACK_USAGE])
        error = figures_add_stack_usage(&run->figures, run);
    return error;
}

static void run_deinit(struct run *run)
{
    figures_deinit(&run->figures);
    if (run->selection)
        selection_destroy(run->selection);
    recording_deinit(&run->recording);
    call_index_destroy(run->calls);
    image_destroy(run->image);
    notices_deinit(&run->notices);
}

static struct error *report(const struct options *options, bool *over_budget)
{
    static struct error *(*const stages[])(struct run *) = {
        run_plan_outputs, run_load_image, run_load_profiles, run_save,
        run_plan_reports, analyse,        run_write,
    };
    struct run run = {.options = options};
    struct error *error = NULL;
    progress_start(&run.progress, options->trace);
    for (size_t i = 0; i < COUNT_OF(stages) && !error; i++)
        error = stages[i](&run);
    progress_enter(&run.progress, "finishing", 1, 1);
    progress_stop(&run.progress);
    run_show_notices(&run);
    *over_budget = run.figures.context.over_budget;
    run_deinit(&run);
    return error_first(error, run.source_error);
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
