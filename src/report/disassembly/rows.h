/* One part of a function as rows: its instructions and islands of data, with their samples. */
#ifndef NIOS_GPROF_DISASSEMBLY_ROWS_H
#define NIOS_GPROF_DISASSEMBLY_ROWS_H

#include "nios-gprof/attribute/costs.h"
#include "nios-gprof/program/disassembler.h"

struct instruction_row {
    uint64_t address, end;
    struct instruction_text text;
    bool is_data;

    /* Of the bins that start at this row. They cover `bin_rows` rows. */
    double samples;
    size_t bin_rows;
    bool bin_is_shared; /* with another function, so `samples` is an estimate */
};

/* Starts zeroed, and is reused from one part to the next. */
struct instruction_rows {
    struct instruction_row *items;
    size_t count, capacity;
    struct code_spans spans;
};

void instruction_rows_load(struct instruction_rows *rows, const struct costs *costs,
                           struct disassembler *disassembler, const struct extent *extent);
void instruction_rows_deinit(struct instruction_rows *rows);

#endif
