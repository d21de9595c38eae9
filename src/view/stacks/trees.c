#include "nios-gprof/view/trees.h"

#include "nios-gprof/base/index_table.h"
#include "nios-gprof/base/memory.h"

static uint32_t field(const void *nodes, size_t node, size_t node_size, size_t offset)
{
    return *(const uint32_t *)((const char *)nodes + node * node_size + offset);
}

/* In depth-first order the descendants of a node follow it, so one node per key is open at a time.
 */
uint32_t *outermost_with_key(const void *nodes, size_t count, size_t node_size,
                             size_t parent_offset, size_t key_offset, size_t key_count)
{
    /* First the number of a node's descendants, then the next free position among them. */
    uint32_t *ends = NEW_ZEROED(uint32_t, count), *order = NEW_ARRAY(uint32_t, count);
    for (size_t i = count; i-- > 0;) {
        uint32_t parent = field(nodes, i, node_size, parent_offset);
        if (parent != NO_INDEX)
            ends[parent] += ends[i] + 1;
    }
    for (uint32_t i = 0, next_root = 0; i < count; i++) {
        uint32_t parent = field(nodes, i, node_size, parent_offset);
        uint32_t *next = parent == NO_INDEX ? &next_root : &ends[parent], position = *next;
        *next += ends[i] + 1;
        order[position] = i;
        ends[i] = position + 1;
    }

    uint32_t *outermost = NEW_ARRAY(uint32_t, count);
    struct {
        uint32_t node, end;
    } *open = memory_allocate_zeroed(key_count, sizeof *open);
    for (size_t position = 0; position < count; position++) {
        uint32_t node = order[position], key = field(nodes, node, node_size, key_offset);
        if (key < key_count && position >= open[key].end) {
            open[key].node = node;
            open[key].end = ends[node];
        }
        outermost[node] = key < key_count ? open[key].node : node;
    }
    free(open);
    free(order);
    free(ends);
    return outermost;
}
