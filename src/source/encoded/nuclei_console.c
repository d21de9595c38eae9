/* The Nuclei SDK's block: a 4.4BSD file in plain hex between two marker lines. The header, the
   bins and each arc start a line of their own, so the lengths of lines show a loss. */
#include "src/source/encoded/encoded_file.h"

enum { LINE_BYTES = 20 };

static bool opens(struct line line)
{
    return line_ends_with(line, "Dump profiling data start");
}

static bool closes(struct line line)
{
    return line_ends_with(line, "Dump profiling data finished");
}

static bool claims_line(struct line line)
{
    return opens(line) || closes(line);
}

/* Takes the histogram away if a line of it has the wrong length. */
static void check_lines(struct payload *payload, const struct reading *reading, struct gmon *gmon,
                        size_t bins_start, size_t bins_end)
{
    size_t arc_bytes = gmon_arc_bytes(gmon->form);
    for (size_t i = 0; i < payload->lines.count; i++) {
        size_t offset = payload->lines.items[i].offset;
        size_t left = offset < bins_start ? bins_start - offset
                      : offset < bins_end ? bins_end - offset
                                          : arc_bytes - (offset - bins_end) % arc_bytes;
        if (payload_line_size(payload, i) == MIN(left, LINE_BYTES))
            continue;
        PAYLOAD_DAMAGE(payload, reading, payload->lines.items[i].number,
                       "the line has %zu bytes where %zu are due; it is cut short, or an earlier "
                       "one was lost or doubled",
                       payload_line_size(payload, i), MIN(left, LINE_BYTES));
        if (offset <= bins_end)
            gmon->histograms.count = 0;
        return;
    }
}

/* Finds the lines that have the shape of an arc. */
static void find_arcs(struct payload *payload, const struct reading *reading, struct gmon *gmon,
                      size_t bins_start, size_t bins_end)
{
    size_t arc_bytes = gmon_arc_bytes(gmon->form), span = arc_bytes > LINE_BYTES ? 2 : 1;
    struct placed_arc *arcs = NEW_ARRAY(struct placed_arc, payload->lines.count);
    size_t count = 0, first_start = gmon->histograms.count ? bins_end : bins_start;
    for (size_t i = 0; i + span <= payload->lines.count; i++) {
        size_t start = payload->lines.items[i].offset, size = payload_line_size(payload, i);
        if (start >= first_start && size == MIN(arc_bytes, LINE_BYTES) &&
            (span == 1 || size + payload_line_size(payload, i + 1) == arc_bytes) &&
            !payload_has_hole(payload, start, start + arc_bytes))
            arcs[count++] =
                (struct placed_arc){gmon_arc_at(payload->bytes.items + start, gmon->form), start};
    }
    /* Where the bins' own last line has that shape, it is the first found. */
    bool skip = count > 0 && gmon->histograms.count == 0 &&
                (bins_end - bins_start) % LINE_BYTES == arc_bytes % LINE_BYTES;
    payload_check_arcs(payload, reading, gmon, arcs + skip, count - skip);
    free(arcs);
}

static struct error *finish_dump(struct encoded_file *file, bool closed)
{
    struct payload *payload = &file->payload;
    struct reading *reading = file->reading;
    struct error *error = NULL;
    if (reading_next_dump(reading)) {
        if (!closed)
            NOTE_DAMAGE(file, "the dump has no closing line; it was cut off");
        if (!closed && payload->lines.count > 0 &&
            payload->holes.count == 0) /* maybe in mid-line */
            payload->bytes.count = payload->lines.items[--payload->lines.count].offset;
        if (payload->bytes.count == 0)
            NOTE_DAMAGE(file, "a dump ends here whose start is missing");
        struct gmon gmon;
        payload_parse(payload, reading, &gmon);
        if (gmon.histograms.count == 1) {
            size_t start = gmon.histograms.items[0].offset;
            size_t end = start + gmon.histograms.items[0].size;
            check_lines(payload, reading, &gmon, start, end);
            if (!payload->damage && gmon_histogram_ends_in_arcs(&gmon, 1))
                PAYLOAD_DAMAGE(payload, reading, payload_line_at(payload, end - 1),
                               "the histogram ends with an arc; its last line was probably lost");
            if ((closed && payload->bytes.count < end) || gmon_histogram_ends_in_arcs(&gmon, 1))
                gmon.histograms.count = 0;
            find_arcs(payload, reading, &gmon, start, end);
        }
        error = payload_finish(payload, reading, &gmon);
    }
    payload_clear(payload);
    return error;
}

static struct error *read_log(struct reading *reading)
{
    struct encoded_file file = {.reading = reading};
    struct error *error = NULL;
    bool open = false;
    for (struct line line;
         !error && !file.payload.too_large && lines_next(&reading->lines, &line);) {
        if (claims_line(line)) {
            if (open || closes(line))
                error = finish_dump(&file, closes(line));
            open = opens(line);
        } else if (reading_hands_over(reading, line)) {
            break;
        } else if (open && (file.payload.bytes.count > 0 || (hex_encoding.start(&file, line) &&
                                                             file.hex.line_bytes == LINE_BYTES))) {
            if (!hex_encoding.take(&file, line))
                NOTE_DAMAGE(&file, "the header comes again; a line was probably doubled");
        }
    }
    if (!error && open)
        error = finish_dump(&file, false);
    payload_deinit(&file.payload);
    return error;
}

const struct envelope nuclei_console_envelope = {"Nuclei SDK log", .claims_line = claims_line,
                                                 .read = read_log, .may_lose_arcs = true};
