/* What the text reports have in common: page breaks, names, and the precision of times. */
#ifndef NIOS_GPROF_STYLE_H
#define NIOS_GPROF_STYLE_H

#include "nios-gprof/attribute/lines.h"
#include "nios-gprof/report/report.h"

/* Programs that read the reports find the end of each by this. */
#define PAGE_BREAK "\f\n"

/* Two, or as many as one sample needs in a short and finely sampled run, if they fit. */
int time_decimals(const struct costs *costs, int column_width);
/* How much wider a column of times must be for the whole run. With a histogram, never: there the
   layout is GNU gprof's. */
int extra_time_width(const struct costs *costs, int column_width);
/* The line on the size of a bin, up to where it is known that there is time to report. */
void put_granularity(struct output *output, const struct costs *costs, double total_ticks);

/* With a decimal only if a split bin left a fraction. */
void put_samples(struct output *output, double samples, int width);
void put_printable(struct output *output, const char *text);
/* The base name of a file, or its whole path with -L. */
void put_file_name(struct output *output, const struct report_context *context,
                   const struct source_file *file);
/* A function's name, with its file and line if the options ask for them. */
void put_function(struct output *output, const struct report_context *context, uint32_t function);
void put_place(struct output *output, const struct report_context *context,
               const struct place *place);

/* Says what the ~ on a line's figure means, and what share of the time has it. */
void notice_split_lines(const struct report_context *context, double percent);

/* Whether -z lists a function that has neither time nor calls. */
bool is_listed_when_unused(const struct graph *graph, uint32_t function);
/* The profiler's own routines are hidden unless a symspec asks for them. */
bool is_hidden(const struct report_context *context, enum filter filter, uint32_t function);
/* Not hidden, and let through by the filter. */
bool is_selected(const struct report_context *context, enum filter filter, uint32_t function);
bool is_place_selected(const struct report_context *context, enum filter filter,
                       const struct place *place);

#endif
