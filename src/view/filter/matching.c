#include "src/view/filter/matching.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/program/image.h"
#include "nios-gprof/view/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#define WILDCARDS "*?["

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

/* Windows ignores letter case. */
static bool names_match(const struct path_reader *wanted, const struct path_reader *found)
{
    bool is_windows = *found->path && found->path[1] == ':';
    if (wanted->length == found->length &&
        (is_windows ? strncasecmp : strncmp)(wanted->name, found->name, found->length) == 0)
        return true;
    if (strcspn(wanted->name, WILDCARDS) >= wanted->length)
        return false;
    char *glob = text_format("%.*s", (int)wanted->length, wanted->name);
    char *name = text_format("%.*s", (int)found->length, found->name);
    bool matches = fnmatch(glob, name, is_windows ? FNM_CASEFOLD : 0) == 0;
    free(glob);
    free(name);
    return matches;
}

static bool path_ends_in(struct path_reader wanted, struct path_reader found)
{
    bool any = false;
    for (; previous_name(&wanted); any = true)
        if (!previous_name(&found) || !names_match(&wanted, &found))
            return false;
    return any && !(is_slash(*wanted.path) && (!is_slash(*found.path) || previous_name(&found)));
}

bool path_matches(const char *pattern, const char *path)
{
    struct path_reader wanted = {pattern, strchr(pattern, '\0'), 0};
    struct path_reader found = {path, strchr(path, '\0'), 0};
    if (*pattern && is_slash(wanted.name[-1]))
        return false; /* "main.c/" is an arc */
    bool with_subfolders = strcmp(text_base_name(pattern), "*") == 0;
    while (!path_ends_in(wanted, found))
        if (!with_subfolders || !previous_name(&found))
            return false;
    return true;
}

static bool is_symbol(const char *symbol, const char *name)
{
    return *name == *symbol && text_starts_with(symbol, name) &&
           (symbol[strlen(name)] == '\0' || image_plain_length(symbol) == strlen(name));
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

static bool glob_matches(const char *glob, const char *text)
{
    return fnmatch(glob, text, FNM_NOESCAPE) == 0;
}

/* So that *alloc* does not match every function that has an allocator among its arguments. */
static bool bare_name_matches(const char *printed, const char *glob)
{
    /* Few names have the glob's first word, and only those need taking apart. */
    const char *word = glob + strspn(glob, "*?:");
    if (!memmem(printed, strlen(printed), word, strcspn(word, WILDCARDS ":")))
        return false;
    char *bare = bare_name(printed);
    bool matches = glob_matches(glob, bare);
    bare[image_plain_length(bare)] = '\0';
    for (const char *scope = bare; scope && !matches; scope = strstr(scope, "::")) {
        scope += strspn(scope, ":");
        matches = glob_matches(glob, scope);
    }
    free(bare);
    return matches;
}

/* A short name leaves out what is behind each ellipsis, and the namespaces of arguments. */
static char *glob_for(const char *name)
{
    bool is_short = strstr(name, ELLIPSIS);
    char *glob = NEW_ARRAY(char, 2 * strlen(name) + 1), *end = glob;
    for (; *name; name++) {
        bool is_ellipsis = text_starts_with(name, ELLIPSIS);
        if (is_ellipsis)
            name += strlen(ELLIPSIS) - 1;
        else
            *end++ = *name;
        if (is_ellipsis || (is_short && strchr("<( ", *name)))
            *end++ = '*';
    }
    *end = '\0';
    return glob;
}

static bool wildcards_match(const char *printed, const char *name)
{
    if (!strpbrk(name, "<("))
        return bare_name_matches(printed, name);
    static const char *const starts[] = {"", "*[ :]"}, *const ends[] = {"", "[( ]*"};
    char *core = glob_for(name);
    bool matches = false;
    for (size_t i = 0; i < COUNT_OF(starts) * COUNT_OF(ends) && !matches; i++) {
        char *glob = text_format("%s%s%s", starts[i / 2], core, ends[i % 2]);
        matches = glob_matches(glob, printed);
        free(glob);
    }
    free(core);
    return matches;
}

/* A capitalised word is none of the demangler's own, so it must stand in the symbol. */
bool name_may_match(const char *name, const char *symbol)
{
    const char *word = name + strspn(name, "*:");
    size_t length = 0;
    while (is_word(word[length]))
        length++;
    return !isupper((unsigned char)word[0]) || !islower((unsigned char)word[1]) ||
           !text_starts_with(symbol, "_Z") || memmem(symbol, strlen(symbol), word, length);
}

/* A short name ends in ".isra.0" where the whole one has " [clone .isra.0]". Returns the length of
   such an ending, or 0. */
static size_t clone_ending(const char *name, const char *printed)
{
    static const char opening[] = " [clone ";
    const char *ending = strchr(name, '.'), *rest = ending;
    for (const char *clone = printed; rest && (clone = strstr(clone, opening));) {
        clone += strlen(opening);
        size_t length = strcspn(clone, "]");
        rest = strncmp(rest, clone, length) == 0 ? rest + length : NULL;
    }
    return rest && *rest == '\0' ? strlen(ending) : 0;
}

static bool matches_as_typed(const char *name, const char *candidate, enum name_match match)
{
    switch (match) {
    case MATCH_SYMBOL:
        return is_symbol(candidate, name);
    case MATCH_WHOLE_NAME:
        return starts_with_name(candidate, name);
    case MATCH_INNER_NAME:
        return contains_name(candidate, name);
    default:
        return wildcards_match(candidate, name);
    }
}

bool name_matches(const char *name, const char *candidate, enum name_match match)
{
    size_t ending = match == MATCH_SYMBOL ? 0 : clone_ending(name, candidate);
    if (ending == 0)
        return matches_as_typed(name, candidate, match);
    char *plain = text_format("%.*s", (int)(strlen(name) - ending), name);
    bool matches = matches_as_typed(plain, candidate, match);
    free(plain);
    return matches;
}

bool is_short_name_of(const char *name, const char *printed)
{
    return name_matches(name, printed, strstr(name, ELLIPSIS) ? MATCH_WILDCARDS : MATCH_INNER_NAME);
}
