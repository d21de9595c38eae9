/* The frame that the code shows comes first: CFI omits what assembly pushes, and some compilers'
   epilogues. CFI serves where the code could not be followed. */
#include "nios-gprof/program/unwind.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/instructions.h"
#include "nios-gprof/program/kernel.h"
#include "src/program/dwarf/cfi.h"
#include "src/program/unwind/roots.h"

enum { MOST_FRAMES = 1 << 14, KEPT_RULES = 1 << 12 };

/* The number itself, or `addend` more than the word at that address. */
struct value {
    uint64_t number;
    int32_t addend;
    uint8_t kind; /* enum location_kind */
};

struct registers {
    struct value values[MAX_REGISTERS];
};

struct kept_rule {
    uint64_t address;
    bool is_kept, exists;
    struct unwind_rule rule;
};

struct unwinder {
    const struct image *image;
    const struct register_map *map; /* or NULL */
    uint64_t address_mask;
    uint32_t main; /* or NO_INDEX */
    struct call_index *calls;
    struct frame_index *frames;
    struct instruction_index *instructions;
    struct cfi *cfi;
    struct routes *routes;
    struct roots *roots;
    struct kept_rule *rules;

    /* Of the stack in hand. */
    const struct target_reader *memory;
    uint64_t load_offset;
    ARRAY(uint64_t) addresses;
    uint64_t address; /* in the outermost frame so far, by which to find its rule */
    struct stack_end end;
    struct registers registers;
    uint64_t exception_return;
};

struct unwinder *unwinder_create(const struct image *image, struct call_index *calls)
{
    struct unwinder *unwinder = NEW_ZEROED(struct unwinder, 1);
    uint64_t main;
    *unwinder = (struct unwinder){
        .image = image,
        .map = image->isa && image->isa->registers ? image->isa->registers(&image->target) : NULL,
        .address_mask = image->target.pointer_bytes == 8 ? UINT64_MAX : UINT32_MAX,
        .main =
            image_symbol_value(image, "main", &main) ? image_function_at(image, main) : NO_INDEX,
        .calls = calls,
        .frames = frame_index_create(image, calls),
        .instructions = instruction_index_create(image),
        .cfi = cfi_create(image),
        .rules = NEW_ZEROED(struct kept_rule, KEPT_RULES),
    };
    unwinder->routes = routes_create(image, calls, unwinder->frames);
    unwinder->roots = roots_create(image, calls, unwinder->frames, unwinder->routes);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    roots_destroy(unwinder->roots);
    routes_destroy(unwinder->routes);
    cfi_destroy(unwinder->cfi);
    instruction_index_destroy(unwinder->instructions);
    frame_index_destroy(unwinder->frames);
    free(unwinder->rules);
    free(unwinder->addresses.items);
    free(unwinder);
}

static bool fetch(const struct unwinder *unwinder, struct value *value)
{
    const struct target_reader *memory = unwinder->memory;
    if (value->kind == LOCATION_MEMORY) {
        bool was_read = memory->read(memory->context, value->number & unwinder->address_mask,
                                     unwinder->map->bytes, &value->number);
        value->kind = was_read ? LOCATION_REGISTER : LOCATION_UNKNOWN;
    }
    *value =
        (struct value){(value->number + value->addend) & unwinder->address_mask, 0, value->kind};
    return value->kind == LOCATION_REGISTER;
}

static struct value value_at(struct unwinder *unwinder, struct location location)
{
    if (location.kind == LOCATION_UNKNOWN)
        return (struct value){.kind = LOCATION_UNKNOWN};
    struct value *base = &unwinder->registers.values[location.base];
    if (location.kind == LOCATION_REGISTER)
        return (struct value){base->number, (int32_t)((int64_t)base->addend + location.addend),
                              base->kind};
    return fetch(unwinder, base)
               ? (struct value){base->number + location.offset, location.addend, LOCATION_MEMORY}
               : *base;
}

static void restore_registers(struct unwinder *unwinder, const struct unwind_rule *rule)
{
    struct registers callers;
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        callers.values[i] = value_at(unwinder, rule->registers[i]);
    unwinder->registers = callers;
}

static void enter_frame(struct unwinder *unwinder, uint64_t shown, uint64_t address)
{
    *ARRAY_PUSH(&unwinder->addresses) = shown;
    unwinder->address = address;
    unwinder->end.function = image_function_at(unwinder->image, address);
    unwinder->end.has_main |= unwinder->end.function == unwinder->main;
    unwinder->end.link = LINK_UNREAD;
}

/* Adds the functions that left by tail jumps between `callee` and the outermost frame. */
static bool put_back_route(struct unwinder *unwinder, uint32_t callee)
{
    const struct image *image = unwinder->image;
    uint32_t function = unwinder->end.function;
    struct route route = route_between(unwinder->routes, callee, function);
    /* A call is listed under the function behind its veneer. */
    if (!route.exists && function != image->unknown)
        return call_index_destination(unwinder->calls, image->functions[function].address) ==
               callee;
    for (size_t i = 0; i < route.count; i++)
        *ARRAY_PUSH(&unwinder->addresses) = route.jumps[i];
    return route.exists;
}

static bool enter_caller(struct unwinder *unwinder, const struct static_call *call)
{
    if (!call || !put_back_route(unwinder, call->callee))
        return false;
    enter_frame(unwinder, call->address, call->return_address - 1);
    return true;
}

static const struct static_call *call_before(struct unwinder *unwinder, uint64_t address)
{
    uint32_t extent = image_extent_at(unwinder->image, address - 1);
    if (extent == NO_INDEX)
        return NULL;
    struct static_calls calls = call_index_of_extent(unwinder->calls, extent);
    size_t after = LOWER_BOUND(calls.items, calls.count, address, address);
    const struct static_call *call = after > 0 ? &calls.items[after - 1] : NULL;
    return call && call->return_address == address && !call_is_tail(call) ? call : NULL;
}

/* Goes on to the caller if the code bears the address out, and else notes what it is. */
static bool follow_return(struct unwinder *unwinder, uint64_t stored)
{
    const struct image *image = unwinder->image;
    uint64_t address =
        isa_code_address(image->isa, stored, unwinder->address) - unwinder->load_offset;
    if (stored == 0 || stored == unwinder->address_mask)
        unwinder->end.link = LINK_EMPTY;
    else if (isa_is_exception_return(image->isa, stored))
        unwinder->end.link = LINK_EXCEPTION;
    else if (enter_caller(unwinder, call_before(unwinder, address)))
        return true;
    else
        unwinder->end.link =
            image_function_entered_at(image, address) == NO_INDEX ? LINK_WRONG : LINK_PLANTED;
    unwinder->exception_return = stored;
    return false;
}

static bool follow_rule(struct unwinder *unwinder, const struct unwind_rule *rule)
{
    struct value link = value_at(unwinder, rule->return_address);
    /* The rule is that before the call, which then overwrote the link register. */
    bool was_overwritten = unwinder->addresses.count > 1 && link.kind == LOCATION_UNKNOWN &&
                           rule->return_address.kind == LOCATION_REGISTER;
    unwinder->end.link =
        rule->return_address.kind == LOCATION_UNKNOWN || was_overwritten ? LINK_LOST : LINK_UNREAD;
    bool has_caller = fetch(unwinder, &link) && follow_return(unwinder, link.number);
    if (has_caller || unwinder->end.link == LINK_EXCEPTION)
        restore_registers(unwinder, rule);
    return has_caller;
}

/* A function that never returns need not keep its return address, but may have only one. */
static bool follow_only_call(struct unwinder *unwinder, const struct unwind_rule *rule)
{
    struct origin origin = origin_of(unwinder->routes, unwinder->end.function);
    if (origin.call_count != 1 || origin.by_pointer || !enter_caller(unwinder, origin.call))
        return false;
    restore_registers(unwinder, rule);
    return true;
}

static const struct unwind_rule *rule_from_code(struct unwinder *unwinder)
{
    uint64_t address = unwinder->address;
    struct kept_rule *kept = &unwinder->rules[hash_pair(address, 0) % KEPT_RULES];
    if (!kept->is_kept || kept->address != address) {
        kept->address = address;
        kept->is_kept = true;
        kept->exists = frame_rule_at(unwinder->frames, address, &kept->rule);
    }
    return kept->exists ? &kept->rule : NULL;
}

static bool unwind_frame(struct unwinder *unwinder)
{
    unwinder->end.link = LINK_LOST;
    if (!unwinder->map || is_always_root(unwinder->roots, unwinder->end.function))
        return false;
    const struct unwind_rule *rule = rule_from_code(unwinder);
    if (rule && follow_rule(unwinder, rule))
        return true;
    enum last_link link = unwinder->end.link;
    if (link == LINK_EXCEPTION)
        return false;
    /* That CFI leaves the return address in its register may only mean that it says nothing. */
    struct unwind_rule described;
    if (cfi_rule_at(unwinder->cfi, unwinder->address, &described) &&
        (!rule || described.return_address.kind == LOCATION_MEMORY) &&
        follow_rule(unwinder, &described))
        return true;
    if (!rule || unwinder->end.link == LINK_EXCEPTION)
        return false;
    unwinder->end.link = link;
    return link == LINK_LOST && follow_only_call(unwinder, rule);
}

static void start_stack(struct unwinder *unwinder, uint64_t pc, uint32_t exception,
                        uint64_t load_offset)
{
    unwinder->addresses.count = 0;
    unwinder->end = (struct stack_end){.exception = exception};
    unwinder->load_offset = load_offset;
    pc = (isa_code_address(unwinder->image->isa, pc, pc) - load_offset) & unwinder->address_mask;
    enter_frame(unwinder, pc, pc);
}

/* A core that is woken shows the instruction after the one that it waited in. */
static bool step_back_to_wait(struct unwinder *unwinder, uint64_t *pc)
{
    uint32_t extent = image_extent_at(unwinder->image, *pc);
    if (extent == NO_INDEX)
        return false;
    struct instructions code = instructions_of_extent(unwinder->instructions, extent);
    size_t at = LOWER_BOUND(code.items, code.count, address, *pc);
    if (at == 0 || !code.items[at - 1].sleeps)
        return false;
    *pc = code.items[at - 1].address;
    return true;
}

static struct call_stack finish_stack(struct unwinder *unwinder)
{
    const struct image *image = unwinder->image;
    struct root root = root_of(unwinder->roots, unwinder->end);
    put_back_route(unwinder, root.function);
    uint64_t *addresses = unwinder->addresses.items;
    struct call_stack stack = {addresses, unwinder->addresses.count, root.kind,
                               .entry = image->functions[root.function].address};
    if (stack.depth > 1 && kernel_wraps_tasks_in(image->functions[root.function].symbol))
        stack.entry =
            image->functions[image_function_at(image, addresses[stack.depth - 2])].address;

    stack.is_asleep = step_back_to_wait(unwinder, &addresses[0]);
    return stack;
}

struct call_stack unwind(struct unwinder *unwinder, const struct core_state *core,
                         const struct target_reader *memory)
{
    start_stack(unwinder, core->pc, core->exception, core->load_offset);
    unwinder->memory = memory;
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        unwinder->registers.values[i] =
            (struct value){core->registers[i], 0,
                           core->known & REGISTER(i) ? LOCATION_REGISTER : LOCATION_UNKNOWN};
    while (unwinder->addresses.count < MOST_FRAMES && unwind_frame(unwinder))
        continue;
    return finish_stack(unwinder);
}

/* Returns the index of the first that it did not follow. */
static size_t follow_list(struct unwinder *unwinder, uint64_t pc, const uint64_t *return_addresses,
                          size_t next, size_t count)
{
    start_stack(unwinder, pc, 0, 0);
    while (next < count && !is_always_root(unwinder->roots, unwinder->end.function) &&
           follow_return(unwinder, return_addresses[next]))
        next++;
    return next;
}

/* Once a function has saved its return address, the link register holds a copy, or what its own
   last call left there. */
static bool starts_with_stale_link(struct unwinder *unwinder, uint64_t pc,
                                   const uint64_t *return_addresses, size_t count)
{
    if (count == 0 || !unwinder->map || unwinder->map->link >= unwinder->map->count)
        return false;
    start_stack(unwinder, pc, 0, 0);
    const struct unwind_rule *rule = rule_from_code(unwinder);
    if (rule && rule->return_address.kind == LOCATION_REGISTER &&
        (count < 2 || return_addresses[0] != return_addresses[1]))
        return false;
    const struct static_call *call =
        call_before(unwinder, isa_code_address(unwinder->image->isa, return_addresses[0], pc));
    bool is_own_pointer_call =
        call && call->kind == CALL_INDIRECT &&
        image_function_at(unwinder->image, call->address) == unwinder->end.function;
    size_t with = follow_list(unwinder, pc, return_addresses, 0, count);
    size_t without = follow_list(unwinder, pc, return_addresses, 1, count);
    return without > 1 && (without > with || (without == with && is_own_pointer_call));
}

struct call_stack unwind_listed(struct unwinder *unwinder, uint64_t pc,
                                const uint64_t *return_addresses, size_t count)
{
    follow_list(unwinder, pc, return_addresses,
                starts_with_stale_link(unwinder, pc, return_addresses, count), count);
    return finish_stack(unwinder);
}

bool unwind_interrupted(struct unwinder *unwinder, uint64_t task_stack,
                        const struct target_reader *memory, struct core_state *core)
{
    const struct register_map *map = unwinder->map;
    struct exception_frame frame;
    if (unwinder->end.link != LINK_EXCEPTION ||
        !unwinder->image->isa->exceptions->frame(unwinder->exception_return, &frame))
        return false;
    /* The processor leaves to the handler the registers that a call preserves. */
    *core = (struct core_state){.load_offset = unwinder->load_offset};
    for (unsigned i = 0; i < map->count; i++)
        if (fetch(unwinder, &unwinder->registers.values[i]))
            core_state_set(core, i, unwinder->registers.values[i].number);
    uint64_t base = frame.on_task_stack ? task_stack : core->registers[map->stack_pointer];
    uint64_t slot = base + frame.registers_offset, status;
    bool is_whole = base &&
                    memory->read(memory->context, base + frame.pc_offset, map->bytes, &core->pc) &&
                    memory->read(memory->context, base + frame.status_offset, map->bytes, &status);
    for (unsigned i = 0; is_whole && i < map->count; i++)
        if (frame.registers & REGISTER(i)) {
            is_whole = memory->read(memory->context, slot, map->bytes, &core->registers[i]);
            slot += map->bytes;
        }
    if (!is_whole)
        return false;
    core->known |= frame.registers;
    core->exception = status & unwinder->image->isa->exceptions->number_mask;
    core_state_set(core, map->stack_pointer,
                   base + frame.bytes + (status & frame.padding_flag ? frame.padding_bytes : 0));
    return true;
}
