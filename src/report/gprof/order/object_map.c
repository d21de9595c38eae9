#include "src/report/gprof/order/object_map.h"

#include "nios-gprof/base/input.h"
#include "nios-gprof/base/text.h"
#include "src/report/gprof/ranking.h"

#include <ctype.h>

#define SIZE_LIMIT (UINT64_C(1) << 30)
#define BLANKS " \t"

struct rankings {
    struct ranked *items;
    size_t count, capacity;
};

/* Items number the lines that name a symbol, until `symbols` gets objects in their place. */
struct nm_listing {
    struct rankings files, symbols;
};

/* nm's remark on an object without symbols, and the heading that it puts above an archive. */
static bool says_nothing(const char *line)
{
    size_t length = strlen(line);
    return length == 0 || line[length - 1] == ':' || text_starts_with(line, "No symbols in ") ||
           strstr(line, ": no symbols");
}

/* FILE:[MEMBER:][ADDRESS [SIZE]] TYPE NAME */
static bool parse_line(struct nm_listing *listing, char *line)
{
    bool has_drive =
        isalpha((unsigned char)line[0]) && line[1] == ':' && (line[2] == '\\' || line[2] == '/');
    char *colon = strchr(line + (has_drive ? 2 : 0), ':');
    if (!colon || colon == line)
        return false;
    *colon = '\0';
    for (char *blank = colon + 1; (blank = strpbrk(blank, BLANKS)); blank++) {
        if (!isgraph((unsigned char)blank[1]) || !isblank((unsigned char)blank[2]))
            continue;
        uint32_t item = listing->files.count;
        const char *name = blank + 2 + strspn(blank + 2, BLANKS);
        *ARRAY_PUSH(&listing->files) = (struct ranked){0, line, item};
        if (strchr("TtWi", blank[1]))
            *ARRAY_PUSH(&listing->symbols) = (struct ranked){0, name, item};
        return true;
    }
    return false;
}

static struct error *parse(struct nm_listing *listing, char *text, const char *path)
{
    size_t number = 1;
    for (char *line; (line = text_take_line(&text)); number++)
        if (!says_nothing(line) && !parse_line(listing, line))
            return error_create("%s:%zu: expected FILE:ADDRESS TYPE NAME", path, number);
    return NULL;
}

static void number_objects(struct object_map *map, struct nm_listing *listing)
{
    struct rankings *files = &listing->files;
    uint32_t *object_of_line = NEW_ARRAY(uint32_t, files->count);
    rank_by_name(files->items, files->count);
    for (size_t i = 0; i < files->count; i++) {
        if (i == 0 || strcmp(files->items[i].name, files->items[i - 1].name) != 0)
            *ARRAY_PUSH(&map->objects) = files->items[i].name;
        object_of_line[files->items[i].item] = map->objects.count - 1;
    }
    for (size_t i = 0; i < listing->symbols.count; i++)
        listing->symbols.items[i].item = object_of_line[listing->symbols.items[i].item];
    free(object_of_line);
    SORT_BY(listing->symbols.items, listing->symbols.count, item);
    rank_by_name(listing->symbols.items, listing->symbols.count);
}

/* The index of the first definition of a name in this object or a later one. */
static size_t find_definition(const struct rankings *symbols, const char *name, uint32_t object)
{
    size_t low = 0, high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(symbols->items[middle].name, name);
        if (order < 0 || (order == 0 && symbols->items[middle].item < object))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool defines(const struct rankings *symbols, size_t index, const char *name)
{
    return index < symbols->count && strcmp(symbols->items[index].name, name) == 0;
}

/* `neighbour` if it is one of the objects that define the name; otherwise NO_INDEX. */
static uint32_t if_defined_in(const struct rankings *symbols, const char *name, uint32_t neighbour)
{
    size_t index = find_definition(symbols, name, neighbour);
    return defines(symbols, index, name) && symbols->items[index].item == neighbour ? neighbour
                                                                                    : NO_INDEX;
}

/* A name that several objects define, a static or an inline one, goes with the functions around it.
   The later ones are asked first, since C defines a static function before its users. */
static void assign_functions(struct object_map *map, const struct image *image,
                             const struct rankings *symbols)
{
    uint32_t count = image->function_count, neighbour = NO_INDEX;
    uint32_t *object_of = map->object_of = NEW_ARRAY(uint32_t, count);
    for (uint32_t function = count; function-- > 0;) {
        const char *name = image->functions[function].symbol;
        size_t first = find_definition(symbols, name, 0);
        if (image->functions[function].extent == NO_INDEX || !defines(symbols, first, name))
            object_of[function] = NO_INDEX;
        else if (!defines(symbols, first + 1, name))
            neighbour = object_of[function] = symbols->items[first].item;
        else
            object_of[function] = if_defined_in(symbols, name, neighbour);
    }
    for (uint32_t function = 1; function < count; function++)
        if (object_of[function] == NO_INDEX && object_of[function - 1] != NO_INDEX)
            object_of[function] =
                if_defined_in(symbols, image->functions[function].symbol, object_of[function - 1]);
}

static bool assigns_any(const struct object_map *map, const struct image *image)
{
    for (uint32_t function = 0; function < image->function_count; function++)
        if (map->object_of[function] != NO_INDEX)
            return true;
    return false;
}

struct error *object_map_read(struct object_map *map, const struct image *image, const char *path)
{
    *map = (struct object_map){0};
    struct error *error = input_read_text(path, SIZE_LIMIT, &map->text);
    if (error)
        return error;
    struct nm_listing listing = {0};
    error = parse(&listing, map->text, path);
    if (!error) {
        number_objects(map, &listing);
        assign_functions(map, image, &listing.symbols);
        if (!assigns_any(map, image))
            error = error_create("%s: it lists no function of %s", path, image->path);
    }
    free(listing.files.items);
    free(listing.symbols.items);
    if (!error)
        return NULL;
    object_map_deinit(map);
    return error_with_hint(error, "make the listing with nm --print-file-name *.o");
}

void object_map_deinit(struct object_map *map)
{
    free(map->objects.items);
    free(map->object_of);
    free(map->text);
}
