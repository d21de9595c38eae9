/* The gmon layouts: bytes to records, as they stand in the file. */
#ifndef NIOS_GPROF_SOURCE_GMON_H
#define NIOS_GPROF_SOURCE_GMON_H

#include "nios-gprof/source/source.h"
#include "src/source/counters.h"

enum {
    GMON_VERSION = 1,
    GMON_LIBRARY_VERSION = 0x1ffff, /* of the variant that LD_PROFILE writes */
    GMON_BSD44_MAGIC = 0x00051879,
    GMON_SPARE_BYTES = 12,
    GMON_UNIT_BYTES = 15,
    GMON_WIDEST_USUAL_BIN = 256,
    GMON_TAGGED_HEADER_BYTES = 20,
    GMON_RECOGNISABLE_BYTES = 24, /* enough to tell any header */
};

enum gmon_tag { GMON_TAG_HISTOGRAM, GMON_TAG_ARC, GMON_TAG_BLOCKS };

struct gmon_form {
    enum gmon_layout layout;
    uint32_t version;
    uint8_t pointer_bytes;
    bool big_endian;
};

struct gmon_histogram {
    uint64_t low, high;
    double rate;
    char unit[GMON_UNIT_BYTES + 1], unit_letter;
    size_t offset;          /* of its counters */
    uint64_t size, present; /* their bytes: as declared, and as found */
};

struct gmon {
    const uint8_t *bytes; /* borrowed */
    size_t size;
    struct gmon_form form;
    uint8_t spare[GMON_SPARE_BYTES];
    struct counter_type counters;
    bool from_nios_console; /* set by that envelope, as a sign of the producer */
    ARRAY(struct gmon_histogram) histograms;
    struct recording records; /* the arcs and blocks, in file order */
    uint64_t block_records;
    size_t end;      /* of the last whole record; what follows is padding or the fault */
    char fault[160]; /* why reading stopped at `end`, or empty */
    bool over_limit; /* the fault is a size that we refuse, so nothing is salvaged */
};

enum gmon_likeness {
    GMON_UNLIKE,
    GMON_POSSIBLE, /* could be a 4.3BSD header, which has no magic number */
    GMON_LIKELY,   /* and its bins have a usual width */
    GMON_CERTAIN,
};

/* Judges a header by its first bytes. `target`, which may be NULL, settles what they do not. */
enum gmon_likeness gmon_recognise(const uint8_t *bytes, size_t size, const struct target *target,
                                  struct gmon_form *form);
/* Reads as far as the bytes make sense. */
void gmon_parse(struct gmon *gmon, const uint8_t *bytes, size_t size, struct gmon_form form);
void gmon_deinit(struct gmon *gmon);

/* Bins of a power of two bytes, which leave no doubt about a 4.3BSD header. */
static inline bool gmon_divides_plainly(uint64_t range, uint64_t bin_count)
{
    return range % bin_count == 0 && __builtin_popcountll(range / bin_count) == 1;
}

/* The size without any bytes at the end that a transfer or a flash page may have added. */
size_t gmon_without_padding(const uint8_t *bytes, size_t size);

/* The size of an arc without its tag, and the arc in that many bytes. */
size_t gmon_arc_bytes(struct gmon_form form);
struct recorded_arc gmon_arc_at(const uint8_t *bytes, struct gmon_form form);

const char *gmon_layout_name(struct gmon_form form);

/* What a sum keeps in the header's spare bytes when the layout has no field for it. */
struct gmon_mark {
    bool calls_incomplete;
    uint16_t
        image_tag; /* gmon_image_tag of the image that its dumps were proved to be from, or 0 */
    double rate;   /* one with a fraction, which stands rounded in the histograms; or 0 */
};

void gmon_mark_store(uint8_t *spare, struct gmon_mark mark);
bool gmon_mark_load(const uint8_t *spare, struct gmon_mark *mark);
/* As much of an image's identity as a mark has room for; never 0. */
uint16_t gmon_image_tag(const struct image *image);
/* A rate as its 32-bit field holds it. */
uint64_t gmon_rate_field(double rate);

#endif
