/* Demangled C++ and Rust names, cut down to what people call a function. Any other name, and one
   that cannot be taken apart, stays whole. */
#ifndef NIOS_GPROF_NAMES_H
#define NIOS_GPROF_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#define ELLIPSIS "…"

/* Each name as its class and function, such as Executor<…>::run, with as much of its scopes,
   template arguments and parameters as tells it from the others. Different names stay different.
   The result ends in NULL. */
char **short_names_create(const char *const *names, size_t count);
void short_names_destroy(char **names);
/* Whether a name that was typed may be a short one for this whole one. */
bool is_short_name_of(const char *name, const char *printed);

/* The function with all its scopes, and nothing else: std::vector::push_back. A Rust method has its
   type as its scope. The caller frees it. */
char *bare_name(const char *name);

#endif
