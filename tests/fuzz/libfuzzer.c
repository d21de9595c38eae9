/* The entry points for libFuzzer. FUZZ_TARGET names the target. */
#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *choose_target(void)
{
    const char *name = getenv("FUZZ_TARGET");
    for (const struct fuzz_target *target = fuzz_targets; name && target->name; target++)
        if (strcmp(target->name, name) == 0)
            return target;
    fputs("FUZZ_TARGET does not name a target\n", stderr);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct fuzz_target *target;
    if (!target) {
        target = choose_target();
        fuzz_setup();
        atexit(fuzz_teardown);
    }
    target->run(bytes, size);
    return 0;
}
