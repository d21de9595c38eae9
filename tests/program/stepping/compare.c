/* usage: compare IMAGE...
   Runs the first image to succeed(). Before every instruction, it unwinds with each image, which
   differ only in their debug information, and compares that with the trace follower's shadow stack.
   Prints a line for each: the instructions, and at how many the stack was exact, lacked only
   functions that had left by a tail jump, was incomplete, and was wrong. */
#include "machine.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"
#include "src/source/trace/trace.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

enum verdict { EXACT, LACKS_JUMPS, INCOMPLETE, WRONG, VERDICT_COUNT };
enum { MOST_IMAGES = 2 };

struct subject {
    struct image *image;
    struct call_index *calls;
    struct unwinder *unwinder;
    uint64_t verdicts[VERDICT_COUNT];
    uint8_t *told; /* per function: a bit for each verdict that was printed */
};

struct comparison {
    struct subject subjects[MOST_IMAGES];
    int count;
    uint8_t *memory;
    struct trace *trace;
    uint64_t instructions, pc;
};

static bool read_memory(void *memory, uint64_t address, unsigned width, uint64_t *value)
{
    if (address > MEMORY_BYTES - width)
        return false;
    *value = load_uint((const uint8_t *)memory + address, width, false);
    return true;
}

static bool is_call(const struct subject *subject, uint64_t address)
{
    struct static_calls calls =
        call_index_of_extent(subject->calls, image_extent_at(subject->image, address));
    size_t at = LOWER_BOUND(calls.items, calls.count, address, address);
    return at < calls.count && calls.items[at].address == address &&
           !call_is_tail(&calls.items[at]);
}

/* Calls must be the very ones. Of a function's several jumps, the unwinder may give any. */
static enum verdict judge(const struct subject *subject, const struct call_stack *stack,
                          const struct activation *activations, uint32_t innermost)
{
    const struct image *image = subject->image;
    enum verdict verdict = EXACT;
    size_t next = 1;
    for (const struct activation *at = &activations[innermost]; at->parent != NO_INDEX;
         at = &activations[at->parent]) {
        if (next == stack->depth && stack->root == ROOT_UNKNOWN)
            return INCOMPLETE;
        uint64_t given = next < stack->depth ? stack->addresses[next] : NO_ADDRESS;
        bool is_jump = at->kind == ACTIVATION_JUMPED_TO;
        if (given == at->site ||
            (is_jump && given != NO_ADDRESS &&
             image_function_at(image, given) == activations[at->parent].function &&
             !is_call(subject, given)))
            next++;
        else if (!is_jump)
            return WRONG;
        else if (!activations[at->parent].is_stub)
            verdict = LACKS_JUMPS;
    }
    return next < stack->depth || (stack->root != ROOT_UNKNOWN && stack->root != ROOT_RESET) ? WRONG
           : stack->root == ROOT_UNKNOWN ? INCOMPLETE
                                         : verdict;
}

static void tell(struct subject *subject, const struct call_stack *stack, enum verdict verdict)
{
    const struct image *image = subject->image;
    uint64_t last = stack->addresses[verdict == INCOMPLETE ? stack->depth - 1 : 0];
    uint8_t *told = &subject->told[image_function_at(image, last)];
    if (verdict == EXACT || (*told >> verdict & 1))
        return;
    *told |= 1 << verdict;
    fputs((const char *[]){"", "lacks jumps:", "incomplete:", "wrong:"}[verdict], stderr);
    for (size_t i = 0; i < stack->depth; i++)
        fprintf(stderr, " %s@%" PRIx64,
                image_name(image, image_function_at(image, stack->addresses[i])),
                stack->addresses[i]);
    fputc('\n', stderr);
}

static void check(void *context, const struct core_state *core)
{
    struct comparison *comparison = context;
    struct follower *follower = trace_core(comparison->trace, 0);
    if (comparison->trace->error)
        return;
    comparison->trace->line = (uint32_t)++comparison->instructions;
    follower_run(follower, comparison->pc = core->pc, 0, 0);
    for (int i = 0; i < comparison->count; i++) {
        struct subject *subject = &comparison->subjects[i];
        struct call_stack stack = unwind(subject->unwinder, core,
                                         &(struct target_reader){comparison->memory, read_memory});
        enum verdict verdict = judge(subject, &stack, comparison->trace->shadow.activations.items,
                                     follower_position(follower).activation);
        subject->verdicts[verdict]++;
        tell(subject, &stack, verdict);
    }
}

static void stop_at(struct error *error)
{
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static bool run(struct comparison *comparison, const struct image *image)
{
    struct machine machine = {comparison->memory, image->entry, 0, check, comparison};
    for (const struct section *at = image->sections; at < image->sections + image->section_count;
         at++)
        if (at->bytes && at->address + at->size <= MEMORY_BYTES)
            memcpy(machine.memory + at->address, at->bytes, at->size);
    image_symbol_value(image, "succeed", &machine.end);
    machine.end &= ~UINT64_C(1);
    machine.start |= image->extents[image_extent_at(image, image->entry)].mode == 't';
    return image->target.machine == EM_ALTERA_NIOS2
               ? run_nios2(&machine)
               : run_unicorn(&machine, image->target.machine == EM_ARM);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    struct comparison comparison = {.count = MIN(argc - 1, MOST_IMAGES),
                                    .memory = NEW_ZEROED(uint8_t, MEMORY_BYTES + 8)};
    for (int i = 0; i < comparison.count; i++) {
        struct subject *subject = &comparison.subjects[i];
        stop_at(image_create(&subject->image, argv[i + 1], &(struct image_options){0}));
        subject->calls = call_index_create(subject->image);
        subject->unwinder = unwinder_create(subject->image, subject->calls);
        subject->told = NEW_ZEROED(uint8_t, subject->image->function_count);
    }
    const struct subject *first = &comparison.subjects[0];
    struct stream_reading reading = {&(struct stream){.name = "the run"},
                                     &(struct read_options){first->image, first->calls},
                                     &(struct recording){0}, &(struct notices){0}};
    comparison.trace = trace_create(&reading);
    bool has_succeeded = run(&comparison, first->image);
    stop_at(trace_finish(comparison.trace));
    stop_at(has_succeeded ? NULL : error_create("the program failed at %#" PRIx64, comparison.pc));
    for (int i = 0; i < comparison.count; i++) {
        printf("%" PRIu64, comparison.instructions);
        for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
            printf(" %" PRIu64, comparison.subjects[i].verdicts[verdict]);
        putchar('\n');
    }
    return EXIT_SUCCESS;
}
