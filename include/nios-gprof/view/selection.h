/* Symspecs: the filters that options put on functions and arcs. */
#ifndef NIOS_GPROF_SELECTION_H
#define NIOS_GPROF_SELECTION_H

#include "nios-gprof/attribute/lines.h"
#include "nios-gprof/program/inlines.h"

enum filter {
    FILTER_FLAT,        /* -p, -P */
    FILTER_GRAPH,       /* -q, -Q; -f, -e */
    FILTER_TIME,        /* -n, -N; with FILTER_GRAPH, -F and -E */
    FILTER_ARCS,        /* -k; -q and -Q with a from/to */
    FILTER_SOURCE,      /* -A, -J */
    FILTER_COUNTS,      /* -C, -Z */
    FILTER_DISASSEMBLY, /* --disassemble */
    FILTER_TREE,        /* --tree */
    FILTER_CALLERS,     /* --callers */
    FILTER_IDLE,        /* --idle */
    FILTER_STACK_ROOTS, /* --stack-usage */
    FILTER_COUNT
};

/* As typed. For -q and -Q the filter is FILTER_GRAPH even if the text is a from/to, since only
   the image can tell that from a path. */
struct symspec {
    const char *text;
    enum filter filter;
    bool exclude;
    bool with_callees; /* -e, -E: also exclude what is called only through the matches */
};

struct selection;

/* A symspec that matches nothing is an error that suggests near names. */
MUST_CHECK struct error *selection_create(struct selection **selection, const struct image *image,
                                          const struct symspec *symspecs, size_t count);
void selection_destroy(struct selection *selection);

/* True if some symspec includes functions for this filter, so that the others are left out. */
bool selection_is_narrowed(const struct selection *selection, enum filter filter);
/* Whether the filter lets a function through. With no symspec, it lets all through. */
bool selection_has(const struct selection *selection, enum filter filter, uint32_t function);
/* The same for one source line, which symspecs with a file or a line number judge on its own. */
bool selection_has_place(const struct selection *selection, enum filter filter,
                         const struct place *place);
/* The same for an inlined function. Only --tree, --callers and --idle take it for itself; for the
   other filters its name stands for its lines, and for the functions that hold them. */
bool selection_has_inlined(const struct selection *selection, enum filter filter,
                           const struct inlined_function *inlined);

enum mark { MARK_INCLUDED = 1 << 0, MARK_EXCLUDED = 1 << 1, MARK_WITH_CALLEES = 1 << 2 };

/* What the symspecs that match a function ask for; 0 if none does. */
unsigned selection_marks(const struct selection *selection, enum filter filter, uint32_t function);
/* By -k, and by -q and -Q with a from/to. */
bool selection_has_arc(const struct selection *selection, uint32_t caller, uint32_t callee);

#endif
