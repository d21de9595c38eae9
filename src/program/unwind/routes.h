/* How control can have come to a function without leaving a return address: by tail jumps, and by
   running off the end of the function before it. */
#ifndef NIOS_GPROF_UNWIND_ROUTES_H
#define NIOS_GPROF_UNWIND_ROUTES_H

#include "nios-gprof/program/frames.h"

/* The functions that lie on every route, innermost first, each by the address of its jump. */
struct route {
    const uint64_t *jumps; /* valid until the next route is asked for */
    size_t count;
    bool exists;
};

/* What leads to a function, directly or through such routes. */
struct origin {
    uint32_t call_count;            /* of direct calls */
    const struct static_call *call; /* one of them */
    bool by_pointer;
    /* The one function at which all routes start, or else the function itself. */
    uint32_t first;
};

struct routes;

/* Reads the whole image. */
struct routes *routes_create(const struct image *image, struct call_index *calls,
                             struct frame_index *frames);
void routes_destroy(struct routes *routes);

/* `from` may be `image->indirect_child`, which stands for all that a pointer can reach. */
struct route route_between(struct routes *routes, uint32_t from, uint32_t to);
struct origin route_origin(struct routes *routes, uint32_t function);

#endif
