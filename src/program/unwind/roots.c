#include "src/program/unwind/roots.h"

#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/kernel.h"
#include "nios-gprof/program/vectors.h"

/* Handlers in assembly pass through a few routines on their way out. */
enum { MOST_EXIT_ROUTINES = 16 };

struct role {
    bool is_known;
    bool is_called, never_returns;
    bool is_start;           /* of the program, or what that jumps to */
    bool is_wrapper;         /* a kernel's, around each task */
    bool ends_exception;     /* by an instruction made for that */
    bool is_in_vector_table; /* set beforehand */
    uint32_t first;          /* see struct origin */
};

struct roots {
    const struct image *image;
    struct call_index *calls;
    struct frame_index *frames;
    struct routes *routes;
    struct vector_table vectors;
    struct role *roles; /* per function */
};

static uint32_t handler_of(const struct roots *roots, uint32_t exception)
{
    uint64_t entry;
    return vector_handler(roots->image, &roots->vectors, exception, &entry)
               ? image_function_at(roots->image, entry)
               : NO_INDEX;
}

struct roots *roots_create(const struct image *image, struct call_index *calls,
                           struct frame_index *frames, struct routes *routes)
{
    struct roots *roots = NEW_ZEROED(struct roots, 1);
    *roots = (struct roots){image,
                            calls,
                            frames,
                            routes,
                            vector_table_find(image),
                            .roles = NEW_ZEROED(struct role, image->function_count)};
    for (uint32_t i = VECTOR_RESET + 1; i < roots->vectors.count; i++)
        if (handler_of(roots, i) != NO_INDEX)
            roots->roles[handler_of(roots, i)].is_in_vector_table = true;
    return roots;
}

void roots_destroy(struct roots *roots)
{
    free(roots->roles);
    free(roots);
}

struct exits {
    uint32_t functions[MOST_EXIT_ROUTINES];
    size_t count;
    bool may_return;
};

static void add_exit(struct exits *exits, uint32_t function)
{
    for (size_t i = 0; i < exits->count; i++)
        if (exits->functions[i] == function)
            return;
    if (exits->count < MOST_EXIT_ROUTINES)
        exits->functions[exits->count++] = function;
    else
        exits->may_return = true;
}

/* Follows the function's tail jumps to see how it ends. */
static void study_exits(struct roots *roots, uint32_t function, struct role *role)
{
    const struct image *image = roots->image;
    struct exits exits = {{function}, .count = 1};
    for (size_t i = 0; i < exits.count; i++) {
        uint32_t extent = image->functions[exits.functions[i]].extent;
        exits.may_return |= extent == NO_INDEX;
        if (extent == NO_INDEX)
            continue;
        struct function_frame frame = frame_of_function(roots->frames, exits.functions[i]);
        role->ends_exception |= frame.returns_from_exception;
        if (frame.runs_into)
            add_exit(&exits, image_function_at(image, frame.runs_into));
        for (; extent != NO_INDEX; extent = image->extents[extent].next) {
            struct static_calls calls = call_index_of_extent(roots->calls, extent);
            exits.may_return |= calls.may_return;
            for (size_t j = 0; j < calls.count; j++)
                if (call_is_tail(&calls.items[j]))
                    add_exit(&exits, calls.items[j].callee);
        }
    }
    role->never_returns = !exits.may_return;
}

static bool leads_to(struct roots *roots, uint32_t from, uint32_t to)
{
    return from != NO_INDEX && route_between(roots->routes, from, to).exists;
}

/* A debugger or a boot loader may start the program elsewhere than a reset does. */
static bool is_start(const struct roots *roots, uint32_t function)
{
    return function == handler_of(roots, VECTOR_RESET) ||
           function == image_function_entered_at(roots->image, roots->image->entry);
}

static const struct role *role_of(struct roots *roots, uint32_t function)
{
    struct role *role = &roots->roles[function];
    if (role->is_known || function == roots->image->unknown)
        return role;
    struct origin origin = route_origin(roots->routes, function);
    role->is_known = true;
    role->is_called = origin.call_count > 0;
    role->first = is_start(roots, function) ? function : origin.first;
    role->is_start = is_start(roots, role->is_called ? function : role->first);
    role->is_wrapper = kernel_wraps_tasks_in(roots->image->functions[function].symbol);
    if (!role->is_called)
        study_exits(roots, function, role);
    return role;
}

bool roots_has_no_caller(struct roots *roots, uint32_t function)
{
    const struct role *role = role_of(roots, function);
    return (role->is_start && !role->is_called) || role->is_wrapper || role->ends_exception;
}

static struct root root_in_exception(struct roots *roots, struct stack_end end)
{
    const struct role *role = role_of(roots, end.function);
    uint32_t handler = handler_of(roots, end.exception);
    bool is_marked = end.link == LINK_EXCEPTION;
    if ((is_marked || !role->is_called) && leads_to(roots, handler, end.function))
        return (struct root){ROOT_INTERRUPT, handler};
    /* The firmware may have moved its table to RAM, and put other handlers there. */
    return is_marked ? (struct root){ROOT_INTERRUPT, role->first}
                     : (struct root){ROOT_UNKNOWN, end.function};
}

struct root root_of(struct roots *roots, struct stack_end end)
{
    const struct role *role = role_of(roots, end.function);
    if (!role->is_known)
        return (struct root){ROOT_UNKNOWN, end.function};
    if (role->is_wrapper)
        return (struct root){ROOT_TASK, end.function};
    if (end.exception || end.link == LINK_EXCEPTION)
        return root_in_exception(roots, end);
    if (role->is_start)
        return (struct root){ROOT_RESET, role->first};
    if (end.link == LINK_PLANTED)
        return (struct root){ROOT_TASK, role->first};
    if (role->ends_exception || (!role->is_called && roots->roles[role->first].is_in_vector_table))
        return (struct root){ROOT_INTERRUPT, role->first};
    /* Start-up code moves the stack and forgets where it came from. */
    if (end.has_main && (!role->is_called || end.link == LINK_LOST || end.link == LINK_EMPTY))
        return (struct root){ROOT_RESET, end.function};
    if (!role->is_called && (role->never_returns || end.link == LINK_EMPTY))
        return (struct root){ROOT_TASK, role->first};
    return (struct root){ROOT_UNKNOWN, end.function};
}
