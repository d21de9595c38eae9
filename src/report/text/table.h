/* Tables for a terminal, and the numbers in them. */
#ifndef NIOS_GPROF_TABLE_H
#define NIOS_GPROF_TABLE_H

#include "nios-gprof/report/report.h"

static inline size_t page_width(const struct report_options *options)
{
    return options->columns ? options->columns : 100;
}

enum ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_WARM, INK_HOT };

/* The last column holds names: it is on the left, and is cut to fit. The others are on the right,
   and one with nothing in it is left out. */
struct column {
    const char *title;
    unsigned spare; /* the higher, the sooner it makes way for long names; 0 never does */
};

struct cell {
    char *text;
    enum ink ink;
    size_t indent; /* leading bytes that stay whole, while there is any room */
};

/* Starts zeroed but for the columns. */
struct table {
    const struct column *columns;
    size_t column_count;
    ARRAY(struct cell) cells; /* row by row */
};

/* Each adds the next cell. */
PRINTF_LIKE(3) void table_add(struct table *table, enum ink ink, const char *format, ...);
void table_skip(struct table *table, size_t cells);
/* "12.3%", after `mark`, in an ink that goes by its size. Empty for 0. */
void table_add_percent(struct table *table, const char *mark, double percent);

/* Writes the titles and the rows, and releases the table. */
void table_write(struct table *table, struct output *output, const struct report_options *options);

/* A paragraph, folded at spaces to the width of the tables. */
PRINTF_LIKE(4)
void put_paragraph(struct output *output, const struct report_options *options, enum ink ink,
                   const char *format, ...);

struct number {
    char text[64];
};
/* "1,234,567" */
struct number format_count(uint64_t count);
/* Three digits in the unit that suits them, as in "12.3 ms". Any unit but seconds is left for the
   column's title to name, and 100 or more are whole. */
struct number format_time(double time, const char *unit);

static inline const char *time_title(const struct costs *costs)
{
    return strcmp(costs->unit, "seconds") == 0 ? "time" : costs->unit;
}

#endif
