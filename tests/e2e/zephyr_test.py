"""The stack samples of Zephyr's `perf printbuf`."""
import firmware
import harness

CODE = {"main": "call walk; call wrapper; call leaf; ret", "wrapper": "nop; jmp leaf",
        "walk": "nop; call walk; call leaf; ret", "leaf": "nop;" * 12 + "ret"}


class Zephyr(harness.TestCase):
    def setUp(self):
        super().setUp()
        program = firmware.Program(CODE)
        self.write("image", program.elf)
        leaf, back = program.entry["leaf"] + 1, program.back
        self.stacks = (
            [[leaf, back("main", "call leaf")]] * 5 + [[leaf, back("main", "call wrapper")]] * 3 +
            [[leaf, back("walk", "call leaf"), *[back("walk", "call walk")] * 2,
              back("main", "call walk")]] * 2 + [[leaf, program.entry["walk"] + 1]])
        words = [word for stack in self.stacks for word in (len(stack), *stack)]
        self.lines = [f"Perf buf length {len(words)}", *(f"{word:016x}" for word in words)]
        self.truth = {"main;leaf": 5, "main;wrapper;leaf": 3, "main;walk;walk;walk;leaf": 2,
                      "<incomplete>;leaf": 1}

    def folded(self, lines, *options, end="\n"):
        text = self.run_program("--export=folded", *options, "image",
                                self.write("log", end.join(lines) + end)).stdout
        return {stack: int(count) for stack, count in map(str.split, text.splitlines())}

    def test_recursion_stays_and_tail_calls_come_back(self):
        self.assertEqual(self.folded(self.lines), self.truth)

    def test_as_people_capture_it(self):
        noisy = ["uart:~$ perf record 200 99", "Perf done!", *self.lines[:9],
                 "<inf> net: link is up", *self.lines[9:], "uart:~$ "]
        for lines in (noisy, [f"[12:00:00.{i:03}] {line}" for i, line in enumerate(noisy)],
                      [f"\033[1;32m{line.upper()}\033[m" for line in noisy]):
            self.assertEqual(self.folded(lines, end="\r\n"), self.truth)

    def test_several_buffers(self):
        self.assertEqual(self.folded(self.lines * 2),
                         {stack: 2 * count for stack, count in self.truth.items()})
        self.assertEqual(self.folded(self.lines[:-1] + self.lines, "--run=2"), self.truth)

    def test_any_lost_line_is_refused(self):
        for lost in range(1, len(self.lines)):
            self.write("log", "\n".join(self.lines[:lost] + self.lines[lost + 1:]))
            self.assertRegex(self.refusal("image", "log"), "log:1: .*lines were lost")

    def test_capture_that_began_late_is_no_list_of_addresses(self):
        for start in (1, 2, 3):
            self.write("log", "\n".join(self.lines[start:]))
            self.assertIn("without their first line", self.refusal("image", "log"))

    def test_salvage_keeps_the_samples_before_a_loss(self):
        self.assertEqual(self.folded(self.lines[:12] + self.lines[13:], "--salvage"),
                         {"main;leaf": 3})

    def test_another_build_is_refused(self):
        self.write("image", firmware.Program({**CODE, "main": "nop; " + CODE["main"]}).elf)
        leaf, back = self.stacks[0]
        words = "".join(f"{2:016x}\n{leaf + i:016x}\n{back:016x}\n" for i in range(10))
        self.write("log", "Perf buf length 30\n" + words)
        self.assertIn("another build", self.refusal("image", "log"))

    def test_file_info(self):
        self.write("log", "\n".join(self.lines))
        self.assertRegex(self.run_program("-i", "image", "log").stdout,
                         r"Zephyr's perf\n(.|\n)*11 samples in 4 distinct stacks")

    def test_default_reports_and_saving(self):
        self.write("log", "\n".join(self.lines))
        report = self.run_program("--save=kept", "image", "log")
        self.assertEqual(report.stdout, self.run_program("--top", "--tree", "image", "log").stdout)
        self.assertEqual(report.stdout, self.run_program("image", "kept").stdout)


if __name__ == "__main__":
    harness.main()
