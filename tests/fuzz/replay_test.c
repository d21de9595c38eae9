/* Every input that once made a target fail is run again. A target aborts if it still does. */
#include "tests/support/test.h"

#include "nios-gprof/base/input.h"
#include "tests/fuzz/targets.h"

#include <glob.h>

static size_t replay(const struct fuzz_target *target)
{
    char *folder = testdata_path("fuzz"), *pattern = text_format("%s/%s/*", folder, target->name);
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        struct input input;
        assert_succeeds(input_open(&input, found.gl_pathv[i], UINT32_MAX));
        target->run(input.bytes, input.size);
        input_close(&input);
    }
    globfree(&found);
    free(pattern);
    free(folder);
    return count;
}

TEST(inputs_that_failed_once_pass)
{
    size_t count = 0;
    fuzz_setup();
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
        count += replay(target);
    fuzz_teardown();
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(inputs_that_failed_once_pass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
