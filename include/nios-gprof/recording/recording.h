/* What a run recorded, by address. A profile never mentions a symbol, so merging is exact. */
#ifndef NIOS_GPROF_RECORDING_H
#define NIOS_GPROF_RECORDING_H

#include "nios-gprof/base/error.h"
#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/target.h"
#include "nios-gprof/recording/stack_table.h"

/* Bin i starts at low + step * ceil(i * numerator / denominator), as its producer computed it. */
struct bin_geometry {
    uint64_t step, numerator, denominator;
};

struct bin {
    uint64_t index, count;
};

struct histogram {
    uint64_t low, high; /* the range that the file declares */
    uint64_t bin_count;
    struct bin_geometry geometry;
    double rate;            /* samples per unit; 0 if unknown */
    ARRAY(struct bin) bins; /* the non-empty ones, by index */
    uint64_t saturated;     /* how many stood at their counter's maximum in some file */
    size_t settled_bins;    /* private to src/recording */
};

/* Where a reader puts samples that were counted but not placed; no image has code there. */
#define UNPLACED_SAMPLES_ADDRESS UINT64_C(0xfffe0000)

/* As the runtime wrote it: `from` is at or near the call, `self` is early in the callee. */
struct recorded_arc {
    uint64_t from, self, count;
};

struct block_count {
    uint64_t address, count;
};

/* One dump that was read, for -i and for messages. Strings other than `name` are static. */
struct profile_source {
    const char *name; /* of the file; borrowed */
    const char *envelope, *layout, *producer;
    uint32_t version; /* of the layout */
    uint8_t pointer_bytes;
    bool big_endian;
    uint64_t histogram_records, arc_records, block_records;
    /* Where the producer is known to end its histogram at a symbol of the image: that symbol, and
       how far the end may lie from it. */
    const char *end_symbol;
    uint32_t end_tolerance;
    bool linked_runtime;   /* certainly from the program itself, not a debugger or a generator */
    bool has_linker_range; /* unless generated, its range lies between labels of the image */
    bool is_cumulative;    /* it counts from reset, and so includes any earlier dump of that run */
    bool is_proved;        /* a checksum of the code showed that it is this image's */
    bool corrected;        /* its addresses were moved to undo a quirk of the producer */
};

/* Starts zeroed. The arrays are as described only after recording_finish. */
struct recording {
    /* By range; records of equal range, geometry and rate are one. Others may overlap. */
    ARRAY(struct histogram) histograms;
    ARRAY(struct recorded_arc) arcs;  /* by from, then self, each pair once */
    ARRAY(struct block_count) blocks; /* by address, each once */
    struct stack_table stacks;
    ARRAY(struct profile_source) sources;
    char unit[16]; /* "seconds", "bytes"; printable; empty without a histogram */
    char unit_letter;
    bool calls_incomplete; /* the runtime ran out of room, so counts are lower bounds */
    /* Its addresses are the image's own, and it is known to be that image's. Not kept by a merge.
     */
    bool is_placed;
    ARRAY(char *) owned_texts; /* that `sources` point to */
    /* Private to src/recording: how many leading items of each array are in order already. */
    size_t settled_histograms, settled_arcs, settled_blocks;
};

void recording_deinit(struct recording *recording);
/* Adds `from` to `into` and empties it; memory follows the distinct records, not the number of
   merges. Fails if their units differ. */
MUST_CHECK struct error *recording_merge(struct recording *into, struct recording *from);
void recording_finish(struct recording *recording);
/* Replaces the rate of all that was sampled. */
void recording_set_rate(struct recording *recording, double rate);
/* Subtracts a load offset from every address, wrapping at the given pointer size. Finishes the
   profile. */
void recording_shift(struct recording *recording, uint64_t offset, unsigned pointer_bytes);

/* Fills the empty `pieces` with a finished profile's histograms, cut so that any two ranges are
   equal or apart. False if they are so already, or if their bins do not line up. */
bool recording_split_overlaps(const struct recording *recording, struct recording *pieces);

/* Bins of a whole number of bytes. */
static inline struct bin_geometry bins_of_width(uint64_t bytes)
{
    return (struct bin_geometry){1, bytes, 1};
}

static inline double histogram_bin_width(const struct histogram *histogram)
{
    const struct bin_geometry *bins = &histogram->geometry;
    return (double)bins->step * (double)bins->numerator / (double)MAX(bins->denominator, 1);
}

/* Bin i covers [start(i), start(i + 1)), which is empty if bins outnumber addresses. */
uint64_t histogram_bin_start(const struct histogram *histogram, uint64_t index);

#endif
