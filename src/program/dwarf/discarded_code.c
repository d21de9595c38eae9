#include "src/program/dwarf/discarded_code.h"

#include <dwarf.h>
#include <string.h>

bool function_was_kept(const struct image *image, Dwarf_Die *function, uint64_t entry)
{
    if (!is_zero_range(entry))
        return image_section_at(image, entry);
    uint32_t at_zero = image_function_entered_at(image, 0);
    const char *name = dwarf_diename(function);
    /* The symbol may be mangled, or a clone's. */
    return at_zero != NO_INDEX && name && strstr(image->functions[at_zero].symbol, name);
}

struct zero_search {
    const struct image *image;
    bool found_it, found_another;
};

static int inspect_function(Dwarf_Die *function, void *argument)
{
    struct zero_search *search = argument;
    Dwarf_Addr entry;
    if (dwarf_diename(function) && dwarf_lowpc(function, &entry) == 0 && is_zero_range(entry)) {
        search->found_it = function_was_kept(search->image, function, entry);
        search->found_another |= !search->found_it;
    }
    return search->found_it ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* A unit of assembly may describe no function at all. */
static bool may_start_at_zero(const struct image *image, Dwarf_Die *unit)
{
    struct zero_search search = {.image = image};
    dwarf_getfuncs(unit, inspect_function, &search, 0);
    return search.found_it || !search.found_another;
}

static bool ends_with_a_function(const struct image *image, uint64_t end)
{
    enum { PADDING_BYTES = 16 };
    uint32_t last = image_extent_from(image, end - 1);
    return last < image->extent_count && image->extents[last].end - end < PADDING_BYTES;
}

void zero_ranges_add(struct zero_ranges *ranges, const struct image *image, Dwarf_Die *unit,
                     struct range range)
{
    uint32_t index = ranges->count++;
    uint32_t function = image_function_entered_at(image, range.start);
    if (range.start >= range.end || function == NO_INDEX || !ends_with_a_function(image, range.end))
        return;
    uint64_t function_end = image->extents[image->functions[function].extent].end;
    if (ranges->real == NO_INDEX ? may_start_at_zero(image, unit)
                                 : range.end == function_end && ranges->real_end != function_end) {
        ranges->real = index;
        ranges->real_end = range.end;
    }
}

void zero_ranges_hide_rows(const struct zero_ranges *ranges, Dwarf_Die *unit,
                           struct writable_bytes table)
{
    enum { OPCODE_BYTES = 3, FAR_ADDRESS_BYTE = 0xfe };
    Dwarf_Die root;
    uint8_t address_bytes;
    if (ranges->count == (ranges->real != NO_INDEX) ||
        !dwarf_diecu(unit, &root, &address_bytes, NULL) || address_bytes > sizeof(uint64_t))
        return;
    /* No other run of valid opcodes spells this, as two zero bytes cannot start one. */
    const uint8_t set_to_zero[OPCODE_BYTES + sizeof(uint64_t)] = {0, 1 + address_bytes,
                                                                  DW_LNE_set_address};
    size_t size = OPCODE_BYTES + address_bytes;
    ARRAY(size_t) starts = {0};
    for (uint8_t *at = table.bytes;
         at && (at = memmem(at, table.bytes + table.size - at, set_to_zero, size)); at += size)
        *ARRAY_PUSH(&starts) = at - table.bytes;

    /* Sequences come in the order of their ranges. */
    bool told_apart = ranges->real == NO_INDEX || starts.count == ranges->count;
    for (size_t i = 0; told_apart && i < starts.count; i++)
        if (i != ranges->real)
            memset(table.bytes + starts.items[i] + OPCODE_BYTES, FAR_ADDRESS_BYTE, address_bytes);
    free(starts.items);
}
