"""CPU time to read traces and SWO, beside wc -l and the QEMU that wrote the log.

usage: streams.py SCRATCH [GIGABYTES-THROUGH-A-PIPE]
"""
import pathlib
import random
import subprocess
import sys

import harness
import paths_program
import swo_packets
import timing
import traces

sys.path.append(str(harness.ROOT / "tests" / "firmware"))
import paths  # noqa: E402

MILLION = 10**6


def report(name: str, image: timing.Word, trace: pathlib.Path, items: int, *options: str) -> float:
    ours = timing.measure([harness.PROGRAM, *options, image, trace]).cpu_seconds
    lines = timing.measure(["wc", "-l", trace]).cpu_seconds
    size = trace.stat().st_size / MILLION
    print(f"{name:20}{size:7.0f}{ours * 1000:8.0f}{size / ours:8.0f}{items / MILLION / ours:12.1f}"
          f"{ours / lines:9.1f}", flush=True)
    return ours


def write(name: str, content: bytes) -> pathlib.Path:
    pathlib.Path(name).write_bytes(content)
    return pathlib.Path(name)


def qemu_log(name: str) -> tuple[pathlib.Path, pathlib.Path]:
    target, log = paths.TARGETS[name], pathlib.Path(f"{name}.log")
    image = target.build(pathlib.Path(), paths_program.Program(1), "once")
    writing = timing.measure_once([*target.emulator(image), "-icount", "shift=5", "-d",
                                   "in_asm,exec,nochain,int", "-D", log]).cpu_seconds
    folded = subprocess.check_output([harness.PROGRAM, "--export=folded", image, log], text=True)
    reading = report(name, image, log, sum(int(line.split()[-1]) for line in folded.splitlines()))
    print(f"  {writing / reading:.0f} times as fast as QEMU wrote it")
    return image, log


def line_formats() -> None:
    """Each is one short run, and a reset, over and over."""
    copies, run = 1000, traces.executed("cortex-m3")
    for name, text in {"Tarmac": traces.tarmac(traces.TARMAC_FORMS[0], run),
                       "execlog": traces.text("cortex-m3.execlog7"),
                       "Renode, opcodes": traces.text("cortex-m3.renode-PCAndOpcode"),
                       "addresses": traces.address_list(run)}.items():
        report(name, traces.FOLDER / "cortex-m3.elf", write("lines.txt", text.encode() * copies),
               len(run) * copies, "--input=trace")


def swo() -> None:
    copies, elf, rng = 1000, swo_packets.firmware(), random.Random(1)
    samples = [swo_packets.sample(elf["reset"] + 2 * rng.randrange(192)) for _ in range(16_000)]
    bare = b"".join(samples)
    framed = swo_packets.framed([(1, bare)])
    for name, capture in {"ITM": bare, "ITM in TPIU frames": framed}.items():
        report(name, write("swo.elf", bytes(elf)), write("swo.bin", capture * copies),
               len(samples) * copies)


def long_pipe(image: pathlib.Path, log: pathlib.Path, gigabytes: float) -> None:
    copies = [log.read_bytes()] * round(gigabytes * 1e9 / log.stat().st_size)
    cost = timing.measure_once([harness.PROGRAM, image, "-"], copies)
    print(f"{gigabytes:g} GB through a pipe: {cost.cpu_seconds:.1f} s, {cost.megabytes:.0f} MiB")


def main() -> None:
    timing.enter_scratch()
    print(f"{'':20}{'MB':>7}{'ms':>8}{'MB/s':>8}{'millions/s':>12}{'/ wc -l':>9}")
    logs = [qemu_log(name) for name in ("cortexm-O2", "rv32-O2")]
    long_pipe(*logs[0], float(sys.argv[2]) if sys.argv[2:] else 10)
    line_formats()
    swo()


if __name__ == "__main__":
    main()
