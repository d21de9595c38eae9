#include "src/program/depth/roots.h"

#include "nios-gprof/program/vectors.h"

#include <strings.h>

enum { NO_ARGUMENT = 0xff };

/* The kernels' functions that start a task, and which arguments are its entry and its stack. */
static const struct task_maker {
    const char *symbol;
    uint8_t entry, stack_size;
    bool counts_words;
} task_makers[] = {
    {"xTaskCreate", 0, 2, true},
    {"xTaskCreateStatic", 0, 2, true},
    {"xTaskCreatePinnedToCore", 0, 2, false},
    {"xTaskCreateStaticPinnedToCore", 0, 2, false},
    {"z_impl_k_thread_create", 3, 2, false},
    {"z_setup_new_thread", 3, 2, false},
    {"_tx_thread_create", 2, 5, false},
    {"_txe_thread_create", 2, 5, false},
    {"OSTaskCreate", 0, NO_ARGUMENT, false},
    {"OSTaskCreateExt", 0, 6, true},
    {"task_create", 3, 2, false},
    {"kthread_create", 3, 2, false},
    {"osThreadNew", 0, NO_ARGUMENT, false},
    {"pthread_create", 2, NO_ARGUMENT, false},
};

static struct stack_root *add_root(struct stack_usage *usage, enum root_kind kind,
                                   uint32_t function)
{
    struct stack_root *root = ARRAY_PUSH(&usage->roots);
    *root = (struct stack_root){.kind = kind, .function = function};
    return root;
}

static bool reserve(struct stack_root *root, const char *by, uint64_t bytes)
{
    if (bytes == 0 || bytes > UINT32_MAX)
        return false;
    root->reserved_by = by;
    root->reserved_bytes = bytes;
    return true;
}

/* The linker scripts and start-up files of CMSIS, ST, IAR, Keil, TI, Rust, Altera and others. */
static void find_main_stack(const struct image *image, uint64_t top, struct stack_root *root)
{
    static const char *const limits[][2] = {
        {"__StackLimit", "__StackTop"},
        {"CSTACK$$Base", "CSTACK$$Limit"},
        {"STACK$$Base", "STACK$$Limit"},
        {"Image$$ARM_LIB_STACK$$ZI$$Base", "Image$$ARM_LIB_STACK$$ZI$$Limit"},
        {"__alt_stack_limit", "__alt_stack_pointer"},
        {"__alt_stack_base", "__alt_stack_pointer"},
        {"_stack_end", "_stack_start"},
        {"_sstack", "_estack"},
        {"__stack_start__", "__stack_end__"},
    };
    static const char *const sizes[] = {"_Min_Stack_Size", "__STACK_SIZE", "_STACK_SIZE",
                                        "__stack_size",    "_stack_size",  "STACK_SIZE"};
    uint64_t low, high;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (image_symbol_value(image, limits[i][0], &low) &&
            image_symbol_value(image, limits[i][1], &high) &&
            reserve(root, limits[i][0], high - low))
            return;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (image_symbol_value(image, sizes[i], &high) && reserve(root, sizes[i], high))
            return;
    const struct data_object *object = top ? image_object_at(image, top - 1) : NULL;
    if (object && object->address + object->size == top &&
        reserve(root, object->symbol, object->size))
        return;
    for (size_t i = 0; i < image->section_count; i++)
        if (strcasecmp(image->sections[i].name, ".stack") == 0 &&
            reserve(root, image->sections[i].name, image->sections[i].size))
            return;
}

static void add_task(struct stack_usage *usage, const struct call_edge *call,
                     const struct task_maker *maker, bool *is_root)
{
    const struct call_graph *graph = usage->graph;
    uint64_t pointer, size;
    if (!frame_argument_at(graph->frames, call->address, maker->entry, &pointer))
        return;
    uint32_t function = call_graph_pointee(graph, pointer);
    if (function == NO_INDEX)
        return;
    struct stack_root task = {.kind = ROOT_TASK, .function = function};
    if (frame_argument_at(graph->frames, call->address, maker->stack_size, &size))
        reserve(&task, maker->symbol,
                size * (maker->counts_words
                            ? graph->image->isa->registers(&graph->image->target)->bytes
                            : 1));
    /* Of several tasks with one entry, the smallest stack is the one at risk. */
    for (size_t i = 0; is_root[function] && i < usage->roots.count; i++) {
        struct stack_root *other = &usage->roots.items[i];
        if (other->function == function && other->kind == ROOT_TASK &&
            task.reserved_bytes < other->reserved_bytes)
            *other = task;
    }
    if (!is_root[function])
        *ARRAY_PUSH(&usage->roots) = task;
    is_root[function] = true;
}

static void add_tasks(struct stack_usage *usage, bool *is_root)
{
    const struct call_graph *graph = usage->graph;
    const struct image *image = graph->image;
    uint8_t *makers = NEW_ZEROED(uint8_t, image->function_count); /* an index, plus one */
    for (uint32_t i = 0; i < image->unknown; i++)
        for (size_t j = 0; j < COUNT_OF(task_makers); j++)
            if (strcmp(image->functions[i].symbol, task_makers[j].symbol) == 0)
                makers[i] = (uint8_t)(j + 1);
    for (size_t i = 0; i < graph->edges.count; i++)
        if (makers[graph->edges.items[i].callee])
            add_task(usage, &graph->edges.items[i],
                     &task_makers[makers[graph->edges.items[i].callee] - 1], is_root);
    free(makers);
}

/* Per function, for the caller to free. */
static bool *find_called(const struct call_graph *graph)
{
    bool *is_called = NEW_ZEROED(bool, graph->image->function_count);
    for (size_t i = 0; i < graph->edges.count; i++)
        is_called[graph->edges.items[i].callee] |=
            graph->edges.items[i].callee != graph->edges.items[i].caller;
    return is_called;
}

/* A handler may be a chain of routines, of which only the last returns from the exception. */
static void count_handlers_by_their_returns(const struct call_graph *graph, uint32_t *uses)
{
    enum { LONGEST_CHAIN = 8 };
    const struct image *image = graph->image;
    const struct exception_model *model = image->isa->exceptions;
    bool *is_called = find_called(graph);
    for (uint32_t i = 0; i < image->unknown; i++)
        uses[i] = frame_of_function(graph->frames, i).returns_from_exception ||
                  (model && symbol_fits(model->handler_names, image->functions[i].symbol));
    for (int round = 0; round < LONGEST_CHAIN; round++)
        for (size_t i = graph->edges.count; i-- > 0;)
            if (graph->edges.items[i].is_tail)
                uses[graph->edges.items[i].caller] |= uses[graph->edges.items[i].callee];
    for (uint32_t i = 0; i < image->unknown; i++) {
        /* A table of jumps serves as many exceptions. */
        uint32_t jumps = 0;
        for (uint32_t j = graph->first_edge[i]; j < graph->first_edge[i + 1]; j++)
            jumps += graph->edges.items[j].is_tail;
        uses[i] = uses[i] && !is_called[i] ? MAX(jumps, 1) : 0;
    }
    free(is_called);
}

/* This finds one that never returns, or that the program also calls. */
static void count_installed_handlers(const struct call_graph *graph, uint32_t *uses)
{
    for (uint32_t i = 0; i < graph->image->unknown; i++) {
        struct function_frame frame = frame_of_function(graph->frames, i);
        uint32_t handler =
            frame.sets_vectors_at ? call_graph_pointee(graph, frame.vector_base) : NO_INDEX;
        if (handler != NO_INDEX)
            uses[handler] = MAX(uses[handler], 1);
    }
}

static uint32_t vector_function(const struct image *image, const struct vector_table *table,
                                uint32_t number)
{
    uint64_t address;
    return vector_handler(image, table, number, &address) ? image_function_at(image, address)
                                                          : image->unknown;
}

void add_roots(struct stack_usage *usage, bool *is_root)
{
    const struct image *image = usage->graph->image;
    struct vector_table table = vector_table_find(image);
    uint32_t entry = table.count ? vector_function(image, &table, VECTOR_RESET)
                                 : image_function_at(image, image->entry);
    if (entry != image->unknown) {
        find_main_stack(image, table.initial_stack, add_root(usage, ROOT_ENTRY, entry));
        is_root[entry] = true;
    }
    add_tasks(usage, is_root);

    uint32_t *uses = NEW_ZEROED(uint32_t, image->function_count);
    for (uint32_t number = VECTOR_RESET + 1; number < table.count; number++)
        uses[vector_function(image, &table, number)]++;
    if (table.count == 0) {
        count_handlers_by_their_returns(usage->graph, uses);
        count_installed_handlers(usage->graph, uses);
    }
    for (uint32_t i = 0; i < image->unknown; i++)
        if (uses[i] && !is_root[i]) {
            add_root(usage, ROOT_HANDLER, i)->vectors = uses[i];
            is_root[i] = true;
        }
    free(uses);
}

void add_callback_roots(struct stack_usage *usage, const bool *is_root)
{
    const struct call_graph *graph = usage->graph;
    bool *is_called = find_called(graph);
    for (uint32_t i = 0; i < graph->image->unknown; i++)
        if (graph->is_taken[i] && !is_called[i] && !is_root[i] &&
            graph->image->functions[i].extent != NO_INDEX)
            add_root(usage,
                     frame_of_function(graph->frames, i).may_return ? ROOT_CALLBACK : ROOT_TASK, i);
    free(is_called);
}
