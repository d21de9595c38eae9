/* One page that works offline: the files in page/, with the profile inside as JSON. The shape of
   that JSON is declared in page/model.js. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/call_tree.h"
#include "nios-gprof/view/pruned_graph.h"
#include "src/report/export/shorten.h"
#include "src/report/page/html_spots.h"

#define PROFILE_MARK "@PROFILE@"

static const unsigned char page_template[] = {
#include "src/report/page/page.inc"
    '\0'};

/* What a browser still opens at once. */
static const struct graph_limits page_limits = {.rows = 100000, .arcs = 300000};
enum { ALL_NAMES_BYTES = 1 << 24, LEAST_NAME_BYTES = 300 };

struct page {
    struct json_writer writer;
    struct function_table table;
    struct pruned_graph pruned;
    struct call_tree tree;
    char **labels;     /* per row */
    uint32_t *numbers; /* per row: its place among the page's functions, or NO_INDEX */
};

static void put_summary(struct page *page)
{
    struct json_writer *writer = &page->writer;
    const struct function_table *table = &page->table;
    const struct costs *costs = table->costs;
    char *path = text_printable(text_base_name(table->image->path));
    json_put_member(writer, "generator", "s", PACKAGE_STRING);
    json_put_member(writer, "image", "s", path);
    json_put_member(writer, "unit", "s", costs->unit);
    json_put_member(writer, "rate", costs->rate_known ? "f" : "n", costs->rate);
    json_put_member(writer, "mixedRates", "b", costs->mixed_rates);
    json_put_member(writer, "binBytes", "f", costs->bin_bytes);
    json_put_member(writer, "totalSamples", "I", json_count(costs->total_samples));
    json_put_member(writer, "totalTime", "f", costs_time(costs, costs->total_ticks));
    json_put_member(writer, "filtered", "b", table->filtered);
    json_put_member(writer, "elidedTime", "f", costs_time(costs, page->tree.elided_ticks));
    json_put_member(writer, "functionsLeftOut", "I",
                    json_count(table->row_count - page->pruned.rows.count));
    json_put_member(writer, "arcsLeftOut", "I", json_count(page->pruned.arcs_left_out));
    free(path);
}

static void put_functions(struct page *page)
{
    const struct function_table *table = &page->table;
    uint32_t count = 0;
    json_put_list(&page->writer, "functions");
    for (uint32_t i = 0; i < table->row_count; i++) {
        page->numbers[i] = page->pruned.kept[i] ? count++ : NO_INDEX;
        if (page->numbers[i] == NO_INDEX)
            continue;
        const struct function_row *row = &table->rows[i];
        const struct function *function = &table->image->functions[row->function];
        const char *name = page->labels[i];
        size_t length =
            fitting_length(name, MAX(ALL_NAMES_BYTES / page->pruned.rows.count, LEAST_NAME_BYTES));
        struct json_address address = json_address(function->address);
        struct source_line entry = row_source(table, row);
        json_put_item(
            &page->writer, "[s%+ s s I I f f f I I I b o*]", name, length, name[length] ? "…" : "",
            function->flags & FUNCTION_PSEUDO ? "" : address.text,
            entry.file ? entry.file->name : "", json_count(entry.line), json_count(row->samples),
            costs_time(table->costs, row->node->self),
            costs_time(table->costs, node_error(table->graph, row->node)),
            costs_time(table->costs, node_total(row->node)), json_count(row->node->calls),
            json_count(row->node->self_calls), json_count(row_cycle_number(row)),
            (function->flags & FUNCTION_PROFILER) != 0, json_aliases(table->image, row->function));
    }
}

static void put_arcs(struct page *page)
{
    const struct function_table *table = &page->table;
    json_put_list(&page->writer, "arcs");
    for (size_t i = 0; i < page->pruned.arcs.count; i++) {
        const struct arc *arc = page->pruned.arcs.items[i];
        json_put_item(&page->writer, "[i i I f s s]", page->numbers[table->row_of[arc->caller]],
                      page->numbers[table->row_of[arc->callee]], json_count(arc->count),
                      costs_time(table->costs, graph_arc_total(table->graph, arc)),
                      arc->kind == ARC_CALL ? "" : arc_kind_name(arc),
                      arc->origin == ORIGIN_PROFILE ? "" : arc_origin_name(arc));
    }
}

/* A frame is the number of a function on the page, or else a label. */
static void put_stacks(struct page *page)
{
    const struct call_tree *tree = &page->tree;
    const struct costs *costs = page->table.costs;
    uint32_t *numbers = NEW_ARRAY(uint32_t, tree->nodes.count), count = 1;
    numbers[TREE_ROOT] = 0;
    json_put_list(&page->writer, "stacks");
    json_put_item(&page->writer, "[i s f]", -1, "all",
                  costs_time(costs, tree->nodes.items[TREE_ROOT].total));
    for (size_t i = TREE_ROOT + 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        bool is_function = node->frame < page->table.row_count;
        uint32_t parent = numbers[node->parent];
        bool kept = parent != NO_INDEX && node->total > 0 &&
                    (!is_function || page->pruned.kept[node->frame]);
        numbers[i] = kept ? count++ : NO_INDEX;
        if (kept && is_function)
            json_put_item(&page->writer, "[i i f]", parent, page->numbers[node->frame],
                          costs_time(costs, node->total));
        else if (kept)
            json_put_item(&page->writer, "[i s f]", parent,
                          frame_name(tree, &tree->frames.items[node->frame]),
                          costs_time(costs, node->total));
    }
    free(numbers);
}

static struct error *write_html(struct report_context *context, struct output *output)
{
    struct page page = {.writer = {.output = output, .in_script = true}};
    function_table_init(&page.table, context->graph, context->options->show_unused);
    pruned_graph_init(&page.pruned, &page.table, &page_limits);
    call_tree_init(&page.tree, &page.table, BY_FUNCTION);
    page.labels = row_labels_create(&page.table);
    page.numbers = NEW_ARRAY(uint32_t, page.table.row_count);

    const char *start = (const char *)page_template, *mark = strstr(start, PROFILE_MARK);
    put_bytes(output, start, mark - start);
    put_summary(&page);
    json_put_notices(&page.writer, context->notices);
    put_functions(&page);
    put_arcs(&page);
    put_stacks(&page);
    html_put_spots(&page.writer, &page.table, page.numbers, context->options->source_path);
    json_put_end(&page.writer);
    put_string(output, mark + strlen(PROFILE_MARK));

    free(page.numbers);
    row_labels_destroy(page.labels, page.table.row_count);
    call_tree_deinit(&page.tree);
    pruned_graph_deinit(&page.pruned);
    function_table_deinit(&page.table);
    return NULL;
}

const struct report report_html = {.name = "html",
                                   .extensions = "html htm",
                                   .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                   .write = write_html};
