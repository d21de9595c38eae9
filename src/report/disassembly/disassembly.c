/* The annotated disassembly: which functions it lists, and in what order. */
#include "src/report/disassembly/function_listing.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/isa/machine.h"
#include "src/report/gprof/style.h"

/* A function is hot if it has this percentage of the samples, or is among the hottest few. */
#define HOT_PERCENT 1.0
enum { ALWAYS_HOT = 5 };

struct candidate {
    double samples;
    uint32_t function;
};

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

static int hottest_first(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    int order = COMPARE(right->samples, left->samples);
    return order ? order : COMPARE(left->function, right->function);
}

static void keep_hot(struct candidates *candidates, const struct report_context *context)
{
    double threshold = context->options->threshold;
    double least =
        (threshold < 0 ? HOT_PERCENT : threshold) / 100 * (double)context->costs->total_samples;
    size_t kept = 0;
    while (kept < candidates->count &&
           (candidates->items[kept].samples >= least || (threshold < 0 && kept < ALWAYS_HOT)))
        kept++;
    candidates->count = kept;
}

static bool has_calls(const struct graph *graph)
{
    for (size_t i = 0; i < graph->arc_count; i++)
        if (graph->arcs[i].count > 0)
            return true;
    return false;
}

/* Without samples nothing is hot. Then those that ran are listed, and without calls either, all. */
static void choose(struct candidates *candidates, const struct report_context *context)
{
    const struct costs *costs = context->costs;
    bool unasked = !context->options->show_unused &&
                   !selection_is_narrowed(context->selection, FILTER_DISASSEMBLY);
    bool only_hot = unasked && costs->total_samples > 0;
    bool only_called = unasked && !only_hot && has_calls(context->graph);

    for (uint32_t i = 0; i < context->image->function_count; i++)
        if (context->image->functions[i].extent != NO_INDEX &&
            (!only_hot || context->graph->nodes[i].samples > 0) &&
            (!only_called || graph_saw_run(context->graph, i)) &&
            is_selected(context, FILTER_DISASSEMBLY, i))
            *ARRAY_PUSH(candidates) = (struct candidate){context->graph->nodes[i].samples, i};
    if (candidates->count > 1)
        qsort(candidates->items, candidates->count, sizeof *candidates->items, hottest_first);
    if (only_hot)
        keep_hot(candidates, context);
}

static void put_title(struct output *output, const struct report_context *context,
                      const struct candidates *candidates)
{
    const struct costs *costs = context->costs;
    double ticks = 0;
    for (size_t i = 0; i < candidates->count; i++)
        ticks += context->graph->nodes[candidates->items[i].function].self;

    put_format(output, "%sAnnotated disassembly of %zu function%s",
               context->follows_report ? PAGE_BREAK : "", candidates->count,
               plural(candidates->count));
    if (costs->total_samples > 0)
        put_format(output, ", with %.2f%% of the %s", graph_percent(context->graph, ticks),
                   costs->exact ? "instructions" : "samples");
    if (costs->total_samples > 0 && costs->bin_bytes > 0)
        put_format(output, ". A bin covers %.0f bytes", costs->bin_bytes);
    put_string(output, ".\n");
}

static const char explanation[] =
    "\n"
    " samples  how often the program counter was found in a bin. A ~ marks a bin that\n"
    "          another function shares, so that this part of it is an estimate.\n"
    " share    those samples as a percentage of the function's.\n"
    " / | \\    one bin covers all these instructions, and the profile cannot say which\n"
    "          of them its samples belong to.\n"
    " ;        the calls that were recorded there. Tail calls leave no record of their\n"
    "          own, so their counts are inferred.\n"
    "\n"
    "An interrupt waits for the instruction in progress, so the time of a slow one\n"
    "often shows on the next.\n";

static const char trace_explanation[] =
    "\n"
    " count    how often the instruction ran. One without a count never did.\n"
    " share    that count as a percentage of all the function's instructions.\n"
    " ;        the calls that it made.\n";

static struct error *write_disassembly(struct report_context *context, struct output *output)
{
    const struct image *image = context->image;
    struct disassembler *disassembler = disassembler_for_image(image);
    if (!disassembler_knows_machine(disassembler))
        notice_add(context->notices,
                   "%s: the libopcodes that this program was built with does not know %s, so the "
                   "instructions are shown as bytes; for mnemonics, build it against a libopcodes "
                   "that does, "
                   "such as one from binutils configured with --enable-targets=all",
                   image->path, image->isa ? image->isa->name : machine_name(&image->target).text);

    struct candidates candidates = {0};
    struct function_lister lister = {
        .context = context,
        .output = output,
        .disassembler = disassembler,
        .sources = {image, .search_path = context->options->source_path}};
    choose(&candidates, context);
    if (candidates.count == 0)
        notice_add(context->notices, "there is nothing to disassemble: no function with code in "
                                     "the image is hot or was chosen; -z lists them all");
    put_title(output, context, &candidates);
    for (size_t i = 0; i < candidates.count; i++)
        list_function(&lister, candidates.items[i].function);
    if (!context->options->brief)
        put_string(output, context->costs->exact ? trace_explanation : explanation);

    struct error *error = source_texts_protect(&lister.sources, output->path);
    function_lister_deinit(&lister);
    free(candidates.items);
    disassembler_destroy(disassembler);
    return error;
}

const struct report report_disassembly = {
    .name = "disassembly", .needs = NEEDS_GRAPH | NEEDS_ADDRESSES, .write = write_disassembly};
