/* Chains of inlined calls, and which function of the source code each one is. */
#include "src/program/dwarf/inlines.h"

#include "src/program/dwarf/scopes.h"
#include "src/program/dwarf/units.h"

#include "nios-gprof/base/text.h"

#include <dwarf.h>

struct inlines {
    struct scopes *of_unit; /* with items once read */
    uint32_t unit_count;
    ARRAY(struct inlined_function *) functions;
    struct index_table by_symbol;
    struct index_table routines; /* the image's functions, by symbol without clone suffixes */
};

static struct inlines *inlines_of(const struct image *image)
{
    struct inlines *inlines = image->state->inlines;
    if (!inlines) {
        inlines = image->state->inlines = NEW_ZEROED(struct inlines, 1);
        units_list(image, &inlines->unit_count);
        inlines->of_unit = NEW_ZEROED(struct scopes, inlines->unit_count);
    }
    return inlines;
}

void inlines_destroy(struct inlines *inlines)
{
    if (!inlines)
        return;
    for (uint32_t i = 0; i < inlines->unit_count; i++)
        scopes_deinit(&inlines->of_unit[i]);
    for (size_t i = 0; i < inlines->functions.count; i++) {
        free((char *)inlines->functions.items[i]->name);
        free(inlines->functions.items[i]);
    }
    free(inlines->of_unit);
    free(inlines->functions.items);
    index_table_deinit(&inlines->by_symbol);
    index_table_deinit(&inlines->routines);
    free(inlines);
}

static const struct scopes *scopes_of(const struct image *image, uint32_t unit)
{
    struct scopes *scopes = &inlines_of(image)->of_unit[unit];
    uint32_t count;
    if (!scopes->all.items)
        scopes_init(scopes, image, &units_list(image, &count)[unit].tree);
    return scopes;
}

/* Either attribute may be NULL. With link-time optimisation they may be another unit's. */
static void read_place(const struct image *image, Dwarf_Attribute *file_attribute,
                       Dwarf_Attribute *line_attribute, const struct source_file **file,
                       uint32_t *line)
{
    Dwarf_Word value;
    *file = file_attribute && dwarf_formudata(file_attribute, &value) == 0
                ? unit_file(image, file_attribute->cu, value)
                : NULL;
    *line = dwarf_formudata(line_attribute, &value) == 0 ? value : 0;
}

static struct inlined_function describe(const struct image *image, Dwarf_Die *die)
{
    const char *symbol = scope_symbol(die);
    struct inlined_function function = {.symbol = symbol && *symbol ? symbol : "<unnamed>"};
    Dwarf_Attribute file, line;
    read_place(image, dwarf_attr_integrate(die, DW_AT_decl_file, &file),
               dwarf_attr_integrate(die, DW_AT_decl_line, &line), &function.file, &function.line);
    return function;
}

/* Two files may each have a static function of one name. Units reach a header by different paths,
   so only its own name counts. */
static bool is_same(const struct inlined_function *a, const struct inlined_function *b)
{
    return a->line == b->line && strcmp(a->symbol, b->symbol) == 0 &&
           (a->file == b->file ||
            (a->file && b->file &&
             strcmp(text_base_name(a->file->name), text_base_name(b->file->name)) == 0));
}

static bool is_copy_of(const struct image *image, const struct function *routine,
                       const struct inlined_function *wanted)
{
    uint64_t end;
    uint32_t unit = unit_at(image, routine->address, &end);
    const struct scopes *scopes = unit == NO_INDEX ? NULL : scopes_of(image, unit);
    struct scope *scope = scopes ? scopes_at(scopes, routine->address, &end) : NULL;
    if (!scope)
        return !(routine->flags & FUNCTION_LOCAL) && strcmp(routine->symbol, wanted->symbol) == 0;
    while (scope->caller != NO_INDEX)
        scope = &scopes->all.items[scope->caller];
    struct inlined_function found = describe(image, &scope->die);
    return is_same(&found, wanted);
}

static struct index_probe probe_routines(struct inlines *inlines, const char *symbol)
{
    return index_table_probe(&inlines->routines, hash_bytes(symbol, image_plain_length(symbol)));
}

/* The function under its own name if there is one, or else its first clone. */
static uint32_t find_copy(const struct image *image, const struct inlined_function *wanted)
{
    struct inlines *inlines = inlines_of(image);
    bool is_first = inlines->routines.capacity == 0;
    for (uint32_t i = 0; is_first && i < image->unknown; i++) {
        struct index_probe probe = probe_routines(inlines, image->functions[i].symbol);
        while (index_probe_next(&probe) != NO_INDEX)
            continue;
        if (image->functions[i].extent != NO_INDEX)
            index_probe_add(&probe, i);
    }
    uint32_t own = NO_INDEX, clone = NO_INDEX;
    struct index_probe probe = probe_routines(inlines, wanted->symbol);
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        uint32_t *best = strcmp(image->functions[i].symbol, wanted->symbol) == 0 ? &own : &clone;
        if (i < *best && is_copy_of(image, &image->functions[i], wanted))
            *best = i;
    }
    return own != NO_INDEX ? own : clone;
}

static const struct inlined_function *intern(const struct image *image, Dwarf_Die *call)
{
    struct inlines *inlines = inlines_of(image);
    struct inlined_function wanted = describe(image, call);
    struct index_probe probe =
        index_table_probe(&inlines->by_symbol, hash_bytes(wanted.symbol, strlen(wanted.symbol)));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (is_same(inlines->functions.items[i], &wanted))
            return inlines->functions.items[i];
    wanted.name = image_symbol_name(image, wanted.symbol);
    wanted.index = inlines->functions.count;
    wanted.function = find_copy(image, &wanted);
    index_probe_add(&probe, wanted.index);
    struct inlined_function *function = NEW_ARRAY(struct inlined_function, 1);
    *function = wanted;
    return *ARRAY_PUSH(&inlines->functions) = function;
}

static void read_call(const struct image *image, struct scope *call)
{
    if (call->callee)
        return;
    Dwarf_Attribute file, line;
    read_place(image, dwarf_attr(&call->die, DW_AT_call_file, &file),
               dwarf_attr(&call->die, DW_AT_call_line, &line), &call->call_file, &call->call_line);
    call->callee = intern(image, &call->die);
}

void image_frames_at(const struct image *image, uint64_t address, struct source_frames *frames)
{
    struct source_line line;
    image_line_at(image, address, &line);
    struct source_frame frame = {image->unknown, NULL, line.file, line.line};
    frames->count = 0;
    frames->end = line.end;
    uint32_t index = image_extent_from(image, address);
    if (index < image->extent_count) {
        const struct extent *extent = &image->extents[index];
        frames->end = MIN(frames->end, extent->start > address ? extent->start : extent->end);
        frame.function = extent->start > address ? image->unknown : extent->function;
    }

    uint64_t unit_end;
    uint32_t unit = image->state->no_inline ? NO_INDEX : unit_at(image, address, &unit_end);
    if (unit != NO_INDEX) {
        const struct scopes *scopes = scopes_of(image, unit);
        for (struct scope *scope = scopes_at(scopes, address, &frames->end);
             scope && scope->caller != NO_INDEX; scope = &scopes->all.items[scope->caller]) {
            read_call(image, scope);
            frame.inlined = scope->callee;
            *ARRAY_PUSH(frames) = frame;
            frame = (struct source_frame){frame.function, NULL, scope->call_file, scope->call_line};
        }
    }
    *ARRAY_PUSH(frames) = frame;
}

uint32_t image_inlined_count(const struct image *image)
{
    return image->state->inlines ? image->state->inlines->functions.count : 0;
}

const struct inlined_function *image_inlined(const struct image *image, uint32_t index)
{
    return image->state->inlines->functions.items[index];
}

void image_discover_inlined(const struct image *image)
{
    for (uint32_t i = 0; !image->state->no_inline && i < inlines_of(image)->unit_count; i++) {
        const struct scopes *scopes = scopes_of(image, i);
        for (size_t k = 0; k < scopes->all.count; k++)
            if (scopes->all.items[k].caller != NO_INDEX)
                read_call(image, &scopes->all.items[k]);
    }
}
