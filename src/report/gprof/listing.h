/* The numbered entries of the call graph, which the graph, its index and the traditional flat
   profile all cite. An entry is an index into the graph's tallies: a function or a cycle. */
#ifndef NIOS_GPROF_LISTING_H
#define NIOS_GPROF_LISTING_H

#include "src/report/gprof/style.h"

struct citation {
    size_t start;       /* in `text`: the name, then the cycle, the number and a newline */
    uint32_t name_size; /* 0 until listing_cite has written it */
    uint32_t size;
    uint32_t number; /* 0 for an import or a pseudo function that nothing refers to */
    bool printed;    /* the symspecs let it have an entry */
};

struct listing {
    const struct report_context *context;
    ARRAY(uint32_t) by_number;
    ARRAY(uint32_t) by_name; /* the functions among them */
    struct citation *citations;
    struct output text;
};

/* What ranks an entry: its own and its inherited ticks, as far as they are counted. */
static inline double tally_total(const struct graph_tally *tally)
{
    return tally->self * tally->share + tally->counted_children;
}

void listing_init(struct listing *listing, const struct report_context *context);
void listing_deinit(struct listing *listing);

/* Fills in a function's citation. Names are asked for only here, as they are printed. */
const struct citation *listing_cite(struct listing *listing, uint32_t function);
/* "[4]", or "(4)" for an entry that is left out. Returns its length. */
enum { ENTRY_NUMBER_SIZE = sizeof "[4294967295]" };
int format_entry_number(char text[ENTRY_NUMBER_SIZE], const struct citation *citation);
/* What follows a name wherever it is cited, through the end of the line. */
void put_citation_end(struct output *output, struct listing *listing, uint32_t function);

void write_call_graph(struct output *output, struct listing *listing);
void write_index(struct output *output, struct listing *listing);

#endif
