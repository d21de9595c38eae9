"""Traces made now, of a program whose calls and stacks are known by construction."""
import platform
import re
import subprocess

import harness
import paths
import paths_program

LOG = ["-d", "in_asm,exec,nochain,int", "-D", "trace.log"]
# For clang, and the program that runs what it builds.
HOSTED = {"aarch64": "aarch64", "armv5": "arm", "i386": "i386", "mips": "mips", "powerpc": "ppc",
          "riscv64": "riscv64", "x86_64": "x86_64"}
START = "void paths_round(void);\nvoid _start(void) { paths_round(); __builtin_trap(); }\n"
FAULTING = """
#define REG(address) (*(volatile unsigned *)(address))
__attribute__((naked)) void skip(void)
{
    __asm__("ldr r0, [sp, #24]; adds r0, #2; str r0, [sp, #24]; bx lr");
}
__attribute__((naked)) void probe(void)
{
    __asm__("mov r1, #0x90000000; nop; ldr r0, [r1]; nop; nop; nop; bx lr");
}
void reset(void) { probe(), probe(), REG(0xe000ed0c) = 0x05fa0004; for (;;) {} }
__attribute__((section(".vectors"), used)) void *const vectors[16] = {
    (void *)0x20100000, reset, skip, skip};
"""
SIGNALLED = """
#include <signal.h>
void on_signal(int number) { burn(number); BARRIER; }
int main(void) { signal(SIGUSR1, on_signal), raise(SIGUSR1), paths_round(), raise(SIGUSR1); }
"""
THROWING = """
volatile int sink;
struct Guard { __attribute__((noipa)) ~Guard() { sink = 0; } };
extern "C" __attribute__((noipa)) void dive(int n) { Guard guard; n ? dive(n - 1) : throw n; }
int main() { try { dive(2); } catch (int) {} }
"""
COROUTINES = """
#include <ucontext.h>
#define KEPT __attribute__((noipa))
static ucontext_t first, contexts[3];
static char stacks[3][16384];
static volatile int sink, running;
KEPT void work(int n) { while (n--) sink++; }
KEPT void yield(void)
{
    int old = running;
    swapcontext(&contexts[old], &contexts[running = (old + 1) % 3]);
    sink++;
}
KEPT void one(void) { for (int i = 0;; yield()) if (i++ == 9) setcontext(&first); }
KEPT void two(void) { for (;;) work(100), yield(); }
KEPT void three(void) { for (;;) work(100), work(100), yield(); }
int main(void)
{
    for (int i = 0; i < 3; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&contexts[i], i == 0 ? one : i == 1 ? two : three, 0);
    }
    swapcontext(&first, &contexts[0]);
}
"""


def shortened(program, unit=4):
    """The same calls and shares in less time."""
    program.source, count = re.subn(r"n = hidden\(24\)", f"n = hidden({unit})", program.source)
    assert count == 1
    return program


class Traces(harness.TestCase):
    def emulate(self, *command):
        return subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, timeout=120, check=False).stdout

    def folded(self, image, *options):
        return self.run_program("--export=folded", *options, image, "trace.log").stdout

    def check_calls_and_stacks(self, image, program, inline=True):
        arcs = self.arcs(image, "trace.log")
        self.assertEqual({pair: arcs.get(pair) for pair in program.calls}, dict(program.calls))
        folded = self.folded(image)
        self.assertGreater(program.score(folded, inline), 97)
        self.assertNotIn("<incomplete>", folded)
        return arcs

    def test_boards(self):
        for seed, target in enumerate(paths.TARGETS.values()):
            if "tasks" in target.name:
                continue
            with self.subTest(target.name):
                # Millicode takes time that the score has no place for, unless the run is long.
                unit = 24 if "millicode" in target.name else 4
                program = shortened(paths_program.Program(seed), unit)
                image = target.build(self.folder, program, "once")
                said = self.emulate(*target.emulator(image), "-serial", "stdio", "-icount",
                                    "shift=5", *LOG)
                arcs = self.check_calls_and_stacks(image, program, "nodebug" not in target.name)
                self.assertEqual(sum(count for (caller, _), count in arcs.items()
                                     if caller == "<interrupt>"), int(said.split()[-1]))

    def test_the_total_is_that_of_single_steps(self):
        for name in ("cortexm-O2", "rv32-O2", "nios2-O2"):
            target = paths.TARGETS[name]
            image = target.build(self.folder, shortened(paths_program.Program(1), 1), "once")
            command = [*target.emulator(image), "-icount", "shift=5", *LOG]
            self.emulate(*command)
            total = sum(int(line.split()[-1]) for line in self.folded(image).splitlines())
            is_old = "-singlestep" in self.emulate(command[0], "-help")
            self.emulate(*command,
                         *(["-singlestep"] if is_old else ["-accel", "tcg,one-insn-per-tb=on"]))
            log = (self.folder / "trace.log").read_text()
            self.assertEqual(total, log.count("\nTrace ") - log.count("\nStopped ")
                             - log.count("\ncpu_io_recompile"), name)

    def test_other_instruction_sets(self):
        paths.need("clang", "ld.lld")
        program = shortened(paths_program.Program(5))
        self.write("paths.c", program.source + START)
        for machine, emulator in HOSTED.items():
            with self.subTest(machine):
                paths.need(f"qemu-{emulator}")
                flags = {"armv5": "-mfloat-abi=soft", "riscv64": "-mno-relax"}.get(machine, "")
                subprocess.run(f"clang --target={machine}-linux-gnu {flags} -O2 -g -w -fno-pic "
                               "-nostdlib -static -fuse-ld=lld -e _start paths.c -o paths".split(),
                               cwd=self.folder, check=True)
                self.emulate("sh", "-c", f"ulimit -c 0; qemu-{emulator} {' '.join(LOG)} ./paths")
                self.check_calls_and_stacks("paths", program)

    def test_tasks_that_switch_by_a_return(self):
        for compiler, emulator in {"arm-linux-gnueabihf-gcc": "qemu-arm",
                                   "riscv64-linux-gnu-gcc": "qemu-riscv64"}.items():
            paths.need(compiler, emulator)
            subprocess.run([compiler, "-O2", "-static", self.write("tasks.c", COROUTINES), "-o",
                            self.folder / "tasks"], check=True)
            self.emulate(emulator, *LOG, "./tasks")
            work = dict(re.findall(r"(?m)^(.*);work (\d+)$", self.folded("tasks")))
            self.assertEqual(set(work), {"[task two];two", "[task three];three"})
            self.assertEqual(2 * int(work["[task two];two"]), int(work["[task three];three"]))

    def test_an_exception_unwinds_one_frame_at_a_time(self):
        paths.need("g++", "qemu-x86_64")
        if platform.machine() != "x86_64":
            self.skipTest("g++ for x86-64 is not installed")
        subprocess.run(["g++", "-O2", "-static", self.write("throw.cc", THROWING), "-o",
                        self.folder / "throw"], check=True)
        self.emulate("qemu-x86_64", *LOG, "./throw")
        self.assertEqual(sorted(re.findall(r";main;(.*);Guard::~Guard", self.folded("throw"))),
                         ["dive", "dive;dive", "dive;dive;dive"])

    def test_signals_and_shared_libraries(self):
        program = shortened(paths_program.Program(2), 12)
        source = self.write("paths.c", program.source + SIGNALLED)
        for system, emulator in {"arm-linux-gnueabihf": "qemu-arm",
                                 "riscv64-linux-gnu": "qemu-riscv64"}.items():
            paths.need(f"{system}-gcc", emulator)
            for linking in ("-static", "-pie"):
                subprocess.run([f"{system}-gcc", "-O2", "-g", *paths.AS_WRITTEN.split(), linking,
                                source, "-o", self.folder / "paths"], check=True)
                self.emulate(emulator, "-L", f"/usr/{system}", *LOG, "./paths")
                arcs = self.arcs("paths", "trace.log")
                self.assertEqual({pair: arcs.get(pair) for pair in program.calls},
                                 dict(program.calls))
                self.assertEqual(arcs["on_signal", "burn"], 2)
                if linking == "-static":  # else the library seems to call the handler
                    self.assertEqual(arcs["<interrupt>", "on_signal"], 2)

    def test_a_fault_ends_its_block_early(self):
        target = paths.TARGETS["cortexm-O2"]
        paths.need("arm-none-eabi-gcc", "qemu-system-arm")
        subprocess.run([*target.compiler.split(), "-nostdlib", "-T", paths.BOARDS / "cortexm.ld",
                        self.write("fault.c", FAULTING), "-o", self.folder / "fault.elf"],
                       check=True)
        self.emulate(*target.emulator(self.folder / "fault.elf"), *LOG)
        rows = self.flat("fault.elf", "trace.log")
        self.assertEqual((rows["probe"].self, rows["skip"].self, rows["skip"].calls), (14, 8, 2))


if __name__ == "__main__":
    harness.main()
