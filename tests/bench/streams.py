"""CPU time to read traces and SWO, beside wc -l and the QEMU that wrote the log.

usage: streams.py SCRATCH [GIGABYTES-THROUGH-A-PIPE]
"""
import os
import pathlib
import random
import subprocess
import sys
import typing

import harness
import paths_program
import swo_packets
import traces

sys.path.append(str(harness.ROOT / "tests" / "firmware"))
import paths  # noqa: E402

Word = str | pathlib.Path
MILLION = 10**6


def finish(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """CPU seconds, and the peak of memory in MB."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{process.args!r} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def start(command: typing.Sequence[Word],
          stdin: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL)


def seconds(*command: Word, runs: int = 5) -> float:
    return min(finish(start(command))[0] for _ in range(runs))


def report(name: str, image: Word, trace: pathlib.Path, items: int, *options: str) -> float:
    ours, lines = seconds(harness.PROGRAM, *options, image, trace), seconds("wc", "-l", trace)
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
    writing = seconds(*target.emulator(image), "-icount", "shift=5", "-d",
                      "in_asm,exec,nochain,int", "-D", log, runs=1)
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
    reader = start([harness.PROGRAM, image, "-"], subprocess.PIPE)
    assert reader.stdin
    for _ in range(round(gigabytes * 1e9 / log.stat().st_size)):
        subprocess.run(["cat", log], stdout=reader.stdin, check=True)
    reader.stdin.close()
    print("{:g} GB through a pipe: {:.1f} s, {:.0f} MB".format(gigabytes, *finish(reader)))


def main() -> None:
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])
    print(f"{'':20}{'MB':>7}{'ms':>8}{'MB/s':>8}{'millions/s':>12}{'/ wc -l':>9}")
    logs = [qemu_log(name) for name in ("cortexm-O2", "rv32-O2")]
    # A child's peak of memory begins at its parent's, so this comes before the large strings.
    long_pipe(*logs[0], float(sys.argv[2]) if sys.argv[2:] else 10)
    line_formats()
    swo()


if __name__ == "__main__":
    main()
