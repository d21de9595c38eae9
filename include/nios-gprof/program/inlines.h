/* From an address to the source code's own stack there: the function that holds it, and those that
   were inlined into it. Each compilation unit is read when it is first needed. */
#ifndef NIOS_GPROF_INLINES_H
#define NIOS_GPROF_INLINES_H

#include "nios-gprof/program/image.h"

/* A function of the source code that was inlined. All its copies, in all units, are this one. */
struct inlined_function {
    const char *symbol;             /* raw: the linkage name if there is one, else the plain name */
    const char *name;               /* like image_name() */
    const struct source_file *file; /* where it is defined, or NULL */
    uint32_t line;
    uint32_t index;    /* from 0, in order of discovery; never changes */
    uint32_t function; /* its copy that was not inlined, or NO_INDEX */
};

struct source_frame {
    uint32_t function;                      /* that holds the code: the same in a whole chain */
    const struct inlined_function *inlined; /* NULL in the last frame, which is `function` itself */
    /* In the first frame the instruction's line, and in each other the line of the inlined call. */
    const struct source_file *file; /* NULL if unknown */
    uint32_t line;
};

/* Starts zeroed and is reused from call to call. Free `items`. */
struct source_frames {
    struct source_frame *items; /* innermost first */
    size_t count, capacity;
    uint64_t end; /* every address from the one asked for up to here has the same frames */
};

/* There is always a frame, if only that of <unknown>. For a return address, ask for the byte before
   it. With `image_options.no_inline` there is just one, which has the instruction's line. */
void image_frames_at(const struct image *image, uint64_t address, struct source_frames *frames);

/* How many inlined functions have been discovered so far, and one of them. */
uint32_t image_inlined_count(const struct image *image);
const struct inlined_function *image_inlined(const struct image *image, uint32_t index);
/* Discovers all the rest, for a search by name. This reads every unit. */
void image_discover_inlined(const struct image *image);

#endif
