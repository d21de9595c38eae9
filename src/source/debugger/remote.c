#include "src/source/debugger/remote.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/clock.h"
#include "nios-gprof/base/text.h"

#include <inttypes.h>

enum { DEFAULT_READ_BYTES = 128, LEAST_READ_BYTES = 16, MOST_READ_BYTES = 2048, WORD_BYTES = 4 };
enum { GDB_EPERM = 1 };

#define LEAVING_TIMEOUT_SECONDS 1.0

static double reply_deadline(const struct remote *remote)
{
    return clock_seconds() + remote->connection.timeout;
}

/* Takes a packet of the server's log, or of a monitor command's output. */
static bool take_output(struct remote *remote, const char *packet)
{
    char text[256];
    if (packet[0] != 'O' || packet[1] == 'K')
        return false;
    text[hex_decode(packet + 1, (uint8_t *)text, sizeof text - 1)] = '\0';
    remote->saw_reset |= remote->state == TARGET_RUNNING &&
                         (strstr(text, "reset detected") || strstr(text, "unexpectedly reset"));
    return true;
}

/* A server may pass the firmware's semihosting calls on to its debugger, and wait. We touch no file
   for them: what is written is dropped, and the rest fail. */
static bool take_system_call(struct remote *remote, const char *packet)
{
    if (packet[0] != 'F')
        return false;
    const char *last = strrchr(packet, ',');
    remote->saw_system_call = true;
    if (text_starts_with(packet, "Fwrite,"))
        connection_send(&remote->connection, "F%lx", strtoul(last + 1, NULL, 16));
    else
        connection_send(&remote->connection, "F-1,%x", GDB_EPERM);
    remote->state = TARGET_RUNNING;
    return true;
}

static bool take_stop(struct remote *remote, const char *packet)
{
    struct stop_reply stop = stop_reply_parse(packet);
    if (stop.kind == STOP_NONE)
        return false;
    remote->stop = stop;
    remote->state = stop.kind == STOP_EXIT ? TARGET_EXITED : TARGET_HALTED;
    return true;
}

static const char *await_reply(struct remote *remote, bool *had_output)
{
    double deadline = reply_deadline(remote);
    for (const char *packet; (packet = connection_expect(&remote->connection, deadline));)
        if (take_output(remote, packet))
            *had_output = true;
        else if (!take_stop(remote, packet))
            return packet;
    return "";
}

const char *remote_reply(struct remote *remote)
{
    return await_reply(remote, &(bool){false});
}

static bool is_granted(struct remote *remote, const char *request)
{
    connection_send(&remote->connection, "%s", request);
    return strcmp(remote_reply(remote), "OK") == 0;
}

/* False if another reply comes. */
static bool await_stop(struct remote *remote)
{
    double deadline = reply_deadline(remote);
    for (const char *packet; (packet = connection_expect(&remote->connection, deadline));)
        if (take_system_call(remote, packet))
            connection_send_interrupt(&remote->connection);
        else if (!take_output(remote, packet))
            return take_stop(remote, packet);
    return false;
}

/* Servers say "OK" to commands that they do not know, but only after a complaint. */
static bool run_monitor_command(struct remote *remote, const char *command, bool *had_output)
{
    char digits[MOST_REQUEST_BYTES / 2];
    hex_encode(command, strlen(command), digits);
    connection_send(&remote->connection, "qRcmd,%s", digits);
    return strcmp(await_reply(remote, had_output), "OK") == 0;
}

/* A Black Magic Probe has no target until it has looked for one. */
static void scan_for_target(struct remote *remote)
{
    static const char *const commands[] = {"swd_scan", "swdp_scan", "jtag_scan"};
    for (size_t i = 0; i < COUNT_OF(commands) && !remote->was_scanned; i++)
        remote->was_scanned = run_monitor_command(remote, commands[i], &(bool){false});
    if (remote->was_scanned) {
        connection_send(&remote->connection, "vAttach;1");
        await_stop(remote);
    }
}

static void read_features(struct remote *remote)
{
    connection_send(&remote->connection, "qSupported:swbreak+;hwbreak+");
    const char *features = remote_reply(remote), *size = strstr(features, "PacketSize=");
    remote->has_answered = !remote->connection.error;
    remote->describes_registers = strstr(features, "qXfer:features:read+");
    remote->offers_non_stop = strstr(features, "QNonStop+");
    /* Two digits for a byte; and half of the rest, since some servers count their framing. */
    size_t bytes = size ? strtoul(size + strlen("PacketSize="), NULL, 16) / 4 : DEFAULT_READ_BYTES;
    remote->most_read_bytes = MIN(MAX(bytes, LEAST_READ_BYTES), MOST_READ_BYTES) & -WORD_BYTES;
    if (strstr(features, "QStartNoAckMode+") && is_granted(remote, "QStartNoAckMode"))
        remote->connection.acknowledges = false;
}

void remote_attach(struct remote *remote)
{
    read_features(remote);
    connection_send(&remote->connection, "?");
    bool has_target = await_stop(remote);
    if (remote->state == TARGET_EXITED)
        scan_for_target(remote);
    if (!has_target || remote->state == TARGET_EXITED)
        connection_fail(&remote->connection, "check the probe's cable and the board's power",
                        "the server has no target");
}

void remote_resume(struct remote *remote)
{
    connection_send(&remote->connection, "c");
    /* A busy server that finds our next halt waiting with this gives the core no time at all. */
    connection_await_acceptance(&remote->connection);
    if (!remote->connection.error)
        remote->state = TARGET_RUNNING;
}

void remote_resume_for_reading(struct remote *remote)
{
    remote->is_non_stop = remote->offers_non_stop && is_granted(remote, "QNonStop:1");
    if (remote->is_non_stop && is_granted(remote, "vCont;c"))
        remote->state = TARGET_RUNNING;
    else
        remote_resume(remote);
}

static void refuse_reply(struct remote *remote, const char *action, const char *packet)
{
    char *text = text_printable(packet);
    connection_fail(&remote->connection, NULL,
                    "the server could not %s the core: it said \"%.40s\"", action, text);
    free(text);
}

void remote_wait(struct remote *remote, double deadline)
{
    for (const char *packet; remote->state == TARGET_RUNNING &&
                             (packet = connection_receive(&remote->connection, deadline));) {
        if (!take_output(remote, packet) && !take_stop(remote, packet) &&
            !take_system_call(remote, packet) && strcmp(packet, "OK") != 0)
            refuse_reply(remote, "resume", packet);
        if (clock_seconds() >= deadline)
            break;
    }
}

void remote_halt(struct remote *remote)
{
    if (remote->state != TARGET_RUNNING || remote->connection.error)
        return;
    connection_send_interrupt(&remote->connection);
    if (!await_stop(remote) && !remote->connection.error)
        refuse_reply(remote, "halt", remote->connection.parser.body.items);
    if (remote->state == TARGET_RUNNING)
        remote->state = TARGET_HALTED; /* for all that we know */
}

bool remote_read(struct remote *remote, uint64_t address, uint8_t *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        size_t wanted = MIN(size - done, remote->most_read_bytes);
        connection_send(&remote->connection, "m%" PRIx64 ",%zx", address + done, wanted);
        const char *reply = remote_reply(remote);
        count = hex_decode(reply, bytes + done, wanted);
        if (count == 0 || reply[2 * count] != '\0')
            return false;
    }
    return true;
}

bool remote_read_word(struct remote *remote, uint64_t address, bool big_endian, uint32_t *word)
{
    uint8_t bytes[WORD_BYTES];
    if (!remote_read(remote, address, bytes, sizeof bytes))
        return false;
    *word = (uint32_t)load_uint(bytes, sizeof bytes, big_endian);
    return true;
}

bool remote_write_word(struct remote *remote, uint64_t address, bool big_endian, uint32_t word)
{
    uint8_t bytes[WORD_BYTES];
    char digits[2 * WORD_BYTES + 1];
    store_uint(bytes, sizeof bytes, big_endian, word);
    hex_encode(bytes, sizeof bytes, digits);
    connection_send(&remote->connection, "M%" PRIx64 ",%d:%s", address, WORD_BYTES, digits);
    return strcmp(remote_reply(remote), "OK") == 0;
}

/* Detaching resumes the core under pyOCD and on a Black Magic Probe, which need it to let go.
   Under OpenOCD and probe-rs it does not. Every server goes on with a `c` after we hang up. */
static bool detach_running(struct remote *remote)
{
    bool complained = false;
    if (remote->was_scanned || remote->offers_non_stop ||
        (run_monitor_command(remote, "resume", &complained) && !complained))
        return is_granted(remote, "D");
    return false;
}

struct error *remote_recover(struct remote *remote)
{
    struct connection *connection = &remote->connection;
    struct error *failure = connection->error;
    connection->error = NULL;
    if (failure)
        connection->timeout = LEAVING_TIMEOUT_SECONDS;
    /* A request that the server did not expect may have stopped the core, unseen. */
    if (failure && !remote->is_non_stop)
        remote_halt(remote);
    error_destroy(connection->error);
    connection->error = NULL;
    return failure;
}

static void leave_running(struct remote *remote)
{
    bool must_detach = remote->was_scanned || remote->offers_non_stop;
    if (must_detach && !remote->is_non_stop)
        remote_halt(remote);
    if ((remote->state == TARGET_RUNNING && !must_detach) || detach_running(remote))
        return;
    /* Even a server that seems dead may come round and read this. */
    struct error *failure = remote->connection.error;
    remote->connection.error = NULL;
    remote_resume(remote);
    remote->connection.error = error_first(failure, remote->connection.error);
}

struct error *remote_leave(struct remote *remote, struct notices *notices)
{
    struct error *failure = NULL;
    if (remote->saw_system_call)
        notice_add(notices,
                   "%s: the firmware's semihosting calls were not served; let the server do that, "
                   "as QEMU does with -semihosting-config target=native",
                   remote->connection.address);
    if (remote->connection.socket >= 0 && remote->state != TARGET_EXITED) {
        failure = remote_recover(remote);
        leave_running(remote);
        if (remote->connection.error && remote->has_answered)
            notice_add(notices, "%s: the core may still be halted", remote->connection.address);
    }
    return error_first(failure, connection_close(&remote->connection));
}
