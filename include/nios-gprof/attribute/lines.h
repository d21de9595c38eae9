/* Which code belongs to which source line. */
#ifndef NIOS_GPROF_LINES_H
#define NIOS_GPROF_LINES_H

#include "nios-gprof/program/image.h"

/* A run of one function's code from one source line. */
struct place {
    uint64_t address;               /* of the run's start */
    const struct source_file *file; /* NULL, and the line 0, without debug information */
    uint32_t line, function;
};

/* Equal for the places of one line, and ascending through a file. */
static inline uint64_t place_line_key(const struct place *place)
{
    return place->file ? ((uint64_t)place->file->index + 1) << 32 | place->line : 0;
}

struct place place_of_entry(const struct image *image, uint32_t function);
/* The place that holds an address of `function`. `end`, if not NULL, gets the end of its run. */
struct place place_at(const struct image *image, uint32_t function, uint64_t address,
                      uint64_t *end);

struct places {
    struct place *items;
    size_t count, capacity;
};
/* Appends all the places of a function, its entry first. */
void places_of_function(const struct image *image, uint32_t function, struct places *places);

#endif
