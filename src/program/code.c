/* The image as scanners see it: instructions without data, and memory that cannot change. */
#include "src/program/code.h"

#include "nios-gprof/base/sort.h"

static bool read_constant(const void *context, uint64_t address, unsigned width, uint64_t *value)
{
    const struct image *image = context;
    const struct section *section = image_section_at(image, address);
    if (!section || width > section->address + section->size - address)
        return false;
    /* Code that was copied to RAM takes its literal pools along. */
    if (!section->constant && image_extent_at(image, address) == NO_INDEX)
        return false;

    const struct relocation *relocations = image->state->relocations.items;
    size_t count = width == image->target.pointer_bytes ? image->state->relocations.count : 0;
    size_t index = LOWER_BOUND(relocations, count, address, address);
    if (index < count && relocations[index].address == address) {
        *value = relocations[index].value;
        return true;
    }
    return image_word_at(image, address, width, value);
}

void code_memory_init(struct image *image)
{
    struct image_state *state = image->state;
    SORT_BY(state->marks.items, state->marks.count, address);

    /* Overlapping objects become one, so that their ends are in order too. */
    struct range *objects = state->data_in_code.items;
    size_t kept = 0;
    SORT_BY(objects, state->data_in_code.count, start);
    for (size_t i = 0; i < state->data_in_code.count; i++) {
        if (kept > 0 && objects[i].start <= objects[kept - 1].end)
            objects[kept - 1].end = MAX(objects[kept - 1].end, objects[i].end);
        else if (objects[i].end > objects[i].start)
            objects[kept++] = objects[i];
    }
    state->data_in_code.count = kept;

    image->memory = (struct code_memory){.context = image, .read_constant = read_constant};
    if (image->isa && image->isa->global_pointer_symbol)
        image_symbol_value(image, image->isa->global_pointer_symbol, &image->memory.global_pointer);
    if (image->isa && image->isa->jump_table_symbol)
        image_symbol_value(image, image->isa->jump_table_symbol, &image->memory.jump_table);
}

/* Adds [start, end) less any data objects. */
static void add_spans(const struct image *image, const struct section *section, uint64_t start,
                      uint64_t end, char mode, struct code_spans *spans)
{
    const struct range *objects = image->state->data_in_code.items;
    size_t count = image->state->data_in_code.count;
    for (size_t i = LOWER_BOUND(objects, count, end, start + 1); start < end; i++) {
        uint64_t stop = i < count ? MIN(objects[i].start, end) : end;
        if (stop > start)
            *ARRAY_PUSH(spans) = (struct code_span){section->bytes + (start - section->address),
                                                    stop - start, start, mode};
        start = i < count ? objects[i].end : end;
    }
}

/* Mapping symbols often go with the other local ones, and neighbours tend to share a mode. */
char code_likely_mode(const struct image *image, uint64_t address)
{
    uint32_t next = image_extent_from(image, address);
    if (image->extent_count == 0)
        return image->state->entry_mode;
    return image->extents[MIN(next, image->extent_count - 1)].mode;
}

/* `mark` is the last one at or before `address`, if any. One from before a function says less about
   it than its own symbol does. */
static char mode_at(const struct image *image, const struct section *section, uint64_t address,
                    const struct mode_mark *mark)
{
    if (mark && mark->address < section->address)
        mark = NULL;
    if (!mark && !image->state->odd_address_mode)
        return 0;
    uint32_t index = image_extent_at(image, address);
    if (index == NO_INDEX)
        return mark ? mark->mode : code_likely_mode(image, address);
    const struct extent *extent = &image->extents[index];
    /* Instructions that an assembler does not know are written as data. ARM's has .inst for them,
       and its compilers give some tables the type of a function. */
    if (mark && mark->mode == DATA_MODE && mark->address == extent->start &&
        !image->state->odd_address_mode &&
        !(image->functions[extent->function].flags & FUNCTION_UNSIZED))
        return extent->mode;
    if (mark && (mark->address >= extent->start || (!extent->mode && mark->mode != DATA_MODE)))
        return mark->mode;
    return extent->mode;
}

struct code image_code(const struct image *image, uint64_t start, uint64_t end,
                       struct code_spans *spans)
{
    const struct section *section = image_section_at(image, start);
    spans->count = 0;
    if (section && section->bytes) {
        const struct mode_mark *marks = image->state->marks.items;
        size_t count = image->state->marks.count;
        size_t next = LOWER_BOUND(marks, count, address, start + 1);
        char mode = mode_at(image, section, start, next ? &marks[next - 1] : NULL);
        uint64_t limit = MIN(end, section->address + section->size);
        for (uint64_t at = start; at < limit; next++) {
            if (next < count && marks[next].mode == mode)
                continue;
            uint64_t stop = next < count ? MIN(marks[next].address, limit) : limit;
            if (mode != DATA_MODE)
                add_spans(image, section, at, stop, mode, spans);
            at = stop;
            mode = next < count ? marks[next].mode : mode;
        }
    }
    return (struct code){.target = &image->target,
                         .memory = &image->memory,
                         .start = start,
                         .end = end,
                         .spans = spans->items,
                         .span_count = spans->count};
}

struct label_search {
    struct symbols *sorted;
    bool is_far; /* the labels lie outside the image, so a jump to one is a tail call */
    bool found;
    struct code_spans spans;
};

static bool is_local_label(const struct symbol *symbol)
{
    return symbol->kind == SYMBOL_LABEL && symbol->binding == BINDING_LOCAL;
}

static void note_called_label(void *context, const struct call_site *site)
{
    struct label_search *search = context;
    struct symbol *symbols = search->sorted->items;
    size_t count = search->sorted->count;
    if ((site->kind != CALL_DIRECT && !(search->is_far && site->kind == CALL_TAIL)) ||
        site->target == site->return_address)
        return;
    for (size_t i = LOWER_BOUND(symbols, count, address, site->target);
         i < count && symbols[i].address == site->target; i++)
        if (search->is_far || is_local_label(&symbols[i]))
            search->found = symbols[i].is_called = true;
}

static void search_extent(const struct image *image, uint32_t index, struct label_search *search)
{
    const struct extent *extent = &image->extents[index];
    struct code code = image_code(image, extent->start, extent->end, &search->spans);
    isa_find_calls(image->isa, &code, &(struct call_sink){search, note_called_label});
}

void code_mark_called_anywhere(struct image *image, struct symbols *sorted)
{
    struct label_search search = {.sorted = sorted, .is_far = true};
    for (uint32_t i = 0; image->isa && i < image->extent_count; i++)
        search_extent(image, i, &search);
    free(search.spans.items);
}

bool code_mark_called_labels(struct image *image, struct symbols *sorted)
{
    /* Only its own object file can call a local label, and that lies around it. */
    enum { NEIGHBOURS = 16 };

    struct label_search search = {.sorted = sorted};
    uint32_t next = 0;
    for (size_t i = 0; image->isa && i < sorted->count; i++) {
        if (!is_local_label(&sorted->items[i]))
            continue;
        uint32_t holder = image_extent_from(image, sorted->items[i].address);
        for (next = MAX(next, holder - MIN(holder, NEIGHBOURS));
             next <= holder + NEIGHBOURS && next < image->extent_count; next++)
            search_extent(image, next, &search);
    }
    /* The start-up files also put calls in sections of their own. */
    for (size_t i = 0; image->isa && i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        uint32_t extent = image_extent_at(image, section->address);
        if (extent != NO_INDEX &&
            (strcmp(section->name, ".init") == 0 || strcmp(section->name, ".fini") == 0))
            search_extent(image, extent, &search);
    }
    free(search.spans.items);
    return search.found;
}
