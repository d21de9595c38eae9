/* --tree and --callers: the call tree downwards, and upwards from a function. */
#include "nios-gprof/view/branches.h"
#include "nios-gprof/view/frame_names.h"
#include "src/report/text/table.h"

/* Deeper branches keep only their nearest guides, after a number for the others. */
enum { COLUMNS_PER_GUIDE = 8 };

struct drawing {
    const struct call_tree *tree;
    const struct load *load;
    const struct branches *branches;
    char **names;
    size_t most_guides;
    ARRAY(bool) goes_on; /* per depth: more branches follow there */
    struct output label;
};

static void put_guides(struct drawing *drawing, const struct branch *branch)
{
    drawing->goes_on.count = branch->depth;
    *ARRAY_PUSH(&drawing->goes_on) = !branch->is_last;
    size_t hidden = 0;
    if (branch->depth > drawing->most_guides) {
        hidden = (branch->depth - 1) / drawing->most_guides * drawing->most_guides;
        put_format(&drawing->label, "+%zu ", hidden);
    }
    for (size_t depth = hidden + 1; depth < branch->depth; depth++)
        put_string(&drawing->label, drawing->goes_on.items[depth] ? "│ " : "  ");
    if (branch->depth > 0)
        put_string(&drawing->label, branch->is_last ? "└ " : "├ ");
}

static void add_branch(struct table *table, struct drawing *drawing, const struct branch *branch)
{
    const struct graph *graph = drawing->tree->table->graph;
    const struct costs *costs = graph->costs;
    bool knows_idle = drawing->load->idle > 0 && drawing->branches->knows_idle;
    bool is_idle = knows_idle && branch->busy == 0;
    struct output *label = &drawing->label;
    label->used = 0;
    put_guides(drawing, branch);
    size_t indent = label->used;
    if (branch->rest)
        put_format(label, "%s more", format_count(branch->rest).text);
    else if (branch->cycle)
        put_format(label, "<cycle %u>", branch->cycle);
    else
        put_string(label, drawing->names[branch->frame]);

    table_add_percent(table, "", knows_idle ? load_busy_percent(drawing->load, branch->busy) : 0);
    table_add_percent(table, "", graph_percent(graph, branch->total));
    table_add_percent(table, "", graph_percent(graph, branch->self));
    table_add(table, INK_PLAIN, "%s",
              branch->total > 0 ? format_time(costs_time(costs, branch->total), costs->unit).text
                                : "");
    table_add(table, INK_PLAIN, "%s%s", branch->calls > 0 && branch->has_estimated_calls ? "~" : "",
              branch->calls > 0 ? format_count(branch->calls).text : "");
    table_add(table, is_idle || branch->rest ? INK_DIM : INK_PLAIN, "%.*s%s%s%s", (int)label->used,
              label->buffer, branch->is_inlined ? " (inlined)" : "",
              branch->is_recursive ? " (recursive)" : "", is_idle ? " (idle)" : "");
    table->cells.items[table->cells.count - 1].indent = indent;
}

static void put_branches(struct output *output, struct drawing *drawing,
                         const struct report_options *options, const char *title)
{
    const struct call_tree *tree = drawing->tree;
    const struct costs *costs = tree->table->costs;
    const struct branches *branches = drawing->branches;
    bool *wanted = NEW_ZEROED(bool, tree->frames.count);
    for (size_t i = 0; i < branches->list.count; i++)
        if (branches->list.items[i].frame != NO_INDEX)
            wanted[branches->list.items[i].frame] = true;
    drawing->names = frame_names_create(tree, wanted, false);
    drawing->most_guides = MAX(page_width(options) / COLUMNS_PER_GUIDE, 1);
    output_init_memory(&drawing->label);

    bool is_estimate = !costs->measured && costs_know_callers(costs);
    const struct column columns[] = {{"busy", 1},  {is_estimate ? "~total" : "total", 0},
                                     {"self", 2},  {time_title(costs), 4},
                                     {"calls", 3}, {title, 0}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t i = 0; i < branches->list.count; i++)
        add_branch(&table, drawing, &branches->list.items[i]);
    table_write(&table, output, options);

    output_discard(&drawing->label);
    free(drawing->goes_on.items);
    frame_names_destroy(drawing->names, tree);
    free(wanted);
}

static void put_legend(struct output *output, const struct costs *costs,
                       const struct branches *branches, const struct report_options *options)
{
    if (branches->is_pruned || !costs->measured || !costs_know_callers(costs))
        put_char(output, '\n');
    if (!costs_know_callers(costs))
        put_paragraph(output, options, INK_DIM,
                      "The profile has no stacks and no calls, so callers are not known.");
    else if (!costs->measured)
        put_paragraph(
            output, options, INK_DIM,
            "~ The profile has no stacks, so time is shared among callers by call count.");
    if (branches->is_pruned)
        put_paragraph(output, options, INK_DIM,
                      "Branches under %g%% of the %s are left out; --threshold=0 shows all.",
                      branches->threshold, branches->whole);
}

static struct error *write_branches(struct report_context *context, struct output *output,
                                    enum filter filter, const char *title)
{
    const struct report_options *options = context->options;
    struct function_table functions;
    struct call_tree tree;
    struct load load;
    struct branches branches;
    function_table_init(&functions, context->graph, WITHOUT_OVERHEAD);
    call_tree_init(&tree, &functions, BY_INLINE);
    load_init(&load, &tree);
    branches_init(&branches, &tree, &load, filter, options->threshold);

    if (context->follows_report)
        put_char(output, '\n');
    put_branches(output, &(struct drawing){.tree = &tree, .load = &load, .branches = &branches},
                 options, title);
    if (branches.list.count == 0 && !branches.is_pruned)
        put_string(output, selection_is_narrowed(context->selection, filter)
                               ? "The profile has no sample or call of that function.\n"
                               : "The profile has no samples, so there is no tree.\n");
    else if (!options->brief)
        put_legend(output, context->costs, &branches, options);

    if (branches.is_cut)
        notice_add(context->notices, "there are too many paths, so the later branches end early; "
                                     "name fewer functions, or raise --threshold");

    branches_deinit(&branches);
    load_deinit(&load);
    call_tree_deinit(&tree);
    function_table_deinit(&functions);
    return NULL;
}

static struct error *write_tree(struct report_context *context, struct output *output)
{
    return write_branches(context, output, FILTER_TREE, "function, and its callees");
}

static struct error *write_callers(struct report_context *context, struct output *output)
{
    return write_branches(context, output, FILTER_CALLERS, "function, and its callers");
}

const struct report report_tree = {
    .name = "tree", .needs = NEEDS_GRAPH | NEEDS_ADDRESSES, .write = write_tree};
const struct report report_callers = {
    .name = "callers", .needs = NEEDS_GRAPH | NEEDS_ADDRESSES, .write = write_callers};
