/* The whole profile as JSON, for scripts and for --baseline. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/sizes.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/load.h"
#include "src/report/export/json/json_format.h"
#include "src/report/export/json/json_image.h"
#include "src/report/export/json/json_writer.h"

#include <jansson.h>

/* What every arc of a function repeats. */
struct identity {
    json_t *name, *address;
};

struct json_export {
    struct json_writer writer;
    struct function_table table;
    struct call_tree tree;
    struct load load;
    const struct stack_usage *stack_usage; /* or NULL */
    struct identity *identities;           /* per row */
};

static void put_summary(struct json_writer *writer, const struct function_table *table)
{
    const struct costs *costs = table->costs;
    char *path = text_printable(table->image->path);
    json_put_member(writer, "version", "i", JSON_EXPORT_VERSION);
    json_put_member(writer, "generator", "s", PACKAGE_STRING);
    json_put_member(writer, "image", "s", path);
    json_put_member(writer, "unit", "s", costs->unit);
    json_put_member(writer, "rate", costs->rate_known ? "f" : "n", costs->rate);
    json_put_member(writer, "mixed_rates", "b", costs->mixed_rates);
    json_put_member(writer, "total_samples", "I", json_count(costs->total_samples));
    json_put_member(writer, "total_time", "f", costs_time(costs, costs->total_ticks));
    json_put_member(writer, "filtered", "b", table->filtered);
    json_put_member(writer, "omitted_samples", "I",
                    json_count(costs->total_samples - table->samples));
    json_put_member(writer, "calls_incomplete", "b", costs->recording->calls_incomplete);
    json_put_member(writer, "calls_counted", "b", costs->counts_calls);
    json_put_member(writer, "stacks", "s", costs->measured ? "measured" : "estimated");
    free(path);
}

static void put_contexts(struct json_writer *writer, const struct costs *costs,
                         const struct load *load)
{
    json_put_list(writer, "contexts");
    for (size_t i = 0; i < costs->contexts.count; i++) {
        const struct context *context = &costs->contexts.items[i];
        if (context->selected)
            json_put_item(writer, "{ss ss sI sf sb sf}", "name", context->name, "kind",
                          context_kind_name(context->kind), "samples",
                          json_count(nearest_count(context->samples)), "time",
                          costs_time(costs, context->ticks), "idle",
                          load->by_context[i].ticks > 0 && load->by_context[i].busy == 0,
                          "busy_time", costs_time(costs, load->by_context[i].busy));
    }
}

static struct identity identity_of(const struct image *image, uint32_t index)
{
    const struct function *function = &image->functions[index];
    struct json_address address = json_address(function->address);
    return (struct identity){json_string_nocheck(image_name(image, index)),
                             function->flags & FUNCTION_PSEUDO ? json_null()
                                                               : json_string(address.text)};
}

static json_t *time_if_any(const struct costs *costs, double ticks)
{
    return ticks > 0 ? json_real(costs_time(costs, ticks)) : NULL;
}

static void put_function(struct json_export *export, uint32_t index)
{
    const struct image *image = export->table.image;
    const struct function_row *row = &export->table.rows[index];
    const struct costs *costs = export->table.costs;
    const struct graph_node *node = row->node;
    const struct function *function = &image->functions[row->function];
    char *symbol = text_printable(function->symbol);
    bool demangled = strcmp(symbol, image_name(image, row->function)) != 0;
    struct source_line entry = row_source(&export->table, row);
    const struct function_depth *depth = export->stack_usage && function->extent != NO_INDEX
                                             ? &export->stack_usage->functions[row->function]
                                             : NULL;
    /* clang-format off */
    json_put_item(&export->writer, "{sO ss* so* sO ss* so* sI sI sI sf sf sf sI sb sI so* so* so* so* so*}",
                  "name", export->identities[index].name,
                  "symbol", demangled ? symbol : NULL,
                  "aliases", json_aliases(image, row->function),
                  "address", export->identities[index].address,
                  "file", entry.file ? entry.file->name : NULL,
                  "line", entry.line ? json_integer(entry.line) : NULL,
                  "samples", json_count(row->samples),
                  "calls", json_count(node->calls),
                  "self_calls", json_count(node->self_calls),
                  "self_time", costs_time(costs, node->self),
                  "self_error", costs_time(costs, node_error(export->table.graph, node)),
                  "total_time", costs_time(costs, node_total(node)),
                  "cycle", json_count(row_cycle_number(row)),
                  "profiler", (function->flags & FUNCTION_PROFILER) != 0,
                  "code_bytes", json_count(image_code_bytes(image, row->function)),
                  "idle_time", time_if_any(costs, export->tree.frames.items[index].idle),
                  "idle_total_time", time_if_any(costs, export->load.idle_totals[index]),
                  "frame_bytes", depth ? json_integer(depth->frame_bytes) : NULL,
                  "stack_bytes", depth ? json_integer(json_count(depth->stack_bytes)) : NULL,
                  "stack_bounded", depth ? json_boolean(depth->bounded) : NULL);
    /* clang-format on */
    free(symbol);
}

/* Arcs are most of the file, so they share one record and their functions' strings. */
static void put_arcs(struct json_export *export)
{
    const struct function_table *table = &export->table;
    json_t *record = json_object();
    for (size_t i = 0; i < table->graph->arc_count; i++) {
        const struct arc *arc = &table->graph->arcs[i];
        if (!function_table_has_arc(table, arc))
            continue;
        const struct identity *caller = &export->identities[table->row_of[arc->caller]];
        const struct identity *callee = &export->identities[table->row_of[arc->callee]];
        json_object_set_nocheck(record, "caller", caller->name);
        json_object_set_nocheck(record, "callee", callee->name);
        json_object_set_new_nocheck(record, "count", json_integer(json_count(arc->count)));
        json_object_set_new_nocheck(record, "kind", json_string_nocheck(arc_kind_name(arc)));
        json_object_set_new_nocheck(record, "origin", json_string_nocheck(arc_origin_name(arc)));
        json_object_set_nocheck(record, "caller_address", caller->address);
        json_object_set_nocheck(record, "callee_address", callee->address);
        json_object_set_new_nocheck(
            record, "time",
            json_real(costs_time(table->costs, graph_arc_total(table->graph, arc))));
        json_put_record(&export->writer, record);
    }
    json_decref(record);
}

static struct error *write_json(struct report_context *context, struct output *output)
{
    struct json_export export = {.writer = {.output = output}, .stack_usage = context->stack_usage};
    const struct function_table *table = &export.table;
    function_table_init(&export.table, context->graph, exports_unused(context) ? WITH_UNUSED : 0);
    call_tree_init(&export.tree, table, BY_FUNCTION);
    load_init(&export.load, &export.tree);
    export.identities = NEW_ARRAY(struct identity, table->row_count);

    put_summary(&export.writer, table);
    json_put_notices(&export.writer, context->notices);
    if (context->options->task) {
        char *task = text_printable(context->options->task);
        json_put_member(&export.writer, "task", "s", task);
        free(task);
    }
    put_contexts(&export.writer, context->costs, &export.load);
    json_put_list(&export.writer, "functions");
    for (uint32_t i = 0; i < table->row_count; i++) {
        export.identities[i] = identity_of(table->image, table->rows[i].function);
        put_function(&export, i);
    }
    json_put_list(&export.writer, "arcs");
    put_arcs(&export);
    if (context->with_size)
        json_put_sizes(&export.writer, context->image);
    if (context->stack_usage)
        json_put_stack_usage(&export.writer, context->image, context->stack_usage);
    json_put_end(&export.writer);

    for (uint32_t i = 0; i < table->row_count; i++) {
        json_decref(export.identities[i].name);
        json_decref(export.identities[i].address);
    }
    free(export.identities);
    load_deinit(&export.load);
    call_tree_deinit(&export.tree);
    function_table_deinit(&export.table);
    return NULL;
}

const struct report report_json = {
    .name = "json", .extensions = "json", .needs = NEEDS_GRAPH, .write = write_json};
