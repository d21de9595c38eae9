/* One run of sampling, and its parts. */
#ifndef NIOS_GPROF_DEBUGGER_SESSION_H
#define NIOS_GPROF_DEBUGGER_SESSION_H

#include "nios-gprof/program/vectors.h"
#include "nios-gprof/source/debugger.h"
#include "src/source/debugger/remote.h"

/* The comparison of the target's code with the image's, a piece at a time. */
struct code_check {
    ARRAY(struct code_span) pieces;
    size_t done, unread;
    bool has_differed;
};

struct session {
    const struct attach_options *attach;
    const struct read_options *options;
    const struct image *image;
    struct vector_table vectors;
    struct recording *recording;
    struct notices *notices;
    struct remote remote;
    struct code_check check;

    double rate;           /* that the recording's contexts have just now */
    uint64_t samples;      /* that the method has recorded */
    double halted_seconds; /* as the method measures them */
    char *ending;          /* what the target did that ends the run, as in "was reset"; or NULL */
};

/* A way to take samples. */
struct sampling_method {
    /* Before there is a connection: does what takes long. */
    void *(*create)(struct session *session);
    /* Once attached; leaves the core running. */
    void (*begin)(void *method);
    /* The core is running or has stopped by itself. Leaves it running, unless the run ends. */
    void (*sample)(void *method);
    /* Before the connection ends, also after a failure. Frees the method. */
    void (*end)(void *method);
};

extern const struct sampling_method halting_method, pc_sampling_method;

/* code_check.c */
void code_check_init(struct session *session);
/* Compares more, for about so long. Another build is a failure of the connection. */
void code_check_continue(struct session *session, double seconds);
/* Says what was left out. */
void code_check_finish(struct session *session);

/* For a core that stopped without our asking. */
static inline const char *stop_in_words(const struct session *session)
{
    return session->remote.stop.signal == SIGNAL_INTERRUPT ? "was halted by another debugger"
                                                           : "stopped at a breakpoint";
}

/* Also at an address that no function holds. */
static inline const char *name_at(const struct session *session, uint64_t address)
{
    return image_name(session->image, image_function_at(session->image, address));
}

/* How long the core is to run between halts that take `halt` seconds, so that all of them, with the
   `halted` seconds so far, keep to their share of the whole duration. */
double default_run_seconds(double halt, double halted, double elapsed, double duration);

#endif
