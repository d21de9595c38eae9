/* The forms of a symspec: NAME, FILE, LINE, FILE:NAME, FILE:LINE and 0xADDRESS. A name may hold
   dots, colons and slashes, so the image decides between readings: the first that matches wins. */
#include "src/view/filter/pattern.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "src/view/filter/matching.h"

#include <ctype.h>
#include <errno.h>

struct query {
    const char *file, *name; /* NULL for any */
    uint32_t line;           /* 0 for any */
};

static bool source_matches(const struct query *query, const struct source_file *file, uint32_t line)
{
    if (!file || (query->line && query->line != line))
        return false;
    return !query->file || path_matches(query->file, file->location);
}

static void sort_functions(struct pattern *pattern)
{
    uint32_t *functions = pattern->functions.items;
    size_t kept = 0;
    sort_by_key(functions, pattern->functions.count, sizeof *functions, 0, sizeof *functions);
    for (size_t i = 0; i < pattern->functions.count; i++)
        if (kept == 0 || functions[kept - 1] != functions[i])
            functions[kept++] = functions[i];
    pattern->functions.count = kept;
}

static bool is_empty(const struct pattern *pattern)
{
    return pattern->functions.count + pattern->inlined.count == 0;
}

static void find_names(struct pattern *pattern, const struct image *image, const char *name,
                       enum name_match match)
{
    bool raw = match == MATCH_SYMBOL;
    for (uint32_t i = 0; i < image->function_count; i++)
        if (!name || (raw ? name_matches(name, image->functions[i].symbol, match)
                          : name_may_match(name, image->functions[i].symbol) &&
                                name_matches(name, image_name(image, i), match)))
            *ARRAY_PUSH(&pattern->functions) = i;
    for (size_t i = 0; name && i < image->alias_count; i++) {
        if (!raw && !name_may_match(name, image->aliases[i].symbol))
            continue;
        char *printed = raw ? NULL : image_alias_name(image, &image->aliases[i]);
        if (name_matches(name, raw ? image->aliases[i].symbol : printed, match))
            *ARRAY_PUSH(&pattern->functions) = image->aliases[i].function;
        free(printed);
    }
    sort_functions(pattern);
    for (uint32_t i = 0; pattern->with_inlined && i < image_inlined_count(image); i++) {
        const struct inlined_function *inlined = image_inlined(image, i);
        if (!name || name_matches(name, raw ? inlined->symbol : inlined->name, match))
            *ARRAY_PUSH(&pattern->inlined) = i;
    }
}

static void narrow_inlined(struct pattern *pattern, const struct image *image,
                           const struct query *query)
{
    size_t kept = 0;
    for (size_t i = 0; i < pattern->inlined.count; i++) {
        const struct inlined_function *inlined = image_inlined(image, pattern->inlined.items[i]);
        if (source_matches(query, inlined->file, inlined->line))
            pattern->inlined.items[kept++] = inlined->index;
    }
    pattern->inlined.count = kept;
}

/* Keeps the functions that begin in the file or on the line, or failing any, those that have code
   from there. The matching lines are noted either way. */
static void narrow_by_source(struct pattern *pattern, const struct image *image,
                             const struct query *query)
{
    struct places places = {0};
    size_t kept = 0;
    for (size_t i = 0; i < pattern->functions.count; i++) {
        uint32_t function = pattern->functions.items[i];
        struct source_line first;
        places.count = 0;
        places_of_function(image, function, &places);
        bool begins = image->functions[function].extent != NO_INDEX &&
                      image_function_source(image, function, &first) &&
                      source_matches(query, first.file, first.line);
        if (begins)
            pattern->functions.items[kept++] = function;
        for (size_t p = 0; p < places.count; p++)
            if ((begins && p == 0) ||
                source_matches(query, places.items[p].file, places.items[p].line))
                *ARRAY_PUSH(&pattern->places) = places.items[p];
    }
    free(places.items);
    pattern->functions.count = kept;
    for (size_t i = 0; kept + pattern->inlined.count == 0 && i < pattern->places.count; i++)
        *ARRAY_PUSH(&pattern->functions) = pattern->places.items[i].function;
    sort_functions(pattern);
    SORT_BY(pattern->places.items, pattern->places.count, address);
    pattern->by_place = pattern->functions.count > 0;
}

static bool find(struct pattern *pattern, const struct image *image, struct query query,
                 enum name_match match)
{
    find_names(pattern, image, query.name, match);
    if (query.file || query.line) {
        narrow_inlined(pattern, image, &query);
        narrow_by_source(pattern, image, &query);
    }
    return !is_empty(pattern);
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isdigit((unsigned char)*text) && *end == '\0' && errno == 0;
}

static bool find_address(struct pattern *pattern, const struct image *image, const char *text)
{
    uint64_t address;
    if (text[0] != '0' || tolower((unsigned char)text[1]) != 'x' ||
        !parse_number(text, 16, &address))
        return false;
    uint32_t function = image_function_at(image, address);
    if (function == image->unknown)
        return false;
    *ARRAY_PUSH(&pattern->functions) = function;
    return true;
}

/* `file` may be NULL, and `rest` is a name, a line or nothing. */
static bool find_in_file(struct pattern *pattern, const struct image *image, const char *file,
                         const char *rest)
{
    uint64_t line;
    if (*rest == '\0')
        return find(pattern, image, (struct query){.file = file}, MATCH_SYMBOL);
    if (parse_number(rest, 10, &line))
        return line > 0 && line <= UINT32_MAX &&
               find(pattern, image, (struct query){.file = file, .line = line}, MATCH_SYMBOL);
    /* A name that is written out in full means only that function, whatever it could shorten. */
    for (enum name_match match = MATCH_SYMBOL; match <= MATCH_WILDCARDS; match++)
        if (find(pattern, image, (struct query){.file = file, .name = rest}, match))
            return true;
    return false;
}

const char *pattern_file_colon(const char *text)
{
    for (const char *colon = text; (colon = strpbrk(colon, ":[")) && *colon == ':'; colon++) {
        if (colon[1] == ':')
            colon++;
        else if (colon != text + 1 || !is_slash(colon[1]))
            return colon;
    }
    return NULL;
}

static bool find_any_reading(struct pattern *pattern, const struct image *image, const char *text)
{
    const char *colon = pattern_file_colon(text);
    if (colon) {
        char *file = text_format("%.*s", (int)(colon - text), text);
        bool found = find_in_file(pattern, image, *file ? file : NULL, colon + 1);
        free(file);
        if (found)
            return true;
    }
    bool like_file = strpbrk(text, "./\\") && !strchr(text, '(');
    return (like_file && find_in_file(pattern, image, text, "")) ||
           find_in_file(pattern, image, NULL, text);
}

bool pattern_init(struct pattern *pattern, const struct image *image, const char *text,
                  enum search search)
{
    *pattern =
        (struct pattern){.matches_all = *text == '\0', .with_inlined = search == SEARCH_INLINED};
    if (pattern->with_inlined)
        image_discover_inlined(image);
    if (pattern->matches_all || find_address(pattern, image, text) ||
        find(pattern, image, (struct query){.name = text}, MATCH_SYMBOL) ||
        (search != SEARCH_QUICK && find_any_reading(pattern, image, text)))
        return true;
    pattern_deinit(pattern);
    return false;
}

void pattern_deinit(struct pattern *pattern)
{
    free(pattern->functions.items);
    free(pattern->inlined.items);
    free(pattern->places.items);
    *pattern = (struct pattern){0};
}

static int compare_indices(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool is_among(uint32_t index, const uint32_t *indices, size_t count)
{
    return count > 0 && bsearch(&index, indices, count, sizeof index, compare_indices);
}

bool pattern_has(const struct pattern *pattern, uint32_t function)
{
    return pattern->matches_all ||
           is_among(function, pattern->functions.items, pattern->functions.count);
}

bool pattern_has_inlined(const struct pattern *pattern, const struct inlined_function *inlined)
{
    return pattern->matches_all ||
           is_among(inlined->index, pattern->inlined.items, pattern->inlined.count);
}

void pattern_take_in_hosts(struct pattern *pattern, const struct image *image)
{
    struct places places = {0};
    struct source_frames frames = {0};
    for (uint32_t function = 0; function < image->function_count; function++)
        places_of_function(image, function, &places);
    for (const struct place *place = places.items; place < places.items + places.count; place++) {
        bool matches = false;
        image_frames_at(image, place->address, &frames);
        for (size_t i = 0; i + 1 < frames.count; i++)
            matches |= pattern_has_inlined(pattern, frames.items[i].inlined);
        if (matches) {
            *ARRAY_PUSH(&pattern->places) = *place;
            *ARRAY_PUSH(&pattern->functions) = place->function;
        }
    }
    free(frames.items);
    free(places.items);
    sort_functions(pattern);
    SORT_BY(pattern->places.items, pattern->places.count, address);
    pattern->by_place = true;
}

bool pattern_has_place(const struct pattern *pattern, const struct place *place)
{
    if (!pattern->by_place || !place->file)
        return pattern_has(pattern, place->function);
    const struct places *places = &pattern->places;
    size_t i = LOWER_BOUND(places->items, places->count, address, place->address);
    return i < places->count && places->items[i].address == place->address;
}
