#include "nios-gprof/program/instructions.h"

#include "nios-gprof/base/sort.h"

enum { LONGEST_INSTRUCTION = 16 };

struct instruction_array {
    struct instruction *items;
    size_t count, capacity;
};

struct instruction_index {
    const struct image *image;
    struct instruction_array *extents; /* each has NULL items until it is decoded */
    struct instruction_array decoded;
    struct code_spans spans;
};

struct instruction_index *instruction_index_create(const struct image *image)
{
    struct instruction_index *index = NEW_ZEROED(struct instruction_index, 1);
    index->image = image;
    index->extents = NEW_ZEROED(struct instruction_array, image->extent_count);
    return index;
}

void instruction_index_destroy(struct instruction_index *index)
{
    if (!index)
        return;
    for (uint32_t i = 0; i < index->image->extent_count; i++)
        free(index->extents[i].items);
    free(index->extents);
    free(index->decoded.items);
    free(index->spans.items);
    free(index);
}

static void append(void *context, const struct instruction *instruction)
{
    struct instruction_array *array = context;
    *ARRAY_PUSH(array) = *instruction;
}

struct instructions instructions_between(struct instruction_index *index, uint64_t start,
                                         uint64_t end)
{
    const struct image *image = index->image;
    struct code code = image_code(image, start, end, &index->spans);
    index->decoded.count = 0;
    if (image->isa)
        isa_list_instructions(image->isa, &code,
                              &(struct instruction_sink){&index->decoded, append});
    return (struct instructions){index->decoded.items, index->decoded.count};
}

struct instructions instructions_of_extent(struct instruction_index *index, uint32_t extent)
{
    struct instruction_array *kept = &index->extents[extent];
    if (!kept->items) {
        const struct extent *bounds = &index->image->extents[extent];
        struct instructions decoded = instructions_between(index, bounds->start, bounds->end);
        kept->items = NEW_ARRAY(struct instruction, decoded.count);
        for (; kept->count < decoded.count; kept->count++)
            kept->items[kept->count] = decoded.items[kept->count];
    }
    return (struct instructions){kept->items, kept->count};
}

/* With what leads up to it, since an earlier instruction may give it a condition. */
static struct instructions nameless_around(struct instruction_index *index, uint64_t address)
{
    const struct section *section = image_section_at(index->image, address);
    uint64_t lead = section ? MIN(address - section->address, LONGEST_INSTRUCTION) : 0;
    return instructions_between(index, address - lead, address + LONGEST_INSTRUCTION);
}

bool instruction_at(struct instruction_index *index, uint64_t address,
                    struct instruction *instruction)
{
    uint32_t extent = image_extent_at(index->image, address);
    struct instructions list = extent != NO_INDEX ? instructions_of_extent(index, extent)
                                                  : nameless_around(index, address);
    size_t at = LOWER_BOUND(list.items, list.count, address, address);
    if (at >= list.count || list.items[at].address != address) {
        list = instructions_between(index, address, address + LONGEST_INSTRUCTION);
        at = 0;
    }
    if (at == list.count || list.items[at].address != address)
        return false;
    *instruction = list.items[at];
    return true;
}

static bool returns_to(const struct instruction *instruction, uint64_t address)
{
    return instruction->control == CONTROL_CALL && instruction_end(instruction) == address;
}

bool instruction_call_before(struct instruction_index *index, uint64_t return_address,
                             struct instruction *call)
{
    uint32_t extent = image_extent_at(index->image, return_address - 1);
    if (extent == NO_INDEX) {
        for (uint64_t back = 2; back <= LONGEST_INSTRUCTION / 2; back++)
            if (instruction_at(index, return_address - back, call) &&
                returns_to(call, return_address))
                return true;
        return false;
    }
    /* The last instruction may be a delay slot, which may have a prefix. */
    struct instructions list = instructions_of_extent(index, extent);
    size_t after = LOWER_BOUND(list.items, list.count, address, return_address);
    for (size_t back = 1; back <= MIN(after, 3); back++)
        if (returns_to(&list.items[after - back], return_address)) {
            *call = list.items[after - back];
            return true;
        }
    return false;
}
