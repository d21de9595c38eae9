"""--stack-usage against the lowest stack pointer of runs that QEMU single-steps."""
import json
import os
import random
import re
import subprocess
import types

import harness
import paths
import paths_program

SEEDS = range(int(os.environ.get("STACK_SEEDS", "1")))
STACK_POINTERS = {"arm": r"R13=(\w+)", "riscv": r"x2/sp +(\w+)", "nios2": r"\bsp=(\w+)",
                  "aarch64": r"\bSP=(\w+)", "x86_64": r"RSP=(\w+)", "i386": r"ESP=(\w+)",
                  "mips": r"\bsp (\w+)", "ppc": r"GPR00 \w+ (\w+)"}
# For the machines that have only a user-mode emulator: clang's target, and a way to exit.
USER_MODE = {
    "aarch64": ("aarch64", "mov x0, 0; mov x8, 93; svc 0"),
    "arm": ("armv7a", "mov r0, #0; mov r7, #1; svc 0"),
    "i386": ("i686", "xor %ebx, %ebx; mov $1, %eax; int $0x80"),
    "mips": ("mips", "li $4, 0; li $2, 4001; syscall"),
    "ppc": ("powerpc", "li 3, 0; li 0, 1; sc"),
    "riscv64": ("riscv64", "li a0, 0; li a7, 93; ecall"),
    "x86_64": ("x86_64", "xor %edi, %edi; mov $60, %eax; syscall"),
}
PRELUDE = """
#include <stdarg.h>
#define KEPT __attribute__((noinline, used))
volatile unsigned sink;
KEPT void burn(unsigned n) { while (n--) sink++; }
"""
BODIES = [
    "volatile char a[{size}]; a[n & 3] = 1; {f}(n + 1); sink = a[1];",
    "{f}(n); {g}(n + 1);",
    "if (n & 1) return; volatile char a[{size}]; a[0] = 0; {f}(n); sink = a[0];",
    "unsigned a = sink, b = sink, c = sink; {f}(a); {g}(n); sink = a + b * c;",
    "switch (n & 7) {{ case 0: {f}(n); break; case 1: sink = 4; case 2: {g}(n); sink++; break;"
    " case 3: burn(2); break; case 4: {h}(n); break; case 5: sink = 1; break; default: {f}(1); }}",
    "static void (*const table[])(unsigned) = {{{f}, {g}, {h}, {f}}}; table[n & 3](n); sink++;",
    "{variadic}(n, 1, 2, 3, 4, 5, 6, 7, 8, 9); {f}(n);",
    "volatile char a[{size}] __attribute__((aligned({alignment}))); a[0] = 1; {f}(n); sink = a[0];",
]


def random_program(seed, aligns=True):
    chance = random.Random(seed)
    names, text = ["burn_some"], PRELUDE + """
KEPT void burn_some(unsigned n) { burn(n & 3); }
KEPT void take(unsigned n, ...)
{ va_list list; va_start(list, n); burn_some(va_arg(list, int)); va_end(list); sink++; }
"""
    for index in range(14):
        f, g, h = (chance.choice(names[-4:]) for _ in range(3))
        body = chance.choice(BODIES[:None if aligns else -1]).format(
            f=f, g=g, h=h, variadic="take", alignment=chance.choice([16, 64]),
            size=chance.choice([4, 20, 100, 600, 3000, 40000]))
        names.append(f"f{index}")
        text += f"KEPT void {names[-1]}(unsigned n) {{ {body} }}\n"
    calls = "".join(f"{name}(i); " for name in names[-3:])
    return text + f"void paths_round(void) {{ for (unsigned i = 0; i < 6; i++) {{ {calls}}} }}\n"


# Programs on which tools that add up the compiler's figures go wrong, and their pointer calls.
LEAVES = PRELUDE + """
KEPT void big(void) { volatile char a[256]; a[sink & 7] = 1; burn(a[0] & 0); sink++; }
"""
KNOWN_HARD = {
    "direct": ("KEPT void paths_round(void) { big(); sink++; }", ""),
    "tail": ("KEPT void paths_round(void) { volatile char a[128]; a[0] = 1; big(); }", ""),
    "pointer": ("void (*volatile pointer)(void) = big;"
                "KEPT void paths_round(void) { pointer(); sink++; }", "paths_round\tbig\n"),
    "division": ("volatile unsigned long long wide = 1ull << 40;"
                 "KEPT void paths_round(void) { wide = wide / (sink + 7); }", ""),
    "snprintf": ("int snprintf(char *, unsigned, const char *, ...);"
                 "void *_sbrk(int n) { return (void *)-1; }"
                 'KEPT void paths_round(void) { char a[32]; snprintf(a, 32, "%d %s", 5, "x"); }',
                 ""),
}


class StackCheck(harness.TestCase):
    def deepest(self, command):
        """From the highest stack pointer of the run to the lowest."""
        log = self.folder / "cpu.log"
        subprocess.run([command[0], "-singlestep", "-d", "cpu,nochain", "-D", log, *command[1:]],
                       check=True, timeout=60, stdin=subprocess.DEVNULL, capture_output=True)
        pattern = next(pattern for name, pattern in STACK_POINTERS.items() if name in command[0])
        values = {int(value, 16) for value in set(re.findall(pattern, log.read_text()))} - {0}
        return max(values) - min(values)

    def on_board(self, target, image):
        return self.deepest([*target.emulator(image), "-serial", "null",
                             "-icount", "shift=10,sleep=off"])

    def entry_figures(self, image, *options):
        """Alone, and with one interrupt if there is a handler. A minimum fails the test."""
        report = self.run_program("-b", "--stack-usage", *options, image).stdout
        row = next(line for line in report.splitlines() if " entry " in line)
        self.assertNotIn(">=", row, report)
        return [int(word) for word in row.split() if word.isdigit()][:2]

    def test_the_bound_is_what_the_paths_program_measures(self):
        program = paths_program.Program(1)
        for name in "cortexm-O0", "cortexm-O2", "cortexm-clang", "nios2-O2", "rv32-millicode":
            with self.subTest(name):
                target = paths.TARGETS[name]
                image = target.build(self.folder, program, "bounded")
                printed = subprocess.run([*target.emulator(image), "-serial", "stdio"], timeout=60,
                                         stdin=subprocess.DEVNULL, capture_output=True).stdout
                listed, caller = "", None
                for line in program.source.splitlines():
                    caller = (re.findall(r"^\w.* (\w+)\(.*\)$", line) or [caller])[0]
                    listed += "".join(f"{caller}\t{callee}\n"
                                      for callee in re.findall(r"(\w+)_pointer\(", line))
                export = self.run_program("--stack-usage", "--calls", self.write("calls", listed),
                                          "--export=json", image).stdout
                figures = next(function for function in json.loads(export)["functions"]
                               if function["name"] == "paths_round")
                self.assertEqual((figures["stack_bytes"], figures["stack_bounded"]),
                                 (int(re.search(rb"deepest (\d+)", printed)[1]), True))

    def test_no_run_with_interrupts_is_deeper_than_the_bound(self):
        names = ["cortexm-O0", "cortexm-O2", "cortexm-v6m", "cortexm-fpu", "cortexm-clang",
                 "nios2-O2", "rv32-O2", "rv32-millicode"]
        for seed in SEEDS:
            for index, name in enumerate(names):
                with self.subTest(name, seed=seed):
                    target = paths.TARGETS[name]
                    source = random_program(100 * seed + index)
                    image = target.build(self.folder, types.SimpleNamespace(source=source), "once")
                    self.assertLessEqual(self.on_board(target, image), self.entry_figures(image)[1])

    def test_no_run_in_user_mode_is_deeper_than_the_bound(self):
        for seed in SEEDS:
            for index, (machine, (triple, leave)) in enumerate(USER_MODE.items()):
                with self.subTest(machine, seed=seed):
                    paths.need("clang", "ld.lld", f"qemu-{machine}")
                    source = random_program(100 * seed + 50 + index, machine != "ppc")
                    source += f'void start(void) {{ paths_round(); __asm__ volatile("{leave}"); }}'
                    image = self.folder / "user.elf"
                    subprocess.run(["clang", f"--target={triple}-linux-gnu", "-fuse-ld=lld",
                                    "-O" + "0s2"[(seed + index) % 3], "-mno-relax", "-w",
                                    "-fno-pic", "-ffreestanding", "-nostdlib", "-static",
                                    *["-mno-red-zone"] * (machine == "x86_64"), "-Wl,-e,start",
                                    self.write("user.c", source), "-o", image], check=True)
                    self.assertLessEqual(self.deepest([f"qemu-{machine}", image]),
                                         self.entry_figures(image)[0])

    def test_hard_cases_are_bounded_within_a_tenth(self):
        target = paths.TARGETS["cortexm-O2"]
        for name, (source, listed) in KNOWN_HARD.items():
            with self.subTest(name):
                program = types.SimpleNamespace(source=LEAVES + source + "long lowest_stack;")
                image = target.build(self.folder, program, "bounded", "--specs=nano.specs", "-w",
                                     "-lc_nano")
                bound = self.entry_figures(image, "--calls", self.write("calls", listed))[0]
                self.assert_close(name, self.on_board(target, image), bound)

    def test_an_interrupt_at_the_deepest_point_reaches_the_bound(self):
        source = PRELUDE + ("KEPT void paths_round(void)"
                            "{ volatile char a[20]; a[0] = 1; burn(900); sink = a[0]; }")
        for name in "cortexm-O2", "cortexm-fpu", "nios2-O2", "rv32-O2":
            with self.subTest(name):
                target = paths.TARGETS[name]
                image = target.build(self.folder, types.SimpleNamespace(source=source), "once")
                self.assert_close(name, self.on_board(target, image), self.entry_figures(image)[1])

    def assert_close(self, name, deepest, bound):
        print(f"# {name}: {deepest} bytes run, {bound} bound")
        self.assertLessEqual(deepest, bound)
        self.assertLessEqual(bound, 1.1 * deepest)


if __name__ == "__main__":
    harness.main()
