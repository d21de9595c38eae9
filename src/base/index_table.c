#include "nios-gprof/base/index_table.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/memory.h"

enum { FIRST_CAPACITY = 16 };

void index_table_deinit(struct index_table *table)
{
    free(table->slots);
    *table = (struct index_table){0};
}

void index_table_grow(struct index_table *table)
{
    size_t capacity = MAX(2 * table->capacity, FIRST_CAPACITY);
    struct index_slot *slots = NEW_ZEROED(struct index_slot, capacity);
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].index_plus_one == 0)
            continue;
        size_t position = table->slots[i].hash;
        while (slots[position & (capacity - 1)].index_plus_one != 0)
            position++;
        slots[position & (capacity - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
}

uint32_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint32_t hash = size;
    for (; size >= 8; next += 8, size -= 8)
        hash = hash_pair(load_uint(next, 8, false), hash);
    return size ? hash_pair(load_uint(next, size, false), hash) : hash;
}
