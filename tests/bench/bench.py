"""Takes the CPU time of nios-gprof and of its peers, and prints ratios and peak memory.

usage: bench.py SCRATCH [ROW-NAME-PREFIX...]

Inputs are built once in SCRATCH. The environment may name:
  GNU_GPROF     the peer (gprof on PATH)
  BENCH_CXX     a large x86-64 C++ executable with symbols (node on PATH)
  BENCH_C       a large x86-64 C image with DWARF (this Python's libpython)
  BENCH_NIOS2   vendor Nios II firmware and its profile, separated by a space
A row whose input is missing is skipped, and says so.
"""
import dataclasses
import os
import pathlib
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence

import harness
import inputs
from timing import Missing, Word, enter_scratch, made, measure

GNU = os.environ.get("GNU_GPROF") or shutil.which("gprof")
EXPORTS = ("json", "csv", "dot", "callgrind", "pprof", "folded", "html")
SUMMED_PROFILES = 200
MILLION = 10**6


@dataclasses.dataclass
class Row:
    name: str
    prepare: Callable[[], Sequence[Word]]  # builds the inputs, and returns the files to pass
    options: Sequence[str] = ()
    peer: str = "gprof"  # or "xxd", or "" for none


def real_image(variable: str, default: str | None) -> pathlib.Path:
    path = os.environ.get(variable) or default
    if not path or not os.path.isfile(path) or b" .symtab " not in subprocess.run(
            ["readelf", "-SW", path], capture_output=True, check=False).stdout:
        raise Missing(f"set {variable} to an image with symbols")
    return pathlib.Path(path).resolve()


def large_cxx() -> Sequence[Word]:
    image = real_image("BENCH_CXX", shutil.which("node"))
    return image, made(image.name + ".gmon", lambda path: inputs.profiles_for(image, [path]))


def large_c(profiles: int = 1) -> Sequence[Word]:
    library = os.path.join(*(sysconfig.get_config_var(name) for name in ("LIBDIR", "INSTSONAME")))
    image = real_image("BENCH_C", library)
    paths = [pathlib.Path(f"{image.name}.{number}.gmon") for number in range(SUMMED_PROFILES)]
    made(image.name, lambda _: inputs.profiles_for(image, paths))
    return image, *paths[:profiles]


def vendor_firmware() -> Sequence[Word]:
    if not os.environ.get("BENCH_NIOS2"):
        raise Missing("set BENCH_NIOS2")
    return shlex.split(os.environ["BENCH_NIOS2"])


def tiny() -> Sequence[Word]:
    case = harness.TESTDATA / "zoo" / "x86_64-O2"
    return case / "program", case / "gmon.out"


def large_log() -> Sequence[Word]:
    log = made("console.log",
               lambda path: inputs.console_log(path, path.with_suffix(".hex"), 100 * MILLION))
    return harness.TESTDATA / "zoo" / "nios32-synthetic" / "program", log


def shape(name: str, make: Callable[[pathlib.Path], None]) -> Callable[[], Sequence[Word]]:
    return lambda: (made(name, make), name + ".gmon")


def rows() -> Iterator[Row]:
    tenth = shape("tenth", lambda stem: inputs.layered_program(stem, MILLION // 10))
    yield Row("c++", large_cxx)
    yield Row("c", large_c)
    yield Row("c -l", large_c, ["-l"])
    yield Row(f"c, {SUMMED_PROFILES} profiles", lambda: large_c(SUMMED_PROFILES))
    yield Row("nios2 firmware", vendor_firmware, ["--force"])
    yield Row("tiny", tiny)
    yield Row("log of 100 MB", large_log, peer="xxd")
    yield Row("million", shape("million", lambda stem: inputs.layered_program(stem, MILLION)),
              peer="")
    yield Row("million, a tenth", tenth, peer="")
    small_and_large: dict[str, Callable[[], Sequence[Word]]] = {"tiny": tiny, "c": large_c}
    for name, prepare in small_and_large.items():
        for option in ("-c", "-A", "-s", "--dump-arcs", "--disassemble"):
            yield Row(f"{name} {option}", prepare, [option], "" if option[1] == "-" else "gprof")
    for option in ("-c", "--dump-arcs", *(f"--export={export}" for export in EXPORTS)):
        yield Row(f"c++ {option}", large_cxx, [option], "")

    wide = MILLION // 10
    shapes: dict[str, Callable[[pathlib.Path], None]] = {
        "hub": lambda stem: inputs.program(stem, wide + 1,
                                           lambda i: range(1, 0 if i else wide + 1)),
        "chain": lambda stem: inputs.program(stem, MILLION, lambda i: range(i + 1, MILLION)[:1]),
        "cycle": lambda stem: inputs.program(stem, wide, lambda i: [(i + 1) % wide]),
        "names": lambda stem: inputs.long_names_program(stem, 10_000),
    }
    for name, make in shapes.items():
        yield Row(f"shape: {name}", shape(name, make), peer="")
    yield Row("shape: histograms", lambda: (
        tenth()[0], made("histograms.gmon", lambda path: inputs.many_histograms(path, 20_000))),
              peer="")


def peer_command(row: Row, files: Sequence[Word]) -> Sequence[Word]:
    if row.peer == "xxd":
        return "xxd", "-r", "-p", "console.hex"
    if not GNU:
        raise Missing("no GNU gprof")
    return GNU, *(option for option in row.options if option != "--force"), *files


def report(row: Row) -> None:
    print(f"{row.name:24}", end="", flush=True)
    try:
        files = row.prepare()
        ours = measure([harness.PROGRAM, *row.options, *files])
        print(f"{ours.seconds * 1000:10.1f}{ours.megabytes:7.0f}", end="", flush=True)
        if row.peer:
            peer = measure(peer_command(row, files))
            print(f"{peer.seconds * 1000:10.1f}{peer.megabytes:7.0f}"
                  f"{peer.seconds / ours.seconds:8.1f}x  {row.peer}", end="")
    except Missing as reason:
        print(f"  skipped: {reason}", end="")
    print(flush=True)


def main() -> None:
    for tool in ("hyperfine", "time", "xxd", "objdump"):
        if not shutil.which(tool):
            sys.exit(f"the benchmark needs {tool}")
    enter_scratch()
    if GNU:
        print(subprocess.check_output([GNU, "--version"], text=True).splitlines()[0])
    print(f"{'':24}{'ms':>10}{'MiB':>7}{'peer ms':>10}{'MiB':>7}{'ratio':>9}")
    for row in rows():
        if row.name.startswith(tuple(sys.argv[2:]) or ""):
            report(row)


if __name__ == "__main__":
    main()
