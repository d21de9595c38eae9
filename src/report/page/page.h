/* What the parts of the page's profile are written from. */
#ifndef NIOS_GPROF_PAGE_H
#define NIOS_GPROF_PAGE_H

#include "nios-gprof/report/report.h"
#include "nios-gprof/view/load.h"
#include "nios-gprof/view/pruned_graph.h"
#include "nios-gprof/view/source_text.h"
#include "src/report/export/json/json_writer.h"

enum { DETAILED_FUNCTIONS = 1000 }; /* the hottest, which have their lines and instructions */

struct page {
    struct json_writer writer;
    struct function_table table;
    struct pruned_graph pruned;
    struct call_tree tree;
    struct load load;
    const struct stack_usage *stack_usage; /* or NULL */
    uint32_t *numbers; /* per frame: its place among the page's functions, or NO_INDEX */
    uint32_t count;    /* of those */
};

static inline double page_time(const struct page *page, double ticks)
{
    return costs_time(page->table.costs, ticks);
}

/* NO_INDEX for none, and for one that is not on the page. */
static inline uint32_t page_number_of(const struct page *page, uint32_t function)
{
    uint32_t row = function == NO_INDEX ? NO_INDEX : page->table.row_of[function];
    return row == NO_INDEX ? NO_INDEX : page->numbers[row];
}

static inline bool is_unattributed(const struct page *page, const struct frame *frame)
{
    const struct image *image = page->table.image;
    return frame->kind == FRAME_OTHER_PATHS || frame->function == image->unknown ||
           frame->function == image->incomplete;
}

void page_put_stacks(struct page *page);
void page_put_lines(struct page *page, struct source_texts *sources);
void page_put_instructions(struct page *page);

void page_put_sizes(struct page *page);
void page_put_stack_usage(struct page *page);
/* For an o* in a format: NULL without --stack-usage. */
struct json_t *page_stack_record(const struct page *page, uint32_t function);

#endif
