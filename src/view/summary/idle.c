#include "nios-gprof/view/idle.h"

#include <fnmatch.h>
#include <string.h>

/* FreeRTOS and ESP-IDF, Zephyr, ChibiOS, RIOT and RTEMS; µC/OS; NuttX; RT-Thread; Mbed. */
static const char *const idle_tasks[] = {
    "idle",          "idle[0-9]", "idle [0-9][0-9]", "uC/OS-I* idle*", "idle[ _]task",
    "cpu[0-9] idle", "tidle",     "tidle[0-9]",      "rtx_idle",
};

static const char *const idle_functions[] = {
    /* FreeRTOS and ESP-IDF */
    "prvIdleTask", "prvPassiveIdleTask", "prvCheckTasksWaitingTermination", "vApplicationIdleHook",
    "vApplicationPassiveIdleHook", "vPortSuppressTicksAndSleep", "esp_vApplicationIdleHook",
    "esp_cpu_wait_for_intr",
    /* Zephyr; NuttX */
    "arch_cpu_idle", "arch_cpu_atomic_idle", "k_cpu_idle", "up_idle",
    /* µC/OS; RTX; embOS */
    "OS_TaskIdle", "OSTaskIdleHook", "OS_IdleTask", "osRtxIdleThread", "os_idle_demon", "OS_Idle",
    /* ChibiOS; RT-Thread; RTEMS */
    "_idle_thread", "__idle_thread", "rt_thread_idle_entry", "idle_thread_entry",
    "_CPU_Thread_Idle_body"};

static bool is_kernel_idle(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(idle_functions); i++) {
        size_t length = strlen(idle_functions[i]);
        if (*symbol == *idle_functions[i] && strncmp(symbol, idle_functions[i], length) == 0 &&
            image_plain_length(symbol) == length)
            return true;
    }
    return false;
}

static bool context_is_idle(const struct context *context)
{
    bool is_idle = is_kernel_idle(context->name);
    for (size_t i = 0; i < COUNT_OF(idle_tasks); i++)
        is_idle |= fnmatch(idle_tasks[i], context->name, FNM_CASEFOLD) == 0;
    return is_idle && context->kind == CONTEXT_TASK;
}

bool function_is_idle(const struct graph *graph, uint32_t function)
{
    const struct image *image = graph->costs->image;
    return function < image->function_count &&
           (function == image->asleep || is_kernel_idle(image->functions[function].symbol) ||
            selection_marks(graph->selection, FILTER_IDLE, function));
}

static bool is_in_idle_inlined(const struct graph *graph, uint64_t address,
                               struct source_frames *frames)
{
    if (address == NO_ADDRESS || !selection_is_narrowed(graph->selection, FILTER_IDLE))
        return false;
    image_frames_at(graph->costs->image, address, frames);
    for (size_t i = 0; i + 1 < frames->count; i++)
        if (selection_has_inlined(graph->selection, FILTER_IDLE, frames->items[i].inlined))
            return true;
    return false;
}

/* ThreadX has no idle task: it waits between two labels within its task switch. */
static bool find_idle_loop(const struct image *image, uint64_t *start, uint64_t *end)
{
    return image_symbol_value(image, "__tx_ts_wait", start) &&
           image_symbol_value(image, "__tx_ts_ready", end);
}

bool idle_needs_addresses(const struct image *image, const struct selection *selection)
{
    uint64_t start, end;
    return selection_is_narrowed(selection, FILTER_IDLE) || find_idle_loop(image, &start, &end);
}

void stacks_mark_idle(struct stacks *stacks, const struct graph *graph)
{
    const struct costs *costs = graph->costs;
    struct source_frames frames = {0};
    bool *idle = NEW_ARRAY(bool, stacks->nodes.count);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        struct stack_node *node = &stacks->nodes.items[i];
        idle[i] = (node->parent == NO_INDEX ? context_is_idle(&costs->contexts.items[node->context])
                                            : idle[node->parent]) ||
                  function_is_idle(graph, node->function) ||
                  is_in_idle_inlined(graph, node->site, &frames);
        node->idle = idle[i] ? node->self : 0;
    }
    uint64_t loop_start, loop_end;
    if (!find_idle_loop(costs->image, &loop_start, &loop_end))
        loop_start = loop_end = 0;
    for (size_t i = 0; i < stacks->leaves.count; i++) {
        struct stack_leaf *leaf = &stacks->leaves.items[i];
        leaf->idle = idle[leaf->node] ||
                     (leaf->address >= loop_start && leaf->address < loop_end) ||
                     is_in_idle_inlined(graph, leaf->address, &frames);
        if (leaf->idle && !idle[leaf->node])
            stacks->nodes.items[leaf->node].idle += leaf->ticks;
    }
    free(idle);
    free(frames.items);
}
