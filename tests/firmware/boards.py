"""Building firmware for each port, and running it under QEMU."""
import dataclasses
import os
import pathlib
import re
import subprocess
from collections.abc import Sequence

from paths import need

HERE = pathlib.Path(__file__).resolve().parent
RUNTIME = pathlib.Path(os.environ.get("NIOS_GPROF_RUNTIME", HERE.parents[1] / "src" / "runtime"))
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
TRACE = ["-singlestep", "-d", "exec,nochain", "-D"]


@dataclasses.dataclass(frozen=True)
class Port:
    name: str
    tools: str  # the prefix of gcc and binutils
    source: str
    board_source: str
    emulator: str
    code: int
    ram: int


@dataclasses.dataclass(frozen=True)
class Board:
    port: Port
    name: str
    flags: str
    machine: str

    def compile(self, image: pathlib.Path, *arguments: object) -> pathlib.Path:
        """Links the runtime and these arguments, with no library that they do not name."""
        need(f"{self.port.tools}gcc", self.port.emulator)
        command = [f"{self.port.tools}gcc", *self.flags.split(), *WARNINGS, "-ffreestanding",
                   "-nostdlib", f"-I{RUNTIME}", RUNTIME / "nios_gprof.c",
                   RUNTIME / self.port.source, *arguments, "-o", image]
        subprocess.run([str(word) for word in command], check=True)
        return image

    def build(self, image: pathlib.Path, program: str, *flags: str) -> pathlib.Path:
        return self.compile(
            image, *flags, "-falign-functions=16", HERE / program, HERE / "start.c",
            HERE / self.port.board_source, f"-Wl,--defsym=CODE={self.port.code:#x}",
            f"-Wl,--defsym=RAM={self.port.ram:#x}", "-T", HERE / "firmware.ld", "-lgcc")

    def run(self, image: pathlib.Path, options: Sequence[str] = ()) -> bytes:
        """The console's output. Time is counted in instructions, so every run is the same."""
        return subprocess.run(
            [self.port.emulator, "-M", *self.machine.split(), "-icount", "shift=7,sleep=off",
             "-display", "none", "-monitor", "none", "-nic", "none", "-serial", "stdio",
             "-no-reboot", "-kernel", str(image), *options],
            stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=120).stdout

    def sizes(self, image: pathlib.Path) -> tuple[int, int]:
        """Bytes of code and constants, and of variables."""
        listing = subprocess.check_output([f"{self.port.tools}size", "-A", image], text=True)
        sizes = {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.M)}
        return (sum(sizes.get(name, 0) for name in (".text", ".rodata", ".srodata")),
                sum(sizes.get(name, 0) for name in (".data", ".sdata", ".bss", ".sbss")))


def told_by(console: str) -> dict[str, int]:
    """What the firmware printed with `report`."""
    return {name: int(value, 16) for name, value in re.findall(r"(\w+)=(\w{8})", console)}


def functions_in(trace: pathlib.Path) -> list[str]:
    """The function of each instruction that ran, from a log made with TRACE."""
    return [line.split()[-1] for line in trace.read_text().splitlines() if line.startswith("Trace")]


CORTEX_M = Port("cortex-m", "arm-none-eabi-", "nios_gprof_cortex_m.S", "cortex_m.c",
                "qemu-system-arm", 0, 0x20000000)
NIOS2 = Port("nios2", "nios2-elf-", "nios_gprof_nios2.S", "nios2.c", "qemu-system-nios2",
             0xc8000120, 0xc8100000)
RISCV = Port("riscv", "riscv64-unknown-elf-", "nios_gprof_rv32.S", "riscv.c", "qemu-system-riscv32",
             0x80000000, 0x80100000)

M0, M3, M4F = (f"-mthumb -mcpu=cortex-{core}" for core in ("m0", "m3", "m4 -mfloat-abi=hard"))
RV32 = "-misa-spec=2.2 -march=rv32"  # in which the base set still has the CSR instructions
BOARDS = [
    Board(CORTEX_M, "ARMv6M", M0, "microbit"),
    Board(CORTEX_M, "ARMv6M_process_stack", f"{M0} -DPROCESS_STACK", "microbit"),
    Board(CORTEX_M, "ARMv7M", M3, "mps2-an385"),
    Board(CORTEX_M, "ARMv7M_FPU", M4F, "mps2-an386"),
    Board(CORTEX_M, "ARMv7M_FPU_process_stack", f"{M4F} -DPROCESS_STACK", "mps2-an386"),
    Board(NIOS2, "NiosII", "-G0", "10m50-ghrd -semihosting"),
    Board(RISCV, "RV32I", f"{RV32}i -mabi=ilp32", "virt -bios none"),
    Board(RISCV, "RV32EMAC", f"{RV32}emac -mabi=ilp32e", "virt -bios none"),
    Board(RISCV, "RV32IMAFDC", f"{RV32}imafdc -mabi=ilp32d", "virt -bios none"),
]
