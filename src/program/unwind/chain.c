#include "src/program/unwind/chain.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/kernel.h"

void chain_init(struct chain *chain, const struct image *image, struct call_index *calls,
                struct frame_index *frames)
{
    uint64_t main;
    *chain = (struct chain){
        .address_mask = target_address_mask(&image->target),
        .image = image,
        .calls = calls,
        .instructions = instruction_index_create(image),
        .routes = routes_create(image, calls, frames),
        .main =
            image_symbol_value(image, "main", &main) ? image_function_at(image, main) : NO_INDEX,
    };
    chain->roots = roots_create(image, calls, frames, chain->routes);
}

void chain_deinit(struct chain *chain)
{
    roots_destroy(chain->roots);
    routes_destroy(chain->routes);
    instruction_index_destroy(chain->instructions);
    free(chain->addresses.items);
}

static uint64_t image_address(const struct chain *chain, uint64_t stored, uint64_t near)
{
    return (isa_code_address(chain->image->isa, stored, near) - chain->load_offset) &
           chain->address_mask;
}

static uint64_t address_returned_to(const struct chain *chain, uint64_t stored)
{
    const struct image *image = chain->image;
    unsigned offset = image->isa ? image->isa->registers(&image->target)->return_offset : 0;
    return image_address(chain, stored + offset, chain->address);
}

static void enter_frame(struct chain *chain, uint64_t shown, uint64_t address)
{
    *ARRAY_PUSH(&chain->addresses) = shown;
    chain->address = address;
    chain->end.function = image_function_at(chain->image, address);
    chain->end.has_main |= chain->end.function == chain->main;
    chain->end.link = LINK_UNREAD;
}

void chain_start(struct chain *chain, const struct core_state *core)
{
    chain->addresses.count = 0;
    chain->end = (struct stack_end){.exception = core->exception};
    chain->load_offset = core->load_offset;
    uint64_t pc = image_address(chain, core->pc, core->pc);
    enter_frame(chain, pc, pc);
}

bool chain_is_at_root(struct chain *chain)
{
    return roots_has_no_caller(chain->roots, chain->end.function);
}

/* Adds the functions that left by tail jumps between `callee` and the outermost frame. */
static bool put_back_route(struct chain *chain, uint32_t callee)
{
    const struct image *image = chain->image;
    uint32_t function = chain->end.function;
    struct route route = route_between(chain->routes, callee, function);
    /* A call is listed under the function behind its veneer. */
    if (!route.exists && function != image->unknown)
        return call_index_destination(chain->calls, image->functions[function].address) == callee;
    for (size_t i = 0; i < route.count; i++)
        *ARRAY_PUSH(&chain->addresses) = route.jumps[i];
    return route.exists;
}

static bool enter_caller(struct chain *chain, const struct static_call *call)
{
    /* A pointer may come from outside the image, as from a boot loader's table. */
    if (!call || (!put_back_route(chain, call->callee) &&
                  !route_between(chain->routes, call->callee, chain->image->indirect_child).exists))
        return false;
    enter_frame(chain, call->address, call->return_address - 1);
    return true;
}

const struct static_call *chain_call_before(const struct chain *chain, uint64_t return_address)
{
    uint64_t address = address_returned_to(chain, return_address);
    const struct static_call *call = call_index_last_up_to(chain->calls, address - 1);
    return call && call->return_address == address && !call_is_tail(call) ? call : NULL;
}

bool chain_follow(struct chain *chain, uint64_t return_address)
{
    const struct image *image = chain->image;
    uint64_t address = address_returned_to(chain, return_address);
    chain->last_link = return_address;
    if (return_address == 0 || return_address == chain->address_mask)
        chain->end.link = LINK_EMPTY;
    else if (isa_is_exception_return(image->isa, return_address))
        chain->end.link = LINK_EXCEPTION;
    else if (enter_caller(chain, chain_call_before(chain, return_address)))
        return true;
    else
        chain->end.link =
            image_function_entered_at(image, address) == NO_INDEX ? LINK_WRONG : LINK_PLANTED;
    return false;
}

bool chain_follow_only_call(struct chain *chain)
{
    struct origin origin = route_origin(chain->routes, chain->end.function);
    return origin.call_count == 1 && !origin.by_pointer && enter_caller(chain, origin.call);
}

const struct instruction *chain_instruction_at(const struct chain *chain, uint64_t address)
{
    uint32_t extent = image_extent_at(chain->image, address);
    if (extent == NO_INDEX)
        return NULL;
    struct instructions code = instructions_of_extent(chain->instructions, extent);
    size_t after = LOWER_BOUND(code.items, code.count, address, address + 1);
    const struct instruction *last = after > 0 ? &code.items[after - 1] : NULL;
    return last && address - last->address < last->size ? last : NULL;
}

struct call_stack chain_finish(struct chain *chain)
{
    const struct image *image = chain->image;
    struct root root = root_of(chain->roots, chain->end);
    put_back_route(chain, root.function);
    uint64_t *addresses = chain->addresses.items;
    struct call_stack stack = {addresses, chain->addresses.count, root.kind,
                               .entry = image->functions[root.function].address};
    if (stack.depth > 1 && kernel_wraps_tasks_in(image->functions[root.function].symbol))
        stack.entry =
            image->functions[image_function_at(image, addresses[stack.depth - 2])].address;

    /* A core that is woken shows the instruction after the one that it waited in. */
    const struct instruction *before = chain_instruction_at(chain, addresses[0] - 1);
    stack.is_asleep =
        before && before->sleeps &&
        image_extent_at(image, before->address) == image_extent_at(image, addresses[0]);
    if (stack.is_asleep)
        addresses[0] = before->address;
    return stack;
}
