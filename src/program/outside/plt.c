#include "src/program/outside/plt.h"

#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

enum { LONGEST_STUB = 48, SHORTEST_STEP = 4, WIDEST_ALIGNMENT = 16 };

static void keep_site(void *context, const struct call_site *site)
{
    *(struct call_site *)context = *site;
}

static const char *bound_name(const struct image_state *state, uint64_t address)
{
    size_t index = LOWER_BOUND(state->bound.items, state->bound.count, address, address);
    return index < state->bound.count && state->bound.items[index].address == address
               ? state->bound.items[index].name
               : NULL;
}

/* Stubs differ with the machine and the linker, but each ends in a jump to its function. Adds the
   one at `start`, if there is one, and leaves in `*next` where to look on. It has no size, so it
   takes in the padding or the code for lazy binding that follows it. */
static bool add_stub(struct image *image, uint64_t start, uint64_t limit, uint64_t *next)
{
    struct code_spans spans = {0};
    struct code code = image_code(image, start, start + MIN(LONGEST_STUB, limit - start), &spans);
    struct call_site jump = {.kind = CALL_RETURN};
    code.is_stub = true;
    if (code.span_count > 0 && code.spans[0].address == start)
        isa_find_calls(image->isa, &code, &(struct call_sink){&jump, keep_site});
    free(spans.items);
    *next = jump.return_address > start ? jump.return_address
                                        : start + MIN(SHORTEST_STEP, limit - start);
    const char *name = jump.kind == CALL_TAIL ? bound_name(image->state, jump.target) : NULL;
    if (name)
        symbols_add(image, (struct symbol){
                               .address = start,
                               .name = symbols_keep_name(image, text_format("%s@plt", name)),
                               .file = NO_INDEX,
                               .kind = SYMBOL_FUNCTION,
                               .binding = BINDING_GLOBAL,
                               .flags = FUNCTION_IMPORT | FUNCTION_STUB,
                           });
    return name;
}

static void add_stubs(struct image *image, const struct section *section)
{
    uint64_t limit = section->address + section->size;
    for (uint64_t at = section->address, next; at < limit; at = next) {
        uint64_t padding = -at & (MIN(section->alignment, WIDEST_ALIGNMENT) - 1);
        if (padding == 0 || padding >= limit - at || !add_stub(image, at + padding, limit, &next))
            add_stub(image, at, limit, &next);
    }
}

void plt_add_symbols(struct image *image)
{
    if (!image->isa || image->state->bound.count == 0)
        return;
    SORT_BY(image->state->bound.items, image->state->bound.count, address);
    for (size_t i = 0; i < image->section_count; i++)
        if (image->sections[i].executable && image->sections[i].bytes &&
            text_starts_with(image->sections[i].name, ".plt"))
            add_stubs(image, &image->sections[i]);
}
