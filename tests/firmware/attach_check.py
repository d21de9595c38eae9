"""--attach to QEMU, running a program whose time on each stack is known."""
import collections
import dataclasses
import re

import harness
import paths
import paths_program
import qemu_server

PROGRAM = paths_program.Program(1)
LEAST_SAMPLES = 1000


class Attach(harness.TestCase):
    def sample(self, target):
        """In short runs, which also shows that each leaves the target running."""
        image = target.build(self.folder, PROGRAM, "endless")
        folded = ""
        with qemu_server.serving(target.emulator(image)) as address:
            while paths_program.parse_folded(folded).total() < LEAST_SAMPLES:
                folded += self.run_program(f"--attach={address}", "--duration=0.6", "--rate=2000",
                                           "--export=folded", image).stdout
        return folded

    def impossible(self, folded, inline):
        """Chance cannot excuse these."""
        known = {tuple(name for name in stack[:depth] if inline or PROGRAM.form[name] != "inline")
                 for stack in PROGRAM.stacks for depth in range(1, len(stack) + 1)}
        folded = re.sub(r";(hidden|__\w+|udivmodsi4)", "", folded)  # libgcc is in no truth
        return [stack for stack in paths_program.parse_folded(folded)
                if "<incomplete>" in stack
                or "paths_round" in stack and stack[stack.index("paths_round"):] not in known]

    def test_the_time_is_on_the_right_stacks(self):
        for name in ("cortexm-O0", "cortexm-fpu", "cortexm-nodebug", "cortexm-clang", "nios2-O2",
                     "rv32-millicode"):
            with self.subTest(name):
                folded = self.sample(paths.TARGETS[name])
                inline = "nodebug" not in name
                score = PROGRAM.score(folded, inline)
                print(f"# {name}: {score:.1f}")
                # That cost is a mean, and a busy host bunches the samples.
                self.assertGreater(score, 96 - 2 * paths_program.cost_of_chance(LEAST_SAMPLES))
                self.assertEqual(self.impossible(folded, inline), [])

    def test_tasks_share_the_time_three_to_one(self):
        target = paths.TARGETS["cortexm-tasks"]
        bare = dataclasses.replace(target, compiler=target.compiler.replace(" -g", ""))
        for target, suffix in ((target, ""), (bare, "_task")):
            tasks = collections.Counter()
            for stack, count in paths_program.parse_folded(self.sample(target)).items():
                if task := re.fullmatch(r"\[task (.*)\]", stack[0]):
                    tasks[task[1]] += count
            self.assertEqual(set(tasks), {"control" + suffix, "logger" + suffix})
            self.assertAlmostEqual(tasks["control" + suffix] / tasks.total(), 0.75, delta=0.1)

    def test_another_build_is_refused(self):
        target, other = paths.TARGETS["cortexm-O2"], paths.TARGETS["cortexm-O0"]
        running, named = (each.build(self.folder, PROGRAM, "endless") for each in (target, other))
        with qemu_server.serving(target.emulator(running)) as address:
            self.assertIn("another build", self.refusal(f"--attach={address}", named))

    def test_a_fault_is_reported_with_its_place(self):
        source = self.write("crash.c", """
            __attribute__((interrupt, aligned(4))) void on_trap(void) { for (;;) {} }
            __attribute__((noinline)) void crash(void) { __asm__ volatile("unimp"); }
            void __wrap_paths_round(void) { __asm__("csrw mtvec, %0" ::"r"(on_trap)); crash(); }""")
        target = paths.TARGETS["rv32-O2"]
        image = target.build(self.folder, PROGRAM, "endless", source, "-Wl,--wrap=paths_round")
        with qemu_server.serving(target.emulator(image)) as address:
            run = self.run_program(f"--attach={address}", "--rate=1000", "--duration=100",
                                   "--export=folded", image, status=None)
        self.assertRegex(run.stderr, r"took a fault at 0x\w+, in crash, and went to on_trap")


if __name__ == "__main__":
    harness.main()
