/* Callgrind's format, for KCachegrind and callgrind_annotate: samples and calls by address and
   source line. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/line_times.h"

struct callgrind {
    struct output *output;
    struct function_table table;
    struct line_times times;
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

static void put_self_costs(struct callgrind *export, const struct function_row *row)
{
    line_times_by_address(export->table.costs, row->function, &export->times);
    size_t count = export->times.count;
    double *times = NEW_ARRAY(double, count);
    uint64_t *ticks = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        times[i] = export->times.items[i].ticks;
    apportion(row->ticks, times, count, ticks);
    for (size_t i = 0; i < count; i++) {
        struct place place = export->times.items[i].place;
        if (export->times.items[i].address < ADDRESS_ASLEEP)
            place.address = export->times.items[i].address;
        if (ticks[i] > 0) {
            enter_file(export, &place);
            put_cost(export->output, &place, ticks[i]);
        }
    }
    free(times);
    free(ticks);
}

/* Readers take a call that was made 0 times for self time, so one that was not counted gets 1. */
static void put_calls(struct callgrind *export, const struct arc *arc)
{
    const struct function_table *table = &export->table;
    struct place target = place_of_entry(table->image, arc->callee);
    size_t count;
    const struct site_arc *sites = costs_sites(table->costs, arc, &count);
    /* Rounding the running sum keeps the arc's whole cost. */
    double exact = 0;
    for (const struct site_arc *site = sites; site < sites + count; site++) {
        double ticks = graph_site_total(table->graph, site);
        if (site->arc.count == 0 && ticks == 0)
            continue;
        struct place place = place_at(table->image, arc->caller, site->address, NULL);
        enter_file(export, &place);
        put_file(export, "cfi", target.file);
        put_function_name(export, "cfn", table->row_of[arc->callee]);
        put_string(export->output, "calls=");
        put_uint(export->output, MAX(site->arc.count, 1), 0);
        put_char(export->output, ' ');
        put_position(export->output, &target);
        put_char(export->output, '\n');

        uint64_t given = nearest_count(exact);
        exact += ticks;
        put_cost(export->output, &place, nearest_count(exact) - given);
    }
}

static void put_function(struct callgrind *export, uint32_t row)
{
    const struct graph *graph = export->table.graph;
    uint32_t function = export->table.rows[row].function;
    struct place entry = place_of_entry(export->table.image, function);
    export->file = export->owner = entry.file;
    put_char(export->output, '\n');
    put_file(export, "fl", entry.file);
    put_function_name(export, "fn", row);
    put_cost(export->output, &entry, 0);
    put_self_costs(export, &export->table.rows[row]);
    for (uint32_t i = graph->first_out[function]; i < graph->first_out[function + 1]; i++)
        if (function_table_has_arc(&export->table, &graph->arcs[i]))
            put_calls(export, &graph->arcs[i]);
    enter_file(export, &entry);
}

static void put_header(struct output *output, const struct function_table *table)
{
    const struct costs *costs = table->costs;
    char *path = text_printable(table->image->path);
    put_format(output, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: %s\n",
               path);
    if (costs->exact)
        put_string(output, "desc: Sample: one instruction\n");
    else if (costs->rate_known)
        put_format(output, "desc: Sample: %g %s\n", 1 / costs->rate, costs->unit);
    else
        put_string(output, "desc: Sample: of unknown length\n");
    put_format(
        output, "desc: Inclusive cost: %s\n%spositions: instr line\nevents: %s\nsummary: ",
        costs->measured ? "measured" : "estimated from call counts",
        costs->measured && !costs->counts_calls ? "desc: Calls: not counted, and given as 1\n" : "",
        costs->exact ? "Instructions" : "Samples");
    put_uint(output, table->ticks, 0);
    put_string(output, "\n\n");
    put_name(output, "ob", 0, path);
    free(path);
}

static struct error *write_callgrind(struct report_context *context, struct output *output)
{
    struct callgrind export = {.output = output};
    const struct function_table *table = &export.table;
    function_table_init(&export.table, context->graph, context->options->show_unused);
    export.labels = row_labels_create(table);

    put_header(output, table);
    for (uint32_t row = 0; row < table->row_count; row++)
        put_function(&export, row);

    free(export.file_written.items);
    row_labels_destroy(export.labels, table->row_count);
    free(export.times.items);
    function_table_deinit(&export.table);
    return NULL;
}

const struct report report_callgrind = {.name = "callgrind",
                                        .extensions = "callgrind",
                                        .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                        .write = write_callgrind};
