/* A hash table of indices into an array that the caller keeps. It starts zeroed.

       struct index_probe probe = index_table_probe(&table, hash);
       for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
           if (is_equal(&items[i], &wanted))
               return i;
       index_probe_add(&probe, count);
*/
#ifndef NIOS_GPROF_INDEX_TABLE_H
#define NIOS_GPROF_INDEX_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

struct index_slot {
    uint32_t hash, index_plus_one;
};

struct index_table {
    struct index_slot *slots;
    size_t count, capacity;
};

struct index_probe {
    struct index_table *table;
    size_t position;
    uint32_t hash;
};

void index_table_deinit(struct index_table *table);
void index_table_grow(struct index_table *table);

static inline uint32_t hash_pair(uint64_t first, uint64_t second)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = first * golden;
    return (mixed ^ mixed >> 32 ^ second) * golden >> 32;
}

uint32_t hash_bytes(const void *bytes, size_t size);

static inline struct index_probe index_table_probe(struct index_table *table, uint32_t hash)
{
    if (table->count >= table->capacity / 4 * 3)
        index_table_grow(table);
    return (struct index_probe){table, hash, hash};
}

/* The next index that was added with the probe's hash, or NO_INDEX. */
static inline uint32_t index_probe_next(struct index_probe *probe)
{
    for (;;) {
        struct index_slot slot =
            probe->table->slots[probe->position & (probe->table->capacity - 1)];
        if (slot.index_plus_one == 0)
            return NO_INDEX;
        probe->position++;
        if (slot.hash == probe->hash)
            return slot.index_plus_one - 1;
    }
}

/* Only for a probe that has run out, with no other use of the table in between. */
static inline void index_probe_add(const struct index_probe *probe, uint32_t index)
{
    struct index_table *table = probe->table;
    table->slots[probe->position & (table->capacity - 1)] =
        (struct index_slot){probe->hash, index + 1};
    table->count++;
}

#endif
