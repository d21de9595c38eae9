#include "src/report/page/html_spots.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/line_times.h"
#include "nios-gprof/view/source_text.h"
#include "src/report/disassembly/rows.h"
#include "src/report/export/shorten.h"

enum {
    DETAILED_FUNCTIONS = 1000,
    FEWEST_SPOTS = 5, /* of a function; the rest need a hundredth of its hottest one's time */
    MOST_SPOTS = 20,
    SHOWN_BYTES = 200,       /* of a source line */
    SHOWN_INSTRUCTIONS = 16, /* of a bin */
    DECODED_BYTES = 1 << 18, /* in all, since printing instructions is slow */
};

/* Some of one function's time, in a line or a bin. */
struct spot {
    struct place place;
    const struct span *span;
    double time;
    uint32_t row;
};

/* A line or a bin, with all of one function's time there. */
struct hot_spot {
    uint64_t key, time_key;
    uint32_t row;
    struct spot spot;
};

struct hot_spots {
    struct hot_spot *items;
    size_t count, capacity;
};

/* The key of a spot that has none. */
#define NO_KEY UINT64_MAX

static uint64_t line_key(const struct spot *spot)
{
    return spot->place.line ? (uint64_t)spot->place.file->index << 32 | spot->place.line : NO_KEY;
}

static uint64_t bin_key(const struct spot *spot)
{
    return spot->span->start;
}

/* Adds up a row's spots that have one key, and appends the hottest. */
static void add_hottest(struct hot_spots *hot, const struct function_table *table, uint32_t row,
                        uint64_t (*key_of)(const struct spot *))
{
    size_t count, distinct = 0;
    uint32_t function = table->rows[row].function;
    const struct span *spans = costs_spans(table->costs, function, &count);
    struct line_times lines = {0};
    if (key_of == line_key) {
        line_times_by_line(table->costs, function, &lines);
        count = lines.count;
    }
    ARRAY_RESERVE(hot, hot->count + count);
    struct hot_spot *items = hot->items + hot->count;
    for (size_t i = 0; i < count; i++) {
        struct spot spot = {.span = &spans[0], .row = row};
        if (key_of == line_key)
            spot.place = lines.items[i].place;
        else
            spot.span = &spans[i];
        spot.time =
            costs_time(table->costs, key_of == line_key ? lines.items[i].ticks : spans[i].ticks);
        items[i] = (struct hot_spot){.key = key_of(&spot), .row = row, .spot = spot};
    }
    free(lines.items);
    SORT_BY(items, count, key);
    for (size_t i = 0; i < count && items[i].key != NO_KEY; i++) {
        if (distinct > 0 && items[distinct - 1].key == items[i].key)
            items[distinct - 1].spot.time += items[i].spot.time;
        else
            items[distinct++] = items[i];
        items[distinct - 1].time_key = falling_key(items[distinct - 1].spot.time);
    }
    SORT_BY(items, distinct, time_key);
    size_t kept = MIN(distinct, MOST_SPOTS);
    while (kept > FEWEST_SPOTS && items[kept - 1].spot.time < items[0].spot.time / 100)
        kept--;
    hot->count += kept;
}

static struct hot_spots find_hottest(const struct function_table *table, const uint32_t *numbers,
                                     uint32_t row_count, uint64_t (*key_of)(const struct spot *))
{
    struct hot_spots hot = {0};
    for (uint32_t row = 0; row < row_count; row++)
        if (numbers[row] != NO_INDEX)
            add_hottest(&hot, table, row, key_of);
    SORT_BY(hot.items, hot.count, key);
    return hot;
}

/* A printable copy, with spaces for tabs and without the indentation. */
static char *shown_text(const char *bytes, size_t size)
{
    char *copy = text_format("%.*s", (int)MIN(size, SHOWN_BYTES + 1), bytes);
    copy[fitting_length(copy, SHOWN_BYTES)] = '\0';
    for (char *tab = copy; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    char *shown = text_printable(copy + strspn(copy, " "));
    free(copy);
    return shown;
}

/* For lines of one file. Without the file they still have their numbers. */
static void put_lines_of_file(struct json_writer *writer, const struct hot_spot *lines,
                              size_t count, const uint32_t *numbers, struct source_texts *sources)
{
    for (size_t i = 0; i < count; i++) {
        const struct spot *spot = &lines[i].spot;
        struct text_line line = {"", 0};
        const struct source_text *source =
            source_text_of(sources, spot->place.file, spot->place.function);
        if (spot->place.line <= source->lines.count)
            line = source->lines.items[spot->place.line - 1];
        char *text = shown_text(line.bytes, line.size);
        json_put_item(writer, "[i f s I s]", numbers[spot->row], spot->time, spot->place.file->name,
                      json_count(spot->place.line), text);
        free(text);
    }
}

static void put_lines(struct json_writer *writer, const struct hot_spots *lines,
                      const uint32_t *numbers, struct source_texts *sources)
{
    json_put_list(writer, "lines");
    for (size_t start = 0, end = 0; start < lines->count; start = end) {
        while (end < lines->count &&
               lines->items[end].spot.place.file == lines->items[start].spot.place.file)
            end++;
        put_lines_of_file(writer, &lines->items[start], end - start, numbers, sources);
    }
}

struct decoder {
    const struct costs *costs;
    struct disassembler *disassembler;
    struct instruction_rows rows;
    uint32_t extent; /* the one in `rows`, or NO_INDEX */
    uint64_t bytes_left;
};

static bool decode_around(struct decoder *decoder, uint64_t address)
{
    const struct image *image = decoder->costs->image;
    uint32_t index = image_extent_at(image, address);
    if (index == NO_INDEX || !disassembler_knows_machine(decoder->disassembler))
        return false;
    const struct extent *extent = &image->extents[index];
    if (index != decoder->extent && extent->end - extent->start <= decoder->bytes_left) {
        instruction_rows_load(&decoder->rows, decoder->costs, decoder->disassembler, extent);
        decoder->extent = index;
        decoder->bytes_left -= extent->end - extent->start;
    }
    return index == decoder->extent;
}

static void put_instruction(struct output *output, const struct image *image,
                            const struct instruction_text *instruction)
{
    char *text = shown_text(instruction->text, strlen(instruction->text));
    put_string(output, text);
    free(text);
    uint32_t target = instruction->address_end
                          ? image_function_entered_at(image, instruction->address)
                          : NO_INDEX;
    if (target != NO_INDEX)
        put_format(output, " <%s>", image_name(image, target));
}

/* One a line: those that start in the span, or else the one that runs through it. */
static void put_instructions(struct output *output, const struct decoder *decoder,
                             const struct span *span)
{
    const struct instruction_rows *rows = &decoder->rows;
    size_t first = LOWER_BOUND(rows->items, rows->count, address, span->start);
    size_t end = LOWER_BOUND(rows->items, rows->count, address, span->end);
    first -= first == end && first > 0;
    for (size_t i = first; i < MIN(end, first + SHOWN_INSTRUCTIONS); i++) {
        if (i > first)
            put_char(output, '\n');
        put_instruction(output, decoder->costs->image, &rows->items[i].text);
    }
    if (end - first > SHOWN_INSTRUCTIONS)
        put_format(output, "\n… and %zu more", end - first - SHOWN_INSTRUCTIONS);
}

static void put_bins(struct json_writer *writer, const struct costs *costs, struct hot_spots *bins,
                     const uint32_t *numbers)
{
    const struct image *image = costs->image;
    struct decoder decoder = {.costs = costs,
                              .disassembler = disassembler_for_image(image),
                              .extent = NO_INDEX,
                              .bytes_left = DECODED_BYTES};
    struct output text;
    output_init_memory(&text);
    SORT_BY(bins->items, bins->count, row);
    json_put_list(writer, "bins");
    for (size_t i = 0; i < bins->count; i++) {
        const struct spot *spot = &bins->items[i].spot;
        struct json_address address = json_address(spot->span->start);
        text.used = 0;
        if (decode_around(&decoder, spot->span->start))
            put_instructions(&text, &decoder, spot->span);
        json_put_item(writer, "[i f s I s%]", numbers[spot->row], spot->time, address.text,
                      json_count(spot->span->end - spot->span->start), text.buffer, text.used);
    }
    output_discard(&text);
    instruction_rows_deinit(&decoder.rows);
    disassembler_destroy(decoder.disassembler);
}

void html_put_spots(struct json_writer *writer, const struct function_table *table,
                    const uint32_t *numbers, const char *source_path)
{
    uint32_t row_count = MIN(table->row_count, DETAILED_FUNCTIONS);
    struct hot_spots lines = find_hottest(table, numbers, row_count, line_key);
    struct hot_spots bins = find_hottest(table, numbers, row_count, bin_key);
    json_put_member(writer, "detailedFunctions", "i", DETAILED_FUNCTIONS);
    struct source_texts sources = {table->image, .search_path = source_path};
    put_lines(writer, &lines, numbers, &sources);
    source_texts_close(&sources, NULL);
    put_bins(writer, table->costs, &bins, numbers);
    free(lines.items);
    free(bins.items);
}
