/* One page that needs nothing else: web/page.html with the profile inside it. web/model.js
   describes the records. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/sizes.h"
#include "nios-gprof/view/frame_names.h"
#include "nios-gprof/view/names.h"
#include "src/report/export/shorten.h"
#include "src/report/page/page.h"

#define PROFILE_MARK "@PROFILE@"

static const unsigned char page_template[] = {
#include "src/report/page/page.inc"
    '\0'};

/* What a browser still opens at once. */
static const struct graph_limits page_limits = {.rows = 100000, .arcs = 300000};
enum { ALL_NAMES_BYTES = 1 << 24, LEAST_NAME_BYTES = 300 };

static void put_summary(struct page *page)
{
    struct json_writer *writer = &page->writer;
    const struct costs *costs = page->table.costs;
    char *path = text_printable(text_base_name(costs->image->path));
    json_put_member(writer, "generator", "s", PACKAGE_STRING);
    json_put_member(writer, "image", "s", path);
    json_put_member(writer, "unit", "s", costs->unit);
    json_put_member(writer, "rate", costs->rate_known ? "f" : "n", costs->rate);
    json_put_member(writer, "mixedRates", "b", costs->mixed_rates);
    json_put_member(writer, "binBytes", "f", costs->bin_bytes);
    json_put_member(writer, "totalSamples", "I", json_count(costs->total_samples));
    json_put_member(writer, "totalTime", "f", page_time(page, costs->total_ticks));
    json_put_member(writer, "countedTime", "f", page_time(page, page->table.graph->total));
    json_put_member(writer, "busyTime", "f", page_time(page, page->load.busy));
    json_put_member(writer, "callers", "s",
                    !costs_know_callers(costs) ? "none"
                    : costs->measured          ? "measured"
                                               : "estimated");
    json_put_member(writer, "exact", "b", costs->exact);
    json_put_member(writer, "filtered", "b", page->table.filtered);
    json_put_member(writer, "functionsLeftOut", "I",
                    json_count(page->table.row_count - page->pruned.rows.count));
    json_put_member(writer, "arcsLeftOut", "I", json_count(page->pruned.arcs_left_out));
    free(path);
}

/* As in --top, the idle time of contexts that also work stands apart. */
static void put_contexts(struct page *page)
{
    double other_idle = 0;
    json_put_list(&page->writer, "contexts");
    if (page->load.contexts.count < 2 && page->load.idle == 0)
        return;
    for (size_t i = 0; i < page->load.contexts.count; i++) {
        const struct context_load *load = &page->load.contexts.items[i];
        json_put_item(&page->writer, "[s s f s]", load->context->name,
                      load->busy > 0 ? context_kind_name(load->context->kind) : "idle",
                      page_time(page, load->busy > 0 ? load->busy : load->ticks),
                      load->context->label);
        other_idle += load->busy > 0 ? busy_ticks(load->ticks, load->busy) : 0;
    }
    if (other_idle > 0)
        json_put_item(&page->writer, "[s s f s]", "idle", "idle", page_time(page, other_idle), "");
}

struct figures {
    double samples, self, total, idle;
};

static struct json_t *figures_record(const struct page *page, struct figures figures)
{
    double error = costs_error(page->table.costs, figures.self, figures.samples);
    return json_value("[f f f f f]", figures.samples, page_time(page, figures.self),
                      page_time(page, error), page_time(page, figures.total),
                      page_time(page, busy_ticks(figures.self, figures.idle)));
}

/* A string for an o* in a format: NULL where it would repeat `other`. */
static struct json_t *fitting_name(const struct page *page, const char *name, const char *other)
{
    size_t length = fitting_length(name, MAX(ALL_NAMES_BYTES / page->count, LEAST_NAME_BYTES));
    return other && strcmp(name, other) == 0
               ? NULL
               : json_value("s%+", name, length, name[length] ? ELLIPSIS : "");
}

static struct figures figures_of(const struct frame *frame)
{
    return (struct figures){frame->samples, frame->self, frame->total, frame->idle};
}

static void put_function(struct page *page, uint32_t index, const char *name, double idle)
{
    const struct image *image = page->table.image;
    const struct function_row *row = &page->table.rows[index];
    const struct graph_node *node = row->node;
    const struct frame *frame = &page->tree.frames.items[index];
    struct figures whole = {(double)row->samples, node->self, node_total(node), idle};
    bool differs = busy_ticks(MAX(frame->self, node->self), MIN(frame->self, node->self)) > 0 ||
                   busy_ticks(frame->total, whole.total) > 0;
    const char *kind = is_unattributed(page, frame)                    ? "unattributed"
                       : idle > 0 && busy_ticks(node->self, idle) == 0 ? "idle"
                                                                       : NULL;
    uint32_t cycle = row_cycle_number(row);
    struct json_address address = json_address(image->functions[row->function].address);
    struct source_line entry = row_source(&page->table, row);
    /* clang-format off */
    json_put_item(&page->writer, "[o s s I I I o {so* ss* so* so* so* so* so*}]",
                  fitting_name(page, name, NULL),
                  image->functions[row->function].flags & FUNCTION_PSEUDO ? "" : address.text,
                  entry.file ? entry.file->name : "", json_count(entry.line),
                  json_count(image_code_bytes(image, row->function)), json_count(node->calls),
                  figures_record(page, whole),
                  "fullName", fitting_name(page, frame_name(&page->tree, frame), name),
                  "kind", kind,
                  "apart", differs ? figures_record(page, figures_of(frame)) : NULL,
                  "selfCalls", node->self_calls ? json_value("I", json_count(node->self_calls)) : NULL,
                  "cycle", cycle ? json_value("i", cycle) : NULL,
                  "aliases", json_aliases(image, row->function),
                  "stack", page_stack_record(page, row->function));
    /* clang-format on */
}

static void put_inlined(struct page *page, const struct frame *frame, const char *name)
{
    const struct inlined_function *inlined = frame->inlined;
    json_put_item(&page->writer, "[o s s I i i o {so* ss}]", fitting_name(page, name, NULL), "",
                  inlined->file ? inlined->file->name : "", json_count(inlined->line), 0, 0,
                  figures_record(page, figures_of(frame)), "fullName",
                  fitting_name(page, inlined->name, name), "kind", "inlined");
}

static void put_functions(struct page *page)
{
    const struct call_tree *tree = &page->tree;
    bool *wanted = NEW_ARRAY(bool, tree->frames.count);
    for (size_t i = 0; i < tree->frames.count; i++) {
        wanted[i] = i < page->table.row_count ? page->pruned.kept[i]
                                              : tree->frames.items[i].kind == FRAME_INLINED;
        page->numbers[i] = wanted[i] ? page->count++ : NO_INDEX;
    }
    double *idle = NEW_ZEROED(double, page->table.row_count);
    for (size_t i = 0; i < tree->nodes.count; i++)
        if (tree->nodes.items[i].idle > 0)
            idle[page->table.row_of[tree->nodes.items[i].function]] += tree->nodes.items[i].idle;

    char **names = frame_names_create(tree, wanted, false);
    json_put_list(&page->writer, "functions");
    for (uint32_t i = 0; i < tree->frames.count; i++) {
        if (wanted[i] && i < page->table.row_count)
            put_function(page, i, names[i], idle[i]);
        else if (wanted[i])
            put_inlined(page, &tree->frames.items[i], names[i]);
    }
    frame_names_destroy(names, tree);
    free(idle);
    free(wanted);
}

static void put_arcs(struct page *page)
{
    const struct function_table *table = &page->table;
    json_put_list(&page->writer, "arcs");
    for (size_t i = 0; i < page->pruned.arcs.count; i++) {
        const struct arc *arc = page->pruned.arcs.items[i];
        json_put_item(&page->writer, "[i i I f s s]", page_number_of(page, arc->caller),
                      page_number_of(page, arc->callee), json_count(arc->count),
                      page_time(page, graph_arc_total(table->graph, arc)),
                      arc->kind == ARC_CALL ? "" : arc_kind_name(arc),
                      arc->origin == ORIGIN_PROFILE ? "" : arc_origin_name(arc));
    }
}

static struct error *write_html(struct report_context *context, struct output *output)
{
    struct page page = {.writer = {.output = output, .in_script = true},
                        .stack_usage = context->stack_usage};
    function_table_init(&page.table, context->graph,
                        WITHOUT_OVERHEAD | (exports_unused(context) ? WITH_UNUSED : 0));
    pruned_graph_init(&page.pruned, &page.table, &page_limits);
    call_tree_init(&page.tree, &page.table, BY_INLINE);
    load_init(&page.load, &page.tree);
    page.numbers = NEW_ARRAY(uint32_t, page.tree.frames.count);

    const char *start = (const char *)page_template, *mark = strstr(start, PROFILE_MARK);
    put_bytes(output, start, mark - start);
    put_summary(&page);
    put_contexts(&page);
    json_put_notices(&page.writer, context->notices);
    put_functions(&page);
    put_arcs(&page);
    page_put_stacks(&page);
    struct source_texts sources = {context->image, .search_path = context->options->source_path};
    page_put_lines(&page, &sources);
    struct error *error = source_texts_protect(&sources, output->path);
    source_texts_close(&sources, NULL);
    page_put_instructions(&page);
    if (context->with_size)
        page_put_sizes(&page);
    if (page.stack_usage)
        page_put_stack_usage(&page);
    json_put_end(&page.writer);
    put_string(output, mark + strlen(PROFILE_MARK));

    free(page.numbers);
    load_deinit(&page.load);
    call_tree_deinit(&page.tree);
    pruned_graph_deinit(&page.pruned);
    function_table_deinit(&page.table);
    return error;
}

const struct report report_html = {.name = "html",
                                   .extensions = "html htm",
                                   .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                   .write = write_html};
