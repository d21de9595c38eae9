/* Which object file each function came from, by the listing that `nm --print-file-name` makes. */
#ifndef NIOS_GPROF_OBJECT_MAP_H
#define NIOS_GPROF_OBJECT_MAP_H

#include "nios-gprof/program/image.h"

struct object_map {
    ARRAY(const char *) objects; /* by name; an archive is one object */
    uint32_t *object_of;         /* per function; NO_INDEX if the listing does not have it */
    char *text;
};

MUST_CHECK struct error *object_map_read(struct object_map *map, const struct image *image,
                                         const char *path);
void object_map_deinit(struct object_map *map);

#endif
