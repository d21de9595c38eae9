"""Times every report on every source that can be made without an emulator, at two sizes: the second
has ten times the functions, and ten times the data. A ratio far above ten is a fault.

usage: sources.py SCRATCH [SOURCE...]
"""
import pathlib
import random
import struct
import subprocess
import sys
from collections.abc import Callable

import profile_forms as forms
import harness
import swo_packets
import timing

SIZES = (2_000, 20_000)
BASE, FUNCTION_BYTES, CALLEES, SAMPLES_PER_FUNCTION, DEPTH = 0x08000000, 64, 4, 10, 12
REPORTS = ("-p", "-q", "-l", "-A", "-c", "-r", "--top", "--by=line", "--tree", "--callers=f999",
           "--disassemble", "--dump-arcs", "--size", "--stack-usage", "--save=saved",
           "--baseline=baseline.json",
           *(f"--export={name}" for name in "json csv dot callgrind pprof folded html".split()))


class Program:
    """Thumb functions that each call four of a later layer, and random stacks through them."""

    def __init__(self, count: int) -> None:
        self.rng, layer = random.Random(count), count // DEPTH
        self.count = count
        self.callees = [[self.rng.randrange(first, min(first + layer, count))
                         for _ in range(CALLEES) if first < count]
                        for first in ((index // layer + 1) * layer for index in range(count))]

    @staticmethod
    def entry(function: int) -> int:
        return BASE + FUNCTION_BYTES * function

    def return_address(self, function: int, call: int) -> int:
        return self.entry(function) + 6 + 4 * call

    def image(self) -> bytes:
        elf = harness.Elf(harness.EM_ARM, base=BASE)
        for index, callees in enumerate(self.callees):
            code = struct.pack("<H", 0xB510)  # push {r4, lr}
            for call, callee in enumerate(callees):
                offset = self.entry(callee) - self.return_address(index, call)
                code += struct.pack("<HH", 0xF000 | offset >> 12, 0xF800 | offset >> 1 & 0x7FF)
            elf.symbol(f"f{index}", self.entry(index) | 1, FUNCTION_BYTES, "function")
            elf.emit(code + b"\x01\x30" * ((FUNCTION_BYTES - len(code)) // 2 - 1) + b"\x10\xbd")
        return bytes(elf)

    def pcs(self) -> list[int]:
        return [BASE + 2 * self.rng.randrange(self.count * FUNCTION_BYTES // 2)
                for _ in range(SAMPLES_PER_FUNCTION * self.count)]

    def stack(self) -> list[int]:
        """Innermost first."""
        function, returns = self.rng.randrange(self.count // DEPTH), []
        while self.callees[function] and self.rng.random() < 0.95:
            call = self.rng.randrange(CALLEES)
            returns.append(self.return_address(function, call) | 1)
            function = self.callees[function][call]
        return [self.entry(function) + 2 * self.rng.randrange(10, 30), *reversed(returns)]


def gmon(program: Program) -> bytes:
    bins = harness.histogram(BASE, program.entry(program.count), dict.fromkeys(program.pcs(), 1))
    return bytes(harness.gmon([bins], [
        (program.return_address(index, call), program.entry(callee) + 2, 1 + index % 97)
        for index, callees in enumerate(program.callees) for call, callee in enumerate(callees)]))


def console(program: Program) -> bytes:
    return str(forms.nios_console([gmon(program)])).encode()


def addresses(program: Program) -> bytes:
    return "".join(f"{pc:#x}\n" for pc in program.pcs()).encode()


def swo(program: Program) -> bytes:
    return b"".join(map(swo_packets.sample, program.pcs()))


def zephyr(program: Program) -> bytes:
    stacks = (program.stack() for _ in range(SAMPLES_PER_FUNCTION * program.count))
    words = [word for stack in stacks for word in (len(stack), *stack)]
    return (f"Perf buf length {len(words)}\n" + "".join(f"{w:016x}\n" for w in words)).encode()


def saved(program: Program) -> bytes:
    subprocess.run([harness.PROGRAM, "--save=saved", f"{program.count}.elf", "-"],
                   input=zephyr(program), check=True, capture_output=True)
    return pathlib.Path("saved").read_bytes()


SOURCES: dict[str, Callable[[Program], bytes]] = {
    make.__name__: make for make in (gmon, console, addresses, swo, zephyr, saved)}


def costs_of(source: str, count: int) -> list[timing.Cost]:
    image = timing.made(f"{count}.elf", lambda path: path.write_bytes(Program(count).image()))
    profile = timing.made(f"{count}.{source}",
                          lambda path: path.write_bytes(SOURCES[source](Program(count))))
    command: list[timing.Word] = [harness.PROGRAM, image, profile]
    timing.measure_once([*command, "-o", "baseline.json"])
    return [timing.measure([*command, report], within_seconds=0.2) for report in REPORTS]


def main() -> None:
    timing.enter_scratch()
    print(f"{'CPU time':36}{'ms':>8}{'10x, ms':>9}{'MiB':>6}{'ratio':>7}")
    for source in sys.argv[2:] or SOURCES:
        for report, small, large in zip(REPORTS, *(costs_of(source, count) for count in SIZES)):
            print(f"{source:10}{report:26}{1000 * small.cpu_seconds:8.1f}"
                  f"{1000 * large.cpu_seconds:9.1f}{large.megabytes:6.0f}"
                  f"{large.cpu_seconds / small.cpu_seconds:7.1f}", flush=True)


if __name__ == "__main__":
    main()
