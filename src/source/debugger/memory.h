/* The halted target's memory, in few round trips, and only where no device can be: reading a
   device's register may take a byte from its queue, or clear its flags. */
#ifndef NIOS_GPROF_DEBUGGER_MEMORY_H
#define NIOS_GPROF_DEBUGGER_MEMORY_H

#include "nios-gprof/program/image.h"
#include "src/source/debugger/remote.h"

enum { MOST_WINDOW_BYTES = 1024 };

struct remote_memory {
    struct remote *remote;
    const struct image *image;
    uint64_t initial_stack; /* or 0 */

    /* Private, and zeroed at first. */
    uint64_t stack_start, stack_end;
    uint64_t window_start, window_end;
    uint8_t window[MOST_WINDOW_BYTES];
    ARRAY(uint64_t) used_blocks; /* those that ever held a word which was asked for, in order */
};

void remote_memory_deinit(struct remote_memory *memory);

/* After each halt. */
void remote_memory_use_stack(struct remote_memory *memory, uint64_t stack_pointer);
/* For a target_reader. Reads ahead, and nothing but the stack. */
bool remote_memory_read_stack(void *memory, uint64_t address, unsigned width, uint64_t *value);
/* For a target_reader that is seldom used. */
bool remote_memory_read_word(void *memory, uint64_t address, unsigned width, uint64_t *value);
/* For a kernel_reader. Takes constants from the image. */
bool remote_memory_read(void *memory, uint64_t address, uint8_t *bytes, size_t size);

#endif
