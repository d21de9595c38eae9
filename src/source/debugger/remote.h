/* The target behind a GDB server: halting, resuming, reading, and leaving it running. Nothing here
   can reset it. Failures are the connection's. */
#ifndef NIOS_GPROF_DEBUGGER_REMOTE_H
#define NIOS_GPROF_DEBUGGER_REMOTE_H

#include "src/source/debugger/connection.h"

enum target_state { TARGET_HALTED, TARGET_RUNNING, TARGET_EXITED };

struct remote {
    struct connection connection;
    enum target_state state;
    struct stop_reply stop; /* the last one */
    bool saw_reset;         /* the server's log spoke of one */
    bool describes_registers;

    /* Private. */
    size_t most_read_bytes;
    bool has_answered, saw_system_call, offers_non_stop, is_non_stop, was_scanned;
};

/* Over the connection, once that is open. Most servers halt the core. */
void remote_attach(struct remote *remote);
/* Takes any failure off the connection, for a last try at putting something right. */
MUST_CHECK struct error *remote_recover(struct remote *remote);
/* Leaves the core running, after a failure too, and returns the first failure. */
MUST_CHECK struct error *remote_leave(struct remote *remote, struct notices *notices);

/* The reply to the request that was just sent, valid until the next; "" after a failure. */
const char *remote_reply(struct remote *remote);

void remote_resume(struct remote *remote);
/* Resumes so that memory can be read meanwhile, on a server that is able to. */
void remote_resume_for_reading(struct remote *remote);
/* Lets the core run until the deadline, unless it stops by itself. */
void remote_wait(struct remote *remote, double deadline);
void remote_halt(struct remote *remote);

/* False if the server cannot. */
bool remote_read(struct remote *remote, uint64_t address, uint8_t *bytes, size_t size);
bool remote_read_word(struct remote *remote, uint64_t address, bool big_endian, uint32_t *word);
bool remote_write_word(struct remote *remote, uint64_t address, bool big_endian, uint32_t word);

#endif
