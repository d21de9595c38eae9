#include "src/report/text/table.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <wchar.h>

enum {
    GAP = 2,
    LEAST_NAME_WIDTH = 12,
    NAME_WIDTH_PER_SPARE = 8,
    HOT_PERCENT = 10,
    WARM_PERCENT = 2
};

void table_add(struct table *table, enum ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ARRAY_PUSH(&table->cells) = (struct cell){text_format_list(format, arguments), .ink = ink};
    va_end(arguments);
}

void table_skip(struct table *table, size_t cells)
{
    while (cells-- > 0)
        *ARRAY_PUSH(&table->cells) = (struct cell){.text = text_copy("")};
}

void table_add_percent(struct table *table, const char *mark, double percent)
{
    enum ink ink = percent >= HOT_PERCENT    ? INK_HOT
                   : percent >= WARM_PERCENT ? INK_WARM
                                             : INK_PLAIN;
    if (percent <= 0)
        table_skip(table, 1);
    else if (percent < 0.05)
        table_add(table, INK_DIM, "<0.1%%");
    else
        table_add(table, ink, "%s%.1f%%", mark, percent);
}

/* Text is UTF-8 whatever the user's locale, and the functions below measure it in this one. */
static locale_t enter_utf8(void)
{
    return uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
}

static void leave_utf8(locale_t before)
{
    locale_t utf8 = uselocale(before);
    if (utf8 != before)
        freelocale(utf8);
}

/* Passes one character, and says how many columns it takes. */
static size_t take_character(const char **text)
{
    const char *start = (*text)++;
    while ((**text & 0xc0) == 0x80)
        ++*text;
    wchar_t wide;
    size_t size = *text - start;
    int width =
        size > 1 && mbrtowc(&wide, start, size, &(mbstate_t){0}) == size ? wcwidth(wide) : 1;
    return width < 0 ? 1 : width;
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    while (*text)
        width += take_character(&text);
    return width;
}

/* The end of the most that fits in so many columns. */
static const char *skip_columns(const char *text, size_t columns)
{
    size_t used = 0;
    for (const char *next = text; *text && (used += take_character(&next)) <= columns;)
        text = next;
    return text;
}

/* What is too long loses its middle, since a name's end says as much as its start. */
static void put_fitted(struct output *output, const struct report_options *options,
                       struct cell cell, size_t room)
{
    static const char *const codes[] = {[INK_BOLD] = "\033[1m",
                                        [INK_DIM] = "\033[2m",
                                        [INK_WARM] = "\033[33m",
                                        [INK_HOT] = "\033[31m"};
    bool inked = options->colour && cell.ink != INK_PLAIN && *cell.text;
    size_t width = width_of(cell.text);
    const char *rest = cell.text;
    if (inked)
        put_string(output, codes[cell.ink]);
    if (width > room && cell.indent > 0) {
        size_t indent = width - width_of(rest + cell.indent);
        if (indent + LEAST_NAME_WIDTH / 2 < room) {
            put_bytes(output, rest, cell.indent);
            room -= indent;
        }
        width -= indent;
        rest += cell.indent;
    }
    if (width > room) {
        put_bytes(output, rest, skip_columns(rest, room / 2) - rest);
        put_string(output, ELLIPSIS);
        while (width > room - room / 2 - 1)
            width -= take_character(&rest);
        rest = skip_columns(rest, 0); /* the accents of what was cut */
    }
    put_string(output, rest);
    if (inked)
        put_string(output, "\033[0m");
}

/* A width of 0 leaves the column out. */
static size_t *choose_widths(const struct table *table, size_t page)
{
    size_t names = table->column_count - 1, used = 0;
    size_t *widths = NEW_ZEROED(size_t, table->column_count);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t *width = &widths[i % table->column_count];
        *width = MAX(*width, width_of(table->cells.items[i].text));
    }
    for (size_t i = 0; i < names; i++) {
        if (widths[i] > 0)
            widths[i] = MAX(widths[i], width_of(table->columns[i].title)) + GAP;
        used += widths[i];
    }
    for (;;) {
        size_t sparest = names;
        for (size_t i = 0; i < names; i++)
            if (widths[i] > 0 && table->columns[i].spare > table->columns[sparest].spare)
                sparest = i;
        size_t wanted = LEAST_NAME_WIDTH + NAME_WIDTH_PER_SPARE * table->columns[sparest].spare;
        if (sparest == names || used + MIN(widths[names], wanted) <= page)
            break;
        used -= widths[sparest];
        widths[sparest] = 0;
    }
    widths[names] = MAX(page, used + LEAST_NAME_WIDTH) - used;
    return widths;
}

static void put_cell(struct output *output, const struct report_options *options, struct cell cell,
                     size_t width, bool is_name)
{
    if (width == 0)
        return;
    if (!is_name)
        put_spaces(output, (int)(width - GAP - width_of(cell.text)));
    put_fitted(output, options, cell, width);
    if (is_name)
        put_char(output, '\n');
    else
        put_spaces(output, GAP);
}

void table_write(struct table *table, struct output *output, const struct report_options *options)
{
    locale_t locale = enter_utf8();
    size_t count = table->column_count, *widths = choose_widths(table, page_width(options));
    for (size_t i = 0; i < count && table->cells.count > 0; i++)
        put_cell(output, options, (struct cell){(char *)table->columns[i].title, .ink = INK_BOLD},
                 widths[i], i + 1 == count);
    for (size_t i = 0, column = 0; i < table->cells.count; i++) {
        put_cell(output, options, table->cells.items[i], widths[column], column + 1 == count);
        free(table->cells.items[i].text);
        column = column + 1 == count ? 0 : column + 1;
    }
    free(table->cells.items);
    free(widths);
    leave_utf8(locale);
}

void put_paragraph(struct output *output, const struct report_options *options, enum ink ink,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    size_t page = page_width(options);
    locale_t locale = enter_utf8();
    for (char *line = text, *space; line; line = space ? space + 1 : NULL) {
        const char *end = skip_columns(line, page);
        space = *end ? memrchr(line, ' ', end + 1 - line) : NULL;
        if (*end && !space)
            space = strchr(end, ' ');
        if (space)
            *space = '\0';
        put_cell(output, options, (struct cell){line, .ink = ink}, page, true);
    }
    leave_utf8(locale);
    free(text);
}

struct number format_count(uint64_t count)
{
    struct number number = {0};
    char digits[sizeof "18446744073709551615"], *end = number.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return number;
}

struct number format_time(double time, const char *unit)
{
    static const char *const units[] = {" s", " ms", " µs", " ns"};
    struct number number;
    bool in_seconds = strcmp(unit, "seconds") == 0;
    size_t step = 0;
    for (; in_seconds && time > 0 && time < 0.9995 && step + 1 < COUNT_OF(units); step++)
        time *= 1000;
    if (time >= 99.95 || time == 0 ||
        (!in_seconds && time > 0.5 && fabs(time - round(time)) < 0.005))
        number = format_count(nearest_count(time));
    else if (time < 0.1)
        snprintf(number.text, sizeof number.text, "%.2g", time);
    else
        snprintf(number.text, sizeof number.text, "%.*f", time >= 9.995 ? 1 : 2, time);
    size_t length = strlen(number.text);
    snprintf(number.text + length, sizeof number.text - length, "%s",
             in_seconds ? units[step] : "");
    return number;
}
