#include "src/program/depth/listed_calls.h"

#include "nios-gprof/base/input.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/inlines.h"

#include <strings.h>

enum { MAX_FILE_BYTES = 64 << 20 };

struct name {
    const char *text;
    size_t length;
    uint32_t function;
    uint32_t site; /* a pointer call in this function's code inlined into `function`, or NO_INDEX */
};

struct names {
    struct name *items;
    size_t count, capacity;
};

struct known_calls {
    ARRAY(struct call_pair) pairs;
    struct index_table table;
};

struct reader {
    struct known_calls known;
    struct call_graph *graph;
    const char *path;
    size_t line;
    bool (*is_short_for)(const char *name, const char *whole);
    struct names names;
    struct index_table by_name;
    struct names callers, callees;
    bool *is_listed; /* per pointer call */
};

static void add_name(struct reader *reader, struct name name)
{
    struct index_probe probe =
        index_table_probe(&reader->by_name, hash_bytes(name.text, name.length));
    while (index_probe_next(&probe) != NO_INDEX)
        continue;
    index_probe_add(&probe, (uint32_t)reader->names.count);
    *ARRAY_PUSH(&reader->names) = name;
}

/* A plain name also stands for the compiler's clones, whose suffixes change from build to build. */
static void add_names(struct reader *reader, const char *symbol, const char *shown,
                      uint32_t function, uint32_t site)
{
    add_name(reader, (struct name){symbol, strlen(symbol), function, site});
    if (strcmp(shown, symbol) != 0)
        add_name(reader, (struct name){shown, strlen(shown), function, site});
    if (image_plain_length(symbol) < strlen(symbol))
        add_name(reader, (struct name){symbol, image_plain_length(symbol), function, site});
}

static void index_names(struct reader *reader)
{
    const struct call_graph *graph = reader->graph;
    const struct image *image = graph->image;
    for (uint32_t i = 0; i < image->unknown; i++)
        add_names(reader, image->functions[i].symbol, image_name(image, i), i, NO_INDEX);
    for (size_t i = 0; i < image->alias_count; i++)
        add_names(reader, image->aliases[i].symbol, image->aliases[i].symbol,
                  image->aliases[i].function, NO_INDEX);
    struct source_frames frames = {0};
    for (uint32_t i = 0; i < graph->pointer_calls.count; i++) {
        const struct pointer_call *call = &graph->pointer_calls.items[i];
        image_frames_at(image, call->call->address, &frames);
        const struct inlined_function *inlined = frames.items[0].inlined;
        if (inlined)
            add_names(reader, inlined->symbol, inlined->name, call->caller, i);
    }
    free(frames.items);
}

PRINTF_LIKE(2) static struct error *stale(const struct reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = text_format_list(format, arguments), *cause = text_printable(raw);
    va_end(arguments);
    struct error *error = error_create("%s:%zu: %s", reader->path, reader->line, cause);
    free(raw);
    free(cause);
    return error_with_hint(
        error, "each line is a function that calls through a pointer, a tab, and a function that "
               "it may reach; --stack-usage without --calls lists those calls");
}

/* It must mean one function and its clones: a line vouches for all of its caller's pointers. */
static struct error *find_by_short_name(struct reader *reader, const char *text,
                                        struct names *found)
{
    const struct image *image = reader->graph->image;
    for (uint32_t i = 0; reader->is_short_for && i < image->unknown; i++) {
        if (!reader->is_short_for(text, image_name(image, i)))
            continue;
        const char *symbol = image->functions[i].symbol;
        struct name name = {symbol, image_plain_length(symbol), i, NO_INDEX};
        const struct name *first = found->count > 0 ? found->items : &name;
        if (first->length != name.length || memcmp(first->text, symbol, name.length) != 0)
            return stale(reader, "%.200s may be %.200s or %.200s", text,
                         image_name(image, first->function), image_name(image, i));
        *ARRAY_PUSH(found) = name;
    }
    return found->count ? NULL
                        : stale(reader, "%s has no function named %.200s", image->path, text);
}

static struct error *find_functions(struct reader *reader, const char *text, struct names *found)
{
    size_t length = strlen(text);
    struct index_probe probe = index_table_probe(&reader->by_name, hash_bytes(text, length));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        const struct name *name = &reader->names.items[i];
        if (name->length == length && memcmp(name->text, text, length) == 0)
            *ARRAY_PUSH(found) = *name;
    }
    return found->count ? NULL : find_by_short_name(reader, text, found);
}

static bool find_call(struct known_calls *known, struct call_pair pair, bool adds)
{
    struct index_probe probe =
        index_table_probe(&known->table, hash_pair(pair.caller, pair.callee));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (known->pairs.items[i].caller == pair.caller &&
            known->pairs.items[i].callee == pair.callee)
            return true;
    if (adds) {
        index_probe_add(&probe, (uint32_t)known->pairs.count);
        *ARRAY_PUSH(&known->pairs) = pair;
    }
    return false;
}

static bool is_known(struct known_calls *known, struct call_pair pair)
{
    return find_call(known, pair, false);
}

/* Some calls are no edges: those to a frame helper, and those that no path reaches. */
static void known_calls_init(struct known_calls *known, const struct call_graph *graph)
{
    *known = (struct known_calls){0};
    for (size_t i = 0; i < graph->edges.count; i++)
        find_call(known,
                  (struct call_pair){graph->edges.items[i].caller, graph->edges.items[i].callee},
                  true);
    for (uint32_t extent = 0; extent < graph->image->extent_count; extent++) {
        struct static_calls made = call_index_of_extent(graph->calls, extent);
        for (size_t i = 0; i < made.count; i++)
            find_call(
                known,
                (struct call_pair){graph->image->extents[extent].function, made.items[i].callee},
                true);
    }
}

static void known_calls_deinit(struct known_calls *known)
{
    free(known->pairs.items);
    index_table_deinit(&known->table);
}

/* False if the caller has no open call. `callee` may be NO_INDEX, for none, and `site` for all. */
static bool add_to_open_calls(struct call_graph *graph, struct call_pair pair, uint32_t site,
                              bool *is_listed)
{
    bool added = false;
    for (uint32_t i = graph->first_pointer_call[pair.caller];
         i < graph->first_pointer_call[pair.caller + 1]; i++) {
        const struct pointer_call *call = &graph->pointer_calls.items[i];
        if (call->is_settled || (site != NO_INDEX && site != i))
            continue;
        added = true;
        if (call_graph_add_target(graph, call, pair.callee) && is_listed)
            is_listed[i] = true;
    }
    return added;
}

/* The rows of --dump-arcs hold the direct calls too. */
static bool is_only_direct(const struct call_graph *graph, struct known_calls *known,
                           struct call_pair pair)
{
    return pair.callee != NO_INDEX && !graph->is_taken[pair.callee] && is_known(known, pair);
}

static struct error *add_line(struct reader *reader, const char *caller, const char *callee,
                              bool is_direct_kind)
{
    struct call_graph *graph = reader->graph;
    reader->callers.count = reader->callees.count = 0;
    struct error *error = find_functions(reader, caller, &reader->callers);
    if (strcmp(callee, "-") == 0)
        *ARRAY_PUSH(&reader->callees) = (struct name){.function = NO_INDEX, .site = NO_INDEX};
    else if (!error)
        error = find_functions(reader, callee, &reader->callees);
    if (error)
        return error;

    bool fits = false;
    for (size_t i = 0; i < reader->callers.count; i++)
        for (size_t j = 0; j < reader->callees.count; j++) {
            const struct name *from = &reader->callers.items[i], *to = &reader->callees.items[j];
            struct call_pair pair = {from->function, to->function};
            if (to->site != NO_INDEX)
                continue;
            /* The callee of a direct call may be a pointer's too, but that settles nothing. */
            bool settles = !is_direct_kind || !is_known(&reader->known, pair);
            bool added =
                !is_only_direct(graph, &reader->known, pair) &&
                add_to_open_calls(graph, pair, from->site, settles ? reader->is_listed : NULL);
            fits |= added || is_known(&reader->known, pair);
        }
    return fits ? NULL
                : stale(reader, "%.200s has no call through a pointer that could reach %.200s",
                        caller, callee);
}

/* Cuts off the next column, which may be in quotes. */
static char *take_column(char **rest, char separator)
{
    char *column = *rest + strspn(*rest, " \t");
    char *quote = *column == '"' ? strchr(++column, '"') : NULL;
    char *end = strchr(quote ? quote : column, separator);
    end = end ? end : column + strlen(column);
    *rest = end + (*end != '\0');
    end = quote ? quote : end;
    while (end > column && end[-1] == ' ')
        end--;
    *end = '\0';
    return column;
}

/* The separator, if the line is the header; else 0. */
static char header_separator(const char *line)
{
    enum { NAME_LENGTH = sizeof "caller" - 1 };
    line += strspn(line, " \t\"");
    if (strncasecmp(line, "caller", NAME_LENGTH) != 0)
        return 0;
    line += NAME_LENGTH + (line[NAME_LENGTH] == '"');
    size_t gap = strspn(line, " \t,;\"");
    return (char)(gap > 0 && strncasecmp(line + gap, "callee", NAME_LENGTH) == 0 ? *line : 0);
}

static bool has_header(const char *text)
{
    for (; text; text = strchr(text, '\n'))
        if (header_separator(text += *text == '\n'))
            return true;
    return false;
}

static bool is_pseudo_function(const struct image *image, const char *name)
{
    for (uint32_t i = image->unknown; i < image->function_count; i++)
        if (strcmp(name, image_name(image, i)) == 0)
            return true;
    return false;
}

static struct error *read_line(struct reader *reader, char *line, char separator)
{
    /* Names may hold spaces, so those separate only where nothing else does. */
    if (separator == ' ' || !strchr(line, separator))
        separator = strchr(line, '\t') ? '\t' : ' ';
    const char *caller = take_column(&line, separator), *callee = take_column(&line, separator);
    take_column(&line, separator);
    const char *kind = take_column(&line, separator);
    if (*callee == '\0')
        return stale(reader, "the line has one column, not a caller and a callee");
    if (is_pseudo_function(reader->graph->image, caller) ||
        is_pseudo_function(reader->graph->image, callee))
        return NULL;
    return add_line(reader, caller, callee, strcmp(kind, "call") == 0 || strcmp(kind, "tail") == 0);
}

/* What stands above a header is no call, so a whole report will do. */
static struct error *read_lines(struct reader *reader, char *text)
{
    struct error *error = NULL;
    char separator = has_header(text) ? 0 : '\t';
    for (char *line; !error && (line = text_take_line(&text));) {
        reader->line++;
        if (header_separator(line))
            separator = header_separator(line);
        else if (separator && *line != '#' && line[strspn(line, ",;")] != '\0')
            error = read_line(reader, line, separator);
    }
    return error;
}

struct error *add_listed_calls(struct call_graph *graph, const struct stack_inputs *inputs)
{
    const char *path = inputs->calls_file;
    char *text;
    struct error *error = input_read_text(path, MAX_FILE_BYTES, &text);
    if (error)
        return error;
    struct reader reader = {.graph = graph,
                            .path = path,
                            .is_short_for = inputs->is_short_for,
                            .is_listed = NEW_ZEROED(bool, graph->pointer_calls.count)};
    index_names(&reader);
    known_calls_init(&reader.known, graph);
    error = read_lines(&reader, text);
    for (size_t i = 0; i < graph->pointer_calls.count; i++)
        graph->pointer_calls.items[i].is_settled |= reader.is_listed[i];
    call_graph_index(graph);
    if (!error && graph->work_left == 0)
        error = error_create("%s: too many targets for the image's calls through pointers", path);

    known_calls_deinit(&reader.known);
    free(reader.names.items);
    index_table_deinit(&reader.by_name);
    free(reader.callers.items);
    free(reader.callees.items);
    free(reader.is_listed);
    free(text);
    return error;
}

void add_seen_calls(struct call_graph *graph, const struct call_pair *seen, size_t count,
                    struct stack_usage *usage)
{
    if (count == 0)
        return;
    struct known_calls known;
    known_calls_init(&known, graph);
    for (size_t i = 0; i < count; i++) {
        struct call_pair pair = seen[i];
        uint32_t first = graph->first_pointer_call[pair.caller],
                 end = graph->first_pointer_call[pair.caller + 1];
        if (first == end || pair.callee >= graph->image->unknown ||
            is_only_direct(graph, &known, pair))
            continue;
        bool added = add_to_open_calls(graph, pair, NO_INDEX, NULL);
        /* A list that lacks a call that was made settles nothing. */
        if (!added && !is_known(&known, pair) && graph->is_taken[pair.callee]) {
            for (uint32_t j = first; j < end; j++)
                graph->pointer_calls.items[j].is_settled = false;
            added = add_to_open_calls(graph, pair, NO_INDEX, NULL);
        }
        if (added)
            *ARRAY_PUSH(&usage->seen) = pair;
    }
    known_calls_deinit(&known);
    call_graph_index(graph);
}
