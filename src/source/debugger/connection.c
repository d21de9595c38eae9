#include "src/source/debugger/connection.h"

#include "nios-gprof/base/clock.h"
#include "nios-gprof/base/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_REPEATS = 3, MOST_NOISE = 1024 };

#define WAIT_SLICE_SECONDS 0.1
#define LAST_WAIT_SECONDS 0.5

static const char wrong_port[] =
    "is that the port of a GDB server, and is no other debugger on it?";

void connection_fail(struct connection *connection, const char *hint, const char *format, ...)
{
    if (connection->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *cause = text_format_list(format, arguments);
    va_end(arguments);
    connection->error = error_create("%s: %s", connection->address, cause);
    if (hint)
        connection->error = error_with_hint(connection->error, "%s", hint);
    free(cause);
}

static bool is_ready(int socket, short event, double seconds)
{
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    return ppoll(&(struct pollfd){socket, event, 0}, 1, &time, NULL) > 0;
}

static bool wait_for(struct connection *connection, short event, double deadline)
{
    for (;;) {
        double left = deadline - clock_seconds();
        if (is_ready(connection->socket, event, MAX(MIN(left, WAIT_SLICE_SECONDS), 0)))
            return true;
        if (clock_seconds() >= deadline)
            return false;
        connection->while_waiting(connection->context);
    }
}

/* Returns errno's value. */
static int connect_to(struct connection *connection, const struct addrinfo *peer)
{
    connection->socket = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->socket < 0)
        return errno;
    int failure = connect(connection->socket, peer->ai_addr, peer->ai_addrlen) ? errno : 0;
    if (failure == EINPROGRESS) {
        failure = ETIMEDOUT;
        if (wait_for(connection, POLLOUT, clock_seconds() + connection->timeout))
            getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &failure,
                       &(socklen_t){sizeof failure});
    }
    if (failure) {
        close(connection->socket);
        connection->socket = -1;
    } else {
        setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    return failure;
}

/* As in GDB, the host may be an IPv6 address in brackets, or left out for this machine. */
static struct addrinfo *resolve(struct connection *connection)
{
    const char *address = connection->address, *colon = strrchr(address, ':');
    char *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    if (port < 1 || port > UINT16_MAX || *end) {
        connection_fail(connection, "give the GDB server's address, as in --attach=localhost:3333",
                        "this is not HOST:PORT");
        return NULL;
    }
    int brackets = address[0] == '[' && colon[-1] == ']';
    char *host = text_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo *peers = NULL, wanted = {.ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(*host ? host : NULL, colon + 1, &wanted, &peers);
    if (failure)
        connection_fail(connection, NULL, "cannot find the host: %s", gai_strerror(failure));
    free(host);
    return peers;
}

void connection_open(struct connection *connection)
{
    connection->socket = -1;
    connection->acknowledges = connection->owes_acknowledgement = true;
    struct addrinfo *peers = resolve(connection);
    if (!peers)
        return;
    int failure = 0;
    for (const struct addrinfo *peer = peers; peer && connection->socket < 0; peer = peer->ai_next)
        failure = connect_to(connection, peer);
    freeaddrinfo(peers);
    if (failure)
        connection_fail(connection, "start the GDB server first, and check its port",
                        "cannot connect: %s", strerror(failure));
}

/* An acknowledgement waits for the next request, to travel with it. */
static void transmit(struct connection *connection, const char *text)
{
    char bytes[sizeof connection->request + 1] = "+";
    size_t size = connection->owes_acknowledgement + strlen(text);
    memcpy(bytes + connection->owes_acknowledgement, text, strlen(text) + 1);
    connection->owes_acknowledgement = false;
    if (size > 0 && !connection->error &&
        send(connection->socket, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
        connection_fail(connection, NULL, "the server closed the connection");
}

struct error *connection_close(struct connection *connection)
{
    if (connection->socket >= 0) {
        /* Closing with bytes unread resets the connection, and the server may drop our last. */
        if (connection->owes_acknowledgement)
            send(connection->socket, "+", 1, MSG_NOSIGNAL);
        shutdown(connection->socket, SHUT_WR);
        double deadline = clock_seconds() + LAST_WAIT_SECONDS;
        while (clock_seconds() < deadline &&
               is_ready(connection->socket, POLLIN, WAIT_SLICE_SECONDS) &&
               read(connection->socket, connection->received, sizeof connection->received) > 0)
            continue;
        close(connection->socket);
    }
    free(connection->parser.body.items);
    return connection->error;
}

void connection_send(struct connection *connection, const char *format, ...)
{
    char body[MOST_REQUEST_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(body, sizeof body, format, arguments);
    va_end(arguments);
    uint8_t sum = 0;
    for (const char *byte = body; *byte; byte++)
        sum += *byte;
    snprintf(connection->request, sizeof connection->request, "$%s#%02x", body, sum);
    connection->repeats = 0;
    transmit(connection, connection->request);
}

void connection_send_interrupt(struct connection *connection)
{
    connection->repeats = 0;
    transmit(connection, "\003");
}

static bool fill(struct connection *connection, double deadline)
{
    transmit(connection, "");
    if (connection->error || !wait_for(connection, POLLIN, deadline))
        return false;
    /* Some servers hold back a reply until their acknowledgement of our request is confirmed. */
    if (connection->acknowledges)
        setsockopt(connection->socket, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
    ssize_t size = read(connection->socket, connection->received, sizeof connection->received);
    if (size <= 0)
        connection_fail(connection, NULL, "the server closed the connection");
    connection->received_next = 0;
    connection->received_end = MAX(size, 0);
    return size > 0;
}

void connection_await_acceptance(struct connection *connection)
{
    if (connection->acknowledges && connection->received_next == connection->received_end)
        fill(connection, clock_seconds() + WAIT_SLICE_SECONDS);
}

static void repeat(struct connection *connection, const char *text)
{
    if (connection->acknowledges && connection->repeats++ < MOST_REPEATS)
        transmit(connection, text);
    else
        connection_fail(connection, wrong_port, "the server's replies are garbled");
}

const char *connection_receive(struct connection *connection, double deadline)
{
    struct packet_parser *parser = &connection->parser;
    for (bool is_late = false; !connection->error;) {
        if (connection->received_next == connection->received_end) {
            if (is_late || !fill(connection, deadline))
                break;
            is_late = clock_seconds() >= deadline;
        }
        switch (packet_parse(parser, connection->received[connection->received_next++])) {
        case PACKET_WHOLE:
            if (connection->owes_acknowledgement)
                transmit(connection, "");
            connection->owes_acknowledgement = connection->acknowledges;
            connection->noise = 0;
            return parser->body.items;
        case PACKET_NOTIFICATION:
            if (text_starts_with(parser->body.items, "Stop:"))
                return parser->body.items + strlen("Stop:");
            break;
        case PACKET_DAMAGED:
            repeat(connection, "-");
            break;
        case PACKET_REFUSED:
            if (connection->noise == 0)
                repeat(connection, connection->request);
            break;
        case PACKET_NOISE:
            if (++connection->noise > MOST_NOISE)
                connection_fail(connection, wrong_port, "the server's replies are garbled");
            break;
        default:
            break;
        }
    }
    return NULL;
}

const char *connection_expect(struct connection *connection, double deadline)
{
    const char *packet =
        clock_seconds() < deadline ? connection_receive(connection, deadline) : NULL;
    if (!packet)
        connection_fail(connection, wrong_port,
                        connection->noise ? "the server's replies are garbled"
                                          : "the server does not answer");
    return packet;
}
