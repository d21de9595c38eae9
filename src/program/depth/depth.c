#include "nios-gprof/program/depth.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/vectors.h"
#include "src/program/depth/libraries.h"
#include "src/program/depth/listed_calls.h"
#include "src/program/depth/roots.h"
#include "src/program/depth/tables.h"
#include "src/program/depth/worst_paths.h"

const char *root_kind_name(enum root_kind kind)
{
    static const char *const names[] = {"entry", "task", "handler", "callback"};
    return names[kind];
}

const char *gap_kind_name(enum gap_kind kind)
{
    static const char *const names[] = {
        "recursion",      "variable frame",         "call through a pointer",
        "undecoded code", "code outside the image", "vector table moved"};
    return names[kind];
}

static void add_gap(struct stack_usage *usage, enum gap_kind kind, uint32_t function,
                    uint32_t callee, uint64_t address)
{
    *ARRAY_PUSH(&usage->gaps) = (struct stack_gap){kind, function, callee, address};
    usage->functions[function].bounded = false;
}

static bool has_code(const struct function *function)
{
    return function->extent != NO_INDEX && !(function->flags & (FUNCTION_IMPORT | FUNCTION_ROM));
}

static void take_frames(struct stack_usage *usage)
{
    const struct call_graph *graph = usage->graph;
    const struct image *image = graph->image;
    for (uint32_t i = 0; i < image->function_count; i++) {
        bool is_here = has_code(&image->functions[i]);
        struct function_frame frame =
            is_here ? frame_of_function(graph->frames, i) : (struct function_frame){0};
        usage->functions[i] =
            (struct function_depth){frame.bytes, frame.peak_bytes, is_here, NO_INDEX, 0};
        if (frame.variable_at)
            add_gap(usage, GAP_VARIABLE_FRAME, i, NO_INDEX, frame.variable_at);
        if (frame.undecoded_at)
            add_gap(usage, GAP_UNDECODED, i, NO_INDEX, frame.undecoded_at);
    }
    for (size_t i = 0; i < graph->pointer_calls.count; i++) {
        const struct pointer_call *call = &graph->pointer_calls.items[i];
        if (!call->is_settled)
            add_gap(usage, GAP_POINTER_CALL, call->caller, NO_INDEX, call->call->address);
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct call_edge *edge = &graph->edges.items[i];
        if (!has_code(&image->functions[edge->callee]))
            add_gap(usage, GAP_NO_CODE, edge->caller, edge->callee, edge->address);
    }
}

/* What the code does that bears on every interrupt. */
struct interrupt_setting {
    bool uses_float; /* from then on, an interrupt may save those registers */
    bool is_secure, has_unknown_handlers;
};

static bool keeps_vectors(const struct image *image, const struct vector_table *table,
                          uint64_t base)
{
    const struct section *section = image_section_at(image, base);
    /* Many chips show the start of their flash at 0 too. */
    return section ? base == table->address && !(section->writable && section->is_copied)
                   : base == 0;
}

/* Whether the image takes the address of a function that could be put in a vector. */
static bool has_spare_pointers(const struct stack_usage *usage)
{
    size_t taken = 0;
    for (uint32_t i = 0; i < usage->graph->image->unknown; i++)
        taken += usage->graph->is_taken[i];
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        taken -= (root->kind == ROOT_ENTRY || root->kind == ROOT_HANDLER) &&
                 usage->graph->is_taken[root->function];
    }
    return taken > 0;
}

static struct interrupt_setting find_interrupt_setting(struct stack_usage *usage)
{
    const struct call_graph *graph = usage->graph;
    bool *is_reached = NEW_ZEROED(bool, graph->image->function_count);
    for (size_t i = 0; i < usage->roots.count; i++)
        is_reached[usage->roots.items[i].function] = true;
    for (uint32_t i = 0; i < graph->image->unknown; i++)
        is_reached[i] |= graph->is_taken[i];
    call_graph_reach(graph, is_reached);

    struct interrupt_setting setting = {0};
    struct vector_table table = vector_table_find(graph->image);
    bool can_install = has_spare_pointers(usage), has_float = false;
    for (uint32_t i = 0; i < graph->image->unknown; i++) {
        struct function_frame frame = frame_of_function(graph->frames, i);
        has_float |= frame.uses_float;
        setting.uses_float |= is_reached[i] && frame.uses_float;
        setting.is_secure |= frame.leaves_secure;
        if (is_reached[i] && frame.sets_vectors_at && can_install &&
            !keeps_vectors(graph->image, &table, frame.vector_base)) {
            setting.has_unknown_handlers = true;
            *ARRAY_PUSH(&usage->gaps) =
                (struct stack_gap){GAP_MOVED_VECTORS, i, NO_INDEX, frame.sets_vectors_at};
        }
    }
    /* The other image calls functions that nothing in this one does. */
    setting.uses_float |= setting.is_secure && has_float;
    free(is_reached);
    return setting;
}

static struct stack_figure figure_of(const struct stack_usage *usage, const struct stack_root *root)
{
    const struct function_depth *function = &usage->functions[root->function];
    return (struct stack_figure){function->stack_bytes, function->bounded};
}

struct interrupt_costs {
    struct stack_figure one, all; /* from an aligned stack pointer down */
    uint64_t alignment, switch_bytes;
    bool has_handlers;
};

/* Each vector can be in progress once. After a handler that never returns, none matters. */
static struct interrupt_costs cost_interrupts(struct stack_usage *usage)
{
    const struct exception_model *model = usage->graph->image->isa->exceptions;
    struct interrupt_costs costs = {{0, true}, {0, true}, 1, 0, false};
    if (model && model->frame_bytes) {
        struct interrupt_setting setting = find_interrupt_setting(usage);
        usage->saves_float = model->float_frame_bytes && setting.uses_float;
        usage->exception_bytes = usage->saves_float ? model->float_frame_bytes : model->frame_bytes;
        if (setting.is_secure)
            usage->exception_bytes +=
                usage->saves_float ? model->secure_float_bytes : model->secure_bytes;
        if (setting.has_unknown_handlers) {
            costs.has_handlers = true;
            costs.one = (struct stack_figure){usage->exception_bytes, false};
        }
        costs.alignment = MAX(model->frame_alignment, 1);
        costs.switch_bytes = usage->saves_float ? model->float_switch_bytes : model->switch_bytes;
    }
    uint64_t worst_final = 0;
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        if (root->kind != ROOT_HANDLER)
            continue;
        struct stack_figure handler = figure_of(usage, root);
        uint64_t bytes = usage->exception_bytes + handler.bytes;
        costs.has_handlers = true;
        costs.one = (struct stack_figure){MAX(costs.one.bytes, bytes),
                                          costs.one.bounded && handler.bounded};
        if (frame_of_function(usage->graph->frames, root->function).may_return)
            costs.all.bytes += root->vectors * round_up(bytes, costs.alignment);
        else
            worst_final = MAX(worst_final, bytes);
    }
    costs.all = (struct stack_figure){MAX(costs.all.bytes + worst_final, costs.one.bytes),
                                      costs.one.bounded};
    return costs;
}

static void add_interrupts(struct stack_usage *usage)
{
    struct interrupt_costs costs = cost_interrupts(usage);
    for (size_t i = 0; i < usage->roots.count; i++) {
        struct stack_root *root = &usage->roots.items[i];
        struct stack_figure own = figure_of(usage, root);
        uint64_t aligned = costs.has_handlers ? round_up(own.bytes, costs.alignment) : own.bytes;
        if (root->kind == ROOT_TASK && costs.switch_bytes && costs.has_handlers) {
            own.bytes = aligned + usage->exception_bytes + costs.switch_bytes;
            root->with_one_interrupt = root->with_all_interrupts = own;
        } else if (root->kind == ROOT_TASK || root->kind == ROOT_ENTRY) {
            root->with_one_interrupt =
                (struct stack_figure){aligned + costs.one.bytes, own.bounded && costs.one.bounded};
            root->with_all_interrupts =
                (struct stack_figure){aligned + costs.all.bytes, own.bounded && costs.all.bounded};
        }
    }
}

static void sort_roots(struct stack_usage *usage)
{
    struct ranked_root {
        uint64_t rank;
        struct stack_root root;
    } *ranked = NEW_ARRAY(struct ranked_root, usage->roots.count);
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        ranked[i] = (struct ranked_root){
            ((uint64_t)(root->kind + 1) << 56) - figure_of(usage, root).bytes, *root};
    }
    SORT_BY(ranked, usage->roots.count, rank);
    for (size_t i = 0; i < usage->roots.count; i++)
        usage->roots.items[i] = ranked[i].root;
    free(ranked);
}

static struct error *complete_graph(struct stack_usage *usage, const struct stack_inputs *inputs)
{
    struct call_graph *graph = usage->graph;
    bool *is_root = NEW_ZEROED(bool, graph->image->function_count);
    add_roots(usage, is_root);
    bool *is_explained = NEW_ARRAY(bool, graph->image->function_count);
    memcpy(is_explained, is_root, graph->image->function_count * sizeof *is_root);
    add_library_calls(graph, is_explained);
    add_calls_through_tables(graph, is_explained);
    free(is_explained);
    struct error *error = inputs->calls_file ? add_listed_calls(graph, inputs) : NULL;
    add_seen_calls(graph, inputs->seen, inputs->seen_count, usage);
    add_callback_roots(usage, is_root);
    free(is_root);
    return error;
}

struct error *stack_usage_init(struct stack_usage *usage, const struct image *image,
                               struct call_index *calls, const struct stack_inputs *inputs)
{
    *usage = (struct stack_usage){0};
    if (!image->isa)
        return error_with_hint(
            error_create("%s: --stack-usage needs a scanner for the image's machine", image->path),
            "--list-isas shows those that there are");
    usage->functions = NEW_ARRAY(struct function_depth, image->function_count);
    usage->graph = NEW_ZEROED(struct call_graph, 1);
    call_graph_init(usage->graph, image, calls);
    struct error *error = complete_graph(usage, inputs);
    if (error)
        return error;

    take_frames(usage);
    find_worst_paths(usage);
    add_interrupts(usage);
    sort_roots(usage);
    SORT_BY(usage->gaps.items, usage->gaps.count, function);
    return NULL;
}

void stack_usage_deinit(struct stack_usage *usage)
{
    if (usage->graph)
        call_graph_deinit(usage->graph);
    free(usage->graph);
    free(usage->functions);
    free(usage->roots.items);
    free(usage->gaps.items);
    free(usage->seen.items);
}

void stack_usage_reach(const struct stack_usage *usage, bool *functions)
{
    call_graph_reach(usage->graph, functions);
}
