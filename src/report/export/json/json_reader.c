/* An export may be far larger than memory would allow as one tree, so this walks the outer object
   itself, gives Jansson one value or function at a time, and steps over the arcs. */
#include "src/report/export/json/json_reader.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/input.h"
#include "nios-gprof/base/text.h"
#include "src/report/export/json/json_format.h"

#include <jansson.h>
#include <math.h>

#define SIZE_LIMIT (UINT64_C(16) << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define HINT "a baseline is what --export=json writes"

/* Within the int that Jansson counts its position in. */
enum { VALUE_LIMIT = 1 << 30 };

struct reader {
    const char *name, *start, *at, *end;
    json_t *members;       /* of the outer object, but for its two long lists */
    const char *functions; /* where that list starts */
    double samples;        /* of the functions so far */
};

static struct error *fail(const struct reader *reader, const char *cause)
{
    size_t line = 1;
    for (const char *at = reader->start; (at = memchr(at, '\n', reader->at - at)); at++)
        line++;
    char *printable = text_printable(reader->at == reader->end ? "the file is cut short" : cause);
    struct error *error = error_create("%s:%zu: %s", reader->name, line, printable);
    free(printable);
    return error_with_hint(error, HINT);
}

static void skip_blanks(struct reader *reader)
{
    while (reader->at < reader->end && *reader->at && strchr(" \t\r\n", *reader->at))
        reader->at++;
}

static bool take(struct reader *reader, char punctuation)
{
    skip_blanks(reader);
    bool found = reader->at < reader->end && *reader->at == punctuation;
    reader->at += found;
    return found;
}

static struct error *read_value(struct reader *reader, json_t **value)
{
    json_error_t fault;
    *value = json_loadb(reader->at, MIN(reader->end - reader->at, VALUE_LIMIT),
                        JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &fault);
    reader->at += fault.position;
    return *value ? NULL : fail(reader, fault.text);
}

static struct error *skip_list(struct reader *reader)
{
    if (!take(reader, '['))
        return fail(reader, "expected a list");
    bool in_string = false, escaped = false;
    const char *at = reader->at;
    size_t depth = 1;
    for (; depth > 0 && at < reader->end; at++) {
        if (*at == '"' && !escaped)
            in_string = !in_string;
        else if (!in_string)
            depth += (*at == '[') - (*at == ']');
        escaped = *at == '\\' && !escaped;
    }
    reader->at = at;
    return depth == 0 ? NULL : fail(reader, "expected ']'");
}

static struct error *read_member(struct reader *reader, const char *key)
{
    if (!key || !take(reader, ':'))
        return fail(reader, "expected a name in quotes and ':'");
    if (strcmp(key, "functions") == 0)
        reader->functions = reader->at;
    if (reader->functions == reader->at || strcmp(key, "arcs") == 0)
        return skip_list(reader);
    json_t *value;
    struct error *error = read_value(reader, &value);
    if (!error)
        json_object_set_new(reader->members, key, value);
    return error;
}

static struct error *read_members(struct reader *reader)
{
    if (!take(reader, '{')) {
        bool wide = reader->end - reader->at >= 4 && memchr(reader->at, '\0', 4);
        return fail(reader, wide ? "this is UTF-16 or binary; JSON is UTF-8" : "this is not JSON");
    }
    do {
        json_t *key;
        struct error *error = read_value(reader, &key);
        if (!error)
            error = read_member(reader, json_string_value(key));
        json_decref(key);
        if (error)
            return error;
    } while (take(reader, ','));
    if (!take(reader, '}'))
        return fail(reader, "expected ',' or '}'");
    skip_blanks(reader);
    return reader->at == reader->end ? NULL : fail(reader, "more text follows the JSON");
}

/* A member's value, or -1 unless it is a number that a count or a time can be. */
static double amount(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < 1e30 ? number : -1;
}

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static const char *text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

/* Samples per unit, as in struct analysis; negative if the file's is unusable. */
static double nominal_rate(const json_t *members)
{
    if (json_is_null(json_object_get(members, "rate")))
        return 1;
    return amount(members, "rate") >= 1e-30 ? amount(members, "rate") : -1;
}

static struct error *lacks(const struct reader *reader, const char *key)
{
    return error_with_hint(error_create("%s: \"%s\" is missing or invalid", reader->name, key),
                           HINT);
}

/* A later version may have changed anything, so this goes before any other complaint. */
static struct error *check_not_newer(const struct reader *reader)
{
    double version = amount(reader->members, "version");
    if (version <= JSON_EXPORT_VERSION)
        return NULL;
    return error_with_hint(error_create("%s: the format is version %g, and the newest known is %d",
                                        reader->name, version, JSON_EXPORT_VERSION),
                           "use a newer nios-gprof, or export the baseline again with this one");
}

static struct error *read_summary(const struct reader *reader, struct snapshot *snapshot)
{
    const json_t *members = reader->members;
    double rate = nominal_rate(members), samples = amount(members, "total_samples");
    if (amount(members, "version") < 1)
        return lacks(reader, "version");
    if (rate < 0)
        return lacks(reader, "rate");
    if (samples < 0)
        return lacks(reader, "total_samples");
    if (flag(members, "mixed_rates")) {
        if (amount(members, "total_time") < 1e-30)
            return lacks(reader, "total_time");
        rate = samples / amount(members, "total_time");
    }
    bool rate_known = !json_is_null(json_object_get(members, "rate"));
    const char *unit = text_or(members, "unit", "seconds");
    snapshot->unit = snapshot_string(
        snapshot, rate_known || strcmp(unit, "instructions") == 0 ? unit : "samples");
    snapshot->task = snapshot_string(snapshot, text_or(members, "task", NULL));
    snapshot->has[TOTAL_TIME] = strcmp(text_or(members, "stacks", ""), "measured") == 0;
    snapshot->exact = snapshot->has[TOTAL_TIME] && strcmp(snapshot->unit, "instructions") == 0;
    snapshot->rate = samples > 0 ? rate : 0;
    snapshot->filtered = flag(members, "filtered");
    snapshot->calls_incomplete = flag(members, "calls_incomplete");
    return NULL;
}

static struct error *add_function(struct reader *reader, const json_t *record,
                                  struct snapshot *snapshot)
{
    const char *name = text_or(record, "name", NULL), *file = text_or(record, "file", NULL);
    double calls = amount(record, "calls");
    double time = flag(reader->members, "mixed_rates")
                      ? amount(record, "self_time")
                      : amount(record, "samples") / nominal_rate(reader->members);
    if (!name || calls < 0 || time < 0)
        return fail(reader, "this function's name, samples or calls are missing or invalid");
    reader->samples += amount(record, "samples");
    struct snapshot_item item = {
        .symbol = snapshot_string(snapshot, text_or(record, "symbol", name)),
        .name = snapshot_string(snapshot, name),
        .file = file ? snapshot_string(snapshot, text_base_name(file)) : NULL,
        .calls = nearest_count(calls),
        .excluded = flag(record, "profiler")};
    snapshot_add_function(
        snapshot, item,
        &(struct function_times){.self = fmax(amount(record, "self_time"), 0),
                                 .total = fmax(amount(record, "total_time"), 0),
                                 .idle_self = fmax(amount(record, "idle_time"), 0),
                                 .idle_total = fmax(amount(record, "idle_total_time"), 0),
                                 .whole_self = time});
    item.amount = amount(record, "stack_bytes");
    item.calls = 0;
    item.excluded = false;
    item.is_minimum = !flag(record, "stack_bounded");
    if (item.amount >= 0)
        *ARRAY_PUSH(&snapshot->items[STACK_BYTES]) = item;
    return NULL;
}

static bool add_context(struct snapshot *snapshot, const char *name, const json_t *record)
{
    const char *kind = text_or(record, "kind", NULL);
    if (!kind || amount(record, "busy_time") < 0)
        return false;
    snapshot_add_context(snapshot, kind, name, amount(record, "busy_time"));
    return true;
}

static bool add_symbol(struct snapshot *snapshot, const char *name, const json_t *record)
{
    double code = amount(record, "code"), constants = amount(record, "constants");
    double data = amount(record, "data"), zeroed = amount(record, "zeroed");
    snapshot_add_symbol(snapshot, name, text_or(record, "file", NULL),
                        (struct byte_counts){nearest_count(code), nearest_count(constants),
                                             nearest_count(data), nearest_count(zeroed)});
    return code >= 0 && constants >= 0 && data >= 0 && zeroed >= 0;
}

static bool add_root(struct snapshot *snapshot, const char *name, const json_t *record)
{
    const json_t *figure = json_object_get(record, "with_all_interrupts");
    if (figure)
        snapshot_add_interrupted(
            snapshot, name,
            (struct stack_figure){nearest_count(amount(figure, "bytes")), flag(figure, "bounded")});
    return !figure || amount(figure, "bytes") >= 0;
}

/* A list of named records that only some exports have. */
static struct error *read_list(const struct reader *reader, struct snapshot *snapshot,
                               const char *key, enum measure measure,
                               bool (*add)(struct snapshot *, const char *name,
                                           const json_t *record))
{
    const json_t *list = json_object_get(reader->members, key);
    snapshot->has[measure] = json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = text_or(json_array_get(list, i), "name", NULL);
        if (!name || !add(snapshot, name, json_array_get(list, i)))
            return lacks(reader, key);
    }
    return NULL;
}

static struct error *read_functions(struct reader *reader, struct snapshot *snapshot)
{
    if (!reader->functions)
        return lacks(reader, "functions");
    reader->at = reader->functions;
    if (take(reader, '[') && take(reader, ']'))
        return NULL;
    do {
        json_t *record;
        struct error *error = read_value(reader, &record);
        if (!error)
            error = add_function(reader, record, snapshot);
        json_decref(record);
        if (error)
            return error;
    } while (take(reader, ','));
    return take(reader, ']') ? NULL : fail(reader, "expected ',' or ']'");
}

static struct error *read_run(struct reader *reader, struct snapshot *snapshot)
{
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    if (reader->start == reader->end)
        return error_with_hint(error_create("%s: the file is empty", reader->name), HINT);
    if (reader->end - reader->at >= 3 && memcmp(reader->at, BYTE_ORDER_MARK, mark_size) == 0)
        reader->at += mark_size;
    struct error *error = read_members(reader), *newer = check_not_newer(reader);
    if (newer) {
        error_destroy(error);
        return newer;
    }
    if (!error)
        error = read_summary(reader, snapshot);
    if (!error)
        error = read_list(reader, snapshot, "contexts", CONTEXT_TIME, add_context);
    if (!error)
        error = read_list(reader, snapshot, "size_symbols", FLASH_BYTES, add_symbol);
    if (!error)
        error = read_list(reader, snapshot, "stack_roots", STACK_BYTES, add_root);
    snapshot->has[RAM_BYTES] = snapshot->has[FLASH_BYTES];
    return error ? error : read_functions(reader, snapshot);
}

/* Editing a function's samples is a fair way to set its budget, but so may a line get lost. */
static void note_edits(const struct reader *reader, struct notices *notices)
{
    double expected = amount(reader->members, "total_samples") -
                      fmax(amount(reader->members, "omitted_samples"), 0);
    if (fabs(reader->samples - expected) > 1e-9 * expected)
        notice_add(notices,
                   "%s: its functions have %.0f samples, not the %.0f that it states; the "
                   "functions' figures are used",
                   reader->name, reader->samples, expected);
}

struct error *json_read_run(struct snapshot *snapshot, const char *path, struct notices *notices)
{
    struct input input;
    struct error *error = input_open(&input, path, SIZE_LIMIT);
    if (error)
        return error;
    const char *text = (const char *)input.bytes;
    struct reader reader = {input.name, text, text, text + input.size, json_object(), NULL, 0};
    *snapshot = (struct snapshot){0};
    error = read_run(&reader, snapshot);
    if (error)
        snapshot_deinit(snapshot);
    else
        note_edits(&reader, notices);
    json_decref(reader.members);
    input_close(&input);
    return error;
}
