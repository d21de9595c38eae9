/* The numbered entries of the call graph, which the graph, its index and the traditional flat
   profile all cite. An entry is a node of the graph: a function or a cycle. */
#ifndef NIOS_GPROF_ENTRIES_H
#define NIOS_GPROF_ENTRIES_H

#include "src/report/gprof/style.h"

struct citation {
    size_t start;       /* in `text`: the name, then the cycle, the number and a newline */
    uint32_t name_size; /* 0 until entries_cite has written it */
    uint32_t size;
    double self;     /* in ticks */
    uint32_t number; /* 0 for an import or a pseudo function that nothing refers to */
    bool printed;    /* the symspecs let it have an entry */
};

struct entries {
    const struct report_context *context;
    ARRAY(uint32_t) by_number;
    ARRAY(uint32_t) by_name; /* the functions among them */
    struct citation *citations;
    struct output text;
    double total; /* of the functions' own ticks */
};

static inline double entry_total(const struct entries *entries, uint32_t entry)
{
    return entries->citations[entry].self + entries->context->graph->nodes[entry].children;
}

void entries_init(struct entries *entries, const struct report_context *context);
void entries_deinit(struct entries *entries);

/* Fills in a function's citation. Names are asked for only here, as they are printed. */
const struct citation *entries_cite(struct entries *entries, uint32_t function);
/* "[4]", or "(4)" for an entry that is left out. Returns its length. */
enum { ENTRY_NUMBER_SIZE = sizeof "[4294967295]" };
int format_entry_number(char text[ENTRY_NUMBER_SIZE], uint32_t number, bool printed);
/* What follows a name wherever it is cited, through the end of the line. */
void put_citation_end(struct output *output, struct entries *entries, uint32_t function,
                      bool printed);

void write_call_graph(struct output *output, struct entries *entries);
void write_index(struct output *output, struct entries *entries);

#endif
