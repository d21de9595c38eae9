/* One side of a symspec, matched against an image. */
#ifndef NIOS_GPROF_PATTERN_H
#define NIOS_GPROF_PATTERN_H

#include "nios-gprof/attribute/lines.h"
#include "nios-gprof/program/inlines.h"

struct pattern {
    ARRAY(uint32_t) functions; /* the matches, ascending */
    bool matches_all;          /* it is empty; `functions` is then left empty too */
    bool with_inlined;
    ARRAY(uint32_t) inlined; /* the inlined functions that match, ascending */

    /* If the text singles out source lines: those that it matches, by address. */
    bool by_place;
    struct places places;
};

/* A quick search looks at no demangled name and no debug information. Only the last finds
   inlined functions. */
enum search { SEARCH_QUICK, SEARCH_FULL, SEARCH_INLINED };

/* False, leaving nothing to release, if no reading of the text matches anything. */
bool pattern_init(struct pattern *pattern, const struct image *image, const char *text,
                  enum search search);
void pattern_deinit(struct pattern *pattern);

/* Adds the lines of its inlined functions, and the functions that hold those lines. */
void pattern_take_in_hosts(struct pattern *pattern, const struct image *image);

bool pattern_has_inlined(const struct pattern *pattern, const struct inlined_function *inlined);
bool pattern_has(const struct pattern *pattern, uint32_t function);
bool pattern_has_place(const struct pattern *pattern, const struct place *place);

/* The colon before which a file is named, or NULL. Those of C++ and of a drive do not count. */
const char *pattern_file_colon(const char *text);
/* The way out for a text that matches nothing: near names, where there are any. */
char *pattern_advice(const struct image *image, const char *text);

#endif
