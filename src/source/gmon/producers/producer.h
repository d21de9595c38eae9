/* To support a producer's quirks, fill one of these and list it in registry.c. */
#ifndef NIOS_GPROF_SOURCE_PRODUCER_H
#define NIOS_GPROF_SOURCE_PRODUCER_H

#include "src/source/gmon/producers.h"

/* A histogram's three numbers, and the machine. */
struct shape {
    uint64_t low, range, bin_count;
    const struct target *target;
    const struct image *image; /* may be NULL */
};

/* All but `name` and `wrote` may be left out. */
struct producer {
    const char *name;
    bool (*wrote)(const struct clues *clues);
    void (*correct)(struct gmon *gmon, const struct clues *clues);
    /* True if the shape is its own, with bins that do not simply divide the range. Asked of every
       histogram, since a sum has the shapes of its inputs but not their other signs. */
    bool (*bins)(struct shape shape, struct bin_geometry *geometry);
    /* The symbol at which the histogram ends, if a generator cannot have written the file. */
    const char *(*end_symbol)(const struct clues *clues);
    /* Whether the file is certainly not a generator's, where there is no such symbol. */
    bool (*is_linked)(const struct clues *clues);
    uint32_t end_tolerance;
    bool ignores_target_form; /* its pointer size or byte order need not be the image's */
    bool is_host_tool;        /* its range may lie anywhere, and its counters do not wrap */
    bool needs_mark;          /* a sum would be corrected a second time */
};

extern const struct producer classic_nios_producer, hal_producer;
extern const struct producer glibc_producer, ld_profile_producer, optee_producer,
    espressif_producer;
extern const struct producer freebsd_producer, other_bsd_producer, mingw_producer, osf_producer;
extern const struct producer thumb_runtime_producer, psp_producer, unknown_producer;
extern const struct producer openocd_producer, xilinx_producer, dwt_producer,
    gdb_simulator_producer;

static inline bool symbol_value(const struct image *image, const char *name, uint64_t *value)
{
    return image && image_symbol_value(image, name, value);
}

static inline bool has_symbol(const struct image *image, const char *name)
{
    uint64_t value;
    return symbol_value(image, name, &value);
}

static inline bool has_section(const struct image *image, const char *name)
{
    for (size_t i = 0; image && i < image->section_count; i++)
        if (strcmp(image->sections[i].name, name) == 0)
            return true;
    return false;
}

static inline bool has_layout(const struct clues *clues, enum gmon_layout layout)
{
    return clues->gmon->form.layout == layout;
}

static inline const struct gmon_histogram *only_histogram(const struct clues *clues)
{
    return clues->gmon->histograms.count == 1 ? clues->gmon->histograms.items : NULL;
}

static inline bool spare_is_zero(const struct gmon *gmon, size_t from)
{
    static const uint8_t zeros[GMON_SPARE_BYTES];
    return memcmp(gmon->spare + from, zeros, GMON_SPARE_BYTES - from) == 0;
}

#endif
