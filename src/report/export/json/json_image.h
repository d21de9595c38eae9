/* The members of the JSON export that come from the image alone. */
#ifndef NIOS_GPROF_JSON_IMAGE_H
#define NIOS_GPROF_JSON_IMAGE_H

#include "nios-gprof/program/depth.h"
#include "src/report/export/json/json_writer.h"

void json_put_sizes(struct json_writer *writer, const struct image *image);
void json_put_stack_usage(struct json_writer *writer, const struct image *image,
                          const struct stack_usage *usage);

#endif
