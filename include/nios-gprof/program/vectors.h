/* The vector table, on processors that have a table of handlers' addresses or of jumps to them. */
#ifndef NIOS_GPROF_VECTORS_H
#define NIOS_GPROF_VECTORS_H

#include "nios-gprof/program/image.h"

/* Entry 0 is the initial stack pointer, and entry 1 is where the program starts. */
enum { VECTOR_RESET = 1 };

struct vector_table {
    uint64_t address;
    uint32_t count; /* 0 if the image has none */
    uint64_t initial_stack;
    bool is_code; /* a row of jumps, which has no entry 0 */
};

struct vector_table vector_table_find(const struct image *image);
/* The entry of the function that handles an exception. False if the table names none. */
bool vector_handler(const struct image *image, const struct vector_table *table, uint32_t exception,
                    uint64_t *entry);
/* What to call that interrupt, for the caller to free: its handler's name, or "exception 23" if it
   has none. A handler that serves several gets the number too, as in "Default_Handler 23". */
char *vector_name(const struct image *image, const struct vector_table *table, uint32_t exception);

#endif
