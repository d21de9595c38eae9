/* Opens an image, step by step, and closes it. */
#include "src/program/code.h"
#include "src/program/dwarf/line_tables.h"
#include "src/program/dwarf/scopes/definitions.h"
#include "src/program/dwarf/scopes/inlines.h"
#include "src/program/dwarf/units.h"
#include "src/program/elf_file.h"
#include "src/program/lines/lines.h"
#include "src/program/lines/source_files.h"
#include "src/program/object_file.h"
#include "src/program/outside/plt.h"
#include "src/program/outside/rom.h"
#include "src/program/symbols/functions.h"
#include "src/program/symbols/names.h"
#include "src/program/symbols/symbol_file.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/text.h"

#include <zlib.h>

static const uint64_t size_limit = UINT64_C(16) << 30;

static void note_largest_code(struct image *image)
{
    const struct section **largest = &image->state->largest_code;
    for (size_t i = 0; i < image->section_count; i++)
        if (image->sections[i].executable &&
            (!*largest || image->sections[i].size > (*largest)->size))
            *largest = &image->sections[i];
}

static void find_functions(struct image *image, const struct image_options *options)
{
    plt_add_symbols(image);
    functions_build(image, options);
    if (options->symbol_file)
        return;
    /* Both of these start from the functions that are known, and seldom add any. */
    if (definitions_add_symbols(image)) {
        image->stripped = false;
        functions_build(image, options);
    }
    if (!image->position_independent && rom_add_symbols(image))
        functions_build(image, options);
}

static struct error *load(struct image *image, const struct image_options *options)
{
    struct image_state *state = image->state;
    struct error *error = input_open(&state->file, image->path, size_limit);
    if (!error && elf_file_recognises(&state->file))
        error = elf_file_open(image);
    if (!error)
        error = object_file_open(image);
    if (error)
        return error;
    note_largest_code(image);
    state->no_inline = options->no_inline;

    const struct isa *native = isa_for_target(&image->target);
    image->isa = options->isa ? options->isa : native;
    if (image->isa)
        state->odd_address_mode = (native ? native : image->isa)->odd_address_mode;
    if ((image->entry & 1) && state->odd_address_mode) {
        state->entry_mode = state->odd_address_mode;
        image->entry--;
    }

    if (state->elf)
        elf_file_read_symbols(image);
    else
        object_file_read_symbols(image);
    if (options->symbol_file && (error = symbol_file_read(image, options->symbol_file)))
        return error;
    code_memory_init(image);
    find_functions(image, options);
    return names_init(image, options);
}

struct error *image_create(struct image **image, const char *path,
                           const struct image_options *options)
{
    *image = NEW_ZEROED(struct image, 1);
    (*image)->path = path;
    (*image)->state = NEW_ZEROED(struct image_state, 1);
    (*image)->target.format = OBJECT_OTHER;
    struct error *error = load(*image, options);
    if (error) {
        image_destroy(*image);
        *image = NULL;
    }
    return error;
}

uint32_t image_identity(const struct image *image)
{
    uLong sum = 0;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        /* A build ID also changes with the debug information. */
        if (!section->bytes || !(section->executable || section->constant) ||
            text_starts_with(section->name, ".note") || text_starts_with(section->name, ".buildid"))
            continue;
        uint8_t address[sizeof section->address];
        store_uint(address, sizeof address, false, section->address);
        sum = crc32_z(crc32_z(sum, address, sizeof address), section->bytes, section->size);
    }
    return sum;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    struct image_state *state = image->state;
    probed_lines_deinit(image);
    definition_files_destroy(state->definition_files);
    inlines_destroy(state->inlines);
    line_tables_destroy(state->line_tables);
    units_destroy(state->units);
    source_files_destroy(state->source_files);
    names_deinit(image);
    functions_deinit(image);
    for (size_t i = 0; i < state->known_symbols.count; i++)
        free(state->known_symbols.items[i].name);
    free(state->known_symbols.items);
    free(state->symbols.items);
    free(state->symbol_files.items);
    free(state->symbol_file_text);
    free(state->objects.items);
    free(state->marks.items);
    free(state->bound.items);
    free(state->data_in_code.items);
    free(state->relocations.items);
    free(image->sections);
    elf_file_close(state->debug_elf);
    elf_file_close(state->elf);
    object_file_close(state->object);
    input_close(&state->file);
    free(state);
    free(image);
}
