/* The flat profile as CSV (RFC 4180, with bare line feeds). */
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/ledger.h"

/* A spreadsheet runs a cell that starts like a formula, even in quotes; an apostrophe stops it. */
static void put_text(struct output *output, const char *text)
{
    bool formula = strspn(text + strspn(text, " "), "=+-@") > 0;
    bool quoted = formula || strpbrk(text, "\",; ");
    if (quoted)
        put_string(output, formula ? "\"'" : "\"");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        put_bytes(output, text, quote - text);
        put_string(output, "\"\"");
    }
    put_string(output, text);
    if (quoted)
        put_char(output, '"');
}

static void put_count(struct output *output, uint64_t count)
{
    put_char(output, ',');
    put_uint(output, count, 0);
}

static void put_time(struct output *output, double time)
{
    put_format(output, ",%.9g", time);
}

static void put_per_call(struct output *output, double time, uint64_t calls)
{
    if (calls > 0)
        put_time(output, time / (double)calls);
    else
        put_char(output, ',');
}

static void put_place(struct output *output, const struct ledger *ledger,
                      const struct ledger_row *row)
{
    const struct function *function = &ledger->image->functions[row->function];
    struct source_line entry = ledger_source(ledger, row);
    put_char(output, ',');
    if (!(function->flags & FUNCTION_PSEUDO))
        put_hex(output, function->address);
    put_char(output, ',');
    if (entry.file)
        put_text(output, entry.file->name);
    put_char(output, ',');
    if (entry.line > 0)
        put_uint(output, entry.line, 0);
}

static void put_row(struct output *output, const struct ledger *ledger,
                    const struct ledger_row *row)
{
    put_text(output, image_name(ledger->image, row->function));
    put_char(output, ',');
    put_fixed(output, ledger_percent(ledger, row->self_time), 0, 4);
    put_count(output, row->samples);
    put_time(output, row->self_time);
    put_time(output, ledger_error(ledger, row));
    put_time(output, row->total_time);
    put_count(output, row->calls);
    put_count(output, row->self_calls);
    put_per_call(output, row->self_time, row->calls);
    put_per_call(output, row->total_time, row->calls);
    put_char(output, ',');
    put_text(output, ledger->analysis->unit);
    put_place(output, ledger, row);
    put_char(output, '\n');
}

static struct error *write_csv(struct report_context *context, struct output *output)
{
    struct ledger ledger;
    ledger_init(&ledger, context->graph, context->options->show_unused);
    put_string(output, "name,percent,samples,self_time,self_error,total_time,calls,self_calls,"
                       "self_per_call,total_per_call,unit,address,file,line\n");
    for (uint32_t i = 0; i < ledger.row_count; i++) {
        const struct ledger_row *row = &ledger.rows[i];
        if (row->self_time > 0 || row->calls > 0 || context->options->show_unused)
            put_row(output, &ledger, row);
    }
    ledger_deinit(&ledger);
    return NULL;
}

const struct report report_csv = {
    .name = "csv", .extensions = "csv", .needs = NEEDS_GRAPH, .write = write_csv};
