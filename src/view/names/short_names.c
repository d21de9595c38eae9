/* Every name starts at its shortest. Those that then look alike each get a mark where they first
   differ, and are written again with what is marked in sight, until none look alike. */
#include "nios-gprof/view/names.h"

#include "nios-gprof/base/index_table.h"
#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/output.h"
#include "nios-gprof/base/text.h"
#include "src/view/names/name_syntax.h"

enum { MAX_MARKS = 8, SHOWN_SCOPES = 2 };

struct entry {
    struct name_syntax name;
    bool has_syntax;
    char **shown;
    uint32_t hash;                         /* of that */
    uint32_t marks[MAX_MARKS], mark_count; /* one shows an argument; a second, its namespace too */
};

static unsigned marks_in(const struct entry *entry, uint32_t start, uint32_t end)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < entry->mark_count; i++)
        count += entry->marks[i] >= start && entry->marks[i] < end;
    return count;
}

static void put_range(struct output *output, const struct entry *entry, uint32_t start,
                      uint32_t end)
{
    put_bytes(output, entry->name.text + start, end - start);
}

static void put_pieces(struct output *output, const struct entry *entry, uint32_t at, uint32_t end,
                       bool with_namespaces);

/* A mark on a comma or on the closing bracket counts for the argument before it. */
static void put_arguments(struct output *output, const struct entry *entry, uint32_t open)
{
    const struct name_syntax *name = &entry->name;
    uint32_t close = name->piece_end[open] - 1;
    bool is_list = strchr("<(", name->text[open]) && !name_has_type_scope_at(name, open);
    bool elided = false;
    put_char(output, name->text[open]);
    for (uint32_t start = open + 1, end; start < close; start = end + 1) {
        end = name_find(name, start, close, ",");
        bool shown = !is_list || marks_in(entry, start, end + 1);
        if (start > open + 1 && (shown || !elided))
            put_string(output, ", ");
        if (shown)
            put_pieces(output, entry, start + (name->text[start] == ' '),
                       end - (end > start && name->text[end - 1] == ' '), false);
        else if (!elided)
            put_string(output, ELLIPSIS);
        elided = !shown;
    }
    put_char(output, name->text[close]);
}

static void put_pieces(struct output *output, const struct entry *entry, uint32_t at, uint32_t end,
                       bool with_namespaces)
{
    const struct name_syntax *name = &entry->name;
    for (uint32_t next; at < end; at = next) {
        next = name->piece_end[at];
        char first = name->text[at];
        bool marked = marks_in(entry, at, next), anonymous = name_has_at(name, at, "(anonymous ");
        bool is_namespace = name_has_at(name, next, "::") && (anonymous || !strchr("<([{ ", first));
        if (is_namespace && !with_namespaces && marks_in(entry, at, next + 2) < 2)
            next += 2;
        else if (anonymous)
            put_string(output, "(anonymous)");
        else if (first == '(' && !marked && at > 0 && !strchr(" <(&", name->text[at - 1]))
            next += name_has_at(name, next, " const::") ? strlen(" const") : 0;
        else if (name_has_type_scope_at(name, at) && name_find(name, at + 1, next, " ") == next)
            put_pieces(output, entry, at + 1, next - 1, false);
        else if (next > at + 1 && strchr("<([{", first) && !name_has_at(name, at, "[abi:"))
            put_arguments(output, entry, at);
        else if (marked || !name_has_at(name, at, "[abi:"))
            put_range(output, entry, at, next);
    }
}

/* A lambda or a closure, and what is inside it, goes by the function around it. */
static uint32_t first_shown_scope(const struct entry *entry)
{
    const struct name_syntax *name = &entry->name;
    uint32_t starts[SHOWN_SCOPES] = {name->path, name->path}, marked = name->path_end;
    bool in_lambda = false;
    for (uint32_t start = name->path, end; start < name->path_end; start = end + 2) {
        end = name_find(name, start, name->path_end, "::");
        if (marks_in(entry, start, end + 1))
            marked = MIN(marked, start);
        in_lambda |= name->text[start] == '{';
        if (in_lambda || (name->text[start] == '<' && !name_has_type_scope_at(name, start)))
            continue;
        starts[0] = name_has_at(name, starts[1], "(anonymous ") ? start : starts[1];
        starts[1] = start;
    }
    return MIN(starts[0], marked);
}

static void put_name(struct output *output, const struct entry *entry)
{
    const struct name_syntax *name = &entry->name;
    if (name->has_role)
        put_range(output, entry, 0, name->path);
    put_pieces(output, entry, first_shown_scope(entry), name->path_end, true);

    uint32_t qualifiers = name->path_end;
    if (name->text[qualifiers] == '(') {
        qualifiers = name->piece_end[qualifiers];
        if (marks_in(entry, name->path_end, name->clones + 1))
            put_arguments(output, entry, name->path_end);
    }
    if (marks_in(entry, qualifiers, name->clones + 1))
        put_range(output, entry, qualifiers, name->clones);

    for (const char *clone = name->text + name->clones; (clone = strstr(clone, "[clone "));) {
        clone += strlen("[clone ");
        put_bytes(output, clone, strcspn(clone, "]"));
    }
}

static void write_entry(struct entry *entry, struct output *scratch)
{
    scratch->used = 0;
    if (entry->has_syntax && entry->mark_count < MAX_MARKS)
        put_name(scratch, entry);
    else
        put_string(scratch, entry->name.text);
    put_char(scratch, '\0');
    free(*entry->shown);
    *entry->shown = text_copy(scratch->buffer);
    entry->hash = hash_bytes(scratch->buffer, scratch->used);
}

/* Returns whether any of the entries, which look alike, may now look different. */
static bool mark_difference(struct entry *entries, size_t count, struct output *scratch)
{
    const char *first = entries->name.text + entries->name.path;
    size_t common = strlen(first);
    bool differ = false, changed = false;
    for (size_t i = 1; i < count; i++) {
        const char *other = entries[i].name.text + entries[i].name.path;
        size_t same = 0;
        while (same < common && first[same] == other[same])
            same++;
        common = same;
        differ = differ || strcmp(entries->name.text, entries[i].name.text) != 0;
    }
    for (struct entry *entry = entries; differ && entry < entries + count; entry++) {
        if (!entry->has_syntax || entry->mark_count == MAX_MARKS)
            continue;
        entry->marks[entry->mark_count++] = entry->name.path + common;
        write_entry(entry, scratch);
        changed = true;
    }
    return changed;
}

/* Any order will do that puts equal names together. */
static int compare_shown(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return a->hash != b->hash ? COMPARE(a->hash, b->hash) : strcmp(*a->shown, *b->shown);
}

char **short_names_create(const char *const *names, size_t count)
{
    char **shown = NEW_ZEROED(char *, count + 1);
    struct entry *entries = NEW_ZEROED(struct entry, count);
    struct output scratch;
    bool unsettled = false;
    output_init_memory(&scratch);
    for (size_t i = 0; i < count; i++) {
        entries[i].shown = &shown[i];
        entries[i].has_syntax = name_syntax_init(&entries[i].name, names[i]);
        if (!entries[i].has_syntax)
            entries[i].name = (struct name_syntax){.text = names[i]};
        unsettled |= entries[i].has_syntax;
        write_entry(&entries[i], &scratch);
    }
    while (unsettled) {
        unsettled = false;
        qsort(entries, count, sizeof *entries, compare_shown);
        for (size_t start = 0, end = 0; start < count; start = end) {
            while (end < count && compare_shown(&entries[start], &entries[end]) == 0)
                end++;
            unsettled |= mark_difference(entries + start, end - start, &scratch);
        }
    }
    for (size_t i = 0; i < count; i++)
        name_syntax_deinit(&entries[i].name);
    free(entries);
    output_discard(&scratch);
    return shown;
}

void short_names_destroy(char **names)
{
    for (char **name = names; name && *name; name++)
        free(*name);
    free(names);
}
