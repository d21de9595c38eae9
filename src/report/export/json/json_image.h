/* The members of the JSON export that come from the image alone. */
#ifndef NIOS_GPROF_JSON_IMAGE_H
#define NIOS_GPROF_JSON_IMAGE_H

#include "src/report/export/json/json_writer.h"

void json_put_sizes(struct json_writer *writer, const struct image *image);

#endif
