/* Callgrind's format, for KCachegrind and callgrind_annotate: samples and calls by address and
   source line. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/spots.h"

struct callgrind {
    struct output *output;
    struct ledger ledger;
    struct spots spots;
    char **labels;                   /* per row; NULL once written */
    ARRAY(bool) file_written;        /* by file number */
    const struct source_file *file;  /* of the cost lines that follow */
    const struct source_file *owner; /* of the current function */
};

/* A name is spelled out once, and goes by its number from then on. */
static void put_name(struct output *output, const char *key, uint32_t number, const char *name)
{
    put_string(output, key);
    put_string(output, "=(");
    put_uint(output, number + 1, 0);
    put_char(output, ')');
    if (name) {
        put_char(output, ' ');
        put_string(output, name);
    }
    put_char(output, '\n');
}

static void put_function_name(struct callgrind *export, const char *key, uint32_t row)
{
    put_name(export->output, key, row, export->labels[row]);
    free(export->labels[row]);
    export->labels[row] = NULL;
}

static void put_file(struct callgrind *export, const char *key, const struct source_file *file)
{
    uint32_t number = file ? file->index + 1 : 0;
    while (export->file_written.count <= number)
        *ARRAY_PUSH(&export->file_written) = false;
    char *name = NULL;
    if (!export->file_written.items[number])
        name = text_printable(file ? file->location : "???");
    export->file_written.items[number] = true;
    put_name(export->output, key, number, name);
    free(name);
}

/* Inlined code has a file of its own. */
static void enter_file(struct callgrind *export, const struct place *place)
{
    const struct source_file *file = place->file ? place->file : export->owner;
    if (file != export->file)
        put_file(export, file == export->owner ? "fe" : "fi", file);
    export->file = file;
}

static void put_position(struct output *output, const struct place *place)
{
    put_hex(output, place->address);
    put_char(output, ' ');
    put_uint(output, place->line, 0);
}

static void put_cost(struct output *output, const struct place *place, uint64_t ticks)
{
    put_position(output, place);
    put_char(output, ' ');
    put_uint(output, ticks, 0);
    put_char(output, '\n');
}

static void put_self_costs(struct callgrind *export, uint32_t row)
{
    const struct spot *spots = &export->spots.times.items[export->spots.first[row]];
    size_t count = export->spots.first[row + 1] - export->spots.first[row];
    double *times = NEW_ARRAY(double, count);
    uint64_t *ticks = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        times[i] = spots[i].time;
    apportion(export->ledger.rows[row].ticks, times, count, ticks);
    for (size_t i = 0; i < count; i++) {
        if (ticks[i] > 0) {
            enter_file(export, &spots[i].place);
            put_cost(export->output, &spots[i].place, ticks[i]);
        }
    }
    free(times);
    free(ticks);
}

static void put_calls(struct callgrind *export, const struct arc *arc)
{
    const struct ledger *ledger = &export->ledger;
    struct place target = place_of_entry(ledger->image, arc->callee);
    double ticks_per_call =
        ledger_arc_time(ledger, arc) * ledger->analysis->rate / (double)arc->count;
    size_t count;
    const struct call_spot *calls = spots_of_call(&export->spots, arc->caller, arc->callee, &count);
    /* Rounding the running sum keeps the arc's whole cost. */
    double exact = 0;
    for (size_t i = 0; i < count; i++) {
        struct place site = place_at(ledger->image, arc->caller, calls[i].address, NULL);
        enter_file(export, &site);
        put_file(export, "cfi", target.file);
        put_function_name(export, "cfn", ledger->row_of[arc->callee]);
        put_string(export->output, "calls=");
        put_uint(export->output, calls[i].count, 0);
        put_char(export->output, ' ');
        put_position(export->output, &target);
        put_char(export->output, '\n');

        uint64_t given = nearest_count(exact);
        exact += ticks_per_call * (double)calls[i].count;
        put_cost(export->output, &site, nearest_count(exact) - given);
    }
}

static void put_function(struct callgrind *export, uint32_t row)
{
    const struct graph *graph = export->ledger.graph;
    uint32_t function = export->ledger.rows[row].function;
    struct place entry = place_of_entry(export->ledger.image, function);
    export->file = export->owner = entry.file;
    put_char(export->output, '\n');
    put_file(export, "fl", entry.file);
    put_function_name(export, "fn", row);
    put_cost(export->output, &entry, 0);
    put_self_costs(export, row);
    for (uint32_t i = graph->first_out[function]; i < graph->first_out[function + 1]; i++)
        if (graph->arcs[i].count > 0 && ledger_has_arc(&export->ledger, &graph->arcs[i]))
            put_calls(export, &graph->arcs[i]);
    enter_file(export, &entry);
}

static void put_header(struct output *output, const struct ledger *ledger)
{
    const struct analysis *analysis = ledger->analysis;
    char *path = text_printable(ledger->image->path);
    put_format(output, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: %s\n",
               path);
    if (analysis->rate_known)
        put_format(output, "desc: Sample: %g %s\n", 1 / analysis->rate, analysis->unit);
    else
        put_string(output, "desc: Sample: of unknown length\n");
    put_string(output, "desc: Inclusive cost: estimated from call counts\n"
                       "positions: instr line\nevents: Samples\nsummary: ");
    put_uint(output, ledger->ticks, 0);
    put_string(output, "\n\n");
    put_name(output, "ob", 0, path);
    free(path);
}

static struct error *write_callgrind(struct report_context *context, struct output *output)
{
    struct callgrind export = {.output = output};
    const struct ledger *ledger = &export.ledger;
    ledger_init(&export.ledger, context->graph, context->options->show_unused);
    spots_init(&export.spots, ledger, ledger->row_count);
    export.labels = ledger_labels_create(ledger);

    put_header(output, ledger);
    for (uint32_t row = 0; row < ledger->row_count; row++)
        put_function(&export, row);

    free(export.file_written.items);
    ledger_labels_destroy(export.labels, ledger->row_count);
    spots_deinit(&export.spots);
    ledger_deinit(&export.ledger);
    return NULL;
}

const struct report report_callgrind = {.name = "callgrind",
                                        .extensions = "callgrind",
                                        .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                        .write = write_callgrind};
