#include "src/program/dwarf/scopes/definitions.h"

#include "src/program/code.h"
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

static void add_index(struct index_probe probe, uint32_t index)
{
    while (index_probe_next(&probe) != NO_INDEX)
        continue;
    index_probe_add(&probe, index);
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
        if (symbols->items[i].kind == SYMBOL_FUNCTION && symbols->items[i].binding != BINDING_LOCAL)
            add_index(probe_name(search, symbols->items[i].name), i);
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
                .mode = code_likely_mode(image, start),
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

static const struct source_file *declared_file(const struct image *image, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return attribute_file(image, dwarf_attr_integrate(die, DW_AT_decl_file, &attribute));
}

struct definition_files {
    const struct image *image;
    bool *unit_was_read;
    Dwarf_Die *entries; /* per function; zero if it has none */
    /* GCC gives no address to a function that it made a copy of an identical one. */
    ARRAY(Dwarf_Die) unplaced;
    struct index_table unplaced_by_name;
};

static struct index_probe probe_unplaced(struct definition_files *files, Dwarf_Die *in_unit,
                                         const char *name)
{
    return index_table_probe(&files->unplaced_by_name,
                             hash_pair((uintptr_t)in_unit->cu, hash_bytes(name, strlen(name))));
}

static Dwarf_Die *find_unplaced(struct definition_files *files, Dwarf_Die *unit, const char *name)
{
    struct index_probe probe = probe_unplaced(files, unit, name);
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (files->unplaced.items[i].cu == unit->cu &&
            !strcmp(dwarf_diename(&files->unplaced.items[i]), name))
            return &files->unplaced.items[i];
    return NULL;
}

static uint32_t note_function(void *context, Dwarf_Die *die, uint32_t outer)
{
    struct definition_files *files = context;
    Dwarf_Addr base, start, end;
    if (dwarf_tag(die) != DW_TAG_subprogram)
        return outer;
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)) {
        const char *name = dwarf_hasattr(die, DW_AT_declaration) ? NULL : dwarf_diename(die);
        if (name) {
            add_index(probe_unplaced(files, die, name), files->unplaced.count);
            *ARRAY_PUSH(&files->unplaced) = *die;
        }
    } else if (dwarf_ranges(die, 0, &base, &start, &end) > 0 &&
               function_was_kept(files->image, die, start)) {
        uint32_t function = image_function_entered_at(files->image, start);
        if (function != NO_INDEX && !files->entries[function].addr)
            files->entries[function] = *die;
    }
    return SKIP_INNER_ENTRIES;
}

const struct source_file *definitions_file_of(const struct image *image, uint32_t function)
{
    uint64_t end;
    uint32_t count, unit = unit_at(image, image->functions[function].address, &end);
    if (unit == NO_INDEX)
        return NULL;
    struct unit *units = units_list(image, &count);
    struct definition_files *files = image->state->definition_files;
    if (!files) {
        files = image->state->definition_files = NEW_ARRAY(struct definition_files, 1);
        *files = (struct definition_files){.image = image,
                                           .unit_was_read = NEW_ZEROED(bool, count),
                                           .entries = NEW_ZEROED(Dwarf_Die, image->function_count)};
    }
    if (!files->unit_was_read[unit])
        entries_walk(&units[unit].tree, note_function, files);
    files->unit_was_read[unit] = true;
    Dwarf_Die *entry = &files->entries[function];
    if (!entry->addr)
        entry = find_unplaced(files, &units[unit].tree, image->functions[function].symbol);
    return entry ? declared_file(image, entry) : NULL;
}

void definition_files_destroy(struct definition_files *files)
{
    if (!files)
        return;
    free(files->unit_was_read);
    free(files->entries);
    free(files->unplaced.items);
    index_table_deinit(&files->unplaced_by_name);
    free(files);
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

static uint32_t note_variable(void *context, Dwarf_Die *die, uint32_t outer)
{
    struct definition_search *search = context;
    Dwarf_Addr address;
    if (dwarf_tag(die) == DW_TAG_variable && variable_address(die, &address) && address != 0) {
        const struct source_file *file = declared_file(search->image, die);
        if (file)
            *ARRAY_PUSH(&search->found) = (struct definition){address, file};
    }
    return outer;
}

struct definitions definitions_of_variables(const struct image *image)
{
    struct definition_search search = {.image = image};
    uint32_t count;
    units_list(image, &count); /* which mends the line tables before any is decoded */
    Dwarf *dwarf = image_dwarf(image);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        entries_walk(&die, note_variable, &search);
    SORT_BY(search.found.items, search.found.count, address);
    return search.found;
}
