/* The mark: "nGp", version 1, 16 bits that hold a flag and the image's tag above it, and a
   rate in millionths as 48 bits, all little-endian. */
#include "src/source/gmon/gmon.h"

#include "nios-gprof/base/bytes.h"

#include <math.h>

enum { FIRST_VERSION = 1, VERSION_AT = 3, FLAGS_AT = 4, RATE_AT = 6, RATE_BYTES = 6 };
enum { CALLS_INCOMPLETE = 1 << 0, TAG_SHIFT = 1, LARGEST_TAG = (1 << 15) - 1 };

static const char magic[VERSION_AT] = {'n', 'G', 'p'};
static const double million = 1e6;

void gmon_mark_store(uint8_t *spare, struct gmon_mark mark)
{
    memset(spare, 0, GMON_SPARE_BYTES);
    memcpy(spare, magic, sizeof magic);
    spare[VERSION_AT] = FIRST_VERSION;
    store_uint(spare + FLAGS_AT, 2, false,
               mark.image_tag << TAG_SHIFT | (mark.calls_incomplete ? CALLS_INCOMPLETE : 0));
    store_uint(spare + RATE_AT, RATE_BYTES, false, (uint64_t)round(mark.rate * million));
}

bool gmon_mark_load(const uint8_t *spare, struct gmon_mark *mark)
{
    if (memcmp(spare, magic, sizeof magic) != 0 || spare[VERSION_AT] < FIRST_VERSION)
        return false;
    mark->calls_incomplete = spare[FLAGS_AT] & CALLS_INCOMPLETE;
    mark->image_tag = load_uint(spare + FLAGS_AT, 2, false) >> TAG_SHIFT;
    mark->rate = (double)load_uint(spare + RATE_AT, RATE_BYTES, false) / million;
    return true;
}

uint16_t gmon_image_tag(const struct image *image)
{
    return 1 + image_identity(image) % LARGEST_TAG;
}

uint64_t gmon_rate_field(double rate)
{
    return rate > 0 ? (uint64_t)fmin(fmax(round(rate), 1), UINT32_MAX) : 0;
}
