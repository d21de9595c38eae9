/* What the fuzzer runs. A target returns for any bytes, or has found a fault. */
#ifndef NIOS_GPROF_FUZZ_TARGETS_H
#define NIOS_GPROF_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

struct fuzz_target {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t size);
};

/* Ends with a target that has no name. */
extern const struct fuzz_target fuzz_targets[];

void fuzz_debugger(const uint8_t *bytes, size_t size);
void fuzz_swo(const uint8_t *bytes, size_t size);
void fuzz_trace(const uint8_t *bytes, size_t size);
void fuzz_stack_samples(const uint8_t *bytes, size_t size);

/* Opens the fixed images, which are found through TESTDATA. */
void fuzz_setup(void);
void fuzz_teardown(void);

#endif
