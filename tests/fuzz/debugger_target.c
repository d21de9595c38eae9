/* The bytes are all that a GDB server says, to a client that samples for as long as they last. */
#include "targets.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/program/kernel.h"
#include "src/source/debugger/memory.h"
#include "src/source/debugger/registers.h"

#include <sys/socket.h>
#include <unistd.h>

static void take_samples(struct remote *remote, const struct image *image)
{
    struct call_index *calls = call_index_create(image);
    struct unwinder *unwinder = unwinder_create(image, calls);
    struct kernel_layout kernel = kernel_find(image);
    struct remote_memory memory = {.remote = remote, .image = image};
    struct register_layout layout;
    struct core_state core;
    register_layout_read(&layout, remote, image);
    while (!remote->connection.error) {
        remote_resume(remote);
        remote_halt(remote);
        if (!registers_read(&layout, remote, image, &core))
            break;
        remote_memory_use_stack(
            &memory, core.registers[image->isa->registers(&image->target)->stack_pointer]);
        unwind(unwinder, &core, &(struct target_reader){&memory, remote_memory_read_stack});
        unwind_interrupted(unwinder, 0, &(struct target_reader){&memory, remote_memory_read_word},
                           &core.pc);
        free(kernel_running_task(&kernel, &image->target,
                                 &(struct kernel_reader){&memory, remote_memory_read}));
    }
    remote_memory_deinit(&memory);
    unwinder_destroy(unwinder);
    call_index_destroy(calls);
}

/* Few mutations would get past the checksums, so those written as "zz" are put right. */
static void mend_checksums(char *text, size_t size)
{
    uint8_t sum = 0;
    for (size_t i = 0; i + 3 < size; i++) {
        if (memcmp(text + i, "#zz", 3) == 0) {
            char after = text[i + 3];
            hex_encode(&sum, 1, text + i + 1);
            text[i + 3] = after;
        }
        sum = text[i] == '$' ? 0 : sum + text[i];
    }
}

void fuzz_debugger(const uint8_t *bytes, size_t size)
{
    struct image *image;
    int sockets[2];
    char *path = text_format("%s/debugger/board.elf", getenv("TESTDATA"));
    char *text = memcpy(NEW_ARRAY(char, size), bytes, size);
    mend_checksums(text, size);
    if (image_create(&image, path, &(struct image_options){0}) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) != 0 ||
        write(sockets[1], text, size) < 0)
        abort();
    shutdown(sockets[1], SHUT_WR);

    struct remote remote = {
        .connection = {"fuzz", .acknowledges = true, .timeout = 1, .socket = sockets[0]}};
    struct notices notices = {0};
    remote_attach(&remote);
    take_samples(&remote, image);
    error_destroy(remote_leave(&remote, &notices));
    notices_deinit(&notices);
    close(sockets[1]);
    image_destroy(image);
    free(text);
    free(path);
}
