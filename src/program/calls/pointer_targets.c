/* Every number that the image stores or builds is taken for a pointer if it can be one. */
#include "nios-gprof/program/pointer_targets.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/hooks.h"

/* A function's pieces are tried on each of its numbers. Far above what real code needs, these keep
   that work linear in the size of the image. */
enum { FREE_PAIRS = 1 << 24, PAIRS_PER_BYTE = 32 };

struct whole_number {
    uint64_t bits;
};

struct search {
    const struct image *image;
    struct call_index *calls;
    uint64_t lowest, code_size; /* of all extents */
    uint64_t address_mask;      /* without any mode bit */
    bool is_strict;             /* pointers are aligned and whole, and have the right mode bit */
    bool *is_target;
    ARRAY(uint32_t) targets;

    /* Of the function in hand. */
    ARRAY(struct whole_number) wholes;
    ARRAY(struct number_piece) pieces;
    struct code_spans spans;
    uint64_t pairs_allowed;
    bool gave_up;
};

static void add_target(struct search *search, uint32_t function)
{
    if (function == NO_INDEX || search->is_target[function])
        return;
    search->is_target[function] = true;
    *ARRAY_PUSH(&search->targets) = function;
}

static void try_address_in_code(struct search *search, uint64_t pointer)
{
    const struct image *image = search->image;
    uint64_t address = pointer & search->address_mask;
    uint32_t index = image_extent_at(image, address);
    if (index == NO_INDEX || !image->extents[index].is_entry)
        return;
    const struct extent *extent = &image->extents[index];
    if (address - extent->start > image->isa->entry_slack || search->is_target[extent->function])
        return;
    if (search->is_strict &&
        (pointer == 0 || (image->isa->odd_address_mode &&
                          (pointer & 1) != (extent->mode == image->isa->odd_address_mode))))
        return;
    add_target(search, extent->function);
    add_target(search, call_index_destination(search->calls, extent->start));
}

static inline void try_address(struct search *search, uint64_t address)
{
    if ((address & search->address_mask) - search->lowest < search->code_size)
        try_address_in_code(search, address);
}

/* Tables for unwinders and tracers, which list every function and call none. */
static bool lists_all_functions(const struct section *section)
{
    static const char *const prefixes[] = {".eh_frame", ".sframe", ".ARM.exidx", "__mcount_loc",
                                           "__patchable_function_entries"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(section->name, prefixes[i]))
            return true;
    return false;
}

/* The dynamic symbols and relocations are sections too, so this finds exports and addends. A
   pointer in a packed structure may start at any byte. */
static void search_contents(struct search *search, const struct section *section)
{
    const struct image *image = search->image;
    bool big_endian = image->target.big_endian;
    unsigned shift = image->isa->code_pointer_shift, width = image->isa->code_pointer_bytes;
    if (width == 0)
        width = image->target.pointer_bytes;
    unsigned step = search->is_strict && width > 2 ? width : 1;
    for (uint64_t at = -section->address % step; at + width <= section->size; at += step)
        if (!search->is_strict || !section->executable ||
            image_extent_at(image, section->address + at) == NO_INDEX)
            try_address(search, load_uint(section->bytes + at, width, big_endian) << shift);
    if (search->is_strict)
        return;

    /* Compact tables hold 32 bits: an address, or its distance from the entry. */
    for (uint64_t at = 0; !section->executable && at + 4 <= section->size; at += 4) {
        uint64_t word = load_uint(section->bytes + at, 4, big_endian);
        try_address(search, word << shift);
        try_address(search, section->address + at + (uint64_t)(int32_t)word);
    }
}

static void try_number(struct search *search, uint64_t number)
{
    const struct image *image = search->image;
    try_address(search, number << image->isa->code_pointer_shift);
    if (image->memory.global_pointer && !search->is_strict)
        try_address(search, image->memory.global_pointer + number);
}

static void keep_whole(void *context, uint64_t number)
{
    struct search *search = context;
    try_number(search, number);
    ARRAY_PUSH(&search->wholes)->bits = number;
}

static void keep_piece(void *context, struct number_piece piece)
{
    struct search *search = context;
    if (!search->is_strict)
        *ARRAY_PUSH(&search->pieces) = piece;
}

static void drop_repeats(struct search *search)
{
    struct whole_number *wholes = search->wholes.items;
    size_t kept = 0;
    SORT_BY(wholes, search->wholes.count, bits);
    for (size_t i = 0; i < search->wholes.count; i++)
        if (kept == 0 || wholes[i].bits != wholes[kept - 1].bits)
            wholes[kept++] = wholes[i];
    search->wholes.count = kept;

    struct number_piece *pieces = search->pieces.items;
    kept = 0;
    SORT_BY(pieces, search->pieces.count, bits);
    for (size_t i = 0; i < search->pieces.count; i++)
        if (kept == 0 || pieces[i].bits != pieces[kept - 1].bits ||
            pieces[i].keep != pieces[kept - 1].keep ||
            pieces[i].is_added != pieces[kept - 1].is_added)
            pieces[kept++] = pieces[i];
    search->pieces.count = kept;
}

/* Ends the function in hand. */
static void join_pieces(struct search *search)
{
    if (search->pieces.count > 0)
        drop_repeats(search);
    uint64_t pairs = (uint64_t)search->pieces.count * search->wholes.count;
    search->gave_up |= pairs > search->pairs_allowed;
    search->pairs_allowed -= MIN(pairs, search->pairs_allowed);
    for (size_t i = 0; i < search->pieces.count && !search->gave_up; i++) {
        struct number_piece piece = search->pieces.items[i];
        for (size_t j = 0; j < search->wholes.count; j++) {
            uint64_t base = search->wholes.items[j].bits;
            try_number(search,
                       piece.is_added ? base + piece.bits : (base & piece.keep) ^ piece.bits);
        }
    }
    search->wholes.count = search->pieces.count = 0;
}

static struct code search_code(struct search *search, uint64_t start, uint64_t end)
{
    struct code code = image_code(search->image, start, end, &search->spans);
    for (size_t i = 0; i < code.span_count; i++)
        search->pairs_allowed += PAIRS_PER_BYTE * (uint64_t)code.spans[i].size;
    isa_find_numbers(search->image->isa, &code,
                     &(struct number_sink){search, keep_whole, keep_piece});
    return code;
}

static void search_functions(struct search *search)
{
    const struct image *image = search->image;
    for (uint32_t function = 0; function < image->function_count; function++) {
        for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
             extent = image->extents[extent].next)
            search_code(search, image->extents[extent].start, image->extents[extent].end);
        join_pieces(search);
    }
}

static void add_jump_target(void *context, const struct call_site *site)
{
    if (site->kind == CALL_TAIL)
        try_address(context, site->target);
}

/* Code that no symbol covers may take addresses too, and a pointer may lead to any of its jumps. */
static void search_between_functions(struct search *search, const struct section *section)
{
    const struct image *image = search->image;
    uint64_t start = section->address, limit = start + section->size;
    for (uint32_t next = image_extent_from(image, start); start < limit; next++) {
        bool is_last = next >= image->extent_count;
        uint64_t end = is_last ? limit : MIN(image->extents[next].start, limit);
        if (start < end) {
            struct code code = search_code(search, start, end);
            isa_find_calls(image->isa, &code, &(struct call_sink){search, add_jump_target});
            join_pieces(search);
        }
        start = is_last ? limit : image->extents[next].end;
    }
}

/* A target without mcount is invisible in the profile, so its tail calls look like the pointer's.
 */
static void follow_unrecorded_targets(struct search *search, const bool *recorded)
{
    const struct image *image = search->image;
    for (size_t next = 0; next < search->targets.count; next++) {
        uint32_t function = search->targets.items[next];
        if (recorded[function] || function_calls_hook(image, search->calls, function))
            continue;
        for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
             extent = image->extents[extent].next) {
            struct static_calls made = call_index_of_extent(search->calls, extent);
            for (size_t i = 0; i < made.count; i++)
                if (made.items[i].kind == CALL_TAIL)
                    add_target(search, made.items[i].callee);
        }
    }
}

static void search_image(struct search *search)
{
    const struct image *image = search->image;
    search->lowest = image->extents[0].start;
    search->code_size = image->extents[image->extent_count - 1].end - search->lowest;
    search->address_mask = target_address_mask(&image->target);
    search->address_mask -= image->isa->odd_address_mode != 0;

    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        if (section->bytes && !lists_all_functions(section))
            search_contents(search, section);
        if (section->bytes && section->executable &&
            (!search->is_strict || image->isa->nameless_stubs_symbol))
            search_between_functions(search, section);
    }
    search_functions(search);
}

static bool *finish_search(struct search *search)
{
    free(search->targets.items);
    free(search->wholes.items);
    free(search->pieces.items);
    free(search->spans.items);
    return search->is_target;
}

bool *find_taken_addresses(const struct image *image, struct call_index *calls)
{
    struct search search = {.image = image,
                            .calls = calls,
                            .is_strict = true,
                            .is_target = NEW_ZEROED(bool, image->function_count)};
    if (image->extent_count > 0)
        search_image(&search);
    return finish_search(&search);
}

bool *find_pointer_targets(const struct image *image, struct call_index *calls,
                           const bool *recorded)
{
    struct search search = {
        .image = image,
        .calls = calls,
        .is_target = NEW_ZEROED(bool, image->function_count),
        .pairs_allowed = FREE_PAIRS,
        /* Other formats export by offsets, and without its symbols a function has no known end. */
        .gave_up = image->isa->misses_numbers || image->target.format != OBJECT_ELF ||
                   image->stripped || image->extent_count == 0,
    };
    if (!search.gave_up) {
        search_image(&search);
        follow_unrecorded_targets(&search, recorded);
    }
    for (uint32_t i = 0; i < image->function_count; i++)
        search.is_target[i] |= search.gave_up || image->functions[i].extent == NO_INDEX;
    return finish_search(&search);
}
