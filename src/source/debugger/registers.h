/* The halted core's registers, wherever its server keeps them. */
#ifndef NIOS_GPROF_DEBUGGER_REGISTERS_H
#define NIOS_GPROF_DEBUGGER_REGISTERS_H

#include "nios-gprof/program/unwind.h"
#include "src/source/debugger/remote.h"

struct remote_register {
    uint32_t number;
    uint32_t offset, bytes; /* in the reply to `g`, if that is long enough; no bytes if absent */
};

struct register_layout {
    struct remote_register general[MAX_REGISTERS], pc;
    struct remote_register status, cause, resume, task_stack; /* see struct exception_model */
};

/* From the server's description, or else in GDB's usual order. The image has a register map. */
void register_layout_read(struct register_layout *layout, struct remote *remote,
                          const struct image *image);
/* In one round trip. False, with a failure, if there is no PC. */
bool registers_read(const struct register_layout *layout, struct remote *remote,
                    const struct image *image, struct core_state *core);
bool register_read(struct remote_register place, struct remote *remote, const struct image *image,
                   uint64_t *value);

#endif
