/* Whether what was typed means a certain path or name. */
#ifndef NIOS_GPROF_MATCHING_H
#define NIOS_GPROF_MATCHING_H

#include <stdbool.h>

static inline bool is_slash(char character)
{
    return character == '/' || character == '\\';
}

/* A relative pattern may leave out leading folders. A wildcard stays within one name of the path,
   but a last name of just * takes in the folders below. */
bool path_matches(const char *pattern, const char *path);

/* From the strictest. The first takes a raw symbol, and the others a printed name. */
enum name_match { MATCH_SYMBOL, MATCH_WHOLE_NAME, MATCH_INNER_NAME, MATCH_WILDCARDS };
bool name_matches(const char *name, const char *candidate, enum name_match match);
/* False if the symbol need not even be demangled to see that its printed name does not match. */
bool name_may_match(const char *name, const char *symbol);

#endif
