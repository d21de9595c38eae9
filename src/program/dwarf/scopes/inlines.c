/* Chains of inlined calls, and which function of the source code each one is. */
#include "src/program/dwarf/scopes/inlines.h"

#include "src/program/dwarf/scopes/scopes.h"
#include "src/program/dwarf/units.h"

#include "nios-gprof/base/text.h"

#include <dwarf.h>

struct inlines {
    struct scopes *of_unit; /* with items once read */
    bool *in_routines;      /* per unit */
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
        inlines->in_routines = NEW_ZEROED(bool, inlines->unit_count);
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
    free(inlines->in_routines);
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

static uint32_t attribute_line(Dwarf_Attribute *attribute)
{
    Dwarf_Word line;
    return dwarf_formudata(attribute, &line) == 0 ? line : 0;
}

static struct inlined_function describe(const struct image *image, Dwarf_Die *die)
{
    const char *symbol = scope_symbol(die);
    Dwarf_Attribute file, line;
    return (struct inlined_function){
        .symbol = symbol && *symbol ? symbol : "<unnamed>",
        .file = attribute_file(image, dwarf_attr_integrate(die, DW_AT_decl_file, &file)),
        .line = attribute_line(dwarf_attr_integrate(die, DW_AT_decl_line, &line)),
    };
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

static void add_routine(struct inlines *inlines, const char *symbol, uint32_t function)
{
    struct index_probe probe = probe_routines(inlines, symbol);
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (i == function)
            return;
    index_probe_add(&probe, function);
}

/* The scopes of a unit whose calls are about to be read. GCC gives a static function of C++ no
   linkage name, so its copy is filed under the name that it has here too. */
static const struct scopes *enter_unit(const struct image *image, uint32_t unit)
{
    struct inlines *inlines = inlines_of(image);
    const struct scopes *scopes = scopes_of(image, unit);
    if (inlines->in_routines[unit])
        return scopes;
    inlines->in_routines[unit] = true;
    bool is_first = inlines->routines.capacity == 0;
    for (uint32_t i = 0; is_first && i < image->unknown; i++)
        if (image->functions[i].extent != NO_INDEX)
            add_routine(inlines, image->functions[i].symbol, i);
    for (size_t i = 0; i < scopes->all.count; i++) {
        struct scope *scope = &scopes->all.items[i];
        const char *symbol = scope->caller == NO_INDEX ? scope_symbol(&scope->die) : NULL;
        Dwarf_Addr base, start, end;
        if (symbol && dwarf_ranges(&scope->die, 0, &base, &start, &end) > 0 &&
            image_function_at(image, start) != image->unknown)
            add_routine(inlines, symbol, image_function_at(image, start));
    }
    return scopes;
}

/* The function under its own name if there is one, or else its first clone. A .part is no copy: it
   is the rest of the function, which the inlined head calls. */
static uint32_t find_copy(const struct image *image, const struct inlined_function *wanted)
{
    uint32_t own = NO_INDEX, clone = NO_INDEX;
    struct index_probe probe = probe_routines(inlines_of(image), wanted->symbol);
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        const char *symbol = image->functions[i].symbol;
        uint32_t *best = symbol[image_plain_length(symbol)] ? &clone : &own;
        if (i < *best && !strstr(symbol, ".part.") &&
            is_copy_of(image, &image->functions[i], wanted))
            *best = i;
    }
    return own != NO_INDEX ? own : clone;
}

/* GCC gives a local lambda neither a linkage name nor a place, so its code tells it from others. */
static void place_lambda(const struct image *image, Dwarf_Die *call,
                         struct inlined_function *lambda)
{
    Dwarf_Addr base, start, end;
    struct source_line first;
    if ((dwarf_entrypc(call, &start) == 0 || dwarf_ranges(call, 0, &base, &start, &end) > 0) &&
        image_line_at(image, start, &first)) {
        lambda->file = first.file;
        lambda->line = first.line;
    }
}

static const struct inlined_function *intern(const struct image *image, Dwarf_Die *call)
{
    struct inlines *inlines = inlines_of(image);
    struct inlined_function wanted = describe(image, call);
    if (wanted.line == 0 && text_starts_with(wanted.symbol, "operator()"))
        place_lambda(image, call, &wanted);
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
    call->call_file = attribute_file(image, dwarf_attr(&call->die, DW_AT_call_file, &file));
    call->call_line = attribute_line(dwarf_attr(&call->die, DW_AT_call_line, &line));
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
        const struct scopes *scopes = enter_unit(image, unit);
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
        const struct scopes *scopes = enter_unit(image, i);
        for (size_t k = 0; k < scopes->all.count; k++)
            if (scopes->all.items[k].caller != NO_INDEX)
                read_call(image, &scopes->all.items[k]);
    }
}
