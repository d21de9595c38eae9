/* The hot lines and instructions of the hottest functions. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/line_times.h"
#include "nios-gprof/view/names.h"
#include "src/report/disassembly/rows.h"
#include "src/report/export/shorten.h"
#include "src/report/page/page.h"

enum {
    FEWEST_SPOTS = 5, /* of a function; the rest need a hundredth of its hottest one's time */
    MOST_SPOTS = 40,
    SHOWN_BYTES = 2000,      /* of a source line */
    DECODED_BYTES = 1 << 18, /* in all, since printing instructions is slow */
};

/* A line or a bin, with all of one function's time there. */
struct hot_spot {
    uint64_t key; /* for sorting */
    uint64_t start, end;
    double ticks;
    struct place place;
    bool split;
};

struct hot_spots {
    struct hot_spot *items;
    size_t count, capacity;
};

/* Of those from `first` on. They stay in order of address. */
static void keep_hottest(struct hot_spots *spots, size_t first)
{
    struct hot_spot *items = spots->items + first;
    size_t count = spots->count - first, kept = MIN(count, MOST_SPOTS);
    for (size_t i = 0; i < count; i++)
        items[i].key = falling_key(items[i].ticks);
    SORT_BY(items, count, key);
    while (kept > FEWEST_SPOTS && items[kept - 1].ticks < items[0].ticks / 100)
        kept--;
    SORT_BY(items, kept, start);
    spots->count = first + kept;
}

static bool has_details(const struct page *page, uint32_t row)
{
    return page->numbers[row] != NO_INDEX && page->table.rows[row].node->self > 0;
}

/* A printable copy, with spaces for tabs and without the indentation. */
static char *shown_text(const char *bytes, size_t size)
{
    char *copy = text_format("%.*s", (int)MIN(size, SHOWN_BYTES + 1), bytes);
    for (char *tab = copy; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    size_t length = fitting_length(copy, SHOWN_BYTES), blanks = MIN(strspn(copy, " "), length);
    char *cut =
        text_format("%.*s%s", (int)(length - blanks), copy + blanks, copy[length] ? ELLIPSIS : "");
    char *shown = text_printable(cut);
    free(cut);
    free(copy);
    return shown;
}

static struct hot_spots hottest_lines(const struct page *page)
{
    struct hot_spots lines = {0};
    struct line_times times = {0};
    ARRAY_RESERVE(&lines, 1);
    for (uint32_t row = 0; row < MIN(page->table.row_count, DETAILED_FUNCTIONS); row++) {
        if (!has_details(page, row))
            continue;
        size_t first = lines.count;
        line_times_by_line(page->table.costs, page->table.rows[row].function, &times);
        for (const struct line_time *time = times.items; time < times.items + times.count; time++)
            if (time->place.line)
                *ARRAY_PUSH(&lines) = (struct hot_spot){.start = time->address,
                                                        .ticks = time->ticks,
                                                        .place = time->place,
                                                        .split = time->split};
        keep_hottest(&lines, first);
    }
    for (size_t i = 0; i < lines.count; i++)
        lines.items[i].key = place_line_key(&lines.items[i].place);
    SORT_BY(lines.items, lines.count, key);
    free(times.items);
    return lines;
}

/* Per inlined function of the image: its number on the page, or NO_INDEX. */
static uint32_t *inlined_numbers_create(const struct page *page, uint32_t count)
{
    uint32_t *numbers = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = page_number_of(page, image_inlined(page->table.image, i)->function);
    for (size_t i = 0; i < page->tree.frames.count; i++)
        if (page->tree.frames.items[i].inlined)
            numbers[page->tree.frames.items[i].inlined->index] = page->numbers[i];
    return numbers;
}

static uint32_t inlined_number_at(const struct page *page, uint64_t address,
                                  const uint32_t *inlined_numbers, struct source_frames *frames)
{
    image_frames_at(page->table.image, address, frames);
    const struct inlined_function *inlined = frames->items[0].inlined;
    return inlined ? inlined_numbers[inlined->index] : NO_INDEX;
}

/* One record for each file. Without the file, its lines still have their numbers. */
void page_put_lines(struct page *page, struct source_texts *sources)
{
    static const char *const states[] = {[SOURCE_FOUND] = "",
                                         [SOURCE_NEWER] = "newer",
                                         [SOURCE_CHANGED] = "changed",
                                         [SOURCE_MISSING] = "missing"};
    struct hot_spots lines = hottest_lines(page);
    const struct hot_spot *end = lines.items + lines.count;
    struct source_frames frames = {0};
    /* First, as any function may show that its file has changed, or bring inlined ones to light. */
    for (const struct hot_spot *spot = lines.items; spot < end; spot++) {
        source_text_of(sources, spot->place.file, spot->place.function);
        image_frames_at(page->table.image, spot->start, &frames);
    }
    uint32_t *inlined_numbers =
        inlined_numbers_create(page, image_inlined_count(page->table.image));
    json_put_member(&page->writer, "detailedFunctions", "i", DETAILED_FUNCTIONS);
    json_put_list(&page->writer, "sources");
    for (const struct hot_spot *spot = lines.items; spot < end;) {
        const struct source_file *file = spot->place.file;
        const struct source_text *source = source_text_of(sources, file, spot->place.function);
        struct json_t *records = json_value("[]");
        for (; spot < end && spot->place.file == file; spot++) {
            struct text_line line = {"", 0};
            if (spot->place.line <= source->lines.count)
                line = source->lines.items[spot->place.line - 1];
            char *text = shown_text(line.bytes, line.size);
            json_append(records, "[i f I s b i]", page_number_of(page, spot->place.function),
                        page_time(page, spot->ticks), json_count(spot->place.line), text,
                        spot->split,
                        inlined_number_at(page, spot->start, inlined_numbers, &frames));
            free(text);
        }
        json_put_item(&page->writer, "[s s o]", file->name, states[source->state], records);
    }
    free(inlined_numbers);
    free(frames.items);
    free(lines.items);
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
    if (!disassembler_knows_machine(decoder->disassembler) || index == NO_INDEX)
        return false;
    const struct extent *extent = &image->extents[index];
    if (index != decoder->extent && extent->end - extent->start <= decoder->bytes_left) {
        instruction_rows_load(&decoder->rows, decoder->costs, decoder->disassembler, extent);
        decoder->extent = index;
        decoder->bytes_left -= extent->end - extent->start;
    }
    return index == decoder->extent;
}

/* Those that start in the spot, or else the one that runs through it, each with its own address. */
static struct json_t *instructions_at(struct decoder *decoder, const struct hot_spot *spot)
{
    const struct image *image = decoder->costs->image;
    const struct instruction_rows *rows = &decoder->rows;
    struct json_t *records = json_value("[]");
    if (!decode_around(decoder, spot->start))
        return records;
    size_t first = LOWER_BOUND(rows->items, rows->count, address, spot->start);
    size_t end = LOWER_BOUND(rows->items, rows->count, address, spot->end);
    for (size_t i = first - (first == end && first > 0); i < end; i++) {
        const struct instruction_text *instruction = &rows->items[i].text;
        uint32_t target = instruction->address_end
                              ? image_function_entered_at(image, instruction->address)
                              : NO_INDEX;
        char *text = shown_text(instruction->text, strlen(instruction->text));
        char *callee = target == NO_INDEX ? NULL : bare_name(image_name(image, target));
        struct json_address address = json_address(rows->items[i].address);
        json_append(records, callee ? "[s s+++]" : "[s s]", address.text, text, " <", callee, ">");
        free(callee);
        free(text);
    }
    return records;
}

/* One address may have a span for each context. */
static void find_hottest_bins(const struct costs *costs, uint32_t function, struct hot_spots *bins)
{
    size_t count;
    const struct span *spans = costs_spans(costs, function, &count);
    bins->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || spans[i].start != spans[i - 1].start)
            *ARRAY_PUSH(bins) = (struct hot_spot){.start = spans[i].start, .end = spans[i].end};
        bins->items[bins->count - 1].ticks += spans[i].ticks;
    }
    keep_hottest(bins, 0);
}

void page_put_instructions(struct page *page)
{
    struct decoder decoder = {.costs = page->table.costs,
                              .disassembler = disassembler_for_image(page->table.image),
                              .extent = NO_INDEX,
                              .bytes_left = DECODED_BYTES};
    struct hot_spots bins = {0};
    json_put_list(&page->writer, "bins");
    for (uint32_t row = 0; row < MIN(page->table.row_count, DETAILED_FUNCTIONS); row++) {
        uint32_t function = page->table.rows[row].function;
        if (!has_details(page, row) || function == page->table.image->asleep)
            continue;
        find_hottest_bins(decoder.costs, function, &bins);
        for (const struct hot_spot *bin = bins.items; bin < bins.items + bins.count; bin++) {
            struct json_address address = json_address(bin->start);
            json_put_item(&page->writer, "[i f s I o]", page->numbers[row],
                          page_time(page, bin->ticks), address.text,
                          json_count(bin->end - bin->start), instructions_at(&decoder, bin));
        }
    }
    free(bins.items);
    instruction_rows_deinit(&decoder.rows);
    disassembler_destroy(decoder.disassembler);
}
