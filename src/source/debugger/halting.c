/* Samples by halting the core, reading its registers and unwinding its stack. */
#include "src/source/debugger/session.h"

#include "nios-gprof/base/clock.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/program/instructions.h"
#include "nios-gprof/program/kernel.h"
#include "src/source/debugger/memory.h"
#include "src/source/debugger/registers.h"
#include "src/source/sampled_stacks.h"

#include <inttypes.h>

/* Some firmware mends a fault and goes on. */
enum { FAULTS_IN_A_ROW_THAT_END = 3 };

#define MOST_FIRST_CHECK_SECONDS 0.2
#define FIRST_CHECK_SHARE 0.02

struct halting {
    struct session *session;
    struct unwinder *unwinder;
    struct instruction_index *instructions;
    struct kernel_layout kernel;
    struct register_layout layout;
    struct remote_memory memory;
    uint64_t start_address; /* of the program */

    double halted_since;
    bool halts_by_interrupt; /* the server gives our halts that signal, so another is the core's */
    bool has_left_start;     /* an emulator may wait there for its debugger */
    bool has_seen_task;
    bool *ran_without_fault; /* per function, as the outermost */
    unsigned faults_in_a_row;
    uint64_t faults;
    char *fault; /* the last one, as an ending */
};

static void *create(struct session *session)
{
    const struct image *image = session->image;
    struct halting *halting = NEW_ZEROED(struct halting, 1);
    *halting = (struct halting){
        .session = session,
        .unwinder = unwinder_create(image, session->options->calls),
        .instructions = instruction_index_create(image),
        .kernel = kernel_find(image),
        .memory = {&session->remote, image, session->vectors.initial_stack},
        .start_address = image->entry,
        .ran_without_fault = NEW_ZEROED(bool, image->function_count),
    };
    vector_handler(image, &session->vectors, VECTOR_RESET, &halting->start_address);
    halting->halted_since = clock_seconds();
    return halting;
}

static void resume(struct halting *halting)
{
    struct session *session = halting->session;
    if (!session->ending)
        remote_resume(&session->remote);
    session->halted_seconds += clock_seconds() - halting->halted_since;
}

static void begin(void *method)
{
    struct halting *halting = method;
    register_layout_read(&halting->layout, &halting->session->remote, halting->session->image);
    resume(halting);
}

static bool is_at_breakpoint(struct halting *halting, bool was_asked, uint64_t pc)
{
    struct stop_reply stop = halting->session->remote.stop;
    struct instruction instruction;
    if (!was_asked || stop.kind == STOP_BREAKPOINT)
        return true;
    /* It may have stopped just as we asked. */
    halting->halts_by_interrupt |= stop.signal == SIGNAL_INTERRUPT;
    return stop.signal == SIGNAL_TRAP &&
           (halting->halts_by_interrupt ||
            (instruction_at(halting->instructions, pc, &instruction) &&
             instruction.control == CONTROL_BREAKPOINT));
}

static bool is_fault(const struct image *image, uint64_t number)
{
    return number < 32 && (image->isa->exceptions->fault_numbers >> number & 1);
}

/* A cause register starts out as 0, and keeps its value after the handler has returned. So it is
   asked only where a handler may be running. One that never returns looks like a task. */
static bool is_in_fault(struct halting *halting, const struct core_state *core,
                        const struct call_stack *stack)
{
    const struct image *image = halting->session->image;
    if (core->exception)
        return is_fault(image, core->exception);
    uint32_t outermost = image_function_at(image, stack->addresses[stack->depth - 1]);
    bool is_handler = stack->root == ROOT_INTERRUPT;
    uint64_t cause;
    if (stack->root == ROOT_RESET || (!is_handler && halting->ran_without_fault[outermost]) ||
        !register_read(halting->layout.cause, &halting->session->remote, image, &cause))
        return false;
    bool has_faulted = (cause != 0 || is_handler) && is_fault(image, cause);
    halting->ran_without_fault[outermost] = !has_faulted && outermost != image->unknown;
    return has_faulted;
}

/* Where the faulting instruction is, if the processor kept that. */
static bool find_cause(struct halting *halting, uint64_t *address)
{
    struct session *session = halting->session;
    uint64_t task_stack = 0;
    if (register_read(halting->layout.resume, &session->remote, session->image, address)) {
        *address -= session->image->isa->exceptions->resume_offset + session->options->load_offset;
        return true;
    }
    register_read(halting->layout.task_stack, &session->remote, session->image, &task_stack);
    if (!unwind_interrupted(halting->unwinder, task_stack,
                            &(struct target_reader){&halting->memory, remote_memory_read_word},
                            address))
        return false;
    *address -= session->options->load_offset;
    return true;
}

static void note_fault(struct halting *halting, uint64_t pc, bool has_stopped)
{
    struct session *session = halting->session;
    uint64_t cause;
    free(halting->fault);
    halting->fault = find_cause(halting, &cause)
                         ? text_format("took a fault at 0x%" PRIx64 ", in %s, and went to %s",
                                       cause, name_at(session, cause), name_at(session, pc))
                         : text_format("took a fault and went to %s", name_at(session, pc));
    halting->faults++;
    if (has_stopped || ++halting->faults_in_a_row == FAULTS_IN_A_ROW_THAT_END)
        session->ending = text_copy(halting->fault);
}

static bool was_reset(const struct halting *halting, const struct call_stack *stack)
{
    const struct session *session = halting->session;
    return session->remote.saw_reset ||
           (halting->has_left_start && stack->addresses[0] == halting->start_address) ||
           (halting->has_seen_task && stack->root == ROOT_RESET &&
            !halting->kernel.start_becomes_task);
}

static void record(struct halting *halting, const struct core_state *core,
                   const struct call_stack *stack)
{
    struct session *session = halting->session;
    char *task = NULL;
    /* A kernel may point to a task before it starts any. */
    if (!core->exception && stack->root != ROOT_INTERRUPT &&
        (stack->root != ROOT_RESET || halting->kernel.start_becomes_task))
        task = kernel_running_task(&halting->kernel, &session->image->target,
                                   &(struct kernel_reader){&halting->memory, remote_memory_read});
    halting->has_seen_task |= task && stack->root == ROOT_TASK;
    halting->has_left_start |= stack->addresses[0] != halting->start_address;
    halting->faults_in_a_row = 0;
    if (!session->remote.connection.error) {
        sampled_stack_add(&session->recording->stacks, session->image, &session->vectors, stack,
                          (struct sample_context){core->exception, task, session->rate}, 1);
        session->samples++;
    }
    free(task);
}

static void examine(struct halting *halting, struct core_state *core, bool was_asked)
{
    struct session *session = halting->session;
    const struct image *image = session->image;
    core->load_offset = session->options->load_offset;
    remote_memory_use_stack(&halting->memory,
                            core->registers[image->isa->registers(&image->target)->stack_pointer]);
    struct call_stack stack =
        unwind(halting->unwinder, core,
               &(struct target_reader){&halting->memory, remote_memory_read_stack});
    uint64_t pc = core->pc - core->load_offset;
    bool has_stopped = is_at_breakpoint(halting, was_asked, pc);
    if (was_reset(halting, &stack))
        session->ending = text_copy("was reset");
    else if (is_in_fault(halting, core, &stack))
        note_fault(halting, pc, has_stopped);
    else if (has_stopped)
        session->ending = text_format("%s at 0x%" PRIx64 ", in %s", stop_in_words(session), pc,
                                      name_at(session, pc));
    else
        record(halting, core, &stack);
}

static void sample(void *method)
{
    struct halting *halting = method;
    struct session *session = halting->session;
    struct core_state core;
    bool was_asked = session->remote.state == TARGET_RUNNING;
    halting->halted_since = clock_seconds();
    remote_halt(&session->remote);
    if (session->remote.state == TARGET_EXITED)
        return;
    double first_check =
        MIN(FIRST_CHECK_SHARE * session->attach->seconds, MOST_FIRST_CHECK_SECONDS);
    code_check_continue(session, session->check.done == 0 ? first_check : 0);
    if (registers_read(&halting->layout, &session->remote, session->image, &core))
        examine(halting, &core, was_asked);
    resume(halting);
}

static void end(void *method)
{
    struct halting *halting = method;
    struct session *session = halting->session;
    if (halting->faults > 0 && !(session->ending && strcmp(session->ending, halting->fault) == 0))
        notice_add(session->notices,
                   "%s: the target %s; the %" PRIu64 " sample%s in faults %s left out",
                   session->attach->address, halting->fault, halting->faults,
                   plural(halting->faults), halting->faults == 1 ? "is" : "are");
    free(halting->fault);
    free(halting->ran_without_fault);
    remote_memory_deinit(&halting->memory);
    instruction_index_destroy(halting->instructions);
    unwinder_destroy(halting->unwinder);
    free(halting);
}

const struct sampling_method halting_method = {create, begin, sample, end};
