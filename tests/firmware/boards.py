"""Building firmware with the runtime for each port, and running it under QEMU."""
import dataclasses
import os
import pathlib
import re
import subprocess
from collections.abc import Sequence

from paths import EMULATOR_OPTIONS, need

HERE = pathlib.Path(__file__).resolve().parent
RUNTIME = pathlib.Path(os.environ.get("NIOS_GPROF_RUNTIME", HERE.parents[1] / "src" / "runtime"))
SAMPLER = RUNTIME / "nios_gprof_stacks.c"
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
TRACE = ["-singlestep", "-d", "exec,nochain", "-D"]


class BuildError(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Port:
    tools: str  # the prefix of gcc and binutils
    source: str
    board_source: str
    emulator: str
    code: int
    ram: int
    clang: str = ""  # its flags for the target
    clang_counting: str = ""  # in place of -pg


@dataclasses.dataclass(frozen=True)
class Board:
    port: Port
    name: str
    flags: str
    machine: str
    with_clang: bool = False

    def by_clang(self) -> "Board":
        return dataclasses.replace(self, name=f"{self.name}_clang", with_clang=True)

    def tool(self, name: str, *arguments: object) -> str:
        """The output of one of the port's binutils."""
        return subprocess.check_output([self.port.tools + name, *map(str, arguments)], text=True)

    @property
    def counting(self) -> list[object]:
        """The flags and sources that count calls."""
        return [*(self.port.clang_counting if self.with_clang else "-pg").split(),
                RUNTIME / "nios_gprof.c", RUNTIME / self.port.source]

    def compile(self, image: pathlib.Path, *arguments: object) -> pathlib.Path:
        """With no library that the arguments do not name."""
        need(f"{self.port.tools}gcc", self.port.emulator, *["clang", "ld.lld"] * self.with_clang)
        compiler = f"{self.port.tools}gcc {self.flags}"
        if self.with_clang:
            compiler = (f"clang {self.port.clang} {self.flags.replace(OLD_RISCV, '')} -fuse-ld=lld "
                        "-Wno-unused-command-line-argument")
        command = [*compiler.split(), *WARNINGS, "-ffreestanding", "-nostdlib", f"-I{RUNTIME}",
                   *arguments, "-o", image]
        run = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        if run.returncode:
            raise BuildError(run.stderr)
        return image

    def build(self, image: pathlib.Path, program: str, *arguments: object) -> pathlib.Path:
        """`program` is a file beside this one."""
        need(f"{self.port.tools}gcc")
        return self.compile(
            image, *arguments, "-falign-functions=16", HERE / program, HERE / "start.c",
            *[HERE / self.port.board_source] * bool(self.port.board_source),
            f"-Wl,--defsym=CODE={self.port.code:#x},--defsym=RAM={self.port.ram:#x}",
            "-T", HERE / "firmware.ld",
            self.tool("gcc", *self.flags.split(), "-print-libgcc-file-name").strip())

    def run(self, image: pathlib.Path, options: Sequence[str] = ()) -> bytes:
        """The console's output. Time is counted in instructions, so every run is the same."""
        return subprocess.run(
            [self.port.emulator, "-M", *self.machine.split(), "-icount", "shift=7,sleep=off",
             *EMULATOR_OPTIONS.split(), "-chardev", "stdio,id=console,mux=on", "-serial",
             "chardev:console", "-semihosting-config", "enable=on,chardev=console", "-kernel",
             str(image), *options],
            stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=60).stdout

    def sizes(self, image: pathlib.Path) -> tuple[int, int]:
        """Bytes of code and constants, and of variables."""
        code, data, zeroed = map(int, self.tool("size", image).splitlines()[1].split()[:3])
        return code, data + zeroed


def told_by(console: str) -> dict[str, int]:
    """What the firmware printed with `report`."""
    return {name: int(value, 16) for name, value in re.findall(r"(\w+)=(\w{8})", console)}


def functions_in(trace: pathlib.Path) -> list[str]:
    """The function of each instruction that ran, from a log made with TRACE."""
    return [line.split()[-1] for line in trace.read_text().splitlines() if line.startswith("Trace")]


CORTEX_M = Port("arm-none-eabi-", "nios_gprof_cortex_m.S", "cortex_m.c", "qemu-system-arm", 0,
                0x20000000, "--target=arm-none-eabi -fno-exceptions", "-Xclang -pg -meabi gnu")
NIOS2 = Port("nios2-elf-", "nios_gprof_nios2.S", "nios2.c", "qemu-system-nios2", 0xc8000120,
             0xc8100000)
RISCV = Port("riscv64-unknown-elf-", "nios_gprof_rv32.S", "riscv.c", "qemu-system-riscv32",
             0x80000000, 0x80100000, "--target=riscv32-none-elf -mno-relax",
             "-finstrument-functions-after-inlining")

M0, M3, M4F = (f"-mthumb -mcpu=cortex-{core}" for core in ("m0", "m3", "m4 -mfloat-abi=hard"))
OLD_RISCV = "-misa-spec=2.2"  # in which the base set still has the CSR instructions
RV32 = f"{OLD_RISCV} -march=rv32"
BOARDS = {board.name: board for board in [
    Board(CORTEX_M, "ARMv6M", M0, "microbit"),
    Board(CORTEX_M, "ARMv6M_process_stack", f"{M0} -DPROCESS_STACK", "microbit"),
    Board(CORTEX_M, "ARMv7M", M3, "mps2-an385"),
    Board(CORTEX_M, "ARMv7M_FPU", M4F, "mps2-an386"),
    Board(CORTEX_M, "ARMv7M_FPU_process_stack", f"{M4F} -DPROCESS_STACK", "mps2-an386"),
    Board(NIOS2, "NiosII", "-G0", "10m50-ghrd"),
    Board(RISCV, "RV32I", f"{RV32}i -mabi=ilp32", "virt -bios none"),
    Board(RISCV, "RV32EMAC", f"{RV32}emac -mabi=ilp32e", "virt -bios none"),
    Board(RISCV, "RV32IMAFDC", f"{RV32}imafdc -mabi=ilp32d", "virt -bios none"),
]}
BOARDS.update({board.name: board for board in [
    BOARDS[name].by_clang() for name in ("ARMv6M", "ARMv7M_FPU_process_stack", "RV32IMAFDC")]})
