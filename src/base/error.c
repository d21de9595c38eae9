#include "nios-gprof/base/error.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/text.h"

#include <errno.h>

/* Messages quote paths and input, which must not reach the terminal as control codes. */
__attribute__((format(printf, 1, 0))) static char *format_message(const char *format,
                                                                  va_list arguments)
{
    char *raw = text_format_list(format, arguments);
    char *message = text_printable(raw);
    free(raw);
    return message;
}

struct error *error_create(const char *format, ...)
{
    struct error *error = NEW_ZEROED(struct error, 1);
    va_list arguments;
    va_start(arguments, format);
    error->message = format_message(format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_from_errno(const char *path, const char *action)
{
    return error_create("%s: cannot %s: %s", path, action, strerror(errno));
}

struct error *error_with_hint(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *hint = format_message(format, arguments);
    va_end(arguments);
    free(error->hint);
    error->hint = hint;
    return error;
}

struct error *error_first(struct error *first, struct error *second)
{
    if (!first)
        return second;
    error_destroy(second);
    return first;
}

void error_destroy(struct error *error)
{
    if (!error)
        return;
    free(error->message);
    free(error->hint);
    free(error);
}

void notice_add(struct notices *notices, const char *format, ...)
{
    /* Bounds the search for repeats, which come close together. */
    enum { RECENT = 64 };

    va_list arguments;
    va_start(arguments, format);
    char *notice = format_message(format, arguments);
    va_end(arguments);
    for (size_t i = notices->count - MIN(notices->count, RECENT); i < notices->count; i++) {
        if (strcmp(notices->items[i], notice) == 0) {
            free(notice);
            return;
        }
    }
    *ARRAY_PUSH(notices) = notice;
}

struct error *error_unless(bool tolerated, struct error *error, struct notices *notices)
{
    if (!error || !tolerated)
        return error;
    notice_add(notices, "%s", error->message);
    error_destroy(error);
    return NULL;
}

void notices_deinit(struct notices *notices)
{
    for (size_t i = 0; i < notices->count; i++)
        free(notices->items[i]);
    free(notices->items);
    *notices = (struct notices){0};
}
