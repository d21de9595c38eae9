#include "src/source/debugger/memory.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"

enum {
    /* No memory is smaller or less aligned, so a block that holds a stack slot holds no device. */
    BLOCK_BYTES = 256,
    /* An image does not list its heap and stacks, but they lie in the regions of its sections. */
    REGION_BITS = 28,
    MOST_STACK_BYTES = 1 << 20,
};

void remote_memory_deinit(struct remote_memory *memory)
{
    free(memory->used_blocks.items);
}

static bool is_memory(const struct remote_memory *memory, uint64_t address)
{
    const struct image *image = memory->image;
    const struct exception_model *model = image->isa->exceptions;
    if (model && model->is_device && memory->initial_stack && model->is_device(address))
        return false;
    uint64_t region = address >> REGION_BITS;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        if (region >= section->address >> REGION_BITS &&
            region <= (section->address + section->size) >> REGION_BITS)
            return true;
    }
    return memory->initial_stack && region == (memory->initial_stack - 1) >> REGION_BITS;
}

void remote_memory_use_stack(struct remote_memory *memory, uint64_t stack_pointer)
{
    uint64_t region_end = (stack_pointer | ((UINT64_C(1) << REGION_BITS) - 1)) + 1;
    memory->stack_start = stack_pointer;
    memory->stack_end =
        is_memory(memory, stack_pointer) ? MIN(stack_pointer + MOST_STACK_BYTES, region_end) : 0;
    if (stack_pointer <= memory->initial_stack)
        memory->stack_end = MIN(memory->stack_end, memory->initial_stack);
    memory->window_end = 0;
}

/* Notes the block of `address`, and returns where the run of such blocks ends. */
static uint64_t end_of_used_blocks(struct remote_memory *memory, uint64_t address)
{
    uint64_t block = address / BLOCK_BYTES;
    size_t count = memory->used_blocks.count;
    size_t place = count_below_key(memory->used_blocks.items, count, sizeof block, 0, block);
    if (place == count || memory->used_blocks.items[place] != block) {
        count++;
        ARRAY_RESERVE(&memory->used_blocks, count);
        uint64_t *slot = &memory->used_blocks.items[place];
        memmove(slot + 1, slot, (memory->used_blocks.count++ - place) * sizeof block);
        *slot = block;
    }
    /* What lies between two stack slots that are this near is stack too. */
    const uint64_t *blocks = memory->used_blocks.items;
    while (place + 1 < count && blocks[place + 1] - block < MOST_WINDOW_BYTES / BLOCK_BYTES)
        place++;
    return (blocks[place] + 1) * BLOCK_BYTES;
}

static bool fill_window(struct remote_memory *memory, uint64_t start, uint64_t end)
{
    bool was_read = remote_read(memory->remote, start, memory->window, end - start);
    memory->window_start = start;
    memory->window_end = was_read ? end : 0;
    return was_read;
}

bool remote_memory_read_stack(void *context, uint64_t address, unsigned width, uint64_t *value)
{
    struct remote_memory *memory = context;
    if (address < memory->stack_start || address >= memory->stack_end || address % width != 0 ||
        memory->stack_end - address < width)
        return false;
    if (address < memory->window_start || address + width > memory->window_end) {
        /* A frame's other saved registers lie just below its return address. */
        uint64_t start = MAX(address / BLOCK_BYTES * BLOCK_BYTES, memory->stack_start);
        uint64_t end = end_of_used_blocks(memory, address);
        if (!fill_window(memory, start, MIN(end, memory->stack_end)) &&
            !fill_window(memory, address, address + width))
            return false;
    }
    *value = load_uint(memory->window + (address - memory->window_start), width,
                       memory->image->target.big_endian);
    return true;
}

bool remote_memory_read(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
    struct remote_memory *memory = context;
    const struct section *section = image_section_at(memory->image, address);
    if (section && section->constant && section->bytes) {
        size_t held = MIN(size, section->address + section->size - address);
        memset(bytes, 0, size);
        memcpy(bytes, section->bytes + (address - section->address), held);
        return true;
    }
    return is_memory(memory, address) && is_memory(memory, address + size - 1) &&
           remote_read(memory->remote, address, bytes, size);
}

bool remote_memory_read_word(void *context, uint64_t address, unsigned width, uint64_t *value)
{
    const struct remote_memory *memory = context;
    uint8_t bytes[sizeof *value];
    if (!remote_memory_read(context, address, bytes, width))
        return false;
    *value = load_uint(bytes, width, memory->image->target.big_endian);
    return true;
}
