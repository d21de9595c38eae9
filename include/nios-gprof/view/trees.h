/* Trees as arrays of nodes, parents first, each with a `parent` that is NO_INDEX at a root. */
#ifndef NIOS_GPROF_TREES_H
#define NIOS_GPROF_TREES_H

#include <stddef.h>
#include <stdint.h>

/* Per node, to be freed: the outermost of itself and its ancestors that has its `key`, which is
   below `key_count` or else matches nothing. So a stack counts once, however often a key recurs. */
#define OUTERMOST_WITH(nodes, count, key, key_count) \
    outermost_with_key((nodes), (count), sizeof *(nodes), offsetof(__typeof__(*(nodes)), parent), \
                       offsetof(__typeof__(*(nodes)), key), (key_count))

uint32_t *outermost_with_key(const void *nodes, size_t count, size_t node_size,
                             size_t parent_offset, size_t key_offset, size_t key_count);

#endif
