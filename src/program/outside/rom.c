/* An absolute symbol may be any number at all. It names a routine if its type says so, if the code
   calls it, or if it lies between two that do. */
#include "src/program/outside/rom.h"

#include "src/program/code.h"
#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/sort.h"

enum {
    LARGEST_ROM = 1 << 20,
    /* A routine without a size reaches to the next symbol if that is near. The table may name only
       a few routines, so otherwise it claims little. */
    LONGEST_ROUTINE = 4096,
    ASSUMED_SIZE = 256,
};

static struct symbols list_candidates(const struct image *image)
{
    const struct symbols *all = &image->state->symbols;
    struct symbols found = {0};
    for (size_t i = 0; i < all->count; i++) {
        struct symbol symbol = all->items[i];
        if (symbol.absolute == NOT_ABSOLUTE || symbol.address == 0 ||
            image_section_at(image, symbol.address) ||
            (symbol.absolute == ABSOLUTE_UNTYPED && symbol_is_marker(symbol.name)))
            continue;
        symbol.kind = symbol.absolute == ABSOLUTE_FUNCTION ? SYMBOL_FUNCTION : SYMBOL_LABEL;
        symbol_take_mode(image, &symbol);
        *ARRAY_PUSH(&found) = symbol;
    }
    SORT_BY(found.items, found.count, address);
    return found;
}

static void add_routine(struct image *image, const struct symbols *sorted, struct symbol symbol)
{
    size_t next = LOWER_BOUND(sorted->items, sorted->count, address, symbol.address + 1);
    uint64_t room = next < sorted->count ? sorted->items[next].address - symbol.address : 0;
    if (symbol.size == 0)
        symbol.size = room > 0 && room <= LONGEST_ROUTINE ? room : ASSUMED_SIZE;
    size_t above = LOWER_BOUND(image->sections, image->section_count, address, symbol.address);
    if (above < image->section_count)
        symbol.size = MIN(symbol.size, image->sections[above].address - symbol.address);
    symbol.flags = FUNCTION_ROM;
    symbol.absolute = NOT_ABSOLUTE;
    symbol.looks_like_code = false;
    *ARRAY_PUSH(&image->state->symbols) = symbol;
}

bool rom_add_symbols(struct image *image)
{
    struct symbols sorted = list_candidates(image);
    if (sorted.count > 0)
        code_mark_called_anywhere(image, &sorted);
    const struct symbol *symbols = sorted.items;
    size_t next = 0; /* just after the last that is sure */
    for (size_t i = 0; i < sorted.count; i++) {
        if (symbols[i].kind != SYMBOL_FUNCTION && !symbols[i].is_called)
            continue;
        if (next == 0 || symbols[i].address - symbols[next - 1].address > LARGEST_ROM ||
            LOWER_BOUND(image->sections, image->section_count, address, symbols[i].address) !=
                LOWER_BOUND(image->sections, image->section_count, address,
                            symbols[next - 1].address))
            next = i;
        for (; next <= i; next++)
            add_routine(image, &sorted, symbols[next]);
    }
    free(sorted.items);
    return next > 0;
}
