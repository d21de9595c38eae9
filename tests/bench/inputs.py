"""Inputs for the benchmark. All profiles here are synthetic: they serve for timing only."""
import array
import pathlib
import random
import re
import struct
import subprocess
from collections.abc import Callable, Iterable, Sequence

import harness

Arc = tuple[int, int, int]
BIN_BYTES = 4
CALL_BYTES = 5
FUNCTION = re.compile(rb"[0-9a-f]+ <.*>:$")
INSTRUCTION = re.compile(rb" *([0-9a-f]+):\t(?:call +([0-9a-f]+) <[^+@]*>$)?")


def write_profile(path: pathlib.Path, low: int, high: int, samples: Iterable[tuple[int, int]],
                  arcs: Iterable[Arc]) -> None:
    low -= low % BIN_BYTES
    bins = array.array("H", bytes(2 * ((high - low) // BIN_BYTES + 1)))
    for address, hits in samples:
        index = (address - low) // BIN_BYTES
        bins[index] = min(bins[index] + hits, 0xFFFE)
    record = struct.Struct("<BQQI")
    with path.open("wb") as out:
        out.write(b"gmon" + struct.pack("<I12xBQQII15sc", 1, 0, low, low + BIN_BYTES * len(bins),
                                        len(bins), 100, b"seconds", b"s"))
        out.write(bins.tobytes())
        out.writelines(record.pack(1, *arc) for arc in arcs)


def profiles_for(image: pathlib.Path, paths: Sequence[pathlib.Path]) -> None:
    """A different profile of an x86-64 image in each path: 30% of the functions ran, making all
    their direct calls, with heavy-tailed counts and samples."""
    functions: list[tuple[list[int], list[tuple[int, int]]]] = []
    with subprocess.Popen(["objdump", "-d", "-j", ".text", "--no-show-raw-insn", image],
                          stdout=subprocess.PIPE) as listing:
        for line in listing.stdout or ():
            if FUNCTION.match(line):
                functions.append(([], []))
            elif match := INSTRUCTION.match(line):
                functions[-1][0].append(int(match[1], 16))
                if match[2]:
                    functions[-1][1].append((int(match[1], 16) + CALL_BYTES, int(match[2], 16)))
    for seed, path in enumerate(paths, 1):
        rng = random.Random(seed)
        ran = [function for function in functions if rng.random() < 0.3]
        samples = [(address, int(rng.paretovariate(1.1)))
                   for code, _ in ran for address in code if rng.random() < 0.02]
        arcs = [(back, target, min(int(rng.paretovariate(0.6)), 10**7))
                for _, calls in ran for back, target in calls]
        write_profile(path, functions[0][0][0], functions[-1][0][-1], samples, arcs)


def program(stem: pathlib.Path, count: int, callees_of: Callable[[int], Sequence[int]],
            name_of: Callable[[int], str] = "f{}".format) -> None:
    """An x86-64 image whose functions make the given calls, and a profile that has them all."""
    rng = random.Random(count)
    callees = [callees_of(index) for index in range(count)]
    entries = [0x401000]
    for called in callees:
        entries.append(entries[-1] + (CALL_BYTES * len(called) + 16) // 16 * 16)
    elf = harness.Elf(harness.EM_X86_64, bits=64, base=entries[0])
    call = struct.Struct("<Bi")

    def calls(index: int) -> Iterable[tuple[int, int]]:
        return ((entries[index] + CALL_BYTES * number, entries[callee])
                for number, callee in enumerate(callees[index], 1))

    for index in range(count):
        code = b"".join(call.pack(0xE8, target - back) for back, target in calls(index))
        elf.function(name_of(index), code.ljust(entries[index + 1] - entries[index], b"\xc3"))
    stem.write_bytes(bytes(elf))
    write_profile(stem.with_suffix(".gmon"), entries[0], entries[-1],
                  ((entry, int(rng.paretovariate(1.1))) for entry in entries[:-1:3]),
                  ((back, target, 1 + back % 97)
                   for index in range(count) for back, target in calls(index)))


def layered_program(stem: pathlib.Path, count: int) -> None:
    """Ten callees each, anywhere further down."""
    rng = random.Random(1)
    program(stem, count, lambda index: array.array(
        "I", rng.sample(range(index + 1, count), min(10, count - index - 1))))


def long_names_program(stem: pathlib.Path, count: int) -> None:
    def name(index: int) -> str:
        arguments = "".join(f"9Argument{letter}" for letter in "ABCDEFGHIJ" * (9 + index % 2 * 90))
        return f"_Z7f{index:06}I{arguments}Evv"
    program(stem, count, lambda index: [(index + 1) % count], name)


def many_histograms(path: pathlib.Path, count: int) -> None:
    """For the image of layered_program."""
    lows = range(0x401000, 0x401000 + 64 * count, 64)
    path.write_bytes(harness.gmon([harness.histogram(low, low + 16, {low: 3}, width=2)
                                   for low in lows], bits=64))


def console_log(path: pathlib.Path, plain_hex: pathlib.Path, size: int) -> None:
    """Many runs of the classic Nios sample, and the same text without the markers for xxd."""
    one_run = (harness.TESTDATA / "logs" / "same-clean.log").read_bytes()
    log = one_run * (size // len(one_run))
    path.write_bytes(log)
    plain_hex.write_bytes(log.replace(b"###", b"   ").replace(b"*", b" ").replace(b"zoo: done",
                                                                                  b""))
