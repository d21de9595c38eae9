#include "nios-gprof/report/report.h"

extern const struct report report_info, report_arcs, report_flat, report_graph, report_counts,
    report_source, report_function_order, report_file_order, report_disassembly, report_baseline,
    report_html, report_json, report_csv, report_dot, report_callgrind, report_pprof, report_folded,
    report_size, report_stack_usage, report_top, report_tree, report_callers;

static const struct report *const reports[] = {
    &report_info,        &report_flat,        &report_graph,
    &report_counts,      &report_source,      &report_function_order,
    &report_file_order,  &report_disassembly, &report_arcs,
    &report_baseline,    &report_html,        &report_json,
    &report_csv,         &report_dot,         &report_callgrind,
    &report_pprof,       &report_folded,      &report_size,
    &report_stack_usage, &report_top,         &report_tree,
    &report_callers,
};

const struct report *report_at(size_t index)
{
    return index < COUNT_OF(reports) ? reports[index] : NULL;
}

const struct report *report_named(const char *name)
{
    for (size_t i = 0; report_at(i); i++)
        if (strcmp(report_at(i)->name, name) == 0)
            return report_at(i);
    return NULL;
}
