#include "nios-gprof/base/text.h"

#include "nios-gprof/base/libiberty.h"
#include "nios-gprof/base/memory.h"

char *text_copy(const char *text)
{
    return xstrdup(text);
}

/* libiberty's xvasprintf misreads %zu. */
char *text_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        xmalloc_failed(strlen(format));
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

/* Controls, line separators, overrides of writing direction, and what is no character at all. */
static bool is_unsafe(uint32_t code)
{
    return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || (code >= 0xd800 && code <= 0xdfff) ||
           code == 0xfffe || code == 0xffff || code > 0x10ffff;
}

/* The length of the printable multi-byte character at `text`, or 0. */
static size_t wide_character_length(const unsigned char *text)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0xc0 || *text > 0xf7)
        return 0;
    size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < smallest[length] || is_unsafe(code) ? 0 : length;
}

static size_t printable_prefix(const char *text)
{
    const unsigned char *next = (const unsigned char *)text;
    for (size_t length = 1; length; next += length) {
        while (*next >= ' ' && *next <= '~')
            next++;
        length = wide_character_length(next);
    }
    return next - (const unsigned char *)text;
}

bool text_is_printable(const char *text)
{
    return text[printable_prefix(text)] == '\0';
}

char *text_printable(const char *text)
{
    enum { ESCAPE_BYTES = 4 };
    char *copy = NEW_ARRAY(char, strlen(text) * ESCAPE_BYTES + 1), *end = copy;
    while (*text) {
        size_t length = printable_prefix(text);
        end = mempcpy(end, text, length);
        text += length;
        if (*text)
            end += snprintf(end, ESCAPE_BYTES + 1, "\\x%02x", (unsigned char)*text++);
    }
    *end++ = '\0';
    return memory_resize(copy, end - copy, 1);
}

/* Whether its backslashes all come from text_printable, and none from Windows. */
static bool has_only_escapes(const char *path)
{
    for (const char *at = path; (at = strchr(at, '\\')); at++)
        if (at[1] != 'x' || strspn(at + 2, "0123456789abcdef") < 2)
            return false;
    return path[0] == '\0' || path[1] != ':';
}

const char *text_base_name(const char *path)
{
    bool is_windows = !has_only_escapes(path);
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || (*path == '\\' && is_windows))
            name = path + 1;
    return name;
}

char *text_take_line(char **rest)
{
    if (**rest == '\0')
        return NULL;
    char *line = *rest + strspn(*rest, " \t"), *end = line + strcspn(line, "\r\n");
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    return line;
}
