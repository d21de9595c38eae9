#include "src/source/swo/framing.h"

#include "src/source/swo/tpiu.h"

/* Bytes that are no frames name streams at random. */
enum { MOST_STREAMS = 6, USUAL_STREAM = 1, PIECE_BYTES = 4096, HOPELESS = 512, MARGIN = 32 };

static bool is_hopeless(const struct itm_tally *tally)
{
    return itm_score(tally) < -HOPELESS;
}

static struct itm_tally try_bare(const uint8_t *bytes, size_t size,
                                 const struct read_options *options)
{
    struct itm_decoder decoder = {.options = options};
    for (size_t at = 0, taken = 1; taken > 0 && !is_hopeless(&decoder.tally); at += taken) {
        decoder.events.count = 0;
        taken = itm_decode(&decoder, bytes + at, MIN(size - at, PIECE_BYTES));
    }
    free(decoder.events.items);
    return decoder.tally;
}

static unsigned streams_seen(const struct tpiu *tpiu)
{
    return __builtin_popcountll(tpiu->seen[0]) + __builtin_popcountll(tpiu->seen[1]);
}

/* Replaces `best` if this way is better. Returns the streams that were named. */
static struct tpiu try_frames(const uint8_t *bytes, size_t size, struct framing framing,
                              const struct read_options *options, struct framing *best)
{
    struct tpiu tpiu = {.wanted = framing.stream, .current = framing.stream};
    for (size_t at = framing.offset, taken = 1; taken > 0 && at < size; at += taken) {
        taken = tpiu_decode(&tpiu, bytes + at, MIN(size - at, PIECE_BYTES));
        if (streams_seen(&tpiu) > MOST_STREAMS)
            break;
    }
    if (tpiu.bytes.count > 0) {
        framing.tally = try_bare(tpiu.bytes.items, tpiu.bytes.count, options);
        if (itm_score(&framing.tally) > MAX(itm_score(&best->tally), 0) &&
            framing.tally.samples + framing.tally.asleep + framing.tally.exceptions >
                framing.tally.damaged)
            *best = framing;
    }
    free(tpiu.bytes.items);
    return tpiu;
}

struct framing framing_align(const uint8_t *bytes, size_t size, uint8_t stream,
                             const struct read_options *options)
{
    struct framing best = {.has_frames = true, .stream = stream};
    struct framing framing = best;
    try_frames(bytes, size, framing, options, &best);
    struct framing unmoved = best;
    while (++framing.offset < TPIU_FRAME_BYTES)
        try_frames(bytes, size, framing, options, &best);
    /* Another way may gain a little merely by where it cuts the first and the last packet. */
    return itm_score(&best.tally) > itm_score(&unmoved.tally) + MARGIN ? best : unmoved;
}

struct framing framing_find(const uint8_t *bytes, size_t size, const struct read_options *options)
{
    struct framing best = {.tally = try_bare(bytes, size, options)};
    struct tpiu named[TPIU_FRAME_BYTES];
    for (unsigned offset = 0; offset < TPIU_FRAME_BYTES; offset++)
        named[offset] = try_frames(bytes, size, (struct framing){true, offset, USUAL_STREAM, {0}},
                                   options, &best);
    if (2 * best.tally.in_code > MAX(best.tally.samples, best.tally.damaged) + MARGIN)
        return best;
    for (unsigned offset = 0; offset < TPIU_FRAME_BYTES; offset++)
        for (unsigned stream = USUAL_STREAM + 1; stream < TPIU_STREAMS; stream++)
            if (tpiu_has_seen(&named[offset], stream) &&
                streams_seen(&named[offset]) <= MOST_STREAMS)
                try_frames(bytes, size, (struct framing){true, offset, stream, {0}}, options,
                           &best);
    return best;
}
