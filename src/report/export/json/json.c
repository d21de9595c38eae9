/* The whole analysis as JSON, for scripts and for --baseline. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/ledger.h"
#include "src/report/export/json/json_format.h"
#include "src/report/export/json/json_writer.h"

#include <jansson.h>

/* What every arc of a function repeats. */
struct identity {
    json_t *name, *address;
};

struct json_export {
    struct json_writer writer;
    struct ledger ledger;
    struct identity *identities; /* per row */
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
    json_put_member(writer, "calls_incomplete", "b", analysis->recording->calls_incomplete);
    free(path);
}

static struct identity identity_of(const struct image *image, uint32_t index)
{
    const struct function *function = &image->functions[index];
    struct json_address address = json_address(function->address);
    return (struct identity){json_string_nocheck(image_name(image, index)),
                             function->flags & FUNCTION_PSEUDO ? json_null()
                                                               : json_string(address.text)};
}

static void put_function(struct json_export *export, uint32_t index)
{
    const struct image *image = export->ledger.image;
    const struct ledger_row *row = &export->ledger.rows[index];
    const struct function *function = &image->functions[row->function];
    char *symbol = text_printable(function->symbol);
    bool demangled = strcmp(symbol, image_name(image, row->function)) != 0;
    struct source_line entry = ledger_source(&export->ledger, row);
    /* clang-format off */
    json_put_item(&export->writer, "{sO ss* so* sO ss* so* sI sI sI sf sf sf sI sb}",
                  "name", export->identities[index].name,
                  "symbol", demangled ? symbol : NULL,
                  "aliases", json_aliases(image, row->function),
                  "address", export->identities[index].address,
                  "file", entry.file ? entry.file->name : NULL,
                  "line", entry.line ? json_integer(entry.line) : NULL,
                  "samples", json_count(row->samples),
                  "calls", json_count(row->calls),
                  "self_calls", json_count(row->self_calls),
                  "self_time", row->self_time,
                  "self_error", ledger_error(&export->ledger, row),
                  "total_time", row->total_time,
                  "cycle", json_count(ledger_cycle_number(row)),
                  "profiler", (function->flags & FUNCTION_PROFILER) != 0);
    /* clang-format on */
    free(symbol);
}

/* Arcs are most of the file, so they share one record and their functions' strings. */
static void put_arcs(struct json_export *export)
{
    const struct ledger *ledger = &export->ledger;
    json_t *record = json_object();
    for (size_t i = 0; i < ledger->graph->arc_count; i++) {
        const struct arc *arc = &ledger->graph->arcs[i];
        if (!ledger_has_arc(ledger, arc))
            continue;
        const struct identity *caller = &export->identities[ledger->row_of[arc->caller]];
        const struct identity *callee = &export->identities[ledger->row_of[arc->callee]];
        json_object_set_nocheck(record, "caller", caller->name);
        json_object_set_nocheck(record, "callee", callee->name);
        json_object_set_new_nocheck(record, "count", json_integer(json_count(arc->count)));
        json_object_set_new_nocheck(record, "kind", json_string_nocheck(arc_kind_name(arc)));
        json_object_set_new_nocheck(record, "origin", json_string_nocheck(arc_origin_name(arc)));
        json_object_set_nocheck(record, "caller_address", caller->address);
        json_object_set_nocheck(record, "callee_address", callee->address);
        json_object_set_new_nocheck(record, "time", json_real(ledger_arc_time(ledger, arc)));
        json_put_record(&export->writer, record);
    }
    json_decref(record);
}

static struct error *write_json(struct report_context *context, struct output *output)
{
    struct json_export export = {.writer = {.output = output}};
    const struct ledger *ledger = &export.ledger;
    ledger_init(&export.ledger, context->graph, context->options->show_unused);
    export.identities = NEW_ARRAY(struct identity, ledger->row_count);

    put_summary(&export.writer, ledger);
    json_put_notices(&export.writer, context->notices);
    json_put_list(&export.writer, "functions");
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        export.identities[i] = identity_of(ledger->image, ledger->rows[i].function);
        put_function(&export, i);
    }
    json_put_list(&export.writer, "arcs");
    put_arcs(&export);
    json_put_end(&export.writer);

    for (uint32_t i = 0; i < ledger->row_count; i++) {
        json_decref(export.identities[i].name);
        json_decref(export.identities[i].address);
    }
    free(export.identities);
    ledger_deinit(&export.ledger);
    return NULL;
}

const struct report report_json = {
    .name = "json", .extensions = "json", .needs = NEEDS_GRAPH, .write = write_json};
