/* Reading a JSON export back. */
#ifndef NIOS_GPROF_JSON_READER_H
#define NIOS_GPROF_JSON_READER_H

#include "nios-gprof/view/comparison.h"

/* Only on success is there a snapshot to release. */
MUST_CHECK struct error *json_read_run(struct snapshot *snapshot, const char *path,
                                       struct notices *notices);

#endif
