#include "src/view/names/name_syntax.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"

#include <ctype.h>

enum { MAX_NESTING = 64, MAX_LENGTH = 1 << 20, RUST_HASH_DIGITS = 16 };

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           character & 0x80;
}

/* What follows the word "operator" belongs to it, brackets and all. */
static const char *skip_operator(const char *at)
{
    if (text_starts_with(at, "()") || text_starts_with(at, "[]"))
        return at + 2;
    if (*at == ' ')
        return at + strcspn(at, "<(");
    at += strspn(at, *at == '<' ? "<=>" : ">=!+-*/%^&|~,\"");
    return at + text_starts_with(at, " <");
}

static const char *skip_token(const char *start)
{
    const char *at = start;
    while (is_word(*at))
        at++;
    if (at - start == strlen("operator") && text_starts_with(start, "operator"))
        return skip_operator(at);
    if (at > start)
        return at;
    return at + (text_starts_with(at, "::") || text_starts_with(at, "->") ? 2 : 1);
}

/* An expression's operands are in parentheses, as in (N)<(4) and (1)<<(N). */
static bool is_less_than(const char *text, uint32_t at)
{
    while (at > 0 && text[at] == '<' && text[at - 1] == '<')
        at--;
    return at > 0 && text[at] == '<' && text[at - 1] == ')';
}

/* Fails on brackets that do not pair. */
static bool find_pieces(struct name_syntax *name)
{
    static const char opening[] = "<([{", closing[] = ">)]}";
    const char *text = name->text;
    uint32_t open[MAX_NESTING], depth = 0;
    for (uint32_t at = 0; text[at]; at = name->piece_end[at]) {
        name->piece_end[at] = skip_token(text + at) - text;
        if (name->piece_end[at] > at + 1)
            continue;
        const char *closer = strchr(closing, text[at]);
        if (closer && depth > 0 && text[open[depth - 1]] == opening[closer - closing]) {
            name->piece_end[open[--depth]] = at + 1;
        } else if (closer && (text[at] != '>' || depth == 0)) {
            return false;
        } else if (strchr(opening, text[at]) && !is_less_than(text, at)) {
            if (depth == MAX_NESTING)
                return false;
            open[depth++] = at;
        }
    }
    return depth == 0;
}

bool name_has_at(const struct name_syntax *name, uint32_t offset, const char *start)
{
    return name->text[offset] == *start && text_starts_with(name->text + offset, start);
}

uint32_t name_find(const struct name_syntax *name, uint32_t from, uint32_t end, const char *start)
{
    while (from < end && !name_has_at(name, from, start))
        from = name->piece_end[from];
    return MIN(from, end);
}

bool name_has_type_scope_at(const struct name_syntax *name, uint32_t offset)
{
    const char *at = name->text + offset;
    bool follows_operator = offset > 1 && at[-2] == '<' && at[-1] == ' ';
    return *at == '<' && !follows_operator &&
           (offset == 0 || strchr("< ", at[-1]) || text_starts_with(at, "<impl "));
}

static bool is_qualifier(const struct name_syntax *name, uint32_t at)
{
    return name_has_at(name, at, " const") || name_has_at(name, at, " volatile") ||
           name_has_at(name, at, " &");
}

static bool is_rust_hash(const char *text)
{
    return text_starts_with(text, "::h") &&
           strspn(text + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
           !is_word(text[3 + RUST_HASH_DIGITS]);
}

static bool find_path(struct name_syntax *name, uint32_t length)
{
    const char *text = name->text;
    bool has_scopes = false, has_parameters = false;
    name->path_end = name->clones = name_find(name, 0, length, " [clone ");
    for (uint32_t at = 0; at < name->clones; at = name->piece_end[at]) {
        if (is_rust_hash(text + at)) {
            name->path_end = at;
            return at > 0;
        }
        if (text[at] == ':') {
            has_scopes = true;
            has_parameters = false;
            name->path_end = name->clones;
        } else if (text[at] == '(' && at > name->path && text[at - 1] != ':') {
            has_parameters = true;
            name->path_end = at;
        } else if (text[at] == ' ' && !(has_parameters && is_qualifier(name, at))) {
            has_scopes = has_parameters = false;
            name->path = at + 1;
            name->path_end = name->clones;
        } else if (has_parameters && text[at] == '<') {
            return false;
        }
    }
    name->has_role = (name->path > 4 && name_has_at(name, name->path - 4, " to ")) ||
                     (name->path > 5 && name_has_at(name, name->path - 5, " for "));
    return has_scopes || has_parameters;
}

bool name_syntax_init(struct name_syntax *name, const char *text)
{
    size_t length = strlen(text);
    if (!strpbrk(text, ":(") || length > MAX_LENGTH)
        return false;
    *name = (struct name_syntax){.text = text, .piece_end = NEW_ARRAY(uint32_t, length)};
    if (find_pieces(name) && find_path(name, length))
        return true;
    name_syntax_deinit(name);
    return false;
}

void name_syntax_deinit(struct name_syntax *name)
{
    free(name->piece_end);
}

/* Copies the words of [at, end) and the "::" between them. */
static char *copy_bare(const struct name_syntax *name, uint32_t at, uint32_t end, char *to)
{
    for (; at < end; at = name->piece_end[at]) {
        uint32_t next = name->piece_end[at];
        if (name_has_type_scope_at(name, at)) {
            uint32_t type = name_find(name, at + 1, next - 1, " for ");
            type = type < next - 1 ? type + strlen(" for ")
                                   : at + (name_has_at(name, at, "<impl ") ? strlen("<impl ") : 1);
            to = copy_bare(name, type, name_find(name, type, next - 1, " as "), to);
        } else if (is_qualifier(name, at)) {
            at = next;
        } else if (name_has_at(name, at, "::<") && !name_has_type_scope_at(name, next)) {
            continue;
        } else if (!strchr("<([", name->text[at]) || name_has_at(name, at, "(anonymous")) {
            to = mempcpy(to, name->text + at, next - at);
        }
    }
    return to;
}

char *bare_name(const char *text)
{
    char *bare = text_copy(text);
    struct name_syntax name;
    if (name_syntax_init(&name, text)) {
        *copy_bare(&name, name.path, name.path_end, bare) = '\0';
        name_syntax_deinit(&name);
    }
    return bare;
}
