/* The socket to a GDB server: requests out, packets in, each within a time limit. */
#ifndef NIOS_GPROF_DEBUGGER_CONNECTION_H
#define NIOS_GPROF_DEBUGGER_CONNECTION_H

#include "nios-gprof/base/error.h"
#include "src/source/debugger/packets.h"

enum { MOST_REQUEST_BYTES = 160 };

/* The first failure is kept in `error`. From then on nothing is sent and nothing arrives, so a
   caller may hold a whole exchange and test once. */
struct connection {
    const char *address; /* HOST:PORT; borrowed */
    struct error *error;
    bool acknowledges; /* until the two sides agree not to */
    double timeout;    /* seconds that a reply may take */

    void (*while_waiting)(void *context); /* every tenth of a second */
    void *context;

    int socket; /* or -1 */

    /* Private. */
    struct packet_parser parser;
    uint8_t received[4096];
    size_t received_next, received_end, noise;
    char request[MOST_REQUEST_BYTES + sizeof "$#00"];
    unsigned repeats;
    bool owes_acknowledgement;
};

/* The caller has set `address`, `timeout`, `while_waiting` and `context`, and zeroed the rest. */
void connection_open(struct connection *connection);
/* Lets what was sent arrive first. Returns the error. */
MUST_CHECK struct error *connection_close(struct connection *connection);

PRINTF_LIKE(2) void connection_send(struct connection *connection, const char *format, ...);
void connection_send_interrupt(struct connection *connection);

/* Waits a little for the server to say that it has our request, where it says such things. */
void connection_await_acceptance(struct connection *connection);
/* The next packet, valid until another is asked for; or NULL if none came before `deadline`, by
   clock_seconds(). A stop notification is given as a stop reply. */
const char *connection_receive(struct connection *connection, double deadline);
/* The same, but its absence is a failure. */
const char *connection_expect(struct connection *connection, double deadline);

/* Keeps the first failure. The message gets the address put before it. */
PRINTF_LIKE(3)
void connection_fail(struct connection *connection, const char *hint, const char *format, ...);

#endif
