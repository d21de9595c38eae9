/* No symbol marks the vector table under every toolchain, so it is known by its shape. */
#include "nios-gprof/program/vectors.h"

#include "nios-gprof/base/text.h"

enum { VECTOR_BYTES = 4, MOST_JUMPS = 256 };

static bool read_vector(const struct image *image, uint64_t table, uint32_t index, uint64_t *value)
{
    /* By address, since Rust's run-time gives the parts of the table a section each. */
    return image_word_at(image, table + (uint64_t)index * VECTOR_BYTES, VECTOR_BYTES, value);
}

static bool points_to_code(const struct image *image, uint64_t vector)
{
    return (vector & 1) && image_extent_at(image, vector - 1) != NO_INDEX;
}

/* 0 if there is no table at `address`. */
static uint32_t count_vectors(const struct image *image, uint64_t address)
{
    const struct exception_model *model = image->isa->exceptions;
    uint64_t stack, vector;
    if (!read_vector(image, address, 0, &stack) || stack == 0 || stack % VECTOR_BYTES != 0 ||
        !read_vector(image, address, VECTOR_RESET, &vector) || !points_to_code(image, vector))
        return 0;
    uint32_t count = VECTOR_RESET + 1;
    for (uint32_t i = count; i < model->max_vectors && read_vector(image, address, i, &vector);
         i++) {
        if (image_function_entered_at(image, address + (uint64_t)i * VECTOR_BYTES) != NO_INDEX)
            break;
        if (points_to_code(image, vector))
            count = i + 1;
        else if (vector != 0 && !(i < model->first_interrupt && (model->reserved_vectors >> i & 1)))
            break;
    }
    return count;
}

struct jumps {
    uint64_t targets[MOST_JUMPS];
    uint32_t count;
    bool has_ended;
};

/* A linker that shortens a jump leaves padding in its slot. */
static void add_jump(void *context, const struct instruction *instruction)
{
    struct jumps *jumps = context;
    bool is_jump = instruction->control == CONTROL_JUMP && !instruction->is_indirect;
    jumps->has_ended |= is_jump ? jumps->count == MOST_JUMPS : !instruction->may_be_padding;
    if (is_jump && !jumps->has_ended)
        jumps->targets[jumps->count++] = instruction->target;
}

static struct jumps read_jumps(const struct image *image, uint64_t address)
{
    struct jumps jumps = {0};
    struct code_spans spans = {0};
    uint32_t extent = image_extent_at(image, address);
    uint64_t end = extent == NO_INDEX ? address : image->extents[extent].end;
    struct code code =
        image_code(image, address, MIN(end, address + (uint64_t)MOST_JUMPS * VECTOR_BYTES), &spans);
    isa_list_instructions(image->isa, &code, &(struct instruction_sink){&jumps, add_jump});
    free(spans.items);
    return jumps;
}

struct vector_table vector_table_find(const struct image *image)
{
    struct vector_table best = {0};
    const struct exception_model *model = image->isa ? image->isa->exceptions : NULL;
    if (model && model->jump_vectors_symbol &&
        image_symbol_value(image, model->jump_vectors_symbol, &best.address)) {
        uint32_t count = read_jumps(image, best.address).count;
        best.count = count ? VECTOR_RESET + count : 0;
        best.is_code = count > 0;
    }
    if (!model || model->max_vectors == 0)
        return best;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        /* A boot loader's header may come first. */
        for (uint64_t offset = 0; section->bytes && offset < section->size;
             offset +=
             model->vector_alignment - (section->address + offset) % model->vector_alignment) {
            uint64_t address = section->address + offset;
            uint32_t count = count_vectors(image, address);
            if (count > best.count && (offset == 0 || count >= model->first_interrupt) &&
                best.count < model->first_interrupt)
                best = (struct vector_table){.address = address, .count = count};
        }
    }
    if (best.count > 0)
        read_vector(image, best.address, 0, &best.initial_stack);
    return best;
}

bool vector_handler(const struct image *image, const struct vector_table *table, uint32_t exception,
                    uint64_t *entry)
{
    uint64_t vector;
    if (exception == 0 || exception >= table->count)
        return false;
    if (table->is_code) {
        *entry = read_jumps(image, table->address).targets[exception - VECTOR_RESET];
        return true;
    }
    if (!read_vector(image, table->address, exception, &vector) || !points_to_code(image, vector))
        return false;
    *entry = vector - 1;
    return true;
}

char *vector_name(const struct image *image, const struct vector_table *table, uint32_t exception)
{
    uint64_t entry, other;
    if (!vector_handler(image, table, exception, &entry))
        return text_format("exception %u", exception);
    const char *name = image_name(image, image_function_at(image, entry));
    for (uint32_t i = 0; i < table->count; i++)
        if (i != exception && vector_handler(image, table, i, &other) && other == entry)
            return text_format("%s %u", name, exception);
    return text_copy(name);
}
