/* Where paths meet with two addresses of data in a register, it is tried as a cursor. It stays one
   only if each path brings the first address, or the cursor itself plus a constant. */
#include "src/program/frames/cursors.h"

static bool holds_data_address(const struct function_code *code, struct machine_state *state,
                               unsigned number, uint64_t *address)
{
    const struct image *image = code->callees->image;
    uint64_t slack = code->machine.map->bytes; /* it may start a word before or after its table */
    if (!state_constant(&code->machine, state, number, address) || *address > UINT32_MAX)
        return false;
    return (image_section_at(image, *address + slack) ||
            image_section_at(image, *address - slack)) &&
           image_function_entered_at(image, isa_code_address(image->isa, *address, *address)) ==
               NO_INDEX;
}

bool cursors_arrive(struct function_code *code, uint32_t at, struct machine_state *arriving,
                    struct machine_state *met)
{
    uint64_t *cursors = &code->positions.items[at].cursors, before = *cursors;
    for (unsigned i = 0; i < code->machine.map->count; i++) {
        uint64_t loop = (uint64_t)at * MAX_REGISTERS + i, address, other;
        struct value value = state_get(arriving, i);
        bool is_address = holds_data_address(code, arriving, i, &address);
        if (!(before & REGISTER(i))) {
            if (met && is_address && holds_data_address(code, met, i, &other) && address != other)
                *cursors |= REGISTER(i);
        } else if (is_address) {
            state_set(arriving, i, (struct value){loop << 32 | address, VALUE_CURSOR});
        } else if (met && value.kind == VALUE_CURSOR && value.number >> 32 == loop) {
            state_set(arriving, i, state_get(met, i));
        }
    }
    return *cursors != before;
}
