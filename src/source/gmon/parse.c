#include "src/source/gmon/gmon.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/text.h"
#include "src/source/limits.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { XMODEM_PAD = 0x1a, ERASED_FLASH = 0xff, TRANSFER_BLOCK = 128, LARGEST_FIXED_RECORD = 41 };

struct parser {
    struct gmon *gmon;
    struct cursor cursor;
    unsigned pointer_bytes;
    uint64_t counter_bytes; /* of all histograms so far */
    size_t padding;         /* where the run of padding bytes that ends the file starts */
};

static PRINTF_LIKE(2) bool fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->gmon->fault, sizeof parser->gmon->fault, format, arguments);
    va_end(arguments);
    return false;
}

static bool fail_limit(struct parser *parser, const char *what, uint64_t limit)
{
    parser->gmon->over_limit = true;
    return fail(parser, "there are more %s than the limit of %" PRIu64, what, limit);
}

static bool fail_short(struct parser *parser, const char *what, uint64_t missing)
{
    return fail(parser, "%s is %" PRIu64 " byte%s short", what, missing, plural(missing));
}

static bool accept_record(struct parser *parser)
{
    parser->gmon->end = parser->cursor.offset;
    return true;
}

size_t gmon_without_padding(const uint8_t *bytes, size_t size)
{
    while (size > 0 && (bytes[size - 1] == 0 || bytes[size - 1] == XMODEM_PAD ||
                        bytes[size - 1] == ERASED_FLASH))
        size--;
    return size;
}

/* A few zeros may just as well be the start of a record that was cut. */
static bool at_end_or_padding(const struct parser *parser, bool record_may_start_so)
{
    const struct cursor *cursor = &parser->cursor;
    if (cursor->offset < parser->padding)
        return false;
    size_t left = cursor_left(cursor);
    return left == 0 || !record_may_start_so || cursor->bytes[cursor->offset] == XMODEM_PAD ||
           left >= (parser->gmon->form.layout == LAYOUT_TAGGED ? LARGEST_FIXED_RECORD
                                                               : 3 * parser->pointer_bytes) ||
           cursor->size % TRANSFER_BLOCK == 0;
}

size_t gmon_arc_bytes(struct gmon_form form)
{
    return 2 * form.pointer_bytes + (form.layout == LAYOUT_TAGGED ? 4 : form.pointer_bytes);
}

struct recorded_arc gmon_arc_at(const uint8_t *bytes, struct gmon_form form)
{
    size_t width = form.pointer_bytes;
    return (struct recorded_arc){
        load_uint(bytes, width, form.big_endian), load_uint(bytes + width, width, form.big_endian),
        load_uint(bytes + 2 * width, gmon_arc_bytes(form) - 2 * width, form.big_endian)};
}

/* Reads `count` arcs that are known to be present, each after `tag_bytes`. */
static bool take_arcs(struct parser *parser, size_t count, size_t tag_bytes)
{
    struct recording *records = &parser->gmon->records;
    if (records->arcs.count + count > MAX_ARCS)
        return fail_limit(parser, "arcs", MAX_ARCS);
    struct gmon_form form = parser->gmon->form;
    size_t stride = tag_bytes + gmon_arc_bytes(form);
    const uint8_t *bytes = cursor_take(&parser->cursor, count * stride);
    ARRAY_RESERVE(&records->arcs, records->arcs.count + count);
    struct recorded_arc *arcs = records->arcs.items + records->arcs.count;
    for (size_t i = 0; i < count; i++)
        arcs[i] = gmon_arc_at(bytes + i * stride + tag_bytes, form);
    records->arcs.count += count;
    return accept_record(parser);
}

static bool take_counters(struct parser *parser, struct gmon_histogram histogram)
{
    /* OpenOCD gives a sample at the top of memory a range whose end has wrapped. */
    if (parser->pointer_bytes == 4 && histogram.high == (uint32_t)(histogram.low + histogram.size))
        histogram.high = histogram.low + histogram.size;
    if (histogram.low > histogram.high || (histogram.low == histogram.high && histogram.size > 0))
        return fail(parser, "the histogram's range, 0x%" PRIx64 " to 0x%" PRIx64 ", is empty",
                    histogram.low, histogram.high);
    parser->counter_bytes += histogram.size;
    if (parser->counter_bytes / 2 > MAX_BINS)
        return fail_limit(parser, "histogram bins", MAX_BINS);
    histogram.offset = parser->cursor.offset;
    histogram.present = MIN(histogram.size, cursor_left(&parser->cursor));
    if (histogram.size > 0)
        *ARRAY_PUSH(&parser->gmon->histograms) = histogram;
    if (!cursor_take(&parser->cursor, histogram.size))
        return fail_short(parser, "the histogram", histogram.size - histogram.present);
    return accept_record(parser);
}

static char printable(uint8_t byte)
{
    return byte >= ' ' && byte <= '~' ? (char)byte : '?';
}

static void copy_unit(struct gmon_histogram *histogram, const uint8_t *field)
{
    size_t length = strnlen((const char *)field, GMON_UNIT_BYTES);
    while (length > 0 && field[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < length; i++)
        histogram->unit[i] = printable(field[i]);
    if (length == 0)
        strcpy(histogram->unit, "units");
    uint8_t letter = field[GMON_UNIT_BYTES];
    histogram->unit_letter = printable(letter ? letter : histogram->unit[0]);
}

static bool take_tagged_histogram(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    struct gmon_histogram histogram = {.low = cursor_uint(cursor, parser->pointer_bytes)};
    histogram.high = cursor_uint(cursor, parser->pointer_bytes);
    histogram.size = 2 * cursor_uint(cursor, 4);
    histogram.rate = (double)cursor_uint(cursor, 4);
    const uint8_t *unit = cursor_take(cursor, GMON_UNIT_BYTES + 1);
    if (!unit)
        return fail(parser, "the histogram's header is cut short");
    if (histogram.size == 0 && !unit[0])
        return fail(parser, "there are zeros where a record should start");
    copy_unit(&histogram, unit);
    return take_counters(parser, histogram);
}

static bool take_tagged_arcs(struct parser *parser)
{
    const struct cursor *cursor = &parser->cursor;
    size_t stride = 1 + gmon_arc_bytes(parser->gmon->form), left = cursor_left(cursor);
    size_t whole = MIN(left / stride, MAX_ARCS + 1), count = 0;
    while (count < whole && cursor->bytes[cursor->offset + count * stride] == GMON_TAG_ARC)
        count++;
    return count ? take_arcs(parser, count, 1) : fail_short(parser, "the last arc", stride - left);
}

static bool take_blocks(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor, wide = *cursor;
    struct gmon *gmon = parser->gmon;
    if (gmon->form.version == 0)
        return fail(parser, "basic-block records of version 0 are not supported");
    size_t entry_bytes = 2 * parser->pointer_bytes;
    /* glibc writes the number of entries as a size_t, and GNU gprof as 32 bits. */
    uint64_t count = cursor_uint(&wide, parser->pointer_bytes);
    if (count > 0 && count <= cursor_left(&wide) / entry_bytes)
        *cursor = wide;
    else
        count = cursor_uint(cursor, 4);
    if (cursor->overrun || count > cursor_left(cursor) / entry_bytes)
        return fail(parser, "a basic-block record is cut short");
    if (gmon->records.blocks.count + count > MAX_ARCS)
        return fail_limit(parser, "basic blocks", MAX_ARCS);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t address = cursor_uint(cursor, parser->pointer_bytes);
        *ARRAY_PUSH(&gmon->records.blocks) =
            (struct block_count){address, cursor_uint(cursor, parser->pointer_bytes)};
    }
    gmon->block_records++;
    return accept_record(parser);
}

static bool take_tagged_record(struct parser *parser)
{
    uint8_t tag = parser->cursor.bytes[parser->cursor.offset];
    if (tag == GMON_TAG_ARC)
        return take_tagged_arcs(parser);
    parser->cursor.offset++;
    if (tag == GMON_TAG_HISTOGRAM)
        return take_tagged_histogram(parser);
    if (tag == GMON_TAG_BLOCKS)
        return take_blocks(parser);
    return fail(parser, "0x%02x is not the tag of any record", tag);
}

/* The dynamic linker keeps this file mapped: tags are words, and the arc table has room to grow. */
static bool take_library_records(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    if (cursor_uint(cursor, 4) != GMON_TAG_HISTOGRAM)
        return fail(parser, "the histogram is missing");
    if (!take_tagged_histogram(parser))
        return false;
    uint64_t tag = cursor_uint(cursor, 4), used = cursor_uint(cursor, 4);
    if (cursor->overrun || tag != GMON_TAG_ARC)
        return fail(parser, "the arc table is missing");
    size_t present = MIN(used, cursor_left(cursor) / gmon_arc_bytes(parser->gmon->form));
    if (!take_arcs(parser, present, 0))
        return false;
    if (present < used)
        return fail(parser, "the arc table holds %zu of its %" PRIu64 " arcs", present, used);
    cursor->offset = cursor->size;
    return accept_record(parser);
}

static bool take_spare(struct parser *parser)
{
    const uint8_t *spare = cursor_take(&parser->cursor, GMON_SPARE_BYTES);
    if (!spare)
        return fail(parser, "the header is cut short");
    memcpy(parser->gmon->spare, spare, GMON_SPARE_BYTES);
    return true;
}

static bool take_tagged(struct parser *parser)
{
    cursor_take(&parser->cursor, GMON_TAGGED_HEADER_BYTES - GMON_SPARE_BYTES);
    if (!take_spare(parser))
        return false;
    accept_record(parser);
    if (parser->gmon->form.version == GMON_LIBRARY_VERSION)
        return take_library_records(parser);
    /* No producer writes a histogram, whose tag is 0, after its arcs. */
    while (!at_end_or_padding(parser, parser->gmon->records.arcs.count == 0 &&
                                          parser->cursor.offset < parser->cursor.size &&
                                          parser->cursor.bytes[parser->cursor.offset] == 0))
        if (!take_tagged_record(parser))
            return false;
    return true;
}

/* A 64-bit runtime that writes its header struct whole, as Alpha OSF/1 does, adds four bytes of
   padding. Only the bins can tell: they divide the range evenly under one reading. */
static bool header_is_padded(const struct parser *parser, uint64_t range, uint64_t declared)
{
    enum { BARE = 20, PADDED = 24 };
    if (parser->pointer_bytes != 8 || declared < PADDED + 2)
        return false;
    uint64_t bare_bins = (declared - BARE) / 2, padded_bins = (declared - PADDED) / 2;
    return range % padded_bins == 0 && !gmon_divides_plainly(range, bare_bins);
}

static bool take_bsd(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    struct gmon_histogram histogram = {.unit = "seconds", .unit_letter = 's'};
    histogram.low = cursor_uint(cursor, parser->pointer_bytes);
    histogram.high = cursor_uint(cursor, parser->pointer_bytes);
    uint64_t declared = cursor_uint(cursor, 4);
    if (parser->gmon->form.layout == LAYOUT_BSD44) {
        cursor_take(cursor, 4);
        histogram.rate = (double)cursor_uint(cursor, 4);
        take_spare(parser);
    } else if (header_is_padded(parser, histogram.high - histogram.low, declared)) {
        cursor_take(cursor, 4);
    }
    if (cursor->overrun)
        return fail(parser, "the header is cut short");
    if (declared < cursor->offset)
        return fail(parser, "the header gives a size of %" PRIu64 ", less than its own", declared);
    histogram.size = declared - cursor->offset;
    if (!take_counters(parser, histogram))
        return false;

    size_t stride = gmon_arc_bytes(parser->gmon->form);
    size_t before_padding = parser->padding - MIN(parser->padding, cursor->offset);
    size_t count = MIN((before_padding + stride - 1) / stride, cursor_left(cursor) / stride);
    return take_arcs(parser, count, 0) &&
           (at_end_or_padding(parser, true) ||
            fail_short(parser, "the last arc", stride - cursor_left(cursor)));
}

/* XMODEM pads a transfer that was cut as readily as a whole one. */
static void check_padding(struct parser *parser)
{
    struct gmon *gmon = parser->gmon;
    const uint8_t pad[] = {XMODEM_PAD, XMODEM_PAD, XMODEM_PAD};
    if (gmon->end == gmon->size || memcmp(gmon->bytes + gmon->end - 2, pad, sizeof pad) != 0)
        return;
    fail(parser, "the last record runs into the padding, so it was cut short");
    if (gmon->records.arcs.count > 0)
        gmon->records.arcs.count--;
    else if (gmon->histograms.count > 0)
        gmon->histograms.count--;
}

static void parse_as(struct gmon *gmon, const uint8_t *bytes, size_t size, struct gmon_form form)
{
    *gmon = (struct gmon){bytes, size, form, .counters = {2, form.big_endian, false}};
    struct parser parser = {gmon,
                            {bytes, size, .big_endian = form.big_endian},
                            form.pointer_bytes,
                            .padding = gmon_without_padding(bytes, size)};
    if (form.layout == LAYOUT_TAGGED ? take_tagged(&parser) : take_bsd(&parser))
        check_padding(&parser);
}

static size_t progress(const struct gmon *gmon)
{
    if (!gmon->fault[0])
        return SIZE_MAX;
    /* A unit that starts with a letter or digit is a sign that the header was read rightly. */
    bool has_header = gmon->histograms.count > 0 && gmon->histograms.items[0].unit[0] != '?' &&
                      strcmp(gmon->histograms.items[0].unit, "units") != 0;
    return has_header ? gmon->size + gmon->end : gmon->records.arcs.count;
}

void gmon_parse(struct gmon *gmon, const uint8_t *bytes, size_t size, struct gmon_form form)
{
    parse_as(gmon, bytes, size, form);
    if (!gmon->fault[0] || form.layout != LAYOUT_TAGGED)
        return;
    /* Nothing in a tagged file gives the pointer size, so the other one may be right. */
    struct gmon other;
    form.pointer_bytes = form.pointer_bytes == 4 ? 8 : 4;
    parse_as(&other, bytes, size, form);
    if (progress(&other) > progress(gmon) + 1) {
        gmon_deinit(gmon);
        *gmon = other;
    } else {
        gmon_deinit(&other);
    }
}

void gmon_deinit(struct gmon *gmon)
{
    free(gmon->histograms.items);
    recording_deinit(&gmon->records);
}
