/* A log to the dumps of our -pg runtime: which lines are intact, which dump each belongs to, and
   what is amiss. */
#ifndef NIOS_GPROF_SOURCE_DUMP_LINES_H
#define NIOS_GPROF_SOURCE_DUMP_LINES_H

#include "nios-gprof/base/bytes.h"
#include "src/source/envelope.h"
#include "src/source/runtime/marked_words.h"

enum dump_line_kind { DUMP_HEADER = 0xa, DUMP_RANGES, DUMP_COUNTERS, DUMP_ENTRIES, DUMP_END };
enum { DUMP_PIECE_BYTES = 2048 };

/* A line whose checksum holds. */
struct dump_line {
    uint32_t dump, number, kind, checksum;
    uint32_t first_field, field_count;
    uint32_t place; /* its line in the log */
};

/* One dump's intact lines, each once. */
struct dump {
    ARRAY(struct dump_line) lines; /* by number */
    ARRAY(uint8_t) fields;         /* little-endian words */
    struct error *damage;          /* the first that was seen; the caller may take it */
    bool too_large;
    /* Whether all that is wrong could come from a capture that began, or ended, in this dump. */
    bool lacks_only_start, lacks_only_end;
    uint32_t next_dump; /* the firmware's number for the one that follows; 0 at the log's end */
};

struct dump_reader;

struct dump_reader *dump_reader_create(struct reading *reading);
void dump_reader_destroy(struct dump_reader *reader);
/* The log's next dump, which lasts until the next call, or NULL. */
struct dump *dump_reader_next(struct dump_reader *reader);

bool dump_line_is_ours(struct line line);

static inline uint32_t dump_field(const struct dump *dump, const struct dump_line *line, size_t i)
{
    return (uint32_t)load_uint(dump->fields.items + 4 * (line->first_field + i), 4, false);
}

#endif
