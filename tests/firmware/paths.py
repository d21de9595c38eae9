"""The paths program with no profiler in it, built for QEMU's boards."""
import dataclasses
import pathlib
import shutil
import subprocess
import unittest

import harness
import paths_program

BOARDS = harness.TESTDATA / "paths-boards"
KINDS = {
    "endless": "-DROUNDS=0",  # runs for ever, to attach to
    "once": "-DROUNDS=1",  # runs one round, prints "ticks N" and exits, to trace
    "bounded": "-DBOUNDED",  # prints "deepest N", the bytes of stack that paths_round used
}
EMULATOR_OPTIONS = "-display none -monitor none -nic none -no-reboot"


def need(*tools: str) -> None:
    for tool in tools:
        if not shutil.which(tool):
            raise unittest.SkipTest(f"{tool} is not installed")


@dataclasses.dataclass(frozen=True)
class Target:
    name: str
    board: str  # in BOARDS
    machine: str
    compiler: str

    def build(self, folder: pathlib.Path, program: paths_program.Program, kind: str,
              *flags: str) -> pathlib.Path:
        """Skips the test where the compiler or the emulator is missing."""
        compiler = self.compiler.split()
        need(compiler[0], self.machine.split()[0], *["ld.lld"] * (compiler[0] == "clang"))
        source, image = folder / "paths.c", folder / f"{self.name}-{kind}.elf"
        source.write_text(program.source)
        subprocess.run([*compiler, KINDS[kind], "-ffreestanding", "-nostdlib", "-T",
                        BOARDS / f"{self.board}.ld", BOARDS / f"{self.board}.c", source, *flags,
                        *["-lgcc"] * (compiler[0] != "clang"), "-o", image], check=True)
        return image

    def emulator(self, image: pathlib.Path) -> list[str]:
        """The command, to which a test adds -serial and what else it needs."""
        return [*self.machine.split(), *EMULATOR_OPTIONS.split(), "-kernel", str(image)]


# So that the functions and calls in the image are those in the source.
AS_WRITTEN = "-fno-ipa-icf -fno-ipa-cp -fno-partial-inlining -fno-ipa-sra"
ARM = f"arm-none-eabi-gcc -mthumb {AS_WRITTEN}"
RV32 = f"riscv64-unknown-elf-gcc {AS_WRITTEN} -misa-spec=2.2 -march=rv32imac -mabi=ilp32 -g"
M3, M4 = "qemu-system-arm -M mps2-an385", "qemu-system-arm -M mps2-an386"
VIRT = "qemu-system-riscv32 -M virt -bios none"
TARGETS = {target.name: target for target in [
    Target("cortexm-O2", "cortexm", M3, f"{ARM} -mcpu=cortex-m3 -O2 -g"),
    Target("cortexm-O0", "cortexm", M3, f"{ARM} -mcpu=cortex-m3 -O0 -g"),
    Target("cortexm-v6m", "cortexm", M3, f"{ARM} -mcpu=cortex-m0 -Os -g"),
    Target("cortexm-fpu", "cortexm", M4, f"{ARM} -mcpu=cortex-m4 -mfloat-abi=hard -Os -g"),
    Target("cortexm-nodebug", "cortexm", M3, f"{ARM} -mcpu=cortex-m3 -O2"),
    # Only endless: the tasks "control" and "logger" share the time 3 to 1.
    Target("cortexm-tasks", "cortexm", M3, f"{ARM} -mcpu=cortex-m3 -O2 -g -DTASKS"),
    Target("cortexm-clang", "cortexm", M3,
           "clang --target=thumbv7m-none-eabi -fuse-ld=lld -O2 -g -fno-exceptions"),
    Target("nios2-O2", "nios2", "qemu-system-nios2 -M 10m50-ghrd -semihosting",
           f"nios2-elf-gcc {AS_WRITTEN} -G0 -O2 -g"),
    Target("rv32-O2", "rv32", VIRT, f"{RV32} -O2"),
    Target("rv32-millicode", "rv32", VIRT, f"{RV32} -Os -msave-restore"),
]}
