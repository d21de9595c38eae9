/* The machine that an image was built for. */
#ifndef NIOS_GPROF_TARGET_H
#define NIOS_GPROF_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum object_format { OBJECT_ELF, OBJECT_PE, OBJECT_OTHER };

struct target {
    enum object_format format;
    uint16_t machine; /* ELF e_machine; for other formats the equivalent, or 0 */
    uint32_t flags;   /* ELF e_flags */
    uint8_t os_abi;   /* ELF EI_OSABI */
    uint8_t pointer_bytes;
    bool big_endian; /* of data */
    /* The section of the processor's build attributes, if any. It belongs to the image. */
    const uint8_t *attributes;
    size_t attributes_size;
};

/* Addresses wrap at this. A pointer of 16 bits does not reach all of its machine's code. */
static inline uint64_t target_address_mask(const struct target *target)
{
    return target->pointer_bytes == 8 ? UINT64_MAX : UINT32_MAX;
}

#endif
