/* The forms of a symspec: NAME, FILE, LINE, FILE:NAME, FILE:LINE and 0xADDRESS. A name may hold
   dots, colons and slashes, so the image decides between readings: the first that matches wins. */
#include "src/view/filter/pattern.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

struct query {
    const char *file, *name; /* NULL for any */
    uint32_t line;           /* 0 for any */
};

static bool is_slash(char character)
{
    return character == '/' || character == '\\';
}

/* A path that is read from its end, one name at a time. */
struct path_reader {
    const char *path, *name;
    size_t length;
};

/* Passes over "." and over what ".." cancels, which out-of-tree builds leave in their paths. */
static bool previous_name(struct path_reader *reader)
{
    for (size_t cancelled = 0; reader->name > reader->path;) {
        const char *end = reader->name;
        while (end > reader->path && is_slash(end[-1]))
            end--;
        for (reader->name = end; reader->name > reader->path && !is_slash(reader->name[-1]);)
            reader->name--;
        reader->length = end - reader->name;
        if (reader->length <= 2 && strspn(reader->name, ".") >= reader->length)
            cancelled += reader->length == 2;
        else if (cancelled == 0)
            return true;
        else
            cancelled--;
    }
    return false;
}

/* A relative pattern may leave out leading directories. Windows ignores letter case. */
static bool path_matches(const char *pattern, const char *path)
{
    struct path_reader wanted = {pattern, strchr(pattern, '\0'), 0};
    struct path_reader found = {path, strchr(path, '\0'), 0};
    bool any = false, is_windows = *path && path[1] == ':';
    if (*pattern && is_slash(wanted.name[-1]))
        return false; /* "main.c/" is an arc */
    for (; previous_name(&wanted); any = true)
        if (!previous_name(&found) || wanted.length != found.length ||
            (is_windows ? strncasecmp : strncmp)(wanted.name, found.name, found.length) != 0)
            return false;
    return any && !(is_slash(*pattern) && (!is_slash(*path) || previous_name(&found)));
}

static bool source_matches(const struct query *query, const struct source_file *file, uint32_t line)
{
    if (!file || (query->line && query->line != line))
        return false;
    return !query->file || path_matches(query->file, file->location);
}

static bool symbol_matches(const char *name, size_t length, const char *symbol)
{
    return *name == *symbol && strncmp(name, symbol, length) == 0 &&
           (symbol[length] == '\0' || image_plain_length(symbol) == length);
}

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Whether `printed` starts with `name`, spacing aside, and goes on only with details that people
   leave out: template arguments, parameters, qualifiers, ABI tags or a clone's suffix. */
static bool starts_with_name(const char *printed, const char *name)
{
    if (*printed != *name || *name == '\0')
        return false;
    while (*name) {
        if (*name == *printed)
            name++, printed++;
        else if (*name == ' ')
            name++;
        else if (*printed == ' ')
            printed++;
        else
            return false;
    }
    if (*printed == '<' && printed[-1] == '<')
        return false; /* operator< is not operator<< */
    if (*printed && !strchr("<([ ", *printed))
        return false;
    /* In "list<int>::size()" and "f()::{lambda...}" the name so far is only a scope. */
    int depth = 0;
    for (; *printed; printed++) {
        depth += (*printed == '<' || *printed == '(' || *printed == '[') -
                 (*printed == '>' || *printed == ')' || *printed == ']');
        if (depth == 0 && (*printed == ':' || (*printed == ' ' && strchr(printed, '('))))
            return false;
    }
    return true;
}

/* The name may leave out a return type and outer scopes. */
static bool contains_name(const char *printed, const char *name)
{
    int depth = 0;
    for (const char *start = printed; *start; start++) {
        bool at_word = start == printed || start[-1] == ' ' || start[-1] == ':';
        if (depth == 0 && at_word && starts_with_name(start, name))
            return true;
        if (*start == ')' && depth == 1 && start[1] == ' ' && is_word(start[2]))
            return false; /* only qualifiers follow */
        depth += (*start == '<' || *start == '(' || *start == '[') -
                 (*start == '>' || *start == ')' || *start == ']');
    }
    return false;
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

static void find_symbols(struct pattern *pattern, const struct image *image, const char *name)
{
    size_t length = strlen(name);
    for (uint32_t function = 0; function < image->function_count; function++)
        if (symbol_matches(name, length, image->functions[function].symbol))
            *ARRAY_PUSH(&pattern->functions) = function;
    for (size_t i = 0; i < image->alias_count; i++)
        if (symbol_matches(name, length, image->aliases[i].symbol))
            *ARRAY_PUSH(&pattern->functions) = image->aliases[i].function;
    sort_functions(pattern);
}

/* A name that is written out in full means only that function, whatever else it could shorten. */
static void find_printed_names(struct pattern *pattern, const struct image *image, const char *name)
{
    bool (*const tests[])(const char *, const char *) = {starts_with_name, contains_name};
    for (size_t test = 0; test < COUNT_OF(tests) && pattern->functions.count == 0; test++) {
        for (uint32_t function = 0; function < image->function_count; function++)
            if (tests[test](image_name(image, function), name))
                *ARRAY_PUSH(&pattern->functions) = function;
        for (size_t i = 0; i < image->alias_count; i++) {
            char *printed = image_alias_name(image, &image->aliases[i]);
            if (tests[test](printed, name))
                *ARRAY_PUSH(&pattern->functions) = image->aliases[i].function;
            free(printed);
        }
    }
    sort_functions(pattern);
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
    for (size_t i = 0; kept == 0 && i < pattern->places.count; i++)
        *ARRAY_PUSH(&pattern->functions) = pattern->places.items[i].function;
    sort_functions(pattern);
    SORT_BY(pattern->places.items, pattern->places.count, address);
    pattern->by_place = pattern->functions.count > 0;
}

typedef void name_finder(struct pattern *pattern, const struct image *image, const char *name);

static void find_all(struct pattern *pattern, const struct image *image, const char *name)
{
    (void)name;
    for (uint32_t function = 0; function < image->function_count; function++)
        *ARRAY_PUSH(&pattern->functions) = function;
}

static bool find(struct pattern *pattern, const struct image *image, name_finder *find_names,
                 struct query query)
{
    find_names(pattern, image, query.name);
    if (query.file || query.line)
        narrow_by_source(pattern, image, &query);
    return pattern->functions.count > 0;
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
        return find(pattern, image, find_all, (struct query){.file = file});
    if (parse_number(rest, 10, &line))
        return line > 0 && line <= UINT32_MAX &&
               find(pattern, image, find_all, (struct query){.file = file, .line = line});
    struct query query = {.file = file, .name = rest};
    return find(pattern, image, find_symbols, query) ||
           find(pattern, image, find_printed_names, query);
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
    *pattern = (struct pattern){.matches_all = *text == '\0'};
    if (pattern->matches_all || find_address(pattern, image, text) ||
        find(pattern, image, find_symbols, (struct query){.name = text}) ||
        (search == SEARCH_FULL && find_any_reading(pattern, image, text)))
        return true;
    pattern_deinit(pattern);
    return false;
}

void pattern_deinit(struct pattern *pattern)
{
    free(pattern->functions.items);
    free(pattern->places.items);
    *pattern = (struct pattern){0};
}

static int compare_functions(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool pattern_has(const struct pattern *pattern, uint32_t function)
{
    return pattern->matches_all ||
           bsearch(&function, pattern->functions.items, pattern->functions.count, sizeof function,
                   compare_functions);
}

bool pattern_has_place(const struct pattern *pattern, const struct place *place)
{
    if (!pattern->by_place || !place->file)
        return pattern_has(pattern, place->function);
    const struct places *places = &pattern->places;
    size_t i = LOWER_BOUND(places->items, places->count, address, place->address);
    return i < places->count && places->items[i].address == place->address;
}
