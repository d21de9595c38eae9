/* The frame that the code shows comes first: CFI omits what assembly pushes, and some compilers'
   epilogues. CFI serves where the code could not be followed. */
#include "nios-gprof/program/unwind.h"

#include "src/program/dwarf/cfi.h"
#include "src/program/unwind/chain.h"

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
    struct frame_index *frames;
    struct cfi *cfi;
    struct kept_rule *rules;

    /* Of the stack in hand. */
    struct chain chain;
    const struct target_reader *memory;
    struct registers registers; /* of its outermost frame */
};

struct unwinder *unwinder_create(const struct image *image, struct call_index *calls)
{
    struct unwinder *unwinder = NEW_ZEROED(struct unwinder, 1);
    *unwinder = (struct unwinder){
        .image = image,
        .map = image->isa && image->isa->registers ? image->isa->registers(&image->target) : NULL,
        .frames = frame_index_create(image, calls),
        .cfi = cfi_create(image),
        .rules = NEW_ZEROED(struct kept_rule, KEPT_RULES),
    };
    chain_init(&unwinder->chain, image, calls, unwinder->frames);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    chain_deinit(&unwinder->chain);
    cfi_destroy(unwinder->cfi);
    frame_index_destroy(unwinder->frames);
    free(unwinder->rules);
    free(unwinder);
}

static bool fetch(const struct unwinder *unwinder, struct value *value)
{
    const struct target_reader *memory = unwinder->memory;
    if (value->kind == LOCATION_MEMORY) {
        bool was_read = memory->read(memory->context, value->number & unwinder->chain.address_mask,
                                     unwinder->map->bytes, &value->number);
        value->kind = was_read ? LOCATION_REGISTER : LOCATION_UNKNOWN;
    }
    *value = (struct value){(value->number + value->addend) & unwinder->chain.address_mask, 0,
                            value->kind};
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

static bool fetch_return_address(const struct unwinder *unwinder, struct value *link)
{
    const struct target_reader *memory = unwinder->memory;
    if (!unwinder->map->pushes_bytes || link->kind != LOCATION_MEMORY)
        return fetch(unwinder, link);
    uint64_t pointer = 0, byte;
    for (unsigned i = 0; i < unwinder->map->pushed_bytes; i++) {
        if (!memory->read(memory->context, link->number + i, 1, &byte))
            return false;
        pointer = pointer << 8 | byte;
    }
    link->number = pointer << unwinder->image->isa->code_pointer_shift;
    return true;
}

static bool follow_rule(struct unwinder *unwinder, const struct unwind_rule *rule)
{
    struct chain *chain = &unwinder->chain;
    struct value link = value_at(unwinder, rule->return_address);
    /* The rule is that before the call, which then overwrote the link register. */
    bool was_overwritten = chain->addresses.count > 1 && link.kind == LOCATION_UNKNOWN &&
                           rule->return_address.kind == LOCATION_REGISTER;
    chain->end.link =
        rule->return_address.kind == LOCATION_UNKNOWN || was_overwritten ? LINK_LOST : LINK_UNREAD;
    bool has_caller = fetch_return_address(unwinder, &link) && chain_follow(chain, link.number);
    if (has_caller || chain->end.link == LINK_EXCEPTION)
        restore_registers(unwinder, rule);
    return has_caller;
}

static const struct unwind_rule *rule_from_code(struct unwinder *unwinder)
{
    uint64_t address = unwinder->chain.address;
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
    struct chain *chain = &unwinder->chain;
    chain->end.link = LINK_LOST;
    if (!unwinder->map || chain_is_at_root(chain))
        return false;
    const struct unwind_rule *rule = rule_from_code(unwinder);
    if (rule && follow_rule(unwinder, rule))
        return true;
    enum last_link link = chain->end.link;
    if (link == LINK_EXCEPTION)
        return false;
    /* That CFI leaves the return address in its register may only mean that it says nothing. */
    struct unwind_rule described;
    if (cfi_rule_at(unwinder->cfi, chain->address, &described) &&
        (!rule || described.return_address.kind == LOCATION_MEMORY) &&
        follow_rule(unwinder, &described))
        return true;
    if (!rule || chain->end.link == LINK_EXCEPTION)
        return false;
    /* A function that never returns need not keep its return address, but may have only one. */
    chain->end.link = link;
    if (link != LINK_LOST || !chain_follow_only_call(chain))
        return false;
    restore_registers(unwinder, rule);
    return true;
}

static void start(struct unwinder *unwinder, const struct core_state *core)
{
    chain_start(&unwinder->chain, core);
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        unwinder->registers.values[i] =
            (struct value){core->registers[i], 0,
                           core->known & REGISTER(i) ? LOCATION_REGISTER : LOCATION_UNKNOWN};
}

static struct call_stack finish(struct unwinder *unwinder)
{
    while (unwinder->chain.addresses.count < MOST_FRAMES && unwind_frame(unwinder))
        continue;
    return chain_finish(&unwinder->chain);
}

/* Goes on as if the core had returned through that register. */
static struct call_stack finish_after_return(struct unwinder *unwinder, unsigned link)
{
    struct value *value = &unwinder->registers.values[link];
    if (!fetch(unwinder, value) || !chain_follow(&unwinder->chain, value->number))
        return chain_finish(&unwinder->chain);
    unwinder->chain.address++;
    return finish(unwinder);
}

/* Whether the frame is still there depends on the flags, where the instructions that take it down
   have the return's condition. A stack counts if only one of the two ways leads to a root. */
static struct call_stack unwind_both_ways(struct unwinder *unwinder, const struct core_state *core,
                                          const struct instruction *way_out)
{
    bool is_whole_if_taken =
        finish_after_return(unwinder, unwinder->map->link).root != ROOT_UNKNOWN;
    start(unwinder, core);
    unwinder->chain.address = instruction_end(way_out);
    struct call_stack stack = finish(unwinder);
    if (!is_whole_if_taken && stack.root != ROOT_UNKNOWN)
        return stack;
    start(unwinder, core);
    return is_whole_if_taken && stack.root == ROOT_UNKNOWN
               ? finish_after_return(unwinder, unwinder->map->link)
               : chain_finish(&unwinder->chain);
}

struct call_stack unwind(struct unwinder *unwinder, const struct core_state *core,
                         const struct target_reader *memory)
{
    const struct register_map *map = unwinder->map;
    unwinder->memory = memory;
    start(unwinder, core);
    const struct instruction *next =
        chain_instruction_at(&unwinder->chain, unwinder->chain.address);
    if (!map || !next || !control_transfers(next->control))
        return finish(unwinder);
    const struct unwind_rule *rule = rule_from_code(unwinder);
    if (!rule && next->control == CONTROL_RETURN && next->condition)
        return unwind_both_ways(unwinder, core, next);
    /* Millicode that has built its caller's frame has several entries, each with another size. */
    if (rule && next->control == CONTROL_RETURN && rule->return_address.kind == LOCATION_REGISTER &&
        map->spare_link && rule->return_address.base == map->spare_link &&
        symbol_fits(unwinder->image->isa->frame_helper_names,
                    unwinder->image->functions[unwinder->chain.end.function].symbol))
        return finish_after_return(unwinder, map->spare_link);
    return finish(unwinder);
}

/* Returns the index of the first that it did not follow. */
static size_t follow_list(struct chain *chain, uint64_t pc, const uint64_t *return_addresses,
                          size_t next, size_t count)
{
    chain_start(chain, &(struct core_state){.pc = pc});
    while (next < count && !chain_is_at_root(chain) && chain_follow(chain, return_addresses[next]))
        next++;
    return next;
}

/* Once a function has saved its return address, the link register holds a copy, or what its own
   last call left there. */
static bool starts_with_stale_link(struct unwinder *unwinder, uint64_t pc,
                                   const uint64_t *return_addresses, size_t count)
{
    struct chain *chain = &unwinder->chain;
    if (count < 2 || !unwinder->map || unwinder->map->link >= unwinder->map->count)
        return false;
    chain_start(chain, &(struct core_state){.pc = pc});
    const struct unwind_rule *rule = rule_from_code(unwinder);
    if (rule && rule->return_address.kind == LOCATION_REGISTER &&
        return_addresses[0] != return_addresses[1])
        return false;
    const struct static_call *call = chain_call_before(chain, return_addresses[0]);
    bool is_own_pointer_call =
        call && call->kind == CALL_INDIRECT &&
        image_function_at(unwinder->image, call->address) == chain->end.function;
    size_t with = follow_list(chain, pc, return_addresses, 0, count);
    size_t without = follow_list(chain, pc, return_addresses, 1, count);
    return without > 1 && (without > with || (without == with && is_own_pointer_call));
}

struct call_stack unwind_listed(struct unwinder *unwinder, uint64_t pc,
                                const uint64_t *return_addresses, size_t count)
{
    follow_list(&unwinder->chain, pc, return_addresses,
                starts_with_stale_link(unwinder, pc, return_addresses, count), count);
    return chain_finish(&unwinder->chain);
}

bool unwind_interrupted(struct unwinder *unwinder, uint64_t task_stack,
                        const struct target_reader *memory, uint64_t *pc)
{
    const struct register_map *map = unwinder->map;
    struct exception_frame frame;
    if (unwinder->chain.end.link != LINK_EXCEPTION ||
        !unwinder->image->isa->exceptions->frame(unwinder->chain.last_link, &frame))
        return false;
    uint64_t base = frame.on_task_stack ? task_stack : 0;
    if (!frame.on_task_stack && fetch(unwinder, &unwinder->registers.values[map->stack_pointer]))
        base = unwinder->registers.values[map->stack_pointer].number;
    return base && memory->read(memory->context, base + frame.pc_offset, map->bytes, pc);
}
