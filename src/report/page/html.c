/* One page that works offline: the files in page/, with the profile inside as JSON. The shape of
   that JSON is declared in page/model.js. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/outline.h"
#include "nios-gprof/view/stacks.h"
#include "src/report/export/shorten.h"
#include "src/report/page/html_spots.h"

#define PROFILE_MARK "@PROFILE@"

static const unsigned char page_template[] = {
#include "src/report/page/page.inc"
    '\0'};

/* What a browser still opens at once. */
static const struct outline_limits page_limits = {.rows = 100000, .arcs = 300000};
enum { ALL_NAMES_BYTES = 1 << 24, LEAST_NAME_BYTES = 300 };

struct page {
    struct json_writer writer;
    struct ledger ledger;
    struct outline outline;
    struct stack_tree tree;
    uint32_t *numbers; /* per row: its place among the page's functions, or NO_INDEX */
};

static void put_summary(struct page *page)
{
    struct json_writer *writer = &page->writer;
    const struct ledger *ledger = &page->ledger;
    const struct analysis *analysis = ledger->analysis;
    char *path = text_printable(text_base_name(ledger->image->path));
    json_put_member(writer, "generator", "s", PACKAGE_STRING);
    json_put_member(writer, "image", "s", path);
    json_put_member(writer, "unit", "s", analysis->unit);
    json_put_member(writer, "rate", analysis->rate_known ? "f" : "n", analysis->rate);
    json_put_member(writer, "mixedRates", "b", ledger->mixed_rates);
    json_put_member(writer, "binBytes", "f", analysis->bin_bytes);
    json_put_member(writer, "totalSamples", "I", json_count(analysis->total_samples));
    json_put_member(writer, "totalTime", "f", analysis->total_time);
    json_put_member(writer, "filtered", "b", ledger->filtered);
    json_put_member(writer, "elidedTime", "f", page->tree.elided_time);
    json_put_member(writer, "functionsLeftOut", "I",
                    json_count(ledger->row_count - page->outline.rows.count));
    json_put_member(writer, "arcsLeftOut", "I", json_count(page->outline.arcs_left_out));
    free(path);
}

static void put_functions(struct page *page)
{
    const struct ledger *ledger = &page->ledger;
    uint32_t count = 0;
    json_put_list(&page->writer, "functions");
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        page->numbers[i] = page->outline.kept[i] ? count++ : NO_INDEX;
        if (page->numbers[i] == NO_INDEX)
            continue;
        const struct ledger_row *row = &ledger->rows[i];
        const struct function *function = &ledger->image->functions[row->function];
        const char *name = page->tree.labels[i];
        size_t length =
            fitting_length(name, MAX(ALL_NAMES_BYTES / page->outline.rows.count, LEAST_NAME_BYTES));
        struct json_address address = json_address(function->address);
        struct source_line entry = ledger_source(ledger, row);
        json_put_item(
            &page->writer, "[s%+ s s I I f f f I I I b o*]", name, length, name[length] ? "…" : "",
            function->flags & FUNCTION_PSEUDO ? "" : address.text,
            entry.file ? entry.file->name : "", json_count(entry.line), json_count(row->samples),
            row->self_time, ledger_error(ledger, row), row->total_time, json_count(row->calls),
            json_count(row->self_calls), json_count(ledger_cycle_number(row)),
            (function->flags & FUNCTION_PROFILER) != 0, json_aliases(ledger->image, row->function));
    }
}

static void put_arcs(struct page *page)
{
    const struct ledger *ledger = &page->ledger;
    json_put_list(&page->writer, "arcs");
    for (size_t i = 0; i < page->outline.arcs.count; i++) {
        const struct arc *arc = page->outline.arcs.items[i];
        json_put_item(&page->writer, "[i i I f s s]", page->numbers[ledger->row_of[arc->caller]],
                      page->numbers[ledger->row_of[arc->callee]], json_count(arc->count),
                      ledger_arc_time(ledger, arc), arc->kind == ARC_CALL ? "" : arc_kind_name(arc),
                      arc->origin == ORIGIN_PROFILE ? "" : arc_origin_name(arc));
    }
}

/* A frame is the number of a function on the page, or else a label. */
static void put_stacks(struct page *page)
{
    const struct stack_tree *tree = &page->tree;
    uint32_t *numbers = NEW_ARRAY(uint32_t, tree->nodes.count), count = 1;
    numbers[STACK_ROOT] = 0;
    json_put_list(&page->writer, "stacks");
    json_put_item(&page->writer, "[i s f]", -1, "all", tree->nodes.items[STACK_ROOT].total_time);
    for (size_t i = STACK_ROOT + 1; i < tree->nodes.count; i++) {
        const struct stack_node *node = &tree->nodes.items[i];
        bool is_function = node->frame < page->ledger.row_count;
        uint32_t parent = numbers[node->parent];
        bool kept = parent != NO_INDEX && node->total_time > 0 &&
                    (!is_function || page->outline.kept[node->frame]);
        numbers[i] = kept ? count++ : NO_INDEX;
        if (kept && is_function)
            json_put_item(&page->writer, "[i i f]", parent, page->numbers[node->frame],
                          node->total_time);
        else if (kept)
            json_put_item(&page->writer, "[i s f]", parent, tree->labels[node->frame],
                          node->total_time);
    }
    free(numbers);
}

static struct error *write_html(struct report_context *context, struct output *output)
{
    struct page page = {.writer = {.output = output, .in_script = true}};
    ledger_init(&page.ledger, context->graph, context->options->show_unused);
    outline_init(&page.outline, &page.ledger, &page_limits);
    stack_tree_init(&page.tree, &page.ledger);
    page.numbers = NEW_ARRAY(uint32_t, page.ledger.row_count);

    const char *start = (const char *)page_template, *mark = strstr(start, PROFILE_MARK);
    put_bytes(output, start, mark - start);
    put_summary(&page);
    json_put_notices(&page.writer, context->notices);
    put_functions(&page);
    put_arcs(&page);
    put_stacks(&page);
    html_put_spots(&page.writer, &page.ledger, page.numbers, context->options->source_path);
    json_put_end(&page.writer);
    put_string(output, mark + strlen(PROFILE_MARK));

    free(page.numbers);
    stack_tree_deinit(&page.tree);
    outline_deinit(&page.outline);
    ledger_deinit(&page.ledger);
    return NULL;
}

const struct report report_html = {.name = "html",
                                   .extensions = "html htm",
                                   .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                   .write = write_html};
