/* Errors stop the run; notices accompany a report. Only src/cli prints either. */
#ifndef NIOS_GPROF_ERROR_H
#define NIOS_GPROF_ERROR_H

#include "nios-gprof/base/attributes.h"

#include <stdbool.h>
#include <stddef.h>

/* A fallible function returns NULL on success, or one of these for the caller to destroy. */
struct error {
    char *message; /* "FILE:PLACE: cause", with no full stop */
    char *hint;    /* the way out, or NULL */
};

MUST_CHECK PRINTF_LIKE(1) struct error *error_create(const char *format, ...);
/* "PATH: cannot ACTION: reason", the reason being errno's. */
MUST_CHECK struct error *error_from_errno(const char *path, const char *action);
/* Sets the way out and returns `error`. */
MUST_CHECK PRINTF_LIKE(2) struct error *error_with_hint(struct error *error, const char *format,
                                                        ...);
/* The first that is not NULL. The other is destroyed. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);
void error_destroy(struct error *error);

/* What the user should know before trusting a report. Starts zeroed. */
struct notices {
    char **items;
    size_t count, capacity;
};

/* A notice that is already listed is not added again. */
PRINTF_LIKE(2) void notice_add(struct notices *notices, const char *format, ...);
/* If `tolerated`, the error becomes a notice and the result is NULL. `error` may be NULL. */
MUST_CHECK struct error *error_unless(bool tolerated, struct error *error, struct notices *notices);
void notices_deinit(struct notices *notices);

#endif
