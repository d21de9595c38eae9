/* From a gmon file to a dump in the recording. */
#ifndef NIOS_GPROF_SOURCE_GMON_ADD_H
#define NIOS_GPROF_SOURCE_GMON_ADD_H

#include "src/source/envelope.h"
#include "src/source/gmon/gmon.h"

/* add.c: undoes the producer's quirks and adds what was parsed as one dump. */
MUST_CHECK struct error *gmon_add(struct reading *reading, struct gmon *gmon);
/* file.c: adds a part of the input that is a gmon file as it stands. */
MUST_CHECK struct error *gmon_file_read(struct reading *reading, size_t offset, size_t size);

#endif
