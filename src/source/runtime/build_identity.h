/* Whether a log was printed by the image: the runtime hashes the code that it profiles. */
#ifndef NIOS_GPROF_SOURCE_BUILD_IDENTITY_H
#define NIOS_GPROF_SOURCE_BUILD_IDENTITY_H

#include "nios-gprof/source/source.h"

struct code_piece {
    uint32_t address, size;
    uint32_t hash; /* 0 if the runtime may not read its code */
};

struct build_identity {
    const char *anchor_name; /* a function of the runtime */
    uint32_t anchor;         /* its address */
    ARRAY(struct code_piece) pieces;
};

/* Refuses the image on evidence only, and then not under --force. `place` is a line of the file
   `name`. The hint offers --run if `has_other_runs`. */
MUST_CHECK struct error *build_identity_check(const struct build_identity *identity,
                                              const struct read_options *options, const char *name,
                                              uint32_t place, bool has_other_runs,
                                              struct notices *notices, bool *is_proved);

/* For a runtime that writes a format other than version 1. */
MUST_CHECK struct error *unknown_runtime_version(const char *name, uint32_t place,
                                                 uint32_t version);

#endif
