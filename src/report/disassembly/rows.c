#include "src/report/disassembly/rows.h"

#include "nios-gprof/base/sort.h"

#include <inttypes.h>

static void add_data(struct instruction_rows *rows, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct instruction_row *row = ARRAY_PUSH(rows);
    *row = (struct instruction_row){.address = start, .end = end, .is_data = true};
    instruction_append(&row->text, "(%" PRIu64 " bytes of data)", end - start);
}

static void add_instructions(struct instruction_rows *rows, struct disassembler *disassembler,
                             const struct code_span *span)
{
    for (size_t offset = 0; offset < span->size;) {
        struct instruction_row *row = ARRAY_PUSH(rows);
        *row = (struct instruction_row){.address = span->address + offset};
        offset += disassembler_print(disassembler, span, offset, &row->text);
        row->end = span->address + offset;
    }
}

/* A sample is the address at which an instruction starts, so a bin covers those that start in it.
   If none does, its samples go to the one that runs through it. */
static void add_samples(struct instruction_rows *rows, const struct span *span)
{
    size_t first = LOWER_BOUND(rows->items, rows->count, address, span->start);
    size_t end = LOWER_BOUND(rows->items, rows->count, address, span->end);
    if (first == end)
        first = MAX(first, 1) - 1;
    struct instruction_row *row = &rows->items[first];
    row->samples += span->samples;
    row->bin_rows = MAX(row->bin_rows, MAX(end - first, 1));
    row->bin_is_shared |= span->split;
}

void instruction_rows_load(struct instruction_rows *rows, const struct costs *costs,
                           struct disassembler *disassembler, const struct extent *extent)
{
    struct code code = image_code(costs->image, extent->start, extent->end, &rows->spans);
    uint64_t next = extent->start;
    rows->count = 0;
    for (size_t i = 0; i < code.span_count; i++) {
        const struct code_span *span = &code.spans[i];
        add_data(rows, next, span->address);
        add_instructions(rows, disassembler, span);
        next = span->address + span->size;
    }
    add_data(rows, next, extent->end);

    size_t count;
    const struct span *spans = costs_spans(costs, extent->function, &count);
    for (size_t i = LOWER_BOUND(spans, count, start, extent->start);
         i < count && spans[i].start < extent->end; i++)
        add_samples(rows, &spans[i]);
}

void instruction_rows_deinit(struct instruction_rows *rows)
{
    free(rows->items);
    free(rows->spans.items);
}
