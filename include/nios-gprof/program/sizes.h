/* What fills the flash and the RAM. Every byte that binutils' `size` counts is in exactly one row
   of each list. */
#ifndef NIOS_GPROF_SIZES_H
#define NIOS_GPROF_SIZES_H

#include "nios-gprof/program/image.h"

/* `size` has the first two together as "text". */
struct byte_counts {
    uint64_t code, constants;
    uint64_t data;   /* variables with initial values, which take both flash and RAM */
    uint64_t zeroed; /* "bss" */
};

static inline uint64_t bytes_in_flash(const struct byte_counts *bytes)
{
    return bytes->code + bytes->constants + bytes->data;
}

static inline uint64_t bytes_in_ram(const struct byte_counts *bytes)
{
    return bytes->data + bytes->zeroed;
}

static inline uint64_t bytes_in_all(const struct byte_counts *bytes)
{
    return bytes->code + bytes->constants + bytes->data + bytes->zeroed;
}

enum size_kind { SIZE_FUNCTION, SIZE_OBJECT, SIZE_UNNAMED };

static inline const char *size_kind_name(enum size_kind kind)
{
    return kind == SIZE_FUNCTION ? "function" : kind == SIZE_OBJECT ? "object" : "unnamed";
}

struct size_symbol {
    struct byte_counts bytes;
    char *name; /* printable; "<no symbol in .text>" for all of a section's unnamed bytes */
    enum size_kind kind;
    uint32_t function;      /* NO_INDEX unless it is one */
    uint32_t file, section; /* indices into the other two lists; the section of its first byte */
    uint64_t address;
    bool is_in_ram; /* writable, or copied from another address at start-up */
};

/* A source file or a section. */
struct size_group {
    struct byte_counts bytes;
    char *name; /* printable; "<unknown>" for what has no file */
};

/* Each list has its largest row first. */
struct sizes {
    ARRAY(struct size_symbol) symbols;
    ARRAY(struct size_group) files, sections;
    struct byte_counts total;
};

void sizes_init(struct sizes *sizes, const struct image *image);
void sizes_deinit(struct sizes *sizes);

/* The bytes of all a function's parts, without the work of the above. */
uint64_t image_code_bytes(const struct image *image, uint32_t function);

#endif
