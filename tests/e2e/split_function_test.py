"""A function whose head GCC inlines everywhere, and whose rest it keeps apart as NAME.part.0."""
import json
import subprocess

import harness

SOURCE = """
volatile int sink;
__attribute__((noipa)) void other(int n) { sink = n; }
#define WORK(n) for (int i = 0; i < n; i++) sink += i; if (sink == n) other(n);
static void pend(int *p, int n)
{
    if (!p) { sink = 1; return; }
    if (*p) { sink = 2; return; }
    WORK(n) WORK(3) WORK(50) WORK(70) WORK(90) WORK(91) WORK(92)
}
void user(int *p) { pend(p, 4); sink++; }
void second(int *p) { pend(p, 9); sink++; pend(p + 1, sink); }
"""


class SplitFunction(harness.TestCase):
    def test_the_inlined_head_is_not_named_after_the_rest(self):
        self.write("split.c", SOURCE)
        subprocess.run([self.need("gcc"), "-O2", "-g", "-nostdlib", "-static", "-euser", "split.c"],
                       cwd=self.folder, check=True)
        functions = {row["name"]: row for row in json.loads(
            self.run_program("--no-profile", "--export=json").stdout)["functions"]}
        if "pend.part.0" not in functions:
            self.skipTest("this gcc does not split the function")
        start = int(functions["user"]["address"], 16)
        self.write("list", "".join(f"{start + i:#x}\n"
                                   for i in range(functions["user"]["code_bytes"])))
        report = self.run_program("--export=folded", "a.out", "list").stdout
        self.assertEqual({line.split()[0] for line in report.splitlines()}, {"user", "user;pend"})
        self.assertRegex(self.run_program("--callers=pend", "a.out", "list").stdout, r"└ user\n")


if __name__ == "__main__":
    harness.main()
