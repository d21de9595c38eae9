/* From recorded contexts to named ones, and the choice among them. */
#include "nios-gprof/base/output.h"
#include "nios-gprof/base/text.h"
#include "src/attribute/stages.h"

#include <inttypes.h>

enum { MOST_NAMES_OFFERED = 20 };

const char *context_kind_name(enum context_kind kind)
{
    static const char *const names[] = {
        [CONTEXT_MAIN] = "main", [CONTEXT_TASK] = "task", [CONTEXT_INTERRUPT] = "interrupt"};
    return names[kind];
}

static struct context named(const struct image *image, const struct recorded_context *recorded)
{
    const char *kind = context_kind_name(recorded->kind);
    struct context context = {.kind = recorded->kind, .entry = NO_INDEX};
    if (recorded->entry != NO_ADDRESS && image_extent_at(image, recorded->entry) != NO_INDEX)
        context.entry = image_function_at(image, recorded->entry);
    if (recorded->name)
        context.name = text_printable(recorded->name);
    else if (recorded->kind == CONTEXT_MAIN)
        context.name = text_copy(kind);
    else if (context.entry != NO_INDEX)
        context.name = text_copy(image_name(image, context.entry));
    else if (recorded->entry != NO_ADDRESS)
        context.name = text_format("0x%" PRIx64, recorded->entry);
    else
        context.name = text_copy(image_name(image, image->unknown));
    context.label = recorded->kind == CONTEXT_MAIN && strcmp(context.name, kind) == 0
                        ? text_format("[%s]", kind)
                        : text_format("[%s %s]", kind, context.name);
    return context;
}

/* By its name, or by its label with or without the brackets. */
static bool is_called(const struct context *context, const char *task)
{
    size_t length = strlen(task);
    return strcmp(context->name, task) == 0 || strcmp(context->label, task) == 0 ||
           (strlen(context->label) == length + 2 && text_starts_with(context->label + 1, task));
}

static uint32_t add_context(struct costs *costs, struct index_table *by_label,
                            const struct recorded_context *recorded, const char *task)
{
    struct context context = named(costs->image, recorded);
    struct index_probe probe =
        index_table_probe(by_label, hash_bytes(context.label, strlen(context.label)));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        if (strcmp(costs->contexts.items[i].label, context.label) == 0) {
            free(context.name);
            free(context.label);
            return i;
        }
    }
    index_probe_add(&probe, costs->contexts.count);
    context.selected = !task || is_called(&context, task);
    *ARRAY_PUSH(&costs->contexts) = context;
    return costs->contexts.count - 1;
}

/* False if the context is not selected. */
static bool add_samples(struct costs *costs, uint32_t index, uint64_t samples, double rate)
{
    struct context *context = &costs->contexts.items[index];
    context->samples += (double)samples;
    context->ticks += samples > 0 ? (double)samples * ticks_per_sample(costs, rate) : 0;
    costs->total_samples += context->selected ? samples : 0;
    return context->selected;
}

uint32_t *list_contexts(struct costs *costs, const char *task)
{
    const struct recording *recording = costs->recording;
    const struct stack_table *table = &recording->stacks;
    size_t count = table->contexts.count;
    uint64_t *samples = NEW_ZEROED(uint64_t, count);
    for (size_t i = 0; i < table->frames.count; i++)
        samples[table->frames.items[i].context] += table->frames.items[i].samples;

    struct index_table by_label = {0};
    uint32_t *indices = NEW_ARRAY(uint32_t, count + 1);
    for (size_t i = 0; i <= count; i++)
        indices[i] = NO_INDEX;
    for (size_t i = 0; i < count; i++) {
        const struct recorded_context *recorded = &table->contexts.items[i];
        uint32_t index = samples[i] > 0 ? add_context(costs, &by_label, recorded, task) : NO_INDEX;
        if (index != NO_INDEX && add_samples(costs, index, samples[i], recorded->rate))
            indices[i] = index;
    }

    const struct recorded_context program = {.kind = CONTEXT_MAIN, .entry = NO_ADDRESS};
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        costs->bin_bytes = MAX(costs->bin_bytes, histogram_bin_width(histogram));
        uint64_t sum = 0;
        for (size_t bin = 0; bin < histogram->bins.count; bin++)
            sum += histogram->bins.items[bin].count;
        uint32_t index = sum > 0 ? add_context(costs, &by_label, &program, task) : NO_INDEX;
        if (index != NO_INDEX && add_samples(costs, index, sum, histogram->rate))
            indices[count] = index;
    }
    if (costs->contexts.count == 0)
        add_context(costs, &by_label, &program, task);
    index_table_deinit(&by_label);
    free(samples);
    return indices;
}

struct error *costs_check_task(const struct costs *costs, const char *task)
{
    for (size_t i = 0; i < costs->contexts.count; i++)
        if (costs->contexts.items[i].selected)
            return NULL;
    struct output names;
    output_init_memory(&names);
    for (size_t i = 0; i < MIN(costs->contexts.count, MOST_NAMES_OFFERED); i++)
        put_format(&names, "%s'%s'", i > 0 ? ", " : "", costs->contexts.items[i].name);
    char *printable = text_printable(task);
    struct error *error =
        error_with_hint(error_create("no task or interrupt called '%s' has samples", printable),
                        "the profile has %.*s%s", (int)names.used, names.buffer,
                        costs->contexts.count > MOST_NAMES_OFFERED ? " and more" : "");
    free(printable);
    output_discard(&names);
    return error;
}
