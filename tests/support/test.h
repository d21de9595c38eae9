/* cmocka with the headers that it expects, and what every unit test may want. */
#ifndef NIOS_GPROF_TEST_H
#define NIOS_GPROF_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "nios-gprof/base/error.h"
#include "nios-gprof/base/text.h"

#include <stdlib.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test, showing the message, if a fallible call failed. */
static inline void assert_succeeds(struct error *error)
{
    if (error) {
        fail_msg("unexpected error: %s", error->message);
        abort(); /* not reached, which cmocka does not tell the compiler */
    }
}

/* Expects an error whose message contains `part`, and destroys it. */
static inline void assert_fails_with(struct error *error, const char *part)
{
    if (!error || !strstr(error->message, part))
        fail_msg("expected an error with \"%s\", got: %s", part, error ? error->message : "none");
    error_destroy(error);
}

/* The path of a fixture, to be freed. `make check` sets TESTDATA. */
static inline char *testdata_path(const char *name)
{
    const char *directory = getenv("TESTDATA");
    return text_format("%s/%s", directory ? directory : "testdata", name);
}

/* SplitMix64: the same sequence from a seed on every host. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t value = *seed += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

#endif
