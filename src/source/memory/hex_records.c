/* The adapter for libbfd's S-record and Intel hex readers. They stop at anything but a perfect
   record and do not say where, so they get only the lines that pass their checksum. */
#include "src/source/memory/hex_records.h"

#include "nios-gprof/base/sort.h"

#include <bfd.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { SHORTEST_RECORD = 10, OPENING_BYTES = 1024 };

static bool is_srecord(struct line line)
{
    return toupper(line.start[0]) == 'S';
}

static bool looks_like_record(struct line line)
{
    return line.end - line.start >= SHORTEST_RECORD && (is_srecord(line) || line.start[0] == ':') &&
           hex_digit(line.start[1]) >= 0 && hex_pair(line.start + 2) >= 0;
}

/* Its bytes agree with the length in the first and the checksum in the last. */
static bool is_sound(struct line line)
{
    const char *digits = line.start + (is_srecord(line) ? 2 : 1);
    int faults = -(int)((line.end - digits) % 2);
    unsigned sum = is_srecord(line);
    for (const char *at = digits; at + 1 < line.end; at += 2) {
        faults |= hex_pair(at);
        sum += hex_pair(at);
    }
    return faults >= 0 && sum % 256 == 0 &&
           (line.end - digits) / 2 == hex_pair(digits) + (is_srecord(line) ? 1 : 5);
}

bool hex_records_claim(const struct reading *reading)
{
    struct input opening = {.bytes = reading->input->bytes,
                            .size = MIN(reading->input->size, OPENING_BYTES)};
    struct lines lines;
    bool found = false;
    lines_init(&lines, &opening);
    for (struct line line; !found && lines_next(&lines, &line);)
        found = looks_like_record(line) && is_sound(line);
    lines_deinit(&lines);
    return found;
}

/* libbfd would stop at an end record, though another file may follow it. */
static void put_record(struct output *text, struct line line)
{
    enum { TYPE_AT = 7, END_OF_FILE = 1 };
    if (is_srecord(line) && (line.start[1] < '1' || line.start[1] > '3'))
        return;
    if (!is_srecord(line) && hex_pair(line.start + TYPE_AT) == END_OF_FILE) {
        put_string(text, ":020000020000FC\n:020000040000FA\n"); /* both address bases to 0 */
        return;
    }
    put_char(text, (char)toupper(line.start[0]));
    put_bytes(text, line.start + 1, line.end - line.start - 1);
    put_char(text, '\n');
}

static struct error *collect_records(struct reading *reading, struct output *text)
{
    struct error *error = NULL;
    for (struct line line; !error && lines_next(&reading->lines, &line);) {
        if (!looks_like_record(line))
            continue;
        if (is_sound(line)) {
            put_record(text, line);
        } else {
            error = reading_damage(
                reading, error_create("%s:%" PRIu32 ": the record is garbled: its length or "
                                      "checksum is wrong",
                                      reading->input->name, reading->lines.number));
        }
    }
    return error;
}

static void ignore_remark(const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
}

struct piece {
    uint64_t address;
    asection *section;
};

/* Joins sections that touch or overlap, as those of files that were run together may. */
static bool copy_sections(struct target_memory *memory, bfd *handle)
{
    ARRAY(struct piece) pieces = {0};
    size_t total = 0;
    for (asection *section = handle->sections; section; section = section->next) {
        *ARRAY_PUSH(&pieces) = (struct piece){bfd_section_vma(section) & UINT32_MAX, section};
        total += bfd_section_size(section);
    }
    SORT_BY(pieces.items, pieces.count, address);
    memory->storage = NEW_ARRAY(uint8_t, total);
    struct memory_region *region = NULL;
    size_t start = 0;
    bool copied = true;
    for (size_t i = 0; i < pieces.count && copied; i++) {
        struct piece piece = pieces.items[i];
        if (!region || piece.address > region->address + region->size) {
            start += region ? region->size : 0;
            region = ARRAY_PUSH(&memory->regions);
            *region = (struct memory_region){piece.address, 0, memory->storage + start};
        }
        size_t offset = piece.address - region->address, size = bfd_section_size(piece.section);
        copied = bfd_get_section_contents(handle, piece.section, memory->storage + start + offset,
                                          0, size);
        region->size = MAX(region->size, offset + size);
    }
    free(pieces.items);
    return copied;
}

static bool decode_records(struct target_memory *memory, const char *name, struct output *text)
{
    FILE *stream = text->used ? fmemopen(text->buffer, text->used, "r") : NULL;
    if (!stream)
        return false;
    bfd_init();
    bfd_set_error_handler(ignore_remark);
    bfd *handle = bfd_openstreamr(name, text->buffer[0] == 'S' ? "srec" : "ihex", stream);
    if (!handle) {
        fclose(stream);
        return false;
    }
    bool decoded = bfd_check_format(handle, bfd_object) && copy_sections(memory, handle);
    bfd_close(handle);
    return decoded;
}

struct error *hex_records_load(struct target_memory *memory, struct reading *reading)
{
    struct output text;
    output_init_memory(&text);
    struct error *error = collect_records(reading, &text);
    if (!error && !decode_records(memory, reading->input->name, &text))
        error = error_create("%s: the records are neither S-records nor Intel hex throughout",
                             reading->input->name);
    output_discard(&text);
    return error;
}
