/* From symbols to functions and the extents that they cover.

   One pass over the symbols in address order decides which of them start a routine. A routine with
   a size covers just that; one without runs to the next routine, data object or section end. Then
   routines become functions, except that a .cold part, and with -a a static routine, joins another.
 */
#include "src/program/symbols/functions.h"

#include "src/program/code.h"
#include "src/program/lookup.h"
#include "src/program/symbols/cold_parts.h"
#include "src/program/symbols/nameless_code.h"
#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/sort.h"

enum { PSEUDO_FUNCTIONS = 5 };

/* What the best symbol at one address starts. */
struct routine {
    uint32_t first_symbol, end_symbol; /* all the symbols at its address */
    uint32_t symbol;                   /* the best of them */
    uint32_t function;
    bool sized;
};

struct open_routine {
    uint64_t end;
    uint32_t routine;
    bool sized;
};

struct builder {
    struct image *image;
    const struct image_options *options;
    const struct symbol *symbols;
    ARRAY(struct routine) routines;
    ARRAY(struct extent) extents;    /* `function` is a routine until functions are assigned */
    ARRAY(struct open_routine) open; /* those that hold `covered`, the innermost last */
    uint64_t covered;                /* extents are complete up to here */
    bool absorbed_labels;
};

static unsigned leading_underscores(const char *name)
{
    return name[0] != '_' ? 0 : name[1] != '_' ? 1 : 2;
}

/* Which name an address goes by: the lowest rank, and the first in the table among equals. */
static unsigned rank(const struct symbol *symbol)
{
    /* A .cold part with only unreachable cases is empty, and shares the address of the next. */
    bool empty_part = symbol->size == 0 && symbol_cold_owner_length(symbol->name) > 0;
    return (unsigned)symbol->kind << 5 | empty_part << 4 | (symbol->binding == BINDING_LOCAL) << 3 |
           leading_underscores(symbol->name) << 1 | (symbol->binding == BINDING_WEAK);
}

/* Gives the bytes up to `address` to the open routines, and closes those that end by then. */
static void cover_up_to(struct builder *builder, uint64_t address)
{
    while (builder->open.count > 0) {
        const struct open_routine *open = &builder->open.items[builder->open.count - 1];
        const struct symbol *symbol =
            &builder->symbols[builder->routines.items[open->routine].symbol];
        uint64_t end = MIN(open->end, address);
        struct extent *last =
            builder->extents.count ? &builder->extents.items[builder->extents.count - 1] : NULL;
        if (end > builder->covered && last && last->function == open->routine) {
            builder->covered = last->end = end; /* past a label */
        } else if (end > builder->covered) {
            *ARRAY_PUSH(&builder->extents) = (struct extent){
                .start = builder->covered,
                .end = end,
                .function = open->routine,
                .next = NO_INDEX,
                .mode = symbol->mode,
                .is_entry = builder->covered == symbol->address,
            };
            builder->covered = end;
        }
        if (open->end > address)
            break;
        builder->open.count--;
    }
    builder->covered = address;
}

static const struct open_routine *innermost(const struct builder *builder)
{
    return builder->open.count ? &builder->open.items[builder->open.count - 1] : NULL;
}

static void close_unsized(struct builder *builder)
{
    if (builder->open.count && !innermost(builder)->sized)
        builder->open.count--;
}

/* A routine without a size is never open together with another. */
static bool is_inside_sized(const struct builder *builder)
{
    return builder->open.count > 0 && builder->open.items[0].sized;
}

static bool label_starts_routine(struct builder *builder, const struct symbol *label)
{
    const struct open_routine *open = innermost(builder);
    if (is_inside_sized(builder))
        return false;
    if (label->binding != BINDING_LOCAL)
        return true;
    if (builder->options->functions_only)
        return false;
    builder->absorbed_labels |= open != NULL;
    return !open || label->size > 0 || label->is_called;
}

static void open_routine(struct builder *builder, uint64_t address, uint64_t size)
{
    const struct section *section = image_section_at(builder->image, address);
    uint64_t limit = section ? section->address + section->size : UINT64_MAX;
    close_unsized(builder);
    *ARRAY_PUSH(&builder->open) = (struct open_routine){
        .end = size > 0 && size < limit - address ? address + size : limit,
        .routine = builder->routines.count,
        .sized = size > 0,
    };
}

static void visit_address(struct builder *builder, uint32_t first, uint32_t end)
{
    const struct symbol *symbols = builder->symbols, *best = &symbols[first];
    for (uint32_t i = first + 1; i < end; i++)
        if (rank(&symbols[i]) < rank(best))
            best = &symbols[i];
    uint64_t size = 0;
    bool holds_data = false;
    for (uint32_t i = first; i < end; i++) {
        size = symbols[i].kind == best->kind ? MAX(size, symbols[i].size) : size;
        holds_data |= symbols[i].kind == SYMBOL_OBJECT;
    }

    cover_up_to(builder, best->address);
    if (holds_data && best->kind != SYMBOL_FUNCTION) {
        close_unsized(builder);
        return;
    }
    /* Where sizes overshoot, routines do not nest. */
    if (size > 0 && builder->image->isa && builder->image->isa->has_loose_symbols)
        builder->open.count = 0;
    /* Without a size, a symbol in the midst of a function is a label, whatever its type. */
    if (size == 0 && is_inside_sized(builder))
        return;
    if (best->kind == SYMBOL_IMPORT
            ? builder->open.count > 0
            : best->kind == SYMBOL_LABEL && !label_starts_routine(builder, best))
        return;
    if (best->kind != SYMBOL_IMPORT)
        open_routine(builder, best->address, size);
    *ARRAY_PUSH(&builder->routines) =
        (struct routine){first, end, best - symbols, NO_INDEX, size > 0};
}

static void find_routines(struct builder *builder, size_t symbol_count)
{
    ARRAY_RESERVE(&builder->routines, symbol_count);
    ARRAY_RESERVE(&builder->extents, symbol_count);
    for (uint32_t first = 0, end = 0; first < symbol_count; first = end) {
        while (end < symbol_count &&
               builder->symbols[end].address == builder->symbols[first].address)
            end++;
        visit_address(builder, first, end);
    }
    /* A last symbol from -S that lies in no section would otherwise own all memory above it. */
    if (builder->open.count > 0 && innermost(builder)->end == UINT64_MAX &&
        builder->covered < UINT64_MAX)
        builder->open.items[builder->open.count - 1].end = builder->covered + 1;
    cover_up_to(builder, UINT64_MAX);
}

static uint32_t add_function(struct builder *builder, const struct routine *routine,
                             size_t *alias_capacity)
{
    struct image *image = builder->image;
    const struct symbol *best = &builder->symbols[routine->symbol];
    uint32_t index = image->function_count++;
    uint32_t flags = (best->binding == BINDING_LOCAL ? FUNCTION_LOCAL : 0) |
                     (routine->sized ? 0 : FUNCTION_UNSIZED) | best->flags |
                     (best->kind == SYMBOL_IMPORT ? FUNCTION_IMPORT : 0);
    for (uint32_t i = routine->first_symbol; i < routine->end_symbol; i++) {
        const struct symbol *symbol = &builder->symbols[i];
        flags |= symbol->flags & (FUNCTION_HOOK | FUNCTION_PROFILER);
        if (symbol == best || symbol->kind > SYMBOL_LABEL)
            continue;
        if (image->alias_count == *alias_capacity)
            image->aliases = memory_grow(image->aliases, alias_capacity, 0, sizeof(struct alias));
        image->aliases[image->alias_count++] = (struct alias){symbol->name, index};
    }
    image->functions[index] = (struct function){best->address, best->name, NO_INDEX, flags};
    image->state->function_files[index] = best->file;
    return index;
}

static uint32_t add_pseudo_function(struct image *image, const char *name)
{
    image->functions[image->function_count] =
        (struct function){UINT64_MAX, name, NO_INDEX, FUNCTION_PSEUDO};
    image->state->function_files[image->function_count] = NO_INDEX;
    return image->function_count++;
}

/* The routine that a routine is the cold part of, or NULL. */
static const struct routine *owner_of(const struct builder *builder, const uint32_t *cold_owners,
                                      const struct routine *routine)
{
    uint32_t symbol = cold_owners[routine->symbol];
    if (symbol == NO_INDEX)
        return NULL;
    size_t low = 0;
    for (size_t high = builder->routines.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(builder->routines.items[middle].first_symbol <= symbol ? &low : &high) = middle;
    }
    const struct routine *owner = &builder->routines.items[low];
    return cold_owners[owner->symbol] == NO_INDEX ? owner : NULL;
}

static void assign_functions(struct builder *builder, const uint32_t *cold_owners)
{
    struct image *image = builder->image;
    struct routine *routines = builder->routines.items;
    size_t count = builder->routines.count, alias_capacity = 0;
    image->functions = NEW_ARRAY(struct function, count + PSEUDO_FUNCTIONS);
    image->state->function_files = NEW_ARRAY(uint32_t, count + PSEUDO_FUNCTIONS);

    uint32_t last_global = NO_INDEX;
    for (struct routine *routine = routines; routine < routines + count; routine++) {
        const struct symbol *symbol = &builder->symbols[routine->symbol];
        if (owner_of(builder, cold_owners, routine))
            continue;
        bool hidden = builder->options->no_static && symbol->binding == BINDING_LOCAL;
        routine->function = hidden ? last_global : add_function(builder, routine, &alias_capacity);
        if (symbol->kind != SYMBOL_IMPORT)
            last_global = routine->function;
    }
    image->unknown = add_pseudo_function(image, "<unknown>");
    image->indirect_child = add_pseudo_function(image, "<indirect child>");
    image->interrupt = add_pseudo_function(image, "<interrupt>");
    image->incomplete = add_pseudo_function(image, "<incomplete>");
    image->asleep = add_pseudo_function(image, "<sleep>");

    for (size_t i = 0; i < builder->extents.count; i++) {
        struct extent *extent = &builder->extents.items[i];
        const struct routine *routine = &routines[extent->function];
        if (routine->function == NO_INDEX && owner_of(builder, cold_owners, routine)) {
            routine = owner_of(builder, cold_owners, routine);
            extent->is_entry = false;
            extent->is_cold = true;
        }
        extent->function = routine->function == NO_INDEX ? image->unknown : routine->function;
    }
}

/* Chains each function's extents: the one at its entry, then the others by address. */
static void link_extents(struct image *image)
{
    for (uint32_t i = 0; i < image->extent_count; i++) {
        struct function *function = &image->functions[image->extents[i].function];
        if (function->address == image->extents[i].start)
            function->extent = i;
    }
    for (uint32_t i = image->extent_count; i-- > 0;) {
        uint32_t first = image->functions[image->extents[i].function].extent;
        if (first != NO_INDEX && first != i) {
            image->extents[i].next = image->extents[first].next;
            image->extents[first].next = i;
        }
    }
}

/* Returns whether some local label was taken to lie inside a routine of unknown size. */
static bool build(struct image *image, const struct image_options *options,
                  const struct symbols *sorted)
{
    struct builder builder = {.image = image, .options = options, .symbols = sorted->items};
    find_routines(&builder, sorted->count);
    uint32_t *cold_owners = cold_parts_find_owners(sorted);
    assign_functions(&builder, cold_owners);
    image->extents = builder.extents.items;
    image->extent_count = builder.extents.count;
    if (image->isa && image->isa->has_loose_symbols)
        adopt_nameless_code(image);
    link_extents(image);
    lookup_init(image);
    free(cold_owners);
    free(builder.routines.items);
    free(builder.open.items);
    return builder.absorbed_labels;
}

static void list_markers(struct image *image)
{
    const struct symbols *all = &image->state->symbols;
    struct symbols found = {0};
    for (const struct symbol *symbol = all->items; symbol < all->items + all->count; symbol++)
        if (symbol->looks_like_code &&
            image_function_entered_at(image, symbol->address) == NO_INDEX)
            *ARRAY_PUSH(&found) = *symbol;
    SORT_BY(found.items, found.count, address);
    image->markers = NEW_ARRAY(const char *, found.count);
    for (size_t i = 0; i < found.count; i++) {
        const char *name = found.items[i].name;
        if (i == 0 || found.items[i].address != found.items[i - 1].address)
            image->markers[image->marker_count++] = name;
        else if (leading_underscores(name) <
                 leading_underscores(image->markers[image->marker_count - 1]))
            image->markers[image->marker_count - 1] = name;
    }
    free(found.items);
}

void functions_build(struct image *image, const struct image_options *options)
{
    /* Symbols that place nothing go to the back, where only look-ups by name see them. Names are
       read before the sort, in the order in which the file holds them. */
    struct symbols *all = &image->state->symbols, sorted = {.items = all->items};
    for (size_t i = 0; i < all->count; i++) {
        struct symbol symbol = all->items[i];
        if (symbol.kind != SYMBOL_OTHER) {
            symbol_read_name(image, &symbol);
            all->items[i] = sorted.items[sorted.count];
            sorted.items[sorted.count++] = symbol;
        }
    }
    SORT_BY(sorted.items, sorted.count, address);
    functions_deinit(image);
    if (build(image, options, &sorted) && code_mark_called_labels(image, &sorted)) {
        functions_deinit(image);
        build(image, options, &sorted);
    }
    list_markers(image);
}

void functions_deinit(struct image *image)
{
    lookup_deinit(image);
    free(image->functions);
    free(image->extents);
    free(image->aliases);
    free(image->markers);
    free(image->state->function_files);
    image->aliases = NULL;
    image->markers = NULL;
    image->function_count = image->extent_count = image->alias_count = image->marker_count = 0;
}
