/* --stack-usage: the worst-case stack of each root, the path that reaches it, and what is unknown.
 */
#include "nios-gprof/program/depth.h"
#include "src/report/text/table.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"

#include <inttypes.h>

/* Without a symspec, so that a large program's report stays short. */
enum { CALLBACK_PATHS = 3, CALLBACKS_SHOWN = 10, GAPS_SHOWN = 40 };

struct listing {
    struct report_context *context;
    struct output *output;
    const struct image *image;
    const struct stack_usage *usage;
    bool is_narrowed;
    bool *is_shown; /* per function: as a root, and later as reached from one */
    char **names;   /* per function */
};

static void put_title(const struct listing *listing, const char *title)
{
    put_char(listing->output, '\n');
    put_paragraph(listing->output, listing->context->options, INK_BOLD, "%s", title);
}

static void add_figure(struct table *table, struct stack_figure figure, uint64_t reserved)
{
    table_add(table, reserved && figure.bytes > reserved ? INK_HOT : INK_PLAIN, "%s%" PRIu64,
              figure.bounded ? "" : ">=", figure.bytes);
}

static void add_root(struct listing *listing, struct table *table, const struct stack_root *root,
                     const char *kind)
{
    const struct function_depth *function = &listing->usage->functions[root->function];
    add_figure(table, (struct stack_figure){function->stack_bytes, function->bounded},
               root->reserved_bytes);
    if (root->with_one_interrupt.bytes > function->stack_bytes) {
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
    table_add(table, INK_PLAIN, "%s", listing->names[root->function]);
    listing->is_shown[root->function] = true;
}

static bool is_selected(const struct listing *listing, uint32_t function)
{
    return selection_has(listing->context->selection, FILTER_STACK_ROOTS, function);
}

static void write_roots(struct listing *listing)
{
    static const struct column columns[] = {{"stack", 0},       {"+1 interrupt", 0},
                                            {"+all nested", 2}, {"reserved", 0},
                                            {"kind", 1},        {"root", 0}};
    const struct stack_usage *usage = listing->usage;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t callbacks = 0;
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (is_selected(listing, root->function) &&
            (listing->is_narrowed || root->kind != ROOT_CALLBACK || ++callbacks <= CALLBACKS_SHOWN))
            add_root(listing, &table, root, root_kind_name(root->kind));
    }
    for (uint32_t i = 0; listing->is_narrowed && i < listing->image->unknown; i++)
        if (!listing->is_shown[i] && is_selected(listing, i))
            add_root(listing, &table, &(struct stack_root){.function = i}, "function");

    const struct report_options *options = listing->context->options;
    put_paragraph(listing->output, options, INK_BOLD, "Worst-case stack, in bytes");
    table_write(&table, listing->output, options);
    if (callbacks > CALLBACKS_SHOWN)
        put_paragraph(listing->output, options, INK_DIM,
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

static void write_verdict(const struct listing *listing, const struct stack_root *root)
{
    char *source = text_printable(root->reserved_by), *verdict = verdict_on(root);
    put_paragraph(listing->output, listing->context->options,
                  root->with_one_interrupt.bytes > root->reserved_bytes ? INK_HOT : INK_PLAIN,
                  "%s has %" PRIu64 " bytes, by %s, and %s.", listing->names[root->function],
                  root->reserved_bytes, source, verdict);
    free(verdict);
    free(source);
}

static void write_notes(const struct listing *listing)
{
    const struct stack_usage *usage = listing->usage;
    bool has_interrupts = false;
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (!listing->is_shown[root->function])
            continue;
        has_interrupts |=
            root->with_one_interrupt.bytes > usage->functions[root->function].stack_bytes;
        if (root->reserved_bytes)
            write_verdict(listing, root);
    }
    if (has_interrupts && usage->exception_bytes)
        put_paragraph(listing->output, listing->context->options, INK_DIM,
                      "Each interrupt includes the %" PRIu32
                      " bytes that the hardware pushes%s, and their alignment.",
                      usage->exception_bytes, usage->saves_float ? " with the FPU in use" : "");
}

static void write_path(const struct listing *listing, uint32_t root)
{
    static const struct column columns[] = {{"frame", 0}, {"depth", 0}, {"function", 0}};
    const struct function_depth *functions = listing->usage->functions;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    uint64_t depth = 0;
    for (uint32_t at = root; at != NO_INDEX; at = functions[at].callee) {
        const struct function_depth *function = &functions[at];
        uint64_t bytes =
            function->callee == NO_INDEX ? function->stack_bytes : function->bytes_at_call;
        depth += bytes;
        table_add(&table, INK_PLAIN, "%" PRIu64, bytes);
        table_add(&table, INK_PLAIN, "%" PRIu64, depth);
        table_add(&table, INK_PLAIN, "%s", listing->names[at]);
    }
    char *title = text_format("Deepest path from %s", listing->names[root]);
    put_title(listing, title);
    free(title);
    table_write(&table, listing->output, listing->context->options);
}

static void write_paths(const struct listing *listing)
{
    const struct stack_usage *usage = listing->usage;
    for (uint32_t i = 0; listing->is_narrowed && i < listing->image->unknown; i++)
        if (listing->is_shown[i])
            write_path(listing, i);
    size_t callbacks = 0;
    for (size_t i = 0; !listing->is_narrowed && i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (listing->is_shown[root->function] &&
            usage->functions[root->function].callee != NO_INDEX &&
            (root->kind != ROOT_CALLBACK || ++callbacks <= CALLBACK_PATHS))
            write_path(listing, root->function);
    }
}

static void add_gap(const struct listing *listing, struct table *table, const struct stack_gap *gap,
                    size_t others)
{
    const struct image *image = listing->image;
    struct source_line line;
    char *place =
        image_line_at(image, gap->address, &line)
            ? text_format(" (%s:%" PRIu32 ")",
                          listing->context->options->full_paths ? line.file->name
                                                                : text_base_name(line.file->name),
                          line.line)
            : text_copy("");
    bool has_callee = gap->callee != NO_INDEX;
    table_add(table, INK_WARM, "%s", gap_kind_name(gap->kind));
    table_add(table, INK_DIM, "0x%" PRIx64, gap->address);
    char *more = others ? text_format(", and %zu more", others) : text_copy("");
    table_add(table, INK_PLAIN, "%s%s%s%s%s", listing->names[gap->function], place,
              has_callee ? " calls " : "", has_callee ? listing->names[gap->callee] : "", more);
    free(more);
    free(place);
}

static void write_gaps(const struct listing *listing)
{
    static const struct column columns[] = {{"cause", 0}, {"address", 1}, {"place", 0}};
    const struct stack_usage *usage = listing->usage;
    const struct report_options *options = listing->context->options;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t count = 0, pointers = 0;
    for (size_t i = 0; i < usage->gaps.count; i++) {
        const struct stack_gap *gap = &usage->gaps.items[i];
        if (!listing->is_shown[gap->function])
            continue;
        size_t others = 0;
        for (; i + 1 < usage->gaps.count && gap[others + 1].function == gap->function &&
               gap[others + 1].kind == gap->kind;
             i++)
            others++;
        pointers += gap->kind == GAP_POINTER_CALL;
        if (++count <= GAPS_SHOWN || listing->is_narrowed)
            add_gap(listing, &table, gap, others);
    }
    if (count == 0)
        return;
    put_title(listing, "A figure marked >= is only a minimum, because of");
    table_write(&table, listing->output, options);
    if (count > GAPS_SHOWN && !listing->is_narrowed)
        put_paragraph(listing->output, options, INK_DIM,
                      "%zu more; --stack-usage=ROOT lists all of one root's.", count - GAPS_SHOWN);
    if (pointers > 0 && !options->brief)
        put_paragraph(listing->output, options, INK_DIM,
                      "List the targets of pointer calls with --calls=FILE: on each line a caller, "
                      "a tab and a callee.%s",
                      usage->seen.count ? ""
                                        : " Name a profile as well to see those that were made.");
}

static void write_seen(const struct listing *listing)
{
    const struct stack_usage *usage = listing->usage;
    if (usage->seen.count == 0)
        return;
    put_title(listing, "Calls through pointers that the profile shows, counted above. If they are "
                       "all, give them to --calls:");
    put_string(listing->output, "caller\tcallee\n");
    for (size_t i = 0; i < usage->seen.count; i++)
        put_format(listing->output, "%s\t%s\n",
                   image_name(listing->image, usage->seen.items[i].caller),
                   image_name(listing->image, usage->seen.items[i].callee));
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
    struct listing listing = {context,
                              output,
                              context->image,
                              context->stack_usage,
                              selection_is_narrowed(context->selection, FILTER_STACK_ROOTS),
                              NEW_ZEROED(bool, context->image->function_count),
                              shorten_names(context->image)};
    if (context->follows_report)
        put_char(output, '\n');
    write_roots(&listing);
    if (listing.usage->roots.count == 0 && !listing.is_narrowed)
        notice_add(
            context->notices,
            "%s: no entry point or handler was found; name a root with --stack-usage=FUNCTION",
            context->image->path);
    write_notes(&listing);
    write_paths(&listing);
    stack_usage_reach(listing.usage, listing.is_shown);
    write_gaps(&listing);
    write_seen(&listing);
    short_names_destroy(listing.names);
    free(listing.is_shown);
    return NULL;
}

const struct report report_stack_usage = {.name = "stack-usage", .write = write_stack_usage};
