/* The annotated disassembly of one function. */
#ifndef NIOS_GPROF_FUNCTION_LISTING_H
#define NIOS_GPROF_FUNCTION_LISTING_H

#include "nios-gprof/attribute/lines.h"
#include "nios-gprof/report/report.h"
#include "src/report/disassembly/rows.h"

struct quoted_source {
    enum { SOURCE_UNTRIED, SOURCE_OPEN, SOURCE_MISSING } state;
    struct source_text text;
};

/* Set the first three members; the rest start zeroed. */
struct function_lister {
    struct report_context *context;
    struct output *output;
    struct disassembler *disassembler;

    struct instruction_rows rows;
    struct site_arcs sites; /* of the function in hand */
    struct source_frames frames;
    ARRAY(struct quoted_source) sources; /* by the index of their file */
    const struct source_file *first_missing;
    size_t missing_count;
};

void list_function(struct function_lister *lister, uint32_t function);
/* Adds a notice if source files were missing. */
void function_lister_deinit(struct function_lister *lister);

#endif
