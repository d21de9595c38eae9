/* The dump that our own firmware runtime prints. Version 1 must stay readable for ever. */
#ifndef NIOS_GPROF_RUNTIME_DUMP_H
#define NIOS_GPROF_RUNTIME_DUMP_H

#include "nios-gprof/base/bytes.h"
#include "src/source/envelope.h"

enum dump_line_kind { DUMP_HEADER = 0xa, DUMP_RANGES, DUMP_COUNTERS, DUMP_ENTRIES, DUMP_END };
enum { DUMP_PIECE_BYTES = 2048 };

/* A line whose checksum holds. */
struct dump_line {
    uint32_t dump, number, kind, checksum;
    uint32_t first_field, field_count;
    uint32_t place; /* its line in the log */
};

/* One dump's intact lines, each once. Starts zeroed, and is reused from dump to dump. */
struct dump {
    ARRAY(struct dump_line) lines; /* by number */
    ARRAY(uint8_t) fields;         /* little-endian words */
    struct error *damage;          /* the first that was seen; the caller may take it */
    bool too_large;

    /* Private to runtime_dump_lines.c. */
    struct line rest;             /* of the log's current line */
    ARRAY(uint32_t) by_number;    /* indices of `lines`, some of them stale */
    uint32_t missing, missing_at; /* the first line found lacking, if that is the damage */
    bool ended;
};

bool dump_line_is_ours(struct line line);
/* Gathers the log's next dump; false if there is none. */
bool dump_gather(struct dump *dump, struct reading *reading);
void dump_deinit(struct dump *dump);

static inline uint32_t dump_field(const struct dump *dump, const struct dump_line *line, size_t i)
{
    return (uint32_t)load_uint(dump->fields.items + 4 * (line->first_field + i), 4, false);
}

/* What a dump says of the build that printed it. */
struct code_piece {
    uint32_t address, size, hash;
};

struct build_identity {
    uint32_t anchor; /* the address of nios_gprof_mask */
    bool is_proved;  /* set by build_identity_check */
    ARRAY(struct code_piece) pieces;
};

/* Refuses the image on evidence only, and then not under --force. `place` is a line of the log. */
MUST_CHECK struct error *build_identity_check(struct build_identity *identity,
                                              struct reading *reading, uint32_t place);

#endif
