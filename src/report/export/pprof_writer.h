/* Writes pprof's gzipped protocol buffer a record at a time. What is added gets a number, by which
   later records refer to it. */
#ifndef NIOS_GPROF_PPROF_WRITER_H
#define NIOS_GPROF_PPROF_WRITER_H

#include "nios-gprof/base/output.h"

struct pprof_writer;

struct pprof_writer *pprof_writer_create(struct output *output, const char *image_path);
/* Ends the file. */
void pprof_writer_destroy(struct pprof_writer *writer);

uint64_t pprof_add_string(struct pprof_writer *writer, const char *text);
void pprof_add_comment(struct pprof_writer *writer, const char *text);
/* Every sample has a value for each measure. A `period` says how much of it one sample stands for;
   one measure at most may have one. */
void pprof_add_measure(struct pprof_writer *writer, const char *name, const char *unit,
                       uint64_t period);
/* `name` and `file` are numbers of strings, or 0. */
uint64_t pprof_add_function(struct pprof_writer *writer, uint64_t name, uint64_t file,
                            uint32_t first_line);
struct pprof_line {
    uint64_t function;
    uint32_t number;
};

/* The innermost line comes first, and then those of the calls that were inlined. */
uint64_t pprof_add_location(struct pprof_writer *writer, uint64_t address,
                            const struct pprof_line *lines, size_t count);
/* The innermost location comes first. */
void pprof_add_sample(struct pprof_writer *writer, const uint64_t *locations, size_t depth,
                      const uint64_t *values);

#endif
