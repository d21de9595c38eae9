/* Reading all the code at once would keep a real core halted for seconds. So the pieces are taken
   from all over the image first, where any change of size shows, and the rest along the way. */
#include "src/source/debugger/session.h"

#include "nios-gprof/base/clock.h"

#include <inttypes.h>

enum { PIECE_BYTES = 512, FIRST_PIECES = 8 };

static const char way_out[] = "flash this image or name the one that is on the board; --force "
                              "samples it all the same";

static void add_pieces(struct session *session, bool constant)
{
    const struct image *image = session->image;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        if (!section->executable || !section->bytes || section->constant != constant)
            continue;
        for (uint64_t offset = 0; offset < section->size; offset += PIECE_BYTES)
            *ARRAY_PUSH(&session->check.pieces) = (struct code_span){
                section->bytes + offset, MIN(PIECE_BYTES, section->size - offset),
                section->address + offset, 0};
    }
}

/* Code among the variables may not have been copied there yet. */
void code_check_init(struct session *session)
{
    add_pieces(session, true);
    if (session->check.pieces.count == 0)
        add_pieces(session, false);
}

/* Steps by a prime, near the golden section, that is no factor of the count. */
static const struct code_span *next_piece(struct code_check *check)
{
    const uint64_t prime = 2654435761;
    return &check->pieces.items[check->done++ * prime % check->pieces.count];
}

/* Tools write checksums into vector tables and headers after the link. */
static bool is_code(const struct session *session, uint64_t address)
{
    return image_extent_at(session->image, address) != NO_INDEX &&
           address - session->vectors.address >=
               (uint64_t)session->vectors.count * session->image->target.pointer_bytes;
}

static void compare(struct session *session, const struct code_span *piece, const uint8_t *bytes)
{
    for (size_t i = 0; i < piece->size && !session->check.has_differed; i++) {
        uint64_t address = piece->address + i;
        if (bytes[i] == piece->bytes[i] || !is_code(session, address))
            continue;
        session->check.has_differed = true;
        connection_fail(&session->remote.connection, way_out,
                        "the target runs another build than %s: at 0x%" PRIx64
                        ", in %s, it has 0x%02x for the image's 0x%02x",
                        session->image->path, address, name_at(session, address), bytes[i],
                        piece->bytes[i]);
    }
}

void code_check_continue(struct session *session, double seconds)
{
    struct code_check *check = &session->check;
    struct connection *connection = &session->remote.connection;
    double deadline = clock_seconds() + seconds;
    while (!session->options->force && check->done < check->pieces.count && !connection->error) {
        const struct code_span *piece = next_piece(check);
        uint8_t bytes[PIECE_BYTES];
        if (remote_read(&session->remote, piece->address + session->options->load_offset, bytes,
                        piece->size))
            compare(session, piece, bytes);
        else if (++check->unread == check->done &&
                 check->done == MIN(FIRST_PIECES, check->pieces.count) && !connection->error)
            connection_fail(
                connection, way_out,
                "the server cannot read the memory where %s has its code, as at 0x%" PRIx64,
                session->image->path, piece->address);
        if (check->done >= FIRST_PIECES && clock_seconds() >= deadline)
            break;
    }
}

void code_check_finish(struct session *session)
{
    struct code_check *check = &session->check;
    size_t compared = check->done - check->unread;
    if (session->samples > 0 && !session->options->force && compared < check->pieces.count)
        notice_add(session->notices, "%s: only %zu%% of the target's code was compared with %s",
                   session->attach->address, 100 * compared / check->pieces.count,
                   session->image->path);
    free(check->pieces.items);
}
