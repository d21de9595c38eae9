/* The blocks of a QEMU log. One is listed when it is translated, and each attempt to run it is one
   line. What follows that line may take back all of it or some, so it is counted one line late. */
#ifndef NIOS_GPROF_SOURCE_TRACE_QEMU_BLOCKS_H
#define NIOS_GPROF_SOURCE_TRACE_QEMU_BLOCKS_H

#include "src/source/trace/trace.h"

/* One address may have many, of different lengths, so it is known by its place in the host. */
struct translation {
    uint64_t host, address;
    uint32_t block; /* NO_INDEX if its listing came before the log began */
    uint32_t limit; /* on its instructions, or 0 */
    uint64_t state; /* the processor's own flags */
};

struct qemu_blocks {
    struct trace *trace;
    struct follower *core; /* of the last attempt */
    ARRAY(struct translation) translations;
    struct index_table index;
    ARRAY(uint32_t) listing; /* instructions that await their first attempt */
    bool has_unlisted;

    bool is_pending; /* the last attempt is not yet counted */
    struct translation pending;
    uint64_t rewound_to; /* or NO_ADDRESS */
    uint32_t pending_line;
};

void qemu_blocks_init(struct qemu_blocks *blocks, struct trace *trace);
void qemu_blocks_deinit(struct qemu_blocks *blocks);

/* The index of the translation that a line names. `seen.block` is not used. */
uint32_t qemu_blocks_find(struct qemu_blocks *blocks, struct translation seen);

/* The image has proved to lie `offset` above its addresses. */
void qemu_blocks_relocate(struct qemu_blocks *blocks, uint64_t offset);

/* Counts the pending attempt. `next` is the address that ran after it, or NO_ADDRESS. */
void qemu_blocks_settle(struct qemu_blocks *blocks, uint64_t next);

/* For some processors, a store to a device silently gives up its block, and runs again alone with
   the first of their flags set. */
static inline bool qemu_blocks_is_retry(const struct qemu_blocks *blocks,
                                        const struct translation *next)
{
    return next->state == 1 && blocks->pending.state == 0 && next->block != NO_INDEX &&
           blocks->trace->code.blocks.items[next->block].count == 1;
}

static inline void qemu_blocks_attempt(struct qemu_blocks *blocks, struct follower *core,
                                       uint32_t translation, uint32_t line)
{
    const struct translation *next = &blocks->translations.items[translation];
    blocks->trace->line = blocks->pending_line;
    if (qemu_blocks_is_retry(blocks, next))
        blocks->rewound_to = next->address;
    if (blocks->is_pending && blocks->pending.block != NO_INDEX && blocks->rewound_to == NO_ADDRESS)
        follower_run_block(blocks->core, blocks->pending.block);
    else
        qemu_blocks_settle(blocks, core == blocks->core ? next->address : NO_ADDRESS);
    blocks->core = core;
    blocks->is_pending = true;
    blocks->pending = *next;
    blocks->rewound_to = NO_ADDRESS;
    blocks->pending_line = line;
}

/* Nothing ran of the translation at `host`. */
void qemu_blocks_cancel(struct qemu_blocks *blocks, uint64_t host);
/* An instruction raised an exception, and the rest of its block did not run. */
void qemu_blocks_settle_through(struct qemu_blocks *blocks, uint64_t address);

#endif
