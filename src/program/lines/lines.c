/* Source lines: from DWARF in an ELF file, and otherwise from libbfd, which also reads stabs. */
#include "src/program/lines/lines.h"

#include "src/program/dwarf/line_tables.h"
#include "src/program/dwarf/scopes/definitions.h"
#include "src/program/lines/source_files.h"
#include "src/program/object_file.h"
#include "src/program/state.h"

#include "nios-gprof/base/sort.h"

void probed_lines_deinit(struct image *image)
{
    for (uint32_t i = 0; image->state->probed_lines && i < image->extent_count; i++)
        free(image->state->probed_lines[i].items);
    free(image->state->probed_lines);
}

/* libbfd answers for one address at a time. */
static void probe(const struct image *image, const struct extent *extent,
                  struct source_lines *lines)
{
    const struct section *section = image_section_at(image, extent->start);
    const struct source_file *file = NULL;
    ARRAY_RESERVE(lines, 1);
    for (uint64_t at = extent->start; section && section->bytes && at < extent->end; at++) {
        const char *path;
        uint32_t line;
        if (!object_file_line_at(image, at, &path, &line))
            continue;
        if (!file || strcmp(path, file->location) != 0)
            file = source_file_intern(image, NULL, path);
        source_lines_append(lines, (struct source_line){at, at + 1, file, line});
    }
}

static const struct source_lines *probed_lines_near(const struct image *image, uint64_t address,
                                                    uint64_t *end)
{
    uint32_t index = image_extent_from(image, address);
    if (index == image->extent_count)
        return NULL;
    const struct extent *extent = &image->extents[index];
    *end = MIN(*end, extent->start > address ? extent->start : extent->end);
    if (extent->start > address)
        return NULL;
    if (!image->state->probed_lines)
        image->state->probed_lines = NEW_ZEROED(struct source_lines, image->extent_count);
    struct source_lines *lines = &image->state->probed_lines[index];
    if (!lines->items)
        probe(image, extent, lines);
    return lines;
}

bool image_line_at(const struct image *image, uint64_t address, struct source_line *line)
{
    uint64_t end;
    const struct source_lines *lines = line_tables_near(image, address, &end);
    if (!lines && object_file_has_lines(image))
        lines = probed_lines_near(image, address, &end);

    size_t index = lines ? LOWER_BOUND(lines->items, lines->count, end, address + 1) : 0;
    if (lines && index < lines->count) {
        if (lines->items[index].start <= address) {
            *line = lines->items[index];
            return true;
        }
        end = MIN(end, lines->items[index].start);
    }
    *line = (struct source_line){.start = address, .end = end};
    return false;
}

bool image_function_source(const struct image *image, uint32_t function, struct source_line *line)
{
    *line = (struct source_line){0};
    if (image->functions[function].extent == NO_INDEX)
        return false;
    if (image_line_at(image, image->functions[function].address, line))
        return true;
    uint32_t file = image->state->function_files[function];
    if (file == NO_INDEX)
        return false;
    line->file = source_file_intern(image, NULL, image->state->symbol_files.items[file]);
    return true;
}

const struct source_file *image_function_file(const struct image *image, uint32_t function)
{
    if (image->functions[function].extent == NO_INDEX)
        return NULL;
    const struct source_file *file = definitions_file_of(image, function);
    struct source_line line;
    return !file && image_line_at(image, image->functions[function].address, &line) ? line.file
                                                                                    : file;
}
