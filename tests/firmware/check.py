"""`make check-firmware`: the runtime on emulated boards, from compiler to report.

usage: check.py PROGRAM [PORT...]
"""
import csv
import functools
import json
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from boards import BOARDS, CORTEX_M, HERE, RISCV, Board

LEVELS = ["-O0", "-O2"]
SHARES = {"tenth": 10, "three_tenths": 30, "six_tenths": 60}
ROUNDS, REQUESTS = 50, 3000  # as in workload.c
CALLS_BETWEEN_MARKS = 1 + 8 + 8 * 4  # in calls.c
GLIBC = {CORTEX_M: ("arm-linux-gnueabihf-gcc", "qemu-arm"),
         RISCV: ("riscv64-linux-gnu-gcc", "qemu-riscv64")}
TRACE = ["-singlestep", "-d", "exec,nochain", "-D"]


class Failure(Exception):
    pass


class Skip(Exception):
    pass


def require(condition: bool, message: str) -> None:
    if not condition:
        raise Failure(message)


def require_equal(what: str, found: object, expected: object) -> None:
    require(found == expected, f"{what}: {found}, not {expected}")


def analyse(image: pathlib.Path, console: bytes, *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.argv[1], *options, str(image), "-"], input=console.decode(),
                          capture_output=True, text=True, check=True)


def export(image: pathlib.Path, console: bytes, *options: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(analyse(image, console, "--export=json", *options).stdout)
    return report


def sizes(board: Board, image: pathlib.Path) -> tuple[int, int]:
    """Bytes of code and constants, and of variables."""
    listing = subprocess.check_output([f"{board.port.tools}size", "-A", image], text=True)
    sections = {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.M)}
    return (sum(sections.get(name, 0) for name in (".text", ".rodata", ".srodata")),
            sum(sections.get(name, 0) for name in (".data", ".sdata", ".bss", ".sbss")))


def check_calls(image: pathlib.Path, console: bytes, told: dict[str, int]) -> None:
    """The sum of all the dumps, against the program's text and its own counters."""
    table = analyse(image, console, "--dump-arcs").stdout.splitlines()
    arcs = {(row["caller"], row["callee"]): int(row["count"])
            for row in csv.DictReader(table, delimiter="\t")}
    ticks = told["ticks"]
    expected = {
        **{("divide_time", name): ROUNDS for name in SHARES},
        ("main", "divide_time"): 1, ("main", "nest_interrupts"): 1,
        ("main", "arguments_survive"): 2,
        ("timer_handler", "on_tick"): ticks, ("on_tick", "burst"): ticks,
        ("request_handler", "on_request"): REQUESTS, ("on_request", "burst"): REQUESTS,
        ("nest_interrupts", "burst"): REQUESTS,
        ("burst", "shared"): ticks + 12 * REQUESTS, ("shared", "leaf"): ticks + 12 * REQUESTS}
    for arc, count in expected.items():
        require_equal(" -> ".join(arc), arcs.pop(arc, 0), count)
    for callee, count in [("timer_handler", ticks), ("request_handler", REQUESTS),
                          ("put", told["characters"])]:
        found = sum(arcs.pop(arc) for arc in list(arcs) if arc[1] == callee)
        require_equal(f"calls of {callee}", found, count)
    require_equal("other arcs", arcs, {})


def check_workload(board: Board, folder: pathlib.Path, level: str) -> str:
    image = board.build(folder / "workload.elf", "workload.c", level)
    console = board.run(image)
    told = {name: int(value, 16) for name, value in re.findall(r"(\w+)=(\w{8})", console.decode())}
    require_equal("nios_gprof_init", told["ready"], 1)
    require_equal("calls whose arguments survived", told["survivals"], 2)
    require(told["nested_ticks"] > 100, "the interrupts did not nest")
    check_calls(image, console, told)
    require_equal("samples", export(image, console)["total_samples"], told["ticks"])

    first = export(image, console, "--run=1")
    samples = {function["name"]: function["samples"] for function in first["functions"]}
    shares = {name: 100 * samples[name] / first["total_samples"] for name in SHARES}
    error = max(abs(shares[name] - SHARES[name]) for name in SHARES)
    require(error <= 2, f"time shares are {shares}, not {SHARES}")
    require_equal("notices", analyse(image, console, "--run=1").stderr, "")

    # The classic dump has three characters for each byte of 4-byte bins and 12-byte arcs.
    dump = console.split(b"\r\n\r\n")[1]
    classic = (sizes(board, image)[0] // 2 + 12 * len(first["arcs"])) * (3 + 5 / 16)
    require(len(dump) <= classic / 10, f"the dump has {len(dump)} bytes, the classic {classic}")
    return (f"calls exact, time within {error:.2f} points, "
            f"dump {100 * len(dump) / classic:.0f}% of the classic")


def check_allocations(board: Board, folder: pathlib.Path, level: str) -> str:
    image = board.build(folder / "allocations.elf", "allocations.c", level)
    console = board.run(image)
    found = {function["name"]: function["samples"]
             for function in export(image, console)["functions"] if function["samples"]}
    require_equal("bytes", found, {"packets": 1000 * 1500, "frame": 2 * 640 * 480})
    require("bytes" in analyse(image, console, "-b", "-p").stdout, "the report lacks the unit")
    return "bytes exact"


def check_size(board: Board, folder: pathlib.Path, level: str) -> str:
    """Linking the runtime alone also shows that it needs no library."""
    code, variables = sizes(board, board.compile(folder / "runtime.elf", level, "-Wl,-e,0"))
    require(code <= 2048, f"the runtime has {code} bytes of code")
    return f"{code} bytes of code, {variables} of variables"


def instructions_per_call(trace: pathlib.Path) -> tuple[int, float]:
    """The fewest and the mean. A line of the trace is an instruction and ends in its function."""
    names = [line.split()[-1] for line in trace.read_text().splitlines()
             if line.startswith("Trace")]
    letters = "".join("|" if name == "mark" else "h" if re.search("mcount|nios_gprof_", name)
                      else " " for name in names)
    costs = [len(run) for run in re.split(r"\|+", letters)[1].split()]
    require_equal("calls in the trace", len(costs), CALLS_BETWEEN_MARKS)
    return min(costs), sum(costs) / len(costs)


def check_cost(board: Board, folder: pathlib.Path) -> str:
    trace = folder / "trace"
    board.run(board.build(folder / "calls.elf", "calls.c", "-O2"), [*TRACE, str(trace)])
    fewest, mean = instructions_per_call(trace)
    result = f"instructions per call: {fewest} at best, {mean:.1f} on average"
    if board.port not in GLIBC:
        return result
    compiler, emulator = GLIBC[board.port]
    if not (shutil.which(compiler) and shutil.which(emulator)):
        raise Skip(f"{result}; comparing with glibc needs {compiler} and {emulator}")
    subprocess.run([compiler, "-O2", "-pg", "-static", HERE / "calls.c", "-o", folder / "hosted"],
                   check=True)
    subprocess.run([emulator, *TRACE, trace, folder / "hosted"], cwd=folder, check=True)
    their_fewest, their_mean = instructions_per_call(trace)
    result += f"; glibc {their_fewest} and {their_mean:.1f}"
    # Debian's glibc for ARM is Thumb-2, which does in one instruction what may take Thumb-1 two.
    require(fewest <= their_fewest * (0.55 if "v6" in board.name else 0.5), result)
    require(mean <= their_mean / 2, result)
    return result


def checks_of(board: Board) -> Iterator[tuple[str, Callable[[Board, pathlib.Path], str]]]:
    for level in LEVELS:
        for check in (check_workload, check_allocations, check_size):
            yield f"{board.name}, {level}", functools.partial(check, level=level)
    yield board.name, check_cost


def run_port(name: str, boards: list[Board]) -> bool:
    port = boards[0].port
    compiler = f"{port.tools}gcc"
    if port.builder and not shutil.which(compiler):
        print(f"SKIP: {name}: {compiler} is not on PATH; {HERE / port.builder} builds it")
        return True
    for tool in (compiler, port.emulator):
        if not shutil.which(tool):
            print(f"FAIL: {name}: {tool} is missing; install {port.packages}")
            return False
    passed = True
    for board in boards:
        for title, check in checks_of(board):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    verdict, detail = "PASS", check(board, pathlib.Path(folder))
                except Skip as reason:
                    verdict, detail = "SKIP", str(reason)
                except (Failure, KeyError, subprocess.SubprocessError) as fault:
                    verdict, detail = "FAIL", f"{fault} {getattr(fault, 'stderr', None) or ''}"
            print(f"{verdict}: {name} ({title}): {detail}", flush=True)
            passed &= verdict != "FAIL"
    return passed


def main() -> None:
    known = list(dict.fromkeys(board.port.name for board in BOARDS))
    names = sys.argv[2:] or known
    if len(sys.argv) < 2 or not set(names) <= set(known):
        sys.exit(f"usage: {sys.argv[0]} PROGRAM [{'|'.join(known)}]...")
    results = [run_port(name, [board for board in BOARDS if board.port.name == name])
               for name in names]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
