/* What to suggest for a symspec that matches nothing. */
#include "src/view/filter/pattern.h"

#include "nios-gprof/base/output.h"
#include "nios-gprof/base/text.h"

#include <ctype.h>

enum { MAX_SUGGESTIONS = 3, MAX_EDITS = 3, MAX_COMPARED = 128, MIN_FRAGMENT = 3 };
/* Containing the wanted text ranks below any misspelling of it. */
enum { CONTAINS = MAX_EDITS + 1, FAR };

struct suggestions {
    const char *wanted;
    size_t wanted_length, count;
    unsigned edit_limit;
    struct suggestion {
        const char *text;
        unsigned distance;
    } best[MAX_SUGGESTIONS];
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours; FAR if there are too many. */
static unsigned edit_distance(const struct suggestions *suggestions, const char *text,
                              size_t length)
{
    const char *wanted = suggestions->wanted;
    size_t width = suggestions->wanted_length;
    if (width >= MAX_COMPARED || MAX(length, width) - MIN(length, width) > suggestions->edit_limit)
        return FAR;
    uint8_t rows[3][MAX_COMPARED] = {{0}};
    for (size_t j = 0; j <= width; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= length; i++) {
        uint8_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        unsigned least = row[0] = i;
        for (size_t j = 1; j <= width; j++) {
            row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
                         above[j - 1] + !same_letter(text[i - 1], wanted[j - 1]));
            if (i > 1 && j > 1 && text[i - 1] == wanted[j - 2] && text[i - 2] == wanted[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > suggestions->edit_limit)
            return FAR;
    }
    unsigned distance = rows[length % 3][width];
    return distance <= suggestions->edit_limit ? distance : FAR;
}

static void offer(struct suggestions *suggestions, const char *text, unsigned distance)
{
    size_t slot = suggestions->count;
    if (distance == FAR)
        return;
    for (size_t i = 0; i < suggestions->count; i++)
        if (strcmp(suggestions->best[i].text, text) == 0)
            return;
    suggestions->count = MIN(slot + 1, MAX_SUGGESTIONS);
    for (; slot > 0 && suggestions->best[slot - 1].distance > distance; slot--)
        if (slot < MAX_SUGGESTIONS)
            suggestions->best[slot] = suggestions->best[slot - 1];
    if (slot < MAX_SUGGESTIONS)
        suggestions->best[slot] = (struct suggestion){text, distance};
}

static void offer_name(struct suggestions *suggestions, const char *name)
{
    size_t length = strcspn(name, "(."); /* without parameters or a clone's suffix */
    unsigned distance = edit_distance(suggestions, name, length);
    const char *scope_end = memrchr(name, ':', length);
    if (distance == FAR && scope_end)
        distance = edit_distance(suggestions, scope_end + 1, name + length - (scope_end + 1));
    if (distance == FAR && suggestions->wanted_length >= MIN_FRAGMENT &&
        memmem(name, length, suggestions->wanted, suggestions->wanted_length))
        distance = CONTAINS;
    offer(suggestions, name, distance);
}

static struct suggestions suggestions_for(const char *wanted, size_t length)
{
    return (struct suggestions){
        .wanted = wanted, .wanted_length = length, .edit_limit = MIN(1 + length / 5, MAX_EDITS)};
}

static struct suggestions near_names(const struct image *image, const char *name)
{
    struct suggestions suggestions = suggestions_for(name, strcspn(name, "(."));
    for (uint32_t function = 0; function < image->function_count; function++)
        if (!(image->functions[function].flags & FUNCTION_PSEUDO))
            offer_name(&suggestions, image_name(image, function));
    for (uint32_t i = 0; i < image_inlined_count(image); i++)
        offer_name(&suggestions, image_inlined(image, i)->name);
    return suggestions;
}

/* False if the image has no source lines at all. */
static bool near_files(const struct image *image, const char *path, struct suggestions *suggestions)
{
    const char *wanted = text_base_name(path);
    const struct source_file *previous = NULL;
    *suggestions = suggestions_for(wanted, strlen(wanted));
    for (uint32_t function = 0; function < image->function_count; function++) {
        const struct source_file *file = place_of_entry(image, function).file;
        if (!file || file == previous)
            continue;
        const char *base = text_base_name(file->name);
        offer(suggestions, file->name, edit_distance(suggestions, base, strlen(base)));
        previous = file;
    }
    return previous;
}

static char *question(const struct suggestions *suggestions)
{
    struct output text;
    output_init_memory(&text);
    for (size_t i = 0; i < suggestions->count; i++) {
        const char *lead = i == 0 ? "did you mean" : i + 1 < suggestions->count ? "," : " or";
        put_format(&text, "%s '%s'", lead, suggestions->best[i].text);
    }
    char *advice = text_format("%.*s?", (int)text.used, text.buffer);
    output_discard(&text);
    return advice;
}

static bool is_known(const struct image *image, const char *text)
{
    struct pattern pattern;
    bool known = pattern_init(&pattern, image, text, SEARCH_FULL);
    pattern_deinit(&pattern);
    return known;
}

static char *advice_for(const struct image *image, const char *file, const char *rest)
{
    struct suggestions files = {0}, names = {0};
    bool by_line = *rest && rest[strspn(rest, "0123456789")] == '\0';
    bool has_lines = !(*file || by_line) || near_files(image, file, &files);
    bool file_is_known = *file && is_known(image, file);
    if (files.count > 0 && *file && !file_is_known)
        return question(&files);
    if (*rest && !by_line && !(*file && *file != *rest && is_known(image, rest)))
        names = near_names(image, rest);
    if (names.count > 0)
        return question(&names);
    if (!has_lines)
        return text_copy("files and lines can be named only in an image that was built with -g");
    return text_copy(by_line ? "no code was compiled from that line; -l -z lists those with code"
                             : "-z --inline-file-names lists every function with its file");
}

char *pattern_advice(const struct image *image, const char *text)
{
    const char *colon = pattern_file_colon(text);
    bool like_file = strchr(text, '.') && !strchr(text, '(');
    if (!colon)
        return advice_for(image, like_file ? text : "", text);
    char *file = text_format("%.*s", (int)(colon - text), text);
    char *advice = advice_for(image, file, colon + 1);
    free(file);
    return advice;
}
