/* The listing of one source file, with samples and counts in its margin. */
#ifndef NIOS_GPROF_ANNOTATION_H
#define NIOS_GPROF_ANNOTATION_H

#include "nios-gprof/view/source_text.h"
#include "src/report/gprof/source/executions.h"

/* `executions` are all those of the file, in order. */
void write_annotated_file(struct output *output, const struct report_context *context,
                          const struct source_text *text, const struct execution *executions,
                          size_t count);

/* Whether a function is seen to have run although no call to it was recorded, as main is. */
bool ran_uncounted(const struct report_context *context, uint32_t function);

#endif
