#!/usr/bin/env python3
"""Count how many stale images pass with a wrong report.

usage: stale_images.py NIOS_GPROF [--edits N] [--seed N] [RUNTIME...]

For each runtime a small program is run once. It is then edited at random and rebuilt, and the old
profile is read with each new image. A report is wrong if an arc differs from the true one, or if
over 1% of the samples went to other functions. Needs the cross compilers and QEMU.
"""
import argparse
import collections
import dataclasses
import json
import pathlib
import random
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROBES = ROOT / "testdata/zoo-tools/boards"
FIRMWARE, RUNTIME = ROOT / "tests/firmware", ROOT / "src/runtime"
CORTEX_M = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -ffreestanding -nostdlib"
QEMU = "-nographic -monitor none -no-reboot -icount shift=4 -kernel old"
STATEMENTS = ["sink ^= 5;", "sink++;", '__asm__ volatile("nop");', "sink = sink * 7 + 3;",
              "if (sink == 77) sink = 0;", "sink += 1000; sink ^= sink >> 3; sink -= 9;"]
# The functions that are named plain stand for a library that was built without -pg.
NAMES = ["plain0", *(f"step{i}" for i in range(8)), "work", "plain1", "plain2"]
DRIVER = """
#include "board.h"
void work(void);
void on_tick(void) {}
void on_request(void) {}
static uint32_t buffer[2048];
static const struct nios_gprof_range code = {text_start, text_end};
static const struct nios_gprof_config config = {.buffer = buffer, .buffer_bytes = sizeof buffer,
    .ranges = &code, .range_count = 1, .rate = 2000, .put = board_put};
int main(void) { nios_gprof_init(&config); nios_gprof_start(); board_timer(2000); work();
    board_timer(0); nios_gprof_stop(); nios_gprof_dump(); return 0; }
"""
MAIN = "void work(void); int main(void) { work(); return 0; }"

Program = list[tuple[str, list[str]]]


@dataclasses.dataclass(frozen=True)
class Runtime:
    compiler: str
    support: list[str]  # sources, which are compiled once
    link: str
    main: str
    run: str
    scale: int


RUNTIMES = {
    "glibc": Runtime("cc", [], "-pg", MAIN, "./old && mv gmon.out profile", 40000),
    "cortex-m-console": Runtime(
        CORTEX_M, [f"{PROBES}/cortexm.c"], f"-T {PROBES}/cortexm.ld -lgcc", MAIN,
        f"qemu-system-arm -M mps2-an385 {QEMU} >profile", 10),
    "nios2-console": Runtime(
        "nios2-elf-gcc -G0 -ffreestanding -nostdlib", [f"{PROBES}/nios2.c"],
        f"-T {PROBES}/nios2.ld -lgcc", MAIN,
        f"qemu-system-nios2 -M 10m50-ghrd -semihosting {QEMU} >profile", 10),
    "nios-gprof": Runtime(
        f"{CORTEX_M} -I{FIRMWARE} -I{RUNTIME}",
        [f"{RUNTIME}/nios_gprof.c", f"{RUNTIME}/nios_gprof_cortex_m.S", f"{FIRMWARE}/start.c",
         f"{FIRMWARE}/cortex_m.c"],
        f"-Wl,--defsym=CODE=0,--defsym=RAM=0x20000000 -T {FIRMWARE}/firmware.ld -lgcc", DRIVER,
        f"qemu-system-arm -M mps2-an385 {QEMU} >profile", 10),
}


def first_program(chance: random.Random, scale: int) -> Program:
    program: Program = []
    for index, name in enumerate(NAMES):
        body = chance.choices(STATEMENTS, k=chance.randint(1, 3))
        body.append(f"for (int i = 0; i < {scale * chance.randint(100, 900)}; i++) sink += i;")
        if not name.startswith("plain"):
            callees = {NAMES[index - 1], chance.choice(NAMES[:index]), f"plain{index % 3}"}
            body += [f"{callee}();" for callee in sorted(callees)]
        chance.shuffle(body)
        program.append((name, body))
    return program


def edit(chance: random.Random, program: Program) -> tuple[str, Program]:
    program = [(name, list(body)) for name, body in program]
    index, other = chance.sample(range(len(program)), 2)
    name, body = program[index]
    kind = chance.choice(["add to", "add to", "cut from", "swap", "insert before"])
    if kind == "add to":
        body.insert(chance.randint(0, len(body)), chance.choice(STATEMENTS))
    elif kind == "cut from":
        body.remove(chance.choice([line for line in body if line in STATEMENTS]))
    elif kind == "swap":
        program[index], program[other] = program[other], program[index]
        name += f" and {program[index][0]}"
    else:
        program.insert(index, ("added", chance.choices(STATEMENTS, k=2)))
    return f"{kind} {name}", program


def shell(folder: pathlib.Path, command: str) -> None:
    subprocess.run(command, shell=True, cwd=folder, stdin=subprocess.DEVNULL, check=True,
                   timeout=120)


def build(folder: pathlib.Path, runtime: Runtime, program: Program, image: str) -> None:
    lines = ["volatile unsigned sink;", *(f"void {name}(void);" for name, _ in program)]
    for name, body in program:
        attributes = "noipa, no_instrument_function" if name.startswith("plain") else "noipa"
        lines.append(f"__attribute__(({attributes})) void {name}(void) {{ {' '.join(body)} }}")
    (folder / "work.c").write_text("\n".join(lines))
    shell(folder, f"{runtime.compiler} -O2 -pg -fno-toplevel-reorder -c work.c && "
                  f"{runtime.compiler} support/*.o work.o {runtime.link} -o {image}")


def report(tool: str, folder: pathlib.Path,
           image: str) -> tuple[dict[str, float], set[tuple[str, ...]]] | None:
    """Samples by function, and the arcs; None if the pair is refused."""
    run = subprocess.run([tool, "--export=json", image, "profile"], cwd=folder, text=True,
                         capture_output=True)
    if run.returncode:
        assert "does not belong" in run.stderr or "another build" in run.stderr, run.stderr
        return None
    arcs = subprocess.run([tool, "--dump-arcs", image, "profile"], cwd=folder, text=True,
                          capture_output=True, check=True).stdout
    return ({row["name"]: row["samples"] for row in json.loads(run.stdout)["functions"]},
            {tuple(line.split("\t")[:3]) for line in arcs.splitlines()})


def try_runtime(tool: str, folder: pathlib.Path, name: str, edits: int, seed: int) -> None:
    runtime, chance = RUNTIMES[name], random.Random(seed)
    (folder / "support").mkdir()
    (folder / "support/main.c").write_text(runtime.main)
    shell(folder / "support", f"{runtime.compiler} -O2 -c main.c {' '.join(runtime.support)}")
    program = first_program(chance, runtime.scale)
    build(folder, runtime, program, "old")
    shell(folder, runtime.run)
    truth = report(tool, folder, "old")
    assert truth and sum(truth[0].values()) > 0, f"{name}: the true pair gives no report"

    outcomes: collections.Counter[str] = collections.Counter()
    for _ in range(edits):
        description, edited = edit(chance, program)
        build(folder, runtime, edited, "new")
        seen = report(tool, folder, "new")
        if not seen:
            outcomes["refused"] += 1
            continue
        moved = sum(max(0, samples - seen[0].get(function, 0))
                    for function, samples in truth[0].items()) / sum(truth[0].values())
        wrong = moved > 0.01 or seen[1] != truth[1]
        outcomes["wrong" if wrong else "right"] += 1
        if wrong:
            print(f"  {description}: {moved:.0%} of the samples moved, "
                  f"{len(truth[1] - seen[1])} arcs differ", file=sys.stderr)
    print(f"| {name} | {outcomes['refused']} | {outcomes['right']} | {outcomes['wrong']} |",
          flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=pathlib.Path)
    parser.add_argument("runtimes", nargs="*", default=list(RUNTIMES))
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_intermixed_args()
    print("| Runtime | Refused | Passed, right | Passed, wrong |\n|---|---|---|---|")
    for name in options.runtimes:
        with tempfile.TemporaryDirectory() as folder:
            try_runtime(str(options.tool.resolve()), pathlib.Path(folder), name, options.edits,
                        options.seed)


if __name__ == "__main__":
    main()
