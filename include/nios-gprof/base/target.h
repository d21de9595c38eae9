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

#endif
