/* The page's hot source lines and instructions. */
#ifndef NIOS_GPROF_HTML_SPOTS_H
#define NIOS_GPROF_HTML_SPOTS_H

#include "nios-gprof/view/function_table.h"
#include "src/report/export/json/json_writer.h"

/* `numbers` gives each row's place on the page, or NO_INDEX. */
void html_put_spots(struct json_writer *writer, const struct function_table *table,
                    const uint32_t *numbers, const char *source_path);

#endif
