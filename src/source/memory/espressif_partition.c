/* The flash partition to which Espressif's gprof component saves: the file's length, 12 reserved
   bytes, the gmon file, and erased flash. */
#include "nios-gprof/base/bytes.h"
#include "src/source/gmon/add.h"

#include <inttypes.h>

enum { PARTITION_HEADER_BYTES = 16 };

static bool claims_partition(const struct reading *reading)
{
    const struct input *input = reading->input;
    return input->size >= PARTITION_HEADER_BYTES + 8 &&
           memcmp(input->bytes + PARTITION_HEADER_BYTES, "gmon\1\0\0", 8) == 0;
}

static struct error *read_partition(struct reading *reading)
{
    const struct input *input = reading->input;
    uint64_t length = load_uint(input->bytes, 4, false);
    size_t present = input->size - PARTITION_HEADER_BYTES;
    struct error *error = NULL;
    if (length == UINT32_MAX)
        error = error_create("%s: at byte 0: the partition has no length; esp_gprof_save did not "
                             "finish",
                             input->name);
    else if (length > present)
        error = error_create("%s: at byte %zu: the partition is %" PRIu64 " bytes short",
                             input->name, input->size, length - present);
    if (error)
        error = reading_damage(reading, error);
    return error ? error : gmon_file_read(reading, PARTITION_HEADER_BYTES, MIN(length, present));
}

const struct envelope espressif_partition_envelope = {"ESP-IDF partition", claims_partition,
                                                      .read = read_partition};
