/* The symbol file of -S: nm's lines of address, optional size, type letter and name. */
#include "src/program/symbols/symbol_file.h"

#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/text.h"

#include <ctype.h>
#include <errno.h>

static const uint64_t size_limit = UINT64_C(1) << 30;
static const char blanks[] = " \t";

static bool take_hex(char **text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(*text, &end, 16);
    if (!isxdigit((unsigned char)**text) || errno || !isblank((unsigned char)*end))
        return false;
    *text = end + strspn(end, blanks);
    return true;
}

static bool starts_with_type(const char *text)
{
    return isgraph((unsigned char)text[0]) && isblank((unsigned char)text[1]);
}

/* False unless the line has the shape of a defined symbol. */
static bool parse_line(char *line, struct symbol *symbol, char *type)
{
    if (starts_with_type(line) && !isdigit((unsigned char)*line))
        return false;
    if (!take_hex(&line, &symbol->address))
        return false;
    if (!starts_with_type(line) && (!take_hex(&line, &symbol->size) || !starts_with_type(line)))
        return false;
    *type = *line++;
    line += strspn(line, blanks);
    line[strcspn(line, "\t")] = '\0'; /* a module or a source line may follow */
    symbol->name = line;
    return *line != '\0';
}

/* A long run of hex digits is an address, so the rest of its line was damaged. Headings, prompts
   and undefined symbols do not start that way. */
static bool starts_with_address(const char *line)
{
    enum { SHORTEST = 8 };
    return strspn(line, "0123456789abcdefABCDEF") >= SHORTEST;
}

static bool names_code(const struct image *image, char type, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    return tolower(type) == 't' || (tolower(type) == 'w' && section && section->executable);
}

struct error *symbol_file_read(struct image *image, const char *path)
{
    struct image_state *state = image->state;
    struct error *error = input_read_text(path, size_limit, &state->symbol_file_text);
    if (error)
        return error;
    for (size_t i = 0; i < state->symbols.count; i++) {
        state->symbols.items[i].looks_like_code = false;
        if (state->symbols.items[i].kind <= SYMBOL_LABEL)
            state->symbols.items[i].kind = SYMBOL_OTHER;
    }

    size_t found = 0, number = 1;
    for (char *rest = state->symbol_file_text, *line; (line = text_take_line(&rest)); number++) {
        struct symbol symbol = {.file = NO_INDEX};
        char type;
        if (!parse_line(line, &symbol, &type)) {
            if (starts_with_address(line))
                return error_create("%s:%zu: expected an address, a type letter and a name", path,
                                    number);
        } else if (names_code(image, type, symbol.address)) {
            /* nm does not tell functions from labels, and the user chose these. */
            symbol.kind = symbol_is_marker(symbol.name) ? SYMBOL_OTHER : SYMBOL_FUNCTION;
            symbol.binding = type == 't'   ? BINDING_LOCAL
                             : type == 'T' ? BINDING_GLOBAL
                                           : BINDING_WEAK;
            symbol.looks_like_code = true;
            symbols_add(image, symbol);
            found++;
        }
    }
    if (found == 0)
        return error_with_hint(error_create("%s: no line names a symbol of type t or T", path),
                               "-S takes the output of nm, with lines like \"08000140 T main\"");
    image->stripped = false;
    return NULL;
}
