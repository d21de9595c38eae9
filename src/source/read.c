#include "nios-gprof/source/source.h"

#include "src/source/envelope.h"

struct error *recording_read(struct recording *recording, const char *path,
                             const struct read_options *options, struct notices *notices)
{
    struct input input;
    struct error *error = input_open(&input, path, MAX_FILE_BYTES);
    if (error)
        return error;
    error = recording_read_among(recording, &input, all_envelopes, options, notices);
    input_close(&input);
    return error;
}
