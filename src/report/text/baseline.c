/* --baseline: what changed since an earlier JSON export, and whether that is within a budget. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"
#include "src/report/export/json/json_reader.h"
#include "src/report/text/table.h"

#include <math.h>

enum { AMOUNT_WIDTH = 10, PERCENT_WIDTH = 8, VERDICT_WIDTH = 6, CALLS_WIDTH = 12, WHOLE_NAME = 22 };

static const struct {
    const char *title, *total, *item; /* the last two for the verdict */
} wordings[MEASURE_COUNT] = {
    [SELF_TIME] = {NULL, "the total", "function"},
    [CONTEXT_TIME] = {"Tasks and interrupts:", NULL, "context"},
    [TOTAL_TIME] = {"Totals, with callees:", NULL, "function total"},
    [FLASH_BYTES] = {"Flash, in bytes:", "flash", "symbol"},
    [RAM_BYTES] = {"RAM, in bytes:", "RAM", "symbol"},
    [STACK_BYTES] = {"Stack, in bytes:", NULL, "stack"},
};

/* Its columns never move, since scripts read it. */
struct layout {
    struct output *output;
    bool has_amounts, has_calls;
    int decimals;
};

static struct error *check_times(const struct snapshot *before, const struct snapshot *after,
                                 const struct report_options *options)
{
    const char *path = options->baseline;
    if (strcmp(before->task ? before->task : "", after->task ? after->task : "") != 0)
        return error_with_hint(error_create("%s: it is of %s, and the new profile is of %s", path,
                                            before->task ? before->task : "the whole run",
                                            after->task ? after->task : "the whole run"),
                               "give both the same --task, or neither");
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
    if (before->exact || after->exact)
        return error_with_hint(error, "a trace can be compared only with another trace");
    if (strcmp(before->unit, "samples") == 0)
        return error_with_hint(error, "export the baseline again with --rate");
    if (strcmp(after->unit, "samples") == 0)
        return error_with_hint(error, "give the new profile's rate with --rate");
    return error;
}

/* With sizes or stacks to compare, the new build may be an image alone. */
static struct error *check_comparable(struct snapshot *before, struct snapshot *after,
                                      const struct report_options *options)
{
    const char *lacking = after->has[FLASH_BYTES] && !before->has[FLASH_BYTES]   ? "--size"
                          : after->has[STACK_BYTES] && !before->has[STACK_BYTES] ? "--stack-usage"
                                                                                 : NULL;
    if (lacking)
        return error_with_hint(
            error_create("%s: it was exported without %s", options->baseline, lacking),
            "export the baseline again with %s", lacking);
    bool is_of_image = after->has[FLASH_BYTES] || after->has[STACK_BYTES];
    after->has[SELF_TIME] = before->has[SELF_TIME] = !is_of_image || after->has[SELF_TIME];
    return after->has[SELF_TIME] ? check_times(before, after, options) : NULL;
}

static const char *verdict(const struct change *change)
{
    if (change->over_budget)
        return "OVER";
    if (change->amount[AFTER] == change->amount[BEFORE])
        return "same";
    if (!change->beyond_noise)
        return "noise";
    return change->amount[AFTER] > change->amount[BEFORE] ? "grew" : "shrank";
}

static void put_amounts(const struct layout *layout, const struct change *change)
{
    struct output *output = layout->output;
    double before = change->amount[BEFORE], after = change->amount[AFTER];
    put_format(output, "%*.*f %*.*f %+*.*f ", AMOUNT_WIDTH, layout->decimals, before, AMOUNT_WIDTH,
               layout->decimals, after, AMOUNT_WIDTH, layout->decimals, after - before);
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

static void put_row(const struct layout *layout, const struct change *change, const char *name)
{
    struct output *output = layout->output;
    if (layout->has_amounts)
        put_amounts(layout, change);
    for (int side = BEFORE; side <= AFTER && layout->has_calls; side++) {
        put_char(output, ' ');
        put_uint(output, change->calls[side], CALLS_WIDTH);
    }
    put_format(output, "  %s", name);
    if (change->by_file)
        put_format(output, " (%s)", change->item->file);
    if (change->is_minimum[BEFORE] || change->is_minimum[AFTER])
        put_string(output, !change->is_minimum[AFTER]    ? " (now bounded)"
                           : !change->is_minimum[BEFORE] ? " (no longer bounded)"
                                                         : " (at least)");
    put_char(output, '\n');
}

static void put_changes(const struct layout *layout, const struct comparison *comparison)
{
    size_t count = comparison->changes.count;
    char **plain = NEW_ZEROED(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *name = comparison->changes.items[i].item->name,
                   *clone = strstr(name, " [clone .");
        plain[i] = text_format(
            "%.*s", (int)(clone ? (size_t)(clone - name) : image_plain_length(name)), name);
    }
    char **names = short_names_create((const char *const *)plain, count);
    for (size_t i = 0; i < count; i++)
        put_row(layout, &comparison->changes.items[i],
                strlen(plain[i]) > WHOLE_NAME ? names[i] : plain[i]);
    short_names_destroy(names);
    short_names_destroy(plain);
}

static void put_table(const struct layout *layout, const struct comparison *comparison,
                      enum measure measure)
{
    struct output *output = layout->output;
    if (layout->has_amounts)
        put_format(output, "%*s %*s %*s %*s  %*s", AMOUNT_WIDTH, "before", AMOUNT_WIDTH, "after",
                   AMOUNT_WIDTH, "change", PERCENT_WIDTH, "%", VERDICT_WIDTH, "");
    if (layout->has_calls)
        put_format(output, " %*s %*s", CALLS_WIDTH, "calls before", CALLS_WIDTH, "calls after");
    put_string(output, "  name\n");
    if (measure_adds_up(measure))
        put_row(layout, &comparison->total, "<total>");
    put_changes(layout, comparison);
    if (measure != SELF_TIME)
        return;
    if (comparison->noisy > 0) {
        char *name = text_format("<noise in %zu functions>", comparison->noisy);
        put_row(layout, &comparison->noise, name);
        free(name);
    }
    if (comparison->changes.count + comparison->noisy == 0)
        put_string(output, "\nNo function has changed.\n");
    else if (comparison->unchanged > 0)
        put_format(output, "\n%zu other function%s not changed.\n", comparison->unchanged,
                   comparison->unchanged == 1 ? " has" : "s have");
}

static void put_heading(struct output *output, const char *path, const struct snapshot *before,
                        const struct snapshot *after)
{
    if (!before->rate || !after->rate) {
        put_format(output, "Changes since %s, in calls alone, as %s has no samples:\n\n", path,
                   before->rate ? "the new profile" : "it");
        return;
    }
    put_format(output, "Changes since %s, in self %s%s:\n\n", path, after->unit,
               before->idle > 0 || after->idle > 0 ? ", without idle" : "");
    if (before->idle > 0 && after->idle > 0 && !after->filtered && !after->task)
        put_format(output, "CPU load was %.1f%%, and is %.1f%%.\n\n",
                   100 * before->busy / (before->busy + before->idle),
                   100 * after->busy / (after->busy + after->idle));
}

/* What is over the budget, in words. */
struct excesses {
    char *items[2 * MEASURE_COUNT];
    size_t count;
};

static void note_excesses(struct excesses *excesses, const struct comparison *comparison,
                          enum measure measure)
{
    if (comparison->total.over_budget)
        excesses->items[excesses->count++] = text_copy(wordings[measure].total);
    if (comparison->over_budget > 0)
        excesses->items[excesses->count++] =
            text_format("%zu %s%s", comparison->over_budget, wordings[measure].item,
                        plural(comparison->over_budget));
}

static void put_budget(struct output *output, struct excesses *excesses, double budget)
{
    for (size_t i = 0; i < excesses->count; i++) {
        const char *lead = i == 0 ? "\nOver budget: " : i + 1 < excesses->count ? ", " : " and ";
        put_format(output, "%s%s", lead, excesses->items[i]);
        free(excesses->items[i]);
    }
    put_format(output,
               excesses->count ? " grew by more than %g%%.\n" : "\nWithin the budget of %g%%.\n",
               budget);
}

static bool is_compared(const struct snapshot *before, const struct snapshot *after,
                        enum measure measure)
{
    if (!before->has[measure] || !after->has[measure])
        return false;
    /* A context's time in an export is that of the functions that its symspecs let through. */
    if (measure == CONTEXT_TIME &&
        (MAX(before->items[measure].count, after->items[measure].count) < 2 || after->filtered))
        return false;
    return measure == SELF_TIME || !measure_is_time(measure) || (before->rate && after->rate);
}

static void put_comparison(struct report_context *context, struct output *output,
                           const struct snapshot *before, const struct snapshot *after)
{
    const struct report_options *options = context->options;
    bool timed = before->rate && after->rate, has_noise = false;
    int decimals =
        timed ? (int)fmin(fmax(ceil(log10(fmax(before->rate, after->rate)) - 1e-9), 0), 9) : 0;
    char *path = text_printable(options->baseline);
    if (context->follows_report)
        put_string(output, "\f\n");
    if (before->calls_incomplete)
        notice_add(context->notices, "%s: its call counts are lower bounds", path);
    if (after->has[SELF_TIME])
        put_heading(output, path, before, after);
    else
        put_format(output, "Changes since %s.\n", path);
    free(path);

    struct excesses excesses = {0};
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!is_compared(before, after, measure))
            continue;
        struct comparison comparison;
        comparison_init(&comparison, before, after, measure, options->fail_above);
        struct layout layout = {output, timed || measure != SELF_TIME, measure == SELF_TIME,
                                measure_is_time(measure) ? decimals : 0};
        if (measure_adds_up(measure) || comparison.changes.count > 0) {
            if (wordings[measure].title)
                put_format(output, "\n%s\n\n", wordings[measure].title);
            put_table(&layout, &comparison, measure);
        } else if (measure == STACK_BYTES) {
            put_string(output, "\nNo stack has changed.\n");
        }
        has_noise |= measure == SELF_TIME && timed && !after->exact &&
                     comparison.changes.count + comparison.noisy > 0;
        note_excesses(&excesses, &comparison, measure);
        comparison_deinit(&comparison);
    }
    if (has_noise && !options->brief)
        put_format(output,
                   "\nA change is marked as noise if it is within %d standard deviations of the\n"
                   "sampling error. Calls are exact. A function's row includes its clones.\n",
                   NOISE_DEVIATIONS);
    context->over_budget |= excesses.count > 0;
    if (options->fail_above >= 0)
        put_budget(output, &excesses, options->fail_above);
}

static struct error *write_baseline(struct report_context *context, struct output *output)
{
    struct snapshot before, after = {0};
    struct error *error = json_read_run(&before, context->options->baseline, context->notices);
    if (error)
        return error;
    after.task = snapshot_string(&after, context->options->task);
    snapshot_add_profile(&after, context->graph, &before);
    if (context->with_size)
        snapshot_add_sizes(&after, context->image);
    if (context->stack_usage)
        snapshot_add_stacks(&after, context->graph, context->stack_usage);
    error = check_comparable(&before, &after, context->options);
    if (!error)
        put_comparison(context, output, &before, &after);
    snapshot_deinit(&before);
    snapshot_deinit(&after);
    return error;
}

const struct report report_baseline = {
    .name = "baseline", .needs = NEEDS_GRAPH, .write = write_baseline};
