/* --baseline: what changed since an earlier JSON export, and whether that is within a budget. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "src/report/export/json/json_reader.h"

#include <math.h>

enum { TIME_WIDTH = 10, PERCENT_WIDTH = 8, VERDICT_WIDTH = 6, CALLS_WIDTH = 12 };

struct table {
    struct output *output;
    bool timed; /* both runs have samples */
    int decimals;
};

static struct error *check_comparable(const struct run *before, const struct run *after,
                                      const struct report_options *options)
{
    const char *path = options->baseline;
    if (before->filtered && !after->filtered)
        return error_with_hint(error_create("%s: symspecs left functions out of it", path),
                               "give the same symspecs now, or export the baseline without them");
    if (options->fail_above >= 0 && (!before->rate || !after->rate))
        return error_with_hint(error_create("%s: %s has no samples, so no budget can be checked",
                                            path, before->rate ? "the new profile" : "it"),
                               "leave out --fail-above to compare the calls alone");
    if (!before->rate || !after->rate || strcmp(before->unit, after->unit) == 0)
        return NULL;
    struct error *error = error_create("%s: it is in %s, and the new profile is in %s", path,
                                       before->unit, after->unit);
    if (strcmp(before->unit, "samples") == 0)
        return error_with_hint(error, "export the baseline again with --rate");
    if (strcmp(after->unit, "samples") == 0)
        return error_with_hint(error, "give the new profile's rate with --rate");
    return error;
}

static const char *verdict(const struct change *change)
{
    if (change->over_budget)
        return "OVER";
    if (change->beyond_noise)
        return change->time[AFTER] > change->time[BEFORE] ? "grew" : "shrank";
    return change->time[AFTER] == change->time[BEFORE] ? "same" : "noise";
}

static void put_times(const struct table *table, const struct change *change)
{
    struct output *output = table->output;
    double before = change->time[BEFORE], after = change->time[AFTER];
    put_format(output, "%*.*f %*.*f %+*.*f ", TIME_WIDTH, table->decimals, before, TIME_WIDTH,
               table->decimals, after, TIME_WIDTH, table->decimals, after - before);
    if (!change->present[BEFORE] || !change->present[AFTER])
        put_padded(output, change->present[AFTER] ? "new" : "gone", PERCENT_WIDTH);
    else if (before > 0)
        put_format(output, "%+*.*f%%", PERCENT_WIDTH - 1, after < 100 * before,
                   100 * (after - before) / before);
    else
        put_padded(output, "-", PERCENT_WIDTH);
    put_string(output, "  ");
    put_padded(output, verdict(change), -VERDICT_WIDTH);
}

static void put_name(struct output *output, const struct change *change)
{
    if (!change->function) {
        put_string(output, "<total>");
        return;
    }
    const char *name = change->function->name, *clone = strstr(name, " [clone .");
    put_bytes(output, name, clone ? (size_t)(clone - name) : image_plain_length(name));
    if (change->by_file)
        put_format(output, " (%s)", change->function->file);
}

static void put_row(const struct table *table, const struct change *change)
{
    if (table->timed)
        put_times(table, change);
    for (int side = BEFORE; side <= AFTER; side++) {
        put_char(table->output, ' ');
        put_uint(table->output, change->calls[side], CALLS_WIDTH);
    }
    put_string(table->output, "  ");
    put_name(table->output, change);
    put_char(table->output, '\n');
}

static void put_table(const struct table *table, const struct comparison *comparison)
{
    struct output *output = table->output;
    if (table->timed)
        put_format(output, "%*s %*s %*s %*s  %*s", TIME_WIDTH, "before", TIME_WIDTH, "after",
                   TIME_WIDTH, "change", PERCENT_WIDTH, "%", VERDICT_WIDTH, "");
    put_format(output, " %*s %*s  name\n", CALLS_WIDTH, "calls before", CALLS_WIDTH, "calls after");
    put_row(table, &comparison->total);
    for (size_t i = 0; i < comparison->changes.count; i++)
        put_row(table, &comparison->changes.items[i]);
    if (comparison->changes.count == 0)
        put_string(output, "\nNo function has changed.\n");
    else if (comparison->unchanged > 0)
        put_format(output, "\n%zu other function%s not changed.\n", comparison->unchanged,
                   comparison->unchanged == 1 ? " has" : "s have");
}

/* Returns whether the budget is exceeded. */
static bool put_budget(struct output *output, const struct comparison *comparison, double budget)
{
    size_t functions = 0;
    for (size_t i = 0; i < comparison->changes.count; i++)
        functions += comparison->changes.items[i].over_budget;
    if (functions == 0 && !comparison->total.over_budget) {
        put_format(output, "\nWithin the budget of %g%%.\n", budget);
        return false;
    }
    put_string(output, "\nOver budget: ");
    if (comparison->total.over_budget)
        put_string(output, functions > 0 ? "the total and " : "the total ");
    if (functions > 0)
        put_format(output, "%zu function%s ", functions, functions == 1 ? "" : "s");
    put_format(output, "grew by more than %g%%.\n", budget);
    return true;
}

static void put_comparison(struct report_context *context, struct output *output,
                           const struct run *before, const struct run *after)
{
    const struct report_options *options = context->options;
    struct table table = {output, before->rate && after->rate, 0};
    char *path = text_printable(options->baseline);
    if (context->follows_report)
        put_string(output, "\f\n");
    if (table.timed) {
        table.decimals = (int)fmin(fmax(ceil(log10(fmax(before->rate, after->rate)) - 1e-9), 0), 9);
        put_format(output, "Changes since %s, in self %s:\n\n", path, after->unit);
    } else {
        put_format(output, "Changes since %s, in calls alone, as %s has no samples:\n\n", path,
                   before->rate ? "the new profile" : "it");
    }
    if (before->calls_incomplete)
        notice_add(context->notices, "%s: its call counts are lower bounds", path);
    free(path);

    struct comparison comparison;
    comparison_init(&comparison, before, after, options->fail_above);
    put_table(&table, &comparison);
    if (table.timed && comparison.changes.count > 0 && !options->brief)
        put_format(output,
                   "\nA change is marked as noise if it is within %d standard deviations of the\n"
                   "sampling error. Calls are exact. A function's row includes its clones.\n",
                   NOISE_DEVIATIONS);
    if (options->fail_above >= 0)
        context->over_budget |= put_budget(output, &comparison, options->fail_above);
    comparison_deinit(&comparison);
}

static struct error *write_baseline(struct report_context *context, struct output *output)
{
    struct run before, after;
    struct error *error = json_read_run(&before, context->options->baseline, context->notices);
    if (error)
        return error;
    bool narrowed = selection_is_narrowed(context->selection, FILTER_FLAT) ||
                    selection_is_narrowed(context->selection, FILTER_GRAPH);
    struct function_table functions;
    function_table_init(&functions, context->graph, narrowed);
    run_init(&after, &functions);
    after.narrowed = narrowed;
    function_table_deinit(&functions);

    error = check_comparable(&before, &after, context->options);
    if (!error)
        put_comparison(context, output, &before, &after);
    run_deinit(&before);
    run_deinit(&after);
    return error;
}

const struct report report_baseline = {
    .name = "baseline", .needs = NEEDS_GRAPH, .write = write_baseline};
