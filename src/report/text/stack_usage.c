/* --stack-usage: the worst-case stack of each root, the path that reaches it, and what is unknown.
 */
#include "nios-gprof/program/depth.h"
#include "src/report/text/table.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"

#include <inttypes.h>

/* Without a symspec, so that a large program's report stays short. */
enum { CALLBACK_PATHS = 3, CALLBACKS_SHOWN = 10, GAPS_SHOWN = 40 };

struct stack_report {
    struct report_context *context;
    struct output *output;
    const struct image *image;
    const struct stack_usage *usage;
    bool is_narrowed;
    bool *is_shown;      /* per function: as a root, and later as reached from one */
    char **names;        /* per function */
    bool has_interrupts; /* in a row that is shown */
};

static void put_title(const struct stack_report *report, const char *title)
{
    put_char(report->output, '\n');
    put_paragraph(report->output, report->context->options, INK_BOLD, "%s", title);
}

static void add_figure(struct table *table, struct stack_figure figure, uint64_t reserved)
{
    table_add(table, reserved && figure.bytes > reserved ? INK_HOT : INK_PLAIN, "%s%" PRIu64,
              figure.bounded ? "" : ">=", figure.bytes);
}

static void add_root(struct stack_report *report, struct table *table,
                     const struct stack_root *root, const char *kind)
{
    const struct function_depth *function = &report->usage->functions[root->function];
    add_figure(table, (struct stack_figure){function->stack_bytes, function->bounded},
               root->reserved_bytes);
    if (root->with_one_interrupt.bytes > function->stack_bytes) {
        report->has_interrupts = true;
        add_figure(table, root->with_one_interrupt, root->reserved_bytes);
        add_figure(table, root->with_all_interrupts, root->reserved_bytes);
    } else {
        table_skip(table, 2);
    }
    if (root->reserved_bytes)
        table_add(table, INK_PLAIN, "%" PRIu64, root->reserved_bytes);
    else
        table_skip(table, 1);
    table_add(table, INK_DIM, "%s", kind);
    table_add(table, INK_PLAIN, "%s", report->names[root->function]);
    report->is_shown[root->function] = true;
}

static bool is_selected(const struct stack_report *report, uint32_t function)
{
    return selection_has(report->context->selection, FILTER_STACK_ROOTS, function);
}

static void write_roots(struct stack_report *report)
{
    static const struct column columns[] = {{"stack", 0},       {"+1 interrupt", 0},
                                            {"+all nested", 2}, {"reserved", 0},
                                            {"kind", 1},        {"root", 0}};
    const struct stack_usage *usage = report->usage;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t callbacks = 0;
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (is_selected(report, root->function) &&
            (report->is_narrowed || root->kind != ROOT_CALLBACK || ++callbacks <= CALLBACKS_SHOWN))
            add_root(report, &table, root, root_kind_name(root->kind));
    }
    for (uint32_t i = 0; report->is_narrowed && i < report->image->unknown; i++)
        if (!report->is_shown[i] && is_selected(report, i))
            add_root(report, &table, &(struct stack_root){.function = i}, "function");

    const struct report_options *options = report->context->options;
    put_paragraph(report->output, options, INK_BOLD, "Worst-case stack, in bytes");
    table_write(&table, report->output, options);
    if (callbacks > CALLBACKS_SHOWN)
        put_paragraph(report->output, options, INK_DIM,
                      "%zu more callbacks need no more than the last.",
                      callbacks - CALLBACKS_SHOWN);
}

static char *verdict_on(const struct stack_root *root)
{
    struct stack_figure one = root->with_one_interrupt, all = root->with_all_interrupts;
    uint64_t room = root->reserved_bytes;
    if (one.bytes > room)
        return text_format("may overflow by %" PRIu64 "%s", one.bytes - room,
                           one.bounded ? "" : " or more");
    if (all.bytes > room)
        return text_copy("may overflow if interrupts nest");
    if (!all.bounded)
        return text_format("has no bound; the minimum leaves %" PRIu64, room - all.bytes);
    return text_format("fits, with %" PRIu64 " to spare", room - all.bytes);
}

static void write_verdict(const struct stack_report *report, const struct stack_root *root)
{
    char *source = text_printable(root->reserved_by), *verdict = verdict_on(root);
    put_paragraph(report->output, report->context->options,
                  root->with_one_interrupt.bytes > root->reserved_bytes ? INK_HOT : INK_PLAIN,
                  "%s has %" PRIu64 " bytes, by %s, and %s.", report->names[root->function],
                  root->reserved_bytes, source, verdict);
    free(verdict);
    free(source);
}

static void write_notes(const struct stack_report *report)
{
    const struct stack_usage *usage = report->usage;
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (report->is_shown[root->function] && root->reserved_bytes)
            write_verdict(report, root);
    }
    if (report->has_interrupts && usage->exception_bytes)
        put_paragraph(report->output, report->context->options, INK_DIM,
                      "Each interrupt includes the %" PRIu32
                      " bytes that the hardware pushes%s, and their alignment.",
                      usage->exception_bytes, usage->saves_float ? " with the FPU in use" : "");
}

static void write_path(const struct stack_report *report, uint32_t root)
{
    static const struct column columns[] = {{"frame", 0}, {"depth", 0}, {"function", 0}};
    const struct function_depth *functions = report->usage->functions;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    uint64_t depth = 0;
    for (uint32_t at = root; at != NO_INDEX; at = functions[at].callee) {
        const struct function_depth *function = &functions[at];
        uint64_t bytes =
            function->callee == NO_INDEX ? function->stack_bytes : function->bytes_at_call;
        depth += bytes;
        table_add(&table, INK_PLAIN, "%" PRIu64, bytes);
        table_add(&table, INK_PLAIN, "%" PRIu64, depth);
        table_add(&table, INK_PLAIN, "%s", report->names[at]);
    }
    char *title = text_format("Deepest path from %s", report->names[root]);
    put_title(report, title);
    free(title);
    table_write(&table, report->output, report->context->options);
}

static void write_paths(const struct stack_report *report)
{
    const struct stack_usage *usage = report->usage;
    for (uint32_t i = 0; report->is_narrowed && i < report->image->unknown; i++)
        if (report->is_shown[i])
            write_path(report, i);
    size_t callbacks = 0;
    for (size_t i = 0; !report->is_narrowed && i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (report->is_shown[root->function] &&
            usage->functions[root->function].callee != NO_INDEX &&
            (root->kind != ROOT_CALLBACK || ++callbacks <= CALLBACK_PATHS))
            write_path(report, root->function);
    }
}

static void add_gap(const struct stack_report *report, struct table *table,
                    const struct stack_gap *gap, size_t others)
{
    const struct image *image = report->image;
    struct source_line line;
    char *place =
        image_line_at(image, gap->address, &line)
            ? text_format(" (%s:%" PRIu32 ")",
                          report->context->options->full_paths ? line.file->name
                                                               : text_base_name(line.file->name),
                          line.line)
            : text_copy("");
    bool has_callee = gap->callee != NO_INDEX;
    table_add(table, INK_WARM, "%s", gap_kind_name(gap->kind));
    table_add(table, INK_DIM, "0x%" PRIx64, gap->address);
    char *more = others ? text_format(", and %zu more", others) : text_copy("");
    table_add(table, INK_PLAIN, "%s%s%s%s%s", report->names[gap->function], place,
              has_callee ? " calls " : "", has_callee ? report->names[gap->callee] : "", more);
    free(more);
    free(place);
}

static void write_gaps(const struct stack_report *report)
{
    static const struct column columns[] = {{"cause", 0}, {"address", 1}, {"place", 0}};
    const struct stack_usage *usage = report->usage;
    const struct report_options *options = report->context->options;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t count = 0, pointers = 0;
    for (size_t i = 0; i < usage->gaps.count; i++) {
        const struct stack_gap *gap = &usage->gaps.items[i];
        if (gap->kind == GAP_MOVED_VECTORS ? !report->has_interrupts
                                           : !report->is_shown[gap->function])
            continue;
        size_t others = 0;
        for (; i + 1 < usage->gaps.count && gap[others + 1].function == gap->function &&
               gap[others + 1].kind == gap->kind;
             i++)
            others++;
        pointers += gap->kind == GAP_POINTER_CALL;
        if (++count <= GAPS_SHOWN || report->is_narrowed)
            add_gap(report, &table, gap, others);
    }
    if (count == 0)
        return;
    put_title(report, "A figure marked >= is only a minimum, because of");
    table_write(&table, report->output, options);
    if (count > GAPS_SHOWN && !report->is_narrowed)
        put_paragraph(report->output, options, INK_DIM,
                      "%zu more; --stack-usage=ROOT lists all of one root's.", count - GAPS_SHOWN);
    if (pointers > 0 && !options->brief)
        put_paragraph(report->output, options, INK_DIM,
                      "List the targets of pointer calls with --calls=FILE: on each line a caller, "
                      "a tab and a callee.%s",
                      usage->seen.count ? ""
                                        : " Name a profile as well to see those that were made.");
}

static void write_seen(const struct stack_report *report)
{
    const struct stack_usage *usage = report->usage;
    if (usage->seen.count == 0)
        return;
    put_title(report, "Calls through pointers that the profile shows, counted above. If they are "
                      "all, give them to --calls:");
    put_string(report->output, "caller\tcallee\n");
    for (size_t i = 0; i < usage->seen.count; i++)
        put_format(report->output, "%s\t%s\n",
                   image_name(report->image, usage->seen.items[i].caller),
                   image_name(report->image, usage->seen.items[i].callee));
}

static char **shorten_names(const struct image *image)
{
    const char **names = NEW_ARRAY(const char *, image->function_count);
    for (uint32_t i = 0; i < image->function_count; i++)
        names[i] = image_name(image, i);
    char **shortened = short_names_create(names, image->function_count);
    free(names);
    return shortened;
}

static struct error *write_stack_usage(struct report_context *context, struct output *output)
{
    struct stack_report report = {context,
                                  output,
                                  context->image,
                                  context->stack_usage,
                                  selection_is_narrowed(context->selection, FILTER_STACK_ROOTS),
                                  NEW_ZEROED(bool, context->image->function_count),
                                  shorten_names(context->image),
                                  false};
    if (context->follows_report)
        put_char(output, '\n');
    write_roots(&report);
    if (report.usage->roots.count == 0 && !report.is_narrowed)
        notice_add(
            context->notices,
            "%s: no entry point or handler was found; name a root with --stack-usage=FUNCTION",
            context->image->path);
    write_notes(&report);
    write_paths(&report);
    stack_usage_reach(report.usage, report.is_shown);
    write_gaps(&report);
    write_seen(&report);
    short_names_destroy(report.names);
    free(report.is_shown);
    return NULL;
}

const struct report report_stack_usage = {.name = "stack-usage", .write = write_stack_usage};
