/* A gmon file as it is. */
#include "nios-gprof/base/bytes.h"
#include "src/source/gmon/add.h"

static bool claims_file(const struct reading *reading)
{
    const struct input *input = reading->input;
    struct gmon_form form;
    enum gmon_likeness likeness =
        gmon_recognise(input->bytes, input->size, reading_target(reading), &form);
    return likeness >= GMON_LIKELY;
}

/* Undoes a write in text mode, which puts CR before every LF. NULL if the bytes cannot be one. */
static uint8_t *undo_text_mode(const uint8_t *bytes, size_t *size)
{
    const uint8_t *end = bytes + *size, *at = bytes;
    size_t line_feeds = 0;
    for (; (at = memchr(at, '\n', end - at)); at++, line_feeds++)
        if (at == bytes || at[-1] != '\r')
            return NULL;
    if (line_feeds == 0)
        return NULL;
    uint8_t *repaired = NEW_ARRAY(uint8_t, *size - line_feeds);
    *size = 0;
    for (at = bytes; at < end; at++)
        if (at + 1 == end || at[1] != '\n')
            repaired[(*size)++] = *at;
    return repaired;
}

static bool fits_exactly(const struct gmon *gmon)
{
    return !gmon->fault[0] && gmon->end == gmon->size;
}

/* Returns the bytes that `gmon` now borrows, if the repair makes a whole file of it. */
static uint8_t *try_text_mode(struct reading *reading, struct gmon *gmon)
{
    size_t size = gmon->size;
    uint8_t *repaired = undo_text_mode(gmon->bytes, &size);
    struct gmon_form form;
    if (repaired && gmon_recognise(repaired, size, reading_target(reading), &form) != GMON_UNLIKE) {
        struct gmon other;
        gmon_parse(&other, repaired, size, form);
        if (fits_exactly(&other)) {
            notice_add(reading->notices,
                       "%s: the file was written in text mode, which added a CR "
                       "before each LF; they were taken out",
                       reading->input->name);
            gmon_deinit(gmon);
            *gmon = other;
            return repaired;
        }
        gmon_deinit(&other);
    }
    free(repaired);
    return NULL;
}

struct error *gmon_file_read(struct reading *reading, size_t offset, size_t size)
{
    if (!reading_next_dump(reading))
        return NULL;
    const uint8_t *bytes = reading->input->bytes + offset;
    struct gmon_form form;
    struct gmon gmon;
    gmon_recognise(bytes, size, reading_target(reading), &form);
    gmon_parse(&gmon, bytes, size, form);
    uint8_t *repaired =
        fits_exactly(&gmon) || gmon.over_limit ? NULL : try_text_mode(reading, &gmon);

    struct error *error = NULL;
    if (gmon.fault[0])
        error = error_create("%s: at byte %zu: %s", reading->input->name, offset + gmon.end,
                             gmon.fault);
    if (error && !gmon.over_limit)
        error = reading_damage(reading, error);
    if (!error)
        error = gmon_add(reading, &gmon);
    gmon_deinit(&gmon);
    free(repaired);
    return error;
}

static struct error *read_file(struct reading *reading)
{
    return gmon_file_read(reading, 0, reading->input->size);
}

const struct envelope gmon_file_envelope = {"gmon file", claims_file, .read = read_file};

/* A 4.3BSD header whose bins have no usual width proves little, so all else is tried first. */
static struct error *read_unusual_bsd(struct reading *reading)
{
    const struct input *input = reading->input;
    struct gmon_form form;
    if (gmon_recognise(input->bytes, input->size, reading_target(reading), &form) == GMON_UNLIKE)
        return NULL;
    uint64_t declared = load_uint(input->bytes + 2 * form.pointer_bytes, 4, form.big_endian);
    return declared <= input->size || reading->options->layout == LAYOUT_BSD43 ? read_file(reading)
                                                                               : NULL;
}

const struct envelope unusual_bsd_file_envelope = {"gmon file", .read = read_unusual_bsd};
