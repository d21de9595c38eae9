#include "src/source/swo/tpiu.h"

#include <string.h>

/* An even byte either names a stream or is data whose lowest bit is kept in the frame's last byte.
   For a name, that bit says that the next byte is still the old stream's. */
static void decode_frame(struct tpiu *tpiu, const uint8_t *frame)
{
    ARRAY_RESERVE(&tpiu->bytes, tpiu->bytes.count + TPIU_FRAME_BYTES);
    uint8_t *out = tpiu->bytes.items + tpiu->bytes.count;
    unsigned current = tpiu->current, wanted = tpiu->wanted, flags = frame[TPIU_FRAME_BYTES - 1];
    for (unsigned i = 0; i < TPIU_FRAME_BYTES; i += 2, flags >>= 1) {
        unsigned owner = current;
        if (frame[i] & 1) {
            current = frame[i] >> 1;
            owner = flags & 1 ? owner : current;
            tpiu->seen[current / 64] |= UINT64_C(1) << current % 64;
        } else if (current == wanted) {
            *out++ = frame[i] | (flags & 1);
        }
        if (owner == wanted && i + 2 < TPIU_FRAME_BYTES)
            *out++ = frame[i + 1];
    }
    tpiu->current = current;
    tpiu->bytes.count = out - tpiu->bytes.items;
}

/* FF 7F is filler anywhere, and after FF FF it says that a frame begins. */
size_t tpiu_decode(struct tpiu *tpiu, const uint8_t *bytes, size_t size)
{
    uint8_t frame[TPIU_FRAME_BYTES];
    size_t filled = 0, taken = 0;
    for (size_t at = 0; at + 2 <= size; at += 2) {
        if (bytes[at] != 0xff) {
            memcpy(frame + filled, bytes + at, 2);
            filled += 2;
        } else if (bytes[at + 1] == 0xff) {
            filled = 0;
        }
        if (filled == TPIU_FRAME_BYTES) {
            decode_frame(tpiu, frame);
            filled = 0;
        }
        taken = filled == 0 ? at + 2 : taken;
    }
    return taken;
}
