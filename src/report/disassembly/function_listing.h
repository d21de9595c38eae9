/* The annotated disassembly of one function. */
#ifndef NIOS_GPROF_FUNCTION_LISTING_H
#define NIOS_GPROF_FUNCTION_LISTING_H

#include "nios-gprof/report/report.h"
#include "nios-gprof/view/source_text.h"
#include "src/report/disassembly/rows.h"

/* Set the first four members; the rest start zeroed. */
struct function_lister {
    struct report_context *context;
    struct output *output;
    struct disassembler *disassembler;
    struct source_texts sources;

    struct instruction_rows rows;
    struct site_arcs sites; /* of the function in hand */
    struct source_frames frames;
};

void list_function(struct function_lister *lister, uint32_t function);
/* Adds a notice if source files were missing or have changed. */
void function_lister_deinit(struct function_lister *lister);

#endif
