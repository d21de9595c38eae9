/* A gmon file that came out of an envelope, with what is known of its way here. */
#ifndef NIOS_GPROF_SOURCE_PAYLOAD_H
#define NIOS_GPROF_SOURCE_PAYLOAD_H

#include "src/source/envelope.h"
#include "src/source/gmon/gmon.h"

struct payload_line {
    uint32_t offset, number;
};

struct payload_span {
    uint32_t start, end;
};

/* Starts zeroed, and is reused from dump to dump. */
struct payload {
    ARRAY(uint8_t) bytes;
    ARRAY(struct payload_line) lines;
    ARRAY(struct payload_span) holes; /* zeros that stand for unreadable bytes, in order */
    struct error *damage;             /* the first that was seen */
    bool counted;                     /* the envelope would have shown a lost or doubled line */
    uint64_t
        earlier_bytes; /* of all before it, since a few lines of text can stand for very many */
    bool too_large;
};

void payload_deinit(struct payload *payload);
void payload_clear(struct payload *payload);

/* Room for `size` more bytes that stand on this line, or NULL past the limit. */
static inline uint8_t *payload_extend(struct payload *payload, uint64_t size, uint32_t line)
{
    size_t offset = payload->bytes.count;
    payload->too_large |=
        size > MAX_DECODED_BYTES - offset || payload->earlier_bytes > MAX_FILE_BYTES;
    if (payload->too_large)
        return NULL;
    *ARRAY_PUSH(&payload->lines) = (struct payload_line){offset, line};
    ARRAY_RESERVE(&payload->bytes, offset + size);
    payload->bytes.count += size;
    return payload->bytes.items + offset;
}

/* Adds what the last `period` bytes hold again and again, for `size` bytes. */
void payload_repeat(struct payload *payload, size_t period, uint64_t size, uint32_t line);
void payload_add_hole(struct payload *payload, uint64_t size, uint32_t line);
bool payload_has_hole(const struct payload *payload, size_t start, size_t end);
size_t payload_line_size(const struct payload *payload, size_t index);
uint32_t payload_line_at(const struct payload *payload, size_t offset);

#define PAYLOAD_DAMAGE(payload, reading, ...) \
    reading_note_damage(reading, &(payload)->damage, __VA_ARGS__)

/* A payload becomes a dump in these two steps, between which the envelope checks the records and
   may take some away. */

/* Parses up to the first hole outside the bins. A fault is left in `gmon`. */
void payload_parse(struct payload *payload, const struct reading *reading, struct gmon *gmon);
/* Reports any damage, adds the records, and releases `gmon`. */
MUST_CHECK struct error *payload_finish(struct payload *payload, struct reading *reading,
                                        struct gmon *gmon);

MUST_CHECK struct error *payload_limit_error(const struct payload *payload,
                                             const struct reading *reading);

/* Looks for signs of a lost or doubled line where the envelope has none to offer, and takes away
   what cannot be trusted if there is any damage. */
void payload_check_uncounted(struct payload *payload, const struct reading *reading,
                             struct gmon *gmon);

struct placed_arc {
    struct recorded_arc arc;
    uint64_t offset;
};

/* For a runtime that prints each arc once and apart from the others. Looks for one that was
   doubled and, if there is any damage, puts these arcs in the place of those parsed. */
void payload_check_arcs(struct payload *payload, const struct reading *reading, struct gmon *gmon,
                        struct placed_arc *arcs, size_t count);
/* True if the bytes that end the first histogram read as that many arcs within its range. */
bool gmon_histogram_ends_in_arcs(const struct gmon *gmon, unsigned count);

#endif
