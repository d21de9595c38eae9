/* Chooses the reports and where each goes. */
#include "run.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const report_names[TEXT_REPORT_COUNT] = {
    [REPORT_INFO] = "info",
    [REPORT_FLAT] = "flat",
    [REPORT_GRAPH] = "graph",
    [REPORT_COUNTS] = "counts",
    [REPORT_SOURCE] = "source",
    [REPORT_FUNCTION_ORDER] = "function-order",
    [REPORT_FILE_ORDER] = "file-order",
    [REPORT_DISASSEMBLY] = "disassembly",
    [REPORT_BASELINE] = "baseline",
};

/* Of any kind, and whether or not it is text. */
static size_t count_requests(const struct options *options)
{
    size_t count = options->sum + options->dump_arcs + (options->export != NULL);
    for (size_t i = 0; i < TEXT_REPORT_COUNT; i++)
        count += options->wanted[i];
    return count;
}

bool options_want_only_info(const struct options *options)
{
    return options->wanted[REPORT_INFO] && count_requests(options) == 1;
}

static void want_defaults(struct options *options, const struct recording *recording)
{
    bool has_samples = recording->histograms.count > 0;
    bool has_calls = recording->arcs.count > 0 || options->analysis.static_arcs;
    options->wanted[REPORT_FLAT] = has_samples;
    options->wanted[REPORT_GRAPH] = has_calls;
    options->wanted[REPORT_COUNTS] = !has_samples && !has_calls;
    for (size_t i = 0; i < TEXT_REPORT_COUNT; i++)
        options->wanted[i] &= !options->mentioned[i];
}

static bool is_file(const char *path, const struct stat *file)
{
    struct stat status;
    return path &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
           status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

static struct error *protect_inputs(const struct options *options, const char *path,
                                    bool may_be_profile)
{
    struct stat file;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    bool is_input =
        is_file(options->image_path, &file) || is_file(options->image.symbol_file, &file) ||
        is_file(options->report.object_map, &file) || is_file(options->report.baseline, &file);
    for (size_t i = 0; i < options->profile_paths.count && !may_be_profile; i++)
        is_input |= is_file(options->profile_paths.items[i], &file);
    for (size_t i = 0; i < options->argument_files.count; i++)
        is_input |= is_file(options->argument_files.items[i], &file);
    if (!is_input)
        return NULL;
    return error_with_hint(error_create("%s: will not overwrite an input", path),
                           "name another file with -o");
}

struct error *run_plan(struct run *run)
{
    struct options *options = run->options;
    if (count_requests(options) == 0)
        want_defaults(options, &run->recording);

    /* An export replaces the text reports, whose options then only filter it. */
    const struct report *export = options->dump_arcs ? report_named("arcs") : options->export;
    if (export)
        run->export.reports[run->export.count++] = export;
    for (size_t i = 0; i < TEXT_REPORT_COUNT; i++)
        if (options->wanted[i] && (!export || i == REPORT_BASELINE))
            run->text.reports[run->text.count++] = report_named(report_names[i]);

    bool sum_takes_output = options->sum && options->output_path && count_requests(options) == 1;
    if (options->sum)
        run->sum_path = sum_takes_output ? options->output_path : "gmon.sum";
    if (!sum_takes_output)
        (export ? &run->export : &run->text)->path = options->output_path;

    /* A running total in gmon.sum is the one input that is meant to be replaced. */
    struct error *error = protect_inputs(options, options->output_path, false);
    return error ? error : protect_inputs(options, run->sum_path, true);
}

unsigned run_needs(const struct run *run)
{
    unsigned needs = 0;
    for (size_t i = 0; i < run->export.count; i++)
        needs |= run->export.reports[i]->needs;
    for (size_t i = 0; i < run->text.count; i++)
        needs |= run->text.reports[i]->needs;
    if (needs && run->options->report.by_line)
        needs |= NEEDS_ADDRESSES;
    /* Filters on arcs take effect in the graph. */
    if (needs && run->options->symspecs.count > 0)
        needs |= NEEDS_GRAPH;
    return needs;
}
