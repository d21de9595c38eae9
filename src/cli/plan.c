/* Chooses the reports and where each goes. */
#include "run.h"

static const char *const report_names[TEXT_REPORT_COUNT] = {
    [REPORT_INFO] = "info",
    [REPORT_TOP] = "top",
    [REPORT_TREE] = "tree",
    [REPORT_CALLERS] = "callers",
    [REPORT_FLAT] = "flat",
    [REPORT_GRAPH] = "graph",
    [REPORT_COUNTS] = "counts",
    [REPORT_SOURCE] = "source",
    [REPORT_FUNCTION_ORDER] = "function-order",
    [REPORT_FILE_ORDER] = "file-order",
    [REPORT_DISASSEMBLY] = "disassembly",
    [REPORT_STACK_USAGE] = "stack-usage",
    [REPORT_SIZE] = "size",
    [REPORT_BASELINE] = "baseline",
};

bool options_want_only_info(const struct options *options)
{
    return options->wanted[REPORT_INFO] && !options->save_path &&
           options_count_requests(options) == 1;
}

static void want_defaults(struct run *run)
{
    const struct recording *recording = &run->recording;
    bool has_samples = recording->histograms.count > 0 || recording->stacks.frames.count > 0;
    bool has_calls = recording->arcs.count > 0 || recording->stacks.has_callers ||
                     run->options->costs.static_arcs;
    /* -l and -T speak of GNU's reports, and would do nothing in the others. */
    bool asks_for_gnu = run->options->report.by_line || run->options->report.traditional;
    if (!asks_for_gnu && (recording->stacks.has_callers || recording->stacks.contexts.count > 1 ||
                          run->options->attach)) {
        run->wanted[REPORT_TOP] = true;
        run->wanted[REPORT_TREE] = recording->stacks.has_callers;
    } else {
        run->wanted[REPORT_FLAT] = has_samples;
        run->wanted[REPORT_GRAPH] = has_calls;
        run->wanted[REPORT_COUNTS] = !has_samples && !has_calls;
    }
    for (size_t i = 0; i < TEXT_REPORT_COUNT; i++)
        run->wanted[i] &= !run->options->mentioned[i];
}

/* Finds out now, and not after an hour of sampling. */
static struct error *check_output(const struct options *options, const char *path,
                                  bool may_be_profile)
{
    struct error *error = protect_inputs(options, path, may_be_profile);
    return error || !path ? error : output_check(path);
}

static struct error *refuse_sum(const struct run *run)
{
    return error_with_hint(
        error_create("%s: a gmon file cannot hold stacks or single samples", run->sum_path),
        "use --save=FILE in place of -s");
}

struct error *run_plan_outputs(struct run *run)
{
    const struct options *options = run->options;
    bool exports = options->dump_arcs || options->export;
    bool sum_takes_output =
        options->sum && options->output_path && options_count_requests(options) == 1;
    if (options->sum)
        run->sum_path = sum_takes_output ? options->output_path : "gmon.sum";
    if (options->sum && options->attach)
        return refuse_sum(run);
    if (!sum_takes_output)
        (exports ? &run->export : &run->text)->path = options->output_path;
    if (options->save_path && options->output_path &&
        output_paths_meet(options->save_path, options->output_path))
        return error_create("%s: -o and --save cannot share a file", options->save_path);

    /* A running total is the one input that is meant to be replaced. */
    struct error *error = check_output(options, options->output_path, false);
    if (!error)
        error = check_output(options, options->save_path, false);
    return error ? error : check_output(options, run->sum_path, true);
}

struct error *run_plan_reports(struct run *run)
{
    const struct options *options = run->options;
    if (options->sum && run->recording.stacks.frames.count > 0)
        return refuse_sum(run);
    memcpy(run->wanted, options->wanted, sizeof run->wanted);
    if (options_count_requests(options) == 0)
        want_defaults(run);

    /* An export replaces the text reports, whose options then only filter it. */
    const struct report *export = options->dump_arcs ? report_named("arcs") : options->export;
    if (export)
        run->export.reports[run->export.count++] = export;
    for (size_t i = 0; i < TEXT_REPORT_COUNT; i++)
        if (run->wanted[i] && (!export || i == REPORT_BASELINE))
            run->text.reports[run->text.count++] = report_named(report_names[i]);
    return NULL;
}

unsigned run_needs(const struct run *run)
{
    unsigned needs = 0;
    for (size_t i = 0; i < run->export.count; i++)
        needs |= run->export.reports[i]->needs;
    for (size_t i = 0; i < run->text.count; i++)
        needs |= run->text.reports[i]->needs;
    if (run->wanted[REPORT_STACK_USAGE] && !run->options->no_profile)
        needs |= NEEDS_COSTS;
    if (needs && run->options->report.by_line)
        needs |= NEEDS_ADDRESSES;
    /* Filters on arcs take effect in the graph. */
    if (needs && run->options->symspecs.count > 0)
        needs |= NEEDS_GRAPH;
    return needs;
}
