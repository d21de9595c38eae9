#include "nios-gprof/program/kernel.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/text.h"
#include "src/program/dwarf/types.h"

/* To support a kernel, add a row. Members are written as the structure's tag and a path. */
struct kernel {
    const char *name;
    const char *variable; /* the pointer to the running task, or what holds it */
    const char *task_name;
    const char *wrappers[2];
    const char *current;    /* the pointer's place in the variable, or NULL */
    const char *many_cores; /* a variable that only a build for several cores has, or NULL */
    bool start_becomes_task;
};

static const struct kernel kernels[] = {
    {"FreeRTOS", "pxCurrentTCB", "tskTaskControlBlock.pcTaskName",
     .wrappers = {"vPortTaskWrapper"}},
    {"FreeRTOS", "pxCurrentTCBs", "tskTaskControlBlock.pcTaskName", .wrappers = {NULL}},
    {"Zephyr", "_kernel", "k_thread.name", .wrappers = {"z_thread_entry"},
     .current = "z_kernel.cpus.current"},
    {"ThreadX", "_tx_thread_current_ptr", "TX_THREAD_STRUCT.tx_thread_name",
     .wrappers = {"_tx_thread_shell_entry"}},
    {"uC/OS-II", "OSTCBCur", "os_tcb.OSTCBTaskName", .wrappers = {"OSStartTsk"}},
    {"NuttX", "g_readytorun", "tcb_s.name", .wrappers = {"nxtask_start", "pthread_start"},
     .current = "dq_queue_s.head", .many_cores = "g_assignedtasks", .start_becomes_task = true},
};

/* With several cores, nothing says which of them the server shows. */
static bool find_current(const struct image *image, const struct kernel *kernel, uint64_t *address)
{
    struct data_object variable, other;
    if (!image_object_named(image, kernel->variable, &variable) ||
        (kernel->many_cores && image_object_named(image, kernel->many_cores, &other)))
        return false;
    struct member current = {.size = variable.size};
    if (kernel->current && !dwarf_find_member(image, kernel->current, &current))
        return false;
    *address = variable.address + current.offset;
    return current.size <= image->target.pointer_bytes;
}

struct kernel_layout kernel_find(const struct image *image)
{
    for (const struct kernel *kernel = kernels; kernel < kernels + COUNT_OF(kernels); kernel++) {
        uint64_t current;
        struct member name;
        if (find_current(image, kernel, &current) &&
            dwarf_find_member(image, kernel->task_name, &name))
            return (struct kernel_layout){kernel->name,    current,
                                          name.offset,     name.size,
                                          name.is_pointer, kernel->start_becomes_task};
    }
    return (struct kernel_layout){0};
}

static bool follow_pointer(const struct target *target, const struct kernel_reader *memory,
                           uint64_t *address)
{
    uint8_t bytes[sizeof *address];
    if (!memory->read(memory->context, *address, bytes, target->pointer_bytes))
        return false;
    *address = load_uint(bytes, target->pointer_bytes, target->big_endian);
    return *address != 0;
}

/* A piece at a time, so as not to read past the end of the memory that holds the name. */
static bool read_string(const struct kernel_reader *memory, uint64_t address, char *text)
{
    for (size_t done = 0, size; done < MOST_TASK_NAME_BYTES && strlen(text) == done; done += size) {
        size = MIN(MOST_TASK_NAME_BYTES - (address + done) % MOST_TASK_NAME_BYTES,
                   MOST_TASK_NAME_BYTES - done);
        if (!memory->read(memory->context, address + done, (uint8_t *)text + done, size))
            return false;
    }
    return true;
}

char *kernel_running_task(const struct kernel_layout *kernel, const struct target *target,
                          const struct kernel_reader *memory)
{
    char name[MOST_TASK_NAME_BYTES + 1] = "";
    uint64_t address = kernel->current_address;
    if (!kernel->name || !follow_pointer(target, memory, &address))
        return NULL;
    address += kernel->name_offset;
    bool was_read =
        kernel->name_is_pointer
            ? follow_pointer(target, memory, &address) && read_string(memory, address, name)
            : memory->read(memory->context, address, (uint8_t *)name,
                           MIN(kernel->name_bytes, MOST_TASK_NAME_BYTES));
    /* Until they are given one, kernels put these for a name. */
    bool is_named = was_read && *name && strcmp(name, "?") != 0 && strcmp(name, "<noname>") != 0;
    return is_named ? text_printable(name) : NULL;
}

bool kernel_wraps_tasks_in(const char *symbol)
{
    for (const struct kernel *kernel = kernels; kernel < kernels + COUNT_OF(kernels); kernel++)
        for (size_t i = 0; i < COUNT_OF(kernel->wrappers) && kernel->wrappers[i]; i++)
            if (strcmp(symbol, kernel->wrappers[i]) == 0)
                return true;
    return false;
}
