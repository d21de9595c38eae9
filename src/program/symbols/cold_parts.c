#include "src/program/symbols/cold_parts.h"

#include "src/program/symbols/symbols.h"

#include <string.h>

/* A name that some cold part needs an owner for: in one source file, or in any (NO_INDEX). */
struct wanted_owner {
    const char *name;
    size_t length;
    uint32_t file, owner;
};

struct wanted_owners {
    struct wanted_owner *slots;
    size_t mask;
};

/* Every function's name passes through here, so it goes a word at a time. */
static size_t hash_name(const char *name, size_t length, uint32_t file)
{
    uint64_t hash = length + ((uint64_t)file << 32);
    for (size_t i = 0; i < length; i += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, name + i, MIN(sizeof word, length - i));
        hash = (hash ^ word ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash >> 32;
}

/* The slot for this name, which has a NULL name if it is not wanted. */
static struct wanted_owner *slot_for(const struct wanted_owners *wanted, const char *name,
                                     size_t length, uint32_t file)
{
    for (size_t i = hash_name(name, length, file);; i++) {
        struct wanted_owner *slot = &wanted->slots[i & wanted->mask];
        if (!slot->name ||
            (slot->length == length && slot->file == file && !memcmp(slot->name, name, length)))
            return slot;
    }
}

static void want(const struct wanted_owners *wanted, const char *name, size_t length, uint32_t file)
{
    *slot_for(wanted, name, length, file) = (struct wanted_owner){name, length, file, NO_INDEX};
}

static void offer(const struct wanted_owners *wanted, const struct symbol *symbol, uint32_t index)
{
    size_t length = strlen(symbol->name);
    struct wanted_owner *anywhere = slot_for(wanted, symbol->name, length, NO_INDEX);
    if (!anywhere->name)
        return;
    if (symbol->file == NO_INDEX || anywhere->owner == NO_INDEX)
        anywhere->owner = index;
    if (symbol->file != NO_INDEX)
        slot_for(wanted, symbol->name, length, symbol->file)->owner = index;
}

static size_t owner_length(const struct symbol *symbol)
{
    bool may_be_cold = symbol->kind == SYMBOL_FUNCTION && symbol->binding == BINDING_LOCAL;
    return may_be_cold ? symbol_cold_owner_length(symbol->name) : 0;
}

uint32_t *cold_parts_find_owners(const struct symbols *symbols)
{
    ARRAY(uint32_t) parts = {0};
    for (uint32_t i = 0; i < symbols->count; i++)
        if (owner_length(&symbols->items[i]))
            *ARRAY_PUSH(&parts) = i;
    if (parts.count == 0)
        return NULL;

    /* Two slots a part, in a table that is at most a quarter full. */
    size_t size = (size_t)8 << (64 - __builtin_clzll(parts.count));
    struct wanted_owners wanted = {NEW_ZEROED(struct wanted_owner, size), size - 1};
    for (size_t i = 0; i < parts.count; i++) {
        const struct symbol *part = &symbols->items[parts.items[i]];
        want(&wanted, part->name, owner_length(part), NO_INDEX);
        want(&wanted, part->name, owner_length(part), part->file);
    }
    uint32_t *owners = NEW_ARRAY(uint32_t, symbols->count);
    for (uint32_t i = 0; i < symbols->count; i++) {
        owners[i] = NO_INDEX;
        if (symbols->items[i].kind == SYMBOL_FUNCTION)
            offer(&wanted, &symbols->items[i], i);
    }
    for (size_t i = 0; i < parts.count; i++) {
        const struct symbol *part = &symbols->items[parts.items[i]];
        uint32_t owner = slot_for(&wanted, part->name, owner_length(part), part->file)->owner;
        if (owner == NO_INDEX)
            owner = slot_for(&wanted, part->name, owner_length(part), NO_INDEX)->owner;
        owners[parts.items[i]] = owner;
    }
    free(wanted.slots);
    free(parts.items);
    return owners;
}
