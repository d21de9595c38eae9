/* Real-time kernels: where each keeps the running task and its name. */
#ifndef NIOS_GPROF_KERNEL_H
#define NIOS_GPROF_KERNEL_H

#include "nios-gprof/program/image.h"

enum { MOST_TASK_NAME_BYTES = 64 };

/* An image's kernel. A build's configuration moves the members, so the offsets are DWARF's. */
struct kernel_layout {
    const char *name;         /* NULL if the image has none whose tasks can be named */
    uint64_t current_address; /* of the pointer to the running task's control block */
    uint64_t name_offset, name_bytes;
    bool name_is_pointer;
    bool start_becomes_task; /* the code that ran from reset goes on as one of the tasks */
};

struct kernel_layout kernel_find(const struct image *image);

struct kernel_reader {
    void *context;
    bool (*read)(void *context, uint64_t address, uint8_t *bytes, size_t size);
};

/* Printable, for the caller to free. NULL if no task is running, or it has no name. */
char *kernel_running_task(const struct kernel_layout *kernel, const struct target *target,
                          const struct kernel_reader *memory);

/* Whether a kernel starts its tasks in this function, which then calls the task's own. */
bool kernel_wraps_tasks_in(const char *symbol);

#endif
