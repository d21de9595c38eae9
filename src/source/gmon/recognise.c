/* Which layout, pointer size and byte order a gmon header has. */
#include "src/source/gmon/gmon.h"

#include "nios-gprof/base/bytes.h"
#include "src/source/limits.h"

enum { WIDEST_POSSIBLE_BIN = 1 << 16, MOST_SPARE_BINS = 4 };

static enum gmon_likeness judge_tagged(const uint8_t *bytes, size_t size, struct gmon_form *form)
{
    if (size < 8 || memcmp(bytes, "gmon", 4) != 0)
        return GMON_UNLIKE;
    form->layout = LAYOUT_TAGGED;
    form->version = load_uint(bytes + 4, 4, form->big_endian);
    return form->version <= GMON_VERSION || form->version == GMON_LIBRARY_VERSION ? GMON_CERTAIN
                                                                                  : GMON_UNLIKE;
}

static bool has_usual_bins(uint64_t range, uint64_t bins)
{
    for (uint64_t width = 1; width <= GMON_WIDEST_USUAL_BIN; width *= 2)
        if (bins >= range / width && bins - range / width <= MIN(MOST_SPARE_BINS, bins / 8 + 2))
            return true;
    return false;
}

static enum gmon_likeness judge_bsd(const uint8_t *bytes, size_t size, struct gmon_form *form)
{
    struct cursor cursor = {bytes, size, .big_endian = form->big_endian};
    uint64_t low = cursor_uint(&cursor, form->pointer_bytes);
    uint64_t high = cursor_uint(&cursor, form->pointer_bytes);
    uint64_t declared = cursor_uint(&cursor, 4), header = cursor.offset;
    if (cursor.overrun)
        return GMON_UNLIKE;
    if (cursor_uint(&cursor, 4) == GMON_BSD44_MAGIC) {
        form->layout = LAYOUT_BSD44;
        form->version = GMON_BSD44_MAGIC;
        return GMON_CERTAIN;
    }
    form->layout = LAYOUT_BSD43;
    form->version = 0;
    if (low == high && declared == header) /* arcs alone */
        return GMON_POSSIBLE;
    if (low >= high || declared <= header || declared % 2)
        return GMON_UNLIKE;
    uint64_t bins = (declared - header) / 2, range = high - low;
    if (bins > MAX_BINS || bins > range + MOST_SPARE_BINS || range / bins > WIDEST_POSSIBLE_BIN)
        return GMON_UNLIKE;
    return has_usual_bins(range, bins) ? GMON_LIKELY : GMON_POSSIBLE;
}

enum gmon_likeness gmon_recognise(const uint8_t *bytes, size_t size, const struct target *target,
                                  struct gmon_form *form)
{
    bool wide = target && target->pointer_bytes == 8, big_endian = target && target->big_endian;
    enum gmon_likeness best = GMON_UNLIKE;
    *form = (struct gmon_form){LAYOUT_BSD43, 0, wide ? 8 : 4, big_endian};
    /* The target's own form comes first, and so wins a tie. */
    for (unsigned other = 0; other < 4; other++) {
        struct gmon_form tried = {.pointer_bytes = wide != (other & 1) ? 8 : 4,
                                  .big_endian = big_endian != (other >> 1)};
        enum gmon_likeness likeness = judge_tagged(bytes, size, &tried);
        if (likeness == GMON_UNLIKE)
            likeness = judge_bsd(bytes, size, &tried);
        if (likeness > best) {
            best = likeness;
            *form = tried;
        }
    }
    return best;
}

const char *gmon_layout_name(struct gmon_form form)
{
    if (form.layout == LAYOUT_TAGGED)
        return form.version == GMON_LIBRARY_VERSION ? "LD_PROFILE" : "GNU tagged";
    return form.layout == LAYOUT_BSD44 ? "4.4BSD" : "4.3BSD";
}
