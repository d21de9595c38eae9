"""Xtensa, MicroBlaze, AVR and MSP430, on programs whose calls are known by construction."""
import os
import re
import select
import subprocess

import harness
import paths
import paths_program
import qemu_server
import stack_check

SEEDS = range(int(os.environ.get("STACK_SEEDS", "1")))
COMMON = f"{paths.AS_WRITTEN} -g -DROUNDS=1"
XTENSA = f"xtensa-lx106-elf-gcc {COMMON} -ffreestanding -nostdlib -T xtensa.ld xtensa.c"
WINDOWED = f"{XTENSA} -mabi=windowed -include xtensa-windows.h -Wa,--no-target-align -Wl,--no-relax"
SIMULATOR = "qemu-system-xtensa -M sim -semihosting -cpu"
AVR = f"avr-gcc {COMMON} -gdwarf-2 -std=gnu11 -w avr.c"
MICROBLAZE = (f"microblaze-elf-gcc {COMMON} -mcpu=v8.30.a -mno-xl-soft-mul -mno-xl-soft-div "
              "-mxl-barrel-shift -ffreestanding -nostdlib -Wl,--no-warn-rwx-segments "
              "-T microblaze.ld microblaze.c")
SPARTAN = "-M petalogix-s3adsp1800 -kernel"
# The compiler, which runs among the boards' files, and the emulator.
BOARDS = {
    "xtensa-call0": (f"{XTENSA} -O2", f"{SIMULATOR} lx106 -kernel"),
    "xtensa-windowed": (f"{WINDOWED} -Os", f"{SIMULATOR} sample_controller -kernel"),
    "avr": (f"{AVR} -mmcu=atmega1280 -O2 -mrelax", "qemu-system-avr -M mega -bios"),
    "avr-helpers": (f"{AVR} -mmcu=atmega2560 -Os -mcall-prologues",
                    "qemu-system-avr -M mega2560 -bios"),
    "microblaze": (f"{MICROBLAZE} -O2", f"qemu-system-microblaze {SPARTAN}"),
    "microblaze-little": (f"{MICROBLAZE} -O1 -mlittle-endian -Wl,-EL",
                          f"qemu-system-microblazeel {SPARTAN}"),
}
# Before the start-up code, and in a window that is being spilled, that register has other values.
LARGEST_STACK = 0x80000
STACK_POINTER = r"A01=(\w+)|\nSP: +(\w+)|r01=(\w+)"


class SmallCores(harness.TestCase):
    def build(self, name, source, *flags):
        compiler, emulator = (command.split() for command in BOARDS[name])
        paths.need(compiler[0], emulator[0])
        self.write("paths.c", source)
        image = self.folder / f"{name}.elf"
        subprocess.run([*compiler, *flags, self.folder / "paths.c", "-o", image],
                       cwd=paths.BOARDS, check=True)
        return image

    def emulate(self, name, image, *options):
        """Returns the count of ticks. Only Xtensa's board has a way to exit."""
        command = [*BOARDS[name][1].split(), image, *paths.EMULATOR_OPTIONS.split(), "-serial",
                   "stdio", "-D", "trace.log", *options]
        if "avr" not in name:  # whose timer cannot count instructions
            command += ["-icount", "shift=6"]
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as emulator:
            said = emulator.stdout.readline() if select.select([emulator.stdout], [], [], 60)[0] \
                else ""
            emulator.terminate()
        self.assertRegex(said, r"^ticks \d+")
        return int(said.split()[1])

    def check_static_calls(self, image, program):
        """A call through a variable leads to <indirect child>."""
        own = {name for pair in program.calls for name in pair}
        found = {(caller, callee) for caller, callee in self.arcs("--no-profile", image)
                 if caller in own and not callee.startswith("__")}
        self.assertEqual(found, {
            (caller, "<indirect child>" if program.form[callee] == "pointer" else callee)
            for caller, callee in program.calls})

    def test_static_calls_of_msp430(self):
        paths.need("clang", "ld.lld")
        for seed, level in enumerate("0s2"):
            with self.subTest(level):
                program = paths_program.Program(seed)
                self.write("paths.c", program.source)
                self.write("helpers.c", "void __mspabi_mpyi(void) {} void __mspabi_remu(void) {}")
                subprocess.run(f"clang --target=msp430 -O{level} -c paths.c helpers.c && ld.lld -N "
                               "-e paths_round -Ttext=0x4000 paths.o helpers.o -o paths.elf",
                               shell=True, cwd=self.folder, check=True)
                self.check_static_calls("paths.elf", program)

    def test_calls_and_stacks(self):
        for seed in SEEDS:
            for index, name in enumerate(BOARDS):
                with self.subTest(name, seed=seed):
                    program = paths_program.Program(10 * seed + index)
                    image = self.build(name, program.source.replace("hidden(24)", "hidden(2)"))
                    self.check_static_calls(image, program)
                    ticks = self.emulate(name, image, "-d", "in_asm,exec,nochain,int")
                    arcs = self.arcs(image, "trace.log")
                    self.assertEqual({pair: arcs.get(pair) for pair in program.calls},
                                     dict(program.calls))
                    self.assertEqual(arcs.get(("on_tick", "burn"), 0), ticks)
                    folded = self.run_program("--export=folded", image, "trace.log").stdout
                    self.assertNotIn("<incomplete>", folded)
                    self.assertEqual({stack[stack.index("paths_round"):]
                                      for stack in paths_program.parse_folded(folded)
                                      if "paths_round" in stack and stack[-1] == "burn"},
                                     set(program.stacks))

    def test_attached_stacks_are_whole(self):
        program = paths_program.Program(1)
        known = {stack[:depth] for stack in program.stacks for depth in range(1, len(stack) + 1)}
        for name in "xtensa-call0", "avr", "microblaze":
            with self.subTest(name):
                # A variable frame on AVR is found through a pair of registers, which is not done.
                source = program.source.replace("(bytes) (bytes)", "(bytes) 64") \
                    if name == "avr" else program.source
                image = self.build(name, source, "-UROUNDS", "-DROUNDS=0")
                command = [*BOARDS[name][1].split(), image, *paths.EMULATOR_OPTIONS.split()]
                with qemu_server.serving(command, counts_instructions=name != "avr") as address:
                    folded = ""
                    while paths_program.parse_folded(folded).total() < 200:
                        folded += self.run_program(f"--attach={address}", "--duration=0.4",
                                                   "--rate=1000", "--export=folded", image).stdout
                stacks = paths_program.parse_folded(re.sub(r";(hidden|__\w+)", "", folded))
                right = sum(count for stack, count in stacks.items()
                            if paths_program.ELSEWHERE.intersection(stack) or "main" in stack
                            and stack[stack.index("main") + 1:] in known)
                print(f"# {name}: {right} of {stacks.total()} samples on stacks of the program")
                self.assertGreater(right, 0.95 * stacks.total(), folded)

    def test_no_run_is_deeper_than_the_bound(self):
        for seed in SEEDS:
            for index, name in enumerate(BOARDS):
                with self.subTest(name, seed=seed):
                    source = stack_check.random_program(10 * seed + index, aligns=False)
                    if "avr" in name or "windowed" in name:
                        source = re.sub(r"a\[\d+00\]", "a[300]", source)
                    if "avr" in name:  # whose constants are otherwise copied to RAM
                        source = source.replace("*const table", "*const __flash table")
                    image = self.build(name, source)
                    self.emulate(name, image, "-singlestep", "-d", "cpu,nochain")
                    found = set(re.findall(STACK_POINTER, (self.folder / "trace.log").read_text()))
                    values = {int("".join(groups), 16) for groups in found}
                    values = {value for value in values
                              if value > max(max(values) // 2, max(values) - LARGEST_STACK)}
                    figures = stack_check.StackCheck.entry_figures(self, image)
                    print(f"# {name}: {max(values) - min(values)} bytes run, {figures[-1]} bound")
                    self.assertLessEqual(max(values) - min(values), figures[-1])


if __name__ == "__main__":
    harness.main()
