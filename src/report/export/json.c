/* The whole analysis as JSON, for scripts and for --baseline. */
#include "json_format.h"
#include "json_writer.h"
#include "nios-gprof/ledger.h"
#include "nios-gprof/report.h"
#include "nios-gprof/text.h"

struct json_export {
    struct json_writer writer;
    struct ledger ledger;
    struct json_address *addresses; /* per row */
};

static void put_summary(struct json_writer *writer, const struct ledger *ledger)
{
    const struct analysis *analysis = ledger->analysis;
    char *path = text_printable(ledger->image->path);
    json_put_member(writer, "version", "i", JSON_EXPORT_VERSION);
    json_put_member(writer, "generator", "s", PACKAGE_STRING);
    json_put_member(writer, "image", "s", path);
    json_put_member(writer, "unit", "s", analysis->unit);
    json_put_member(writer, "rate", analysis->rate_known ? "f" : "n", analysis->rate);
    json_put_member(writer, "mixed_rates", "b", ledger->mixed_rates);
    json_put_member(writer, "total_samples", "I", json_count(analysis->total_samples));
    json_put_member(writer, "total_time", "f", analysis->total_time);
    json_put_member(writer, "filtered", "b", ledger->filtered);
    json_put_member(writer, "omitted_samples", "I",
                    json_count(analysis->total_samples - ledger->samples));
    json_put_member(writer, "calls_incomplete", "b", analysis->profile->calls_incomplete);
    free(path);
}

static const char *address_of(const struct json_export *export, uint32_t function)
{
    if (export->ledger.image->functions[function].flags & FUNCTION_PSEUDO)
        return NULL;
    return export->addresses[export->ledger.row_of[function]].text;
}

static void put_function(struct json_export *export, const struct ledger_row *row)
{
    const struct image *image = export->ledger.image;
    const struct function *function = &image->functions[row->function];
    const char *name = image_name(image, row->function);
    char *symbol = text_printable(function->symbol);
    struct source_line entry = ledger_source(&export->ledger, row);
    json_put_item(&export->writer, "{ss ss* so* ss? ss* sI sI sI sI sf sf sf sI sb}", //
                  "name", name,                                                       //
                  "symbol", strcmp(symbol, name) != 0 ? symbol : NULL,                //
                  "aliases", json_aliases(image, row->function),                      //
                  "address", address_of(export, row->function),                       //
                  "file", entry.file ? entry.file->name : NULL,                       //
                  "line", json_count(entry.line),                                     //
                  "samples", json_count(row->samples),                                //
                  "calls", json_count(row->calls),                                    //
                  "self_calls", json_count(row->self_calls),                          //
                  "self_time", row->self_time,                                        //
                  "self_error", ledger_error(&export->ledger, row),                   //
                  "total_time", row->total_time,                                      //
                  "cycle", json_count(ledger_cycle_number(row)),                      //
                  "profiler", (function->flags & FUNCTION_PROFILER) != 0);
    free(symbol);
}

static void put_arc(struct json_export *export, const struct arc *arc)
{
    const struct image *image = export->ledger.image;
    json_put_item(&export->writer, "{ss ss sI ss ss ss? ss? sf}",    //
                  "caller", image_name(image, arc->caller),          //
                  "callee", image_name(image, arc->callee),          //
                  "count", json_count(arc->count),                   //
                  "kind", arc_kind_name(arc),                        //
                  "origin", arc_origin_name(arc),                    //
                  "caller_address", address_of(export, arc->caller), //
                  "callee_address", address_of(export, arc->callee), //
                  "time", ledger_arc_time(&export->ledger, arc));
}

static struct error *write_json(struct report_context *context, struct output *output)
{
    const struct graph *graph = context->graph;
    struct json_export export = {.writer = {.output = output}};
    const struct ledger *ledger = &export.ledger;
    ledger_init(&export.ledger, graph, context->options->show_unused);
    export.addresses = NEW_ARRAY(struct json_address, ledger->row_count);

    put_summary(&export.writer, ledger);
    json_put_notices(&export.writer, context->notices);
    json_put_list(&export.writer, "functions");
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        export.addresses[i] =
            json_address(ledger->image->functions[ledger->rows[i].function].address);
        put_function(&export, &ledger->rows[i]);
    }
    json_put_list(&export.writer, "arcs");
    for (size_t i = 0; i < graph->arc_count; i++)
        if (ledger_has_arc(ledger, &graph->arcs[i]))
            put_arc(&export, &graph->arcs[i]);
    json_put_end(&export.writer);

    free(export.addresses);
    ledger_deinit(&export.ledger);
    return NULL;
}

const struct report report_json = {
    .name = "json", .extensions = "json", .needs = NEEDS_GRAPH, .write = write_json};
