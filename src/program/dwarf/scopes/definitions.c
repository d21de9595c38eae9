#include "src/program/dwarf/scopes/definitions.h"

#include "src/program/dwarf/discarded_code.h"
#include "src/program/dwarf/scopes/scopes.h"
#include "src/program/dwarf/units.h"
#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <dwarf.h>

static bool is_sized(const struct image *image, const struct extent *extent)
{
    return !(image->functions[extent->function].flags & FUNCTION_UNSIZED);
}

/* Neither the start of a function, nor inside one of known size. */
static bool lacks_symbol(const struct image *image, uint64_t address)
{
    uint32_t index = image_extent_at(image, address);
    return index == NO_INDEX ||
           (image->extents[index].start != address && !is_sized(image, &image->extents[index]));
}

/* Mapping symbols often go with the other local ones, and neighbours tend to share a mode. */
static char likely_mode(const struct image *image, uint64_t address)
{
    uint32_t next = image_extent_from(image, address);
    if (image->extent_count == 0)
        return image->state->entry_mode;
    return image->extents[MIN(next, image->extent_count - 1)].mode;
}

struct symbol_search {
    struct image *image;
    struct index_table globals; /* the image's symbols by name, once needed */
};

static struct index_probe probe_name(struct symbol_search *search, const char *name)
{
    return index_table_probe(&search->globals, hash_bytes(name, strlen(name)));
}

/* A weak function that another replaced leaves its code and its DWARF behind. */
static bool was_replaced(struct symbol_search *search, const char *name)
{
    const struct symbols *symbols = &search->image->state->symbols;
    bool is_first = search->globals.capacity == 0;
    for (size_t i = 0; is_first && i < symbols->count; i++)
        if (symbols->items[i].kind == SYMBOL_FUNCTION &&
            symbols->items[i].binding != BINDING_LOCAL) {
            struct index_probe probe = probe_name(search, symbols->items[i].name);
            while (index_probe_next(&probe) != NO_INDEX)
                continue;
            index_probe_add(&probe, i);
        }
    struct index_probe probe = probe_name(search, name);
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (strcmp(symbols->items[i].name, name) == 0)
            return true;
    return false;
}

static uint32_t add_missing_symbol(void *context, Dwarf_Die *die, uint32_t outer)
{
    struct symbol_search *search = context;
    struct image *image = search->image;
    const char *name = dwarf_tag(die) == DW_TAG_subprogram ? scope_symbol(die) : NULL;
    Dwarf_Addr base, start, end;
    bool is_entry = true; /* compilers list the entry's range before a cold part's */
    for (ptrdiff_t next = 0; name && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
         is_entry = false) {
        const struct section *section = image_section_at(image, start);
        if (start >= end || is_zero_range(start) || !section || !section->executable ||
            !lacks_symbol(image, start))
            continue;
        bool is_global = is_entry && dwarf_hasattr_integrate(die, DW_AT_external);
        /* An assembler describes its labels with no line, and does not say which are global. */
        if ((is_global || !dwarf_hasattr_integrate(die, DW_AT_decl_line)) &&
            was_replaced(search, name))
            break;
        symbols_add(
            image,
            (struct symbol){
                .address = start,
                .size = end - start,
                .name = is_entry ? name : symbols_keep_name(image, text_format("%s.cold", name)),
                .file = NO_INDEX,
                .kind = SYMBOL_FUNCTION,
                .binding = is_global ? BINDING_GLOBAL : BINDING_LOCAL,
                .mode = likely_mode(image, start),
            });
    }
    return outer;
}

static bool is_padding(const struct image *image, const struct section *section, uint64_t start,
                       uint64_t end)
{
    uint64_t alignment = MIN(section->alignment, UINT64_C(4) * image->target.pointer_bytes);
    return end - start < MIN(alignment, end & -end);
}

/* Marks the units that describe code of the section which no function of known size covers. */
static void find_gaps(const struct image *image, const struct section *section, bool *has_gap)
{
    uint64_t at = section->address, limit = section->address + section->size;
    for (uint32_t i = image_extent_from(image, at); at < limit; i++) {
        const struct extent *next = i < image->extent_count ? &image->extents[i] : NULL;
        if (next && !is_sized(image, next))
            continue;
        uint64_t end = next ? MIN(next->start, limit) : limit;
        if (at < end && !is_padding(image, section, at, end))
            while (at < end) {
                uint32_t unit = unit_at(image, at, &at);
                if (unit != NO_INDEX)
                    has_gap[unit] = true;
            }
        at = next ? next->end : limit;
    }
}

bool definitions_add_symbols(struct image *image)
{
    uint32_t count;
    struct unit *units = units_list(image, &count);
    size_t earlier = image->state->symbols.count;
    bool *has_gap = NEW_ZEROED(bool, count);
    for (size_t i = 0; count > 0 && i < image->section_count; i++)
        if (image->sections[i].executable)
            find_gaps(image, &image->sections[i], has_gap);
    struct symbol_search search = {.image = image};
    for (uint32_t i = 0; i < count; i++)
        if (has_gap[i])
            entries_walk(&units[i].tree, add_missing_symbol, &search);
    index_table_deinit(&search.globals);
    free(has_gap);
    return image->state->symbols.count > earlier;
}

static bool variable_address(Dwarf_Die *die, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(die, DW_AT_location, &location), &steps, &count) != 0 ||
        count != 1)
        return false;
    *address = steps->number;
    return steps->atom == DW_OP_addr ||
           (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

struct definition_search {
    const struct image *image;
    struct definitions found;
};

static uint32_t note_definition(void *context, Dwarf_Die *die, uint32_t outer)
{
    struct definition_search *search = context;
    Dwarf_Addr base, address, end;
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram
            ? dwarf_ranges(die, 0, &base, &address, &end) > 0 &&
                  function_was_kept(search->image, die, address)
            : tag == DW_TAG_variable && variable_address(die, &address) && address != 0) {
        Dwarf_Attribute attribute;
        const struct source_file *file =
            attribute_file(search->image, dwarf_attr_integrate(die, DW_AT_decl_file, &attribute));
        if (file)
            *ARRAY_PUSH(&search->found) = (struct definition){address, file};
    }
    return outer;
}

struct definitions definitions_list(const struct image *image)
{
    struct definition_search search = {.image = image};
    uint32_t count;
    units_list(image, &count); /* which mends the line tables before any is decoded */
    Dwarf *dwarf = image_dwarf(image);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        entries_walk(&die, note_definition, &search);
    SORT_BY(search.found.items, search.found.count, address);
    return search.found;
}
