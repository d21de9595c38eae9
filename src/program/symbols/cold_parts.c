#include "src/program/symbols/cold_parts.h"

#include "src/program/symbols/symbols.h"

/* The name that a cold part needs an owner for: in one source file, or in any (NO_INDEX). */
struct wanted_owner {
    const struct symbol *part;
    uint32_t file, owner;
};

struct wanted_owners {
    ARRAY(struct wanted_owner) all;
    struct index_table by_name;
};

/* The entry for a function's name, or NULL. A cold part always gets one, for its owner's. */
static struct wanted_owner *entry_for(struct wanted_owners *wanted, const struct symbol *symbol,
                                      uint32_t file)
{
    struct index_probe probe =
        index_table_probe(&wanted->by_name, hash_pair(symbol->stem_hash, file));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        struct wanted_owner *entry = &wanted->all.items[i];
        size_t length = symbol_stem_length(symbol);
        if (entry->file == file && symbol_stem_length(entry->part) == length &&
            memcmp(entry->part->name, symbol->name, length) == 0)
            return entry;
    }
    if (!symbol->is_cold)
        return NULL;
    index_probe_add(&probe, wanted->all.count);
    struct wanted_owner *entry = ARRAY_PUSH(&wanted->all);
    *entry = (struct wanted_owner){symbol, file, NO_INDEX};
    return entry;
}

static void offer(struct wanted_owners *wanted, const struct symbol *symbol, uint32_t index)
{
    struct wanted_owner *entry = entry_for(wanted, symbol, NO_INDEX);
    if (entry && (symbol->file == NO_INDEX || entry->owner == NO_INDEX))
        entry->owner = index;
    if (entry && symbol->file != NO_INDEX && (entry = entry_for(wanted, symbol, symbol->file)))
        entry->owner = index;
}

uint32_t *cold_parts_find_owners(const struct symbols *symbols)
{
    struct wanted_owners wanted = {0};
    const struct symbol *items = symbols->items;
    for (uint32_t i = 0; i < symbols->count; i++)
        if (items[i].is_cold) {
            entry_for(&wanted, &items[i], NO_INDEX);
            entry_for(&wanted, &items[i], items[i].file);
        }
    for (uint32_t i = 0; i < symbols->count; i++)
        if (items[i].kind == SYMBOL_FUNCTION && !items[i].is_cold)
            offer(&wanted, &items[i], i);
    uint32_t *owners = NEW_ARRAY(uint32_t, symbols->count);
    for (uint32_t i = 0; i < symbols->count; i++) {
        owners[i] =
            items[i].is_cold ? entry_for(&wanted, &items[i], items[i].file)->owner : NO_INDEX;
        if (items[i].is_cold && owners[i] == NO_INDEX)
            owners[i] = entry_for(&wanted, &items[i], NO_INDEX)->owner;
    }
    index_table_deinit(&wanted.by_name);
    free(wanted.all.items);
    return owners;
}
