/* Samples by reading a register that holds a recent PC, while the core runs. */
#include "src/source/debugger/session.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>

/* The register reads as NO_PC while the core is halted, and on some cores while it sleeps. */
#define NO_PC UINT32_MAX
#define NO_REGISTER_THERE 0

struct pc_sampling {
    struct session *session;
    const struct exception_model *model;
    bool has_enabled;
    /* Samples without a PC wait here until a later one shows that the core had not stopped. */
    uint64_t undecided, asleep;
};

static const char way_out[] = "leave out --no-halt";

static void *create(struct session *session)
{
    struct pc_sampling *sampling = NEW_ZEROED(struct pc_sampling, 1);
    *sampling = (struct pc_sampling){session, .model = session->image->isa->exceptions};
    return sampling;
}

static bool read_word(struct pc_sampling *sampling, uint64_t address, uint32_t *word)
{
    struct session *session = sampling->session;
    return remote_read_word(&session->remote, address, session->image->target.big_endian, word);
}

/* Returns whether that changed it. */
static bool set_enable(struct pc_sampling *sampling, bool enabled)
{
    struct session *session = sampling->session;
    uint64_t address = sampling->model->pc_sample_enable_address;
    uint32_t word, bit = sampling->model->pc_sample_enable_bit;
    return read_word(sampling, address, &word) && !(word & bit) == enabled &&
           remote_write_word(&session->remote, address, session->image->target.big_endian,
                             word ^ bit);
}

static void begin(void *method)
{
    struct pc_sampling *sampling = method;
    struct remote *remote = &sampling->session->remote;
    uint32_t pc;
    sampling->has_enabled = set_enable(sampling, true);
    if (read_word(sampling, sampling->model->pc_sample_address, &pc) && pc != NO_REGISTER_THERE) {
        remote_resume_for_reading(remote);
    } else {
        connection_fail(
            &remote->connection, way_out,
            "the core has no PC sample register (DWT_PCSR), or the server cannot read it");
        return;
    }
    bool had_failed = remote->connection.error;
    if (!read_word(sampling, sampling->model->pc_sample_address, &pc) && !had_failed) {
        error_destroy(remote->connection.error);
        remote->connection.error = NULL;
        connection_fail(&remote->connection, way_out,
                        "the server does not read memory while the core runs");
    }
}

static void record(struct session *session, uint64_t address, uint64_t samples)
{
    struct stack_table *table = &session->recording->stacks;
    struct recorded_context main = {CONTEXT_MAIN, NULL, NO_ADDRESS, .rate = session->rate};
    if (samples > 0)
        stack_table_add_pc(table, stack_table_root(table, main), address, samples);
}

static void decide_asleep(struct pc_sampling *sampling)
{
    record(sampling->session, ADDRESS_ASLEEP, sampling->undecided);
    sampling->asleep += sampling->undecided;
    sampling->undecided = 0;
}

/* A handler that also serves interrupts proves nothing. */
static bool is_in_fault_handler(const struct pc_sampling *sampling, uint64_t pc)
{
    const struct session *session = sampling->session;
    uint32_t function = image_function_at(session->image, pc);
    bool serves_fault = false;
    for (uint32_t i = 0; i < session->vectors.count && (i < 32 || serves_fault); i++) {
        uint64_t entry;
        if (!vector_handler(session->image, &session->vectors, i, &entry) ||
            image_function_at(session->image, entry) != function)
            continue;
        serves_fault = i < 32 && (sampling->model->fault_numbers >> i & 1);
        if (!serves_fault)
            break;
    }
    return serves_fault;
}

static void sample(void *method)
{
    struct pc_sampling *sampling = method;
    struct session *session = sampling->session;
    uint32_t word = NO_PC;
    code_check_continue(session, 0);
    if (session->remote.state == TARGET_RUNNING)
        read_word(sampling, sampling->model->pc_sample_address, &word);
    uint64_t pc = isa_code_address(session->image->isa, word, word) - session->options->load_offset;
    if (session->remote.connection.error || session->remote.state == TARGET_EXITED)
        return;
    if (session->remote.saw_reset) {
        session->ending = text_copy("was reset");
    } else if (session->remote.state == TARGET_HALTED) {
        session->ending = text_copy(stop_in_words(session));
    } else if (word == NO_PC || word == NO_REGISTER_THERE) { /* a failed read may give zeros */
        sampling->undecided++;
        session->samples++;
    } else if (is_in_fault_handler(sampling, pc)) {
        session->ending = text_format("took a fault and went to %s", name_at(session, pc));
    } else {
        decide_asleep(sampling);
        record(session, pc, 1);
        session->samples++;
    }
}

static void end(void *method)
{
    struct pc_sampling *sampling = method;
    struct session *session = sampling->session;
    struct connection *connection = &session->remote.connection;
    if (!session->ending && !connection->error)
        decide_asleep(sampling);
    if (sampling->asleep > 0)
        notice_add(session->notices,
                   "%s: %" PRIu64
                   " samples had no PC and are shown as asleep; secure code reads so too",
                   session->attach->address, sampling->asleep);
    if (sampling->has_enabled) {
        struct error *failure = remote_recover(&session->remote);
        set_enable(sampling, false);
        connection->error = error_first(failure, connection->error);
    }
    free(sampling);
}

const struct sampling_method pc_sampling_method = {create, begin, sample, end};
