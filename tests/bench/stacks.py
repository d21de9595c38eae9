"""Times the reports on measured stacks: python3 stacks.py FOLDER. The profiles are synthetic."""
import pathlib
import random
import struct
import subprocess
import zlib

import bench
import harness
import timing
from measured import NO_ADDRESS, field
from programs import leb128

FUNCTIONS, INSTRUCTIONS, DEPTH = 5000, 32, 30
REPORTS = ("-p", "-q", "--top", "--tree", "--dump-arcs",
           *(f"--export={name}" for name in bench.EXPORTS))


def write_stacks(path: pathlib.Path, activations: int, per_activation: int, exact: bool) -> None:
    """Each function may call eight others, and has samples at `per_activation` instructions."""
    rng, elf = random.Random(1), harness.Elf()
    entries = [elf.function(f"f{number}", 4 * INSTRUCTIONS) for number in range(FUNCTIONS)]
    callees = [rng.choices(range(FUNCTIONS), k=8) for _ in entries]
    path.with_suffix(".elf").write_bytes(bytes(elf))
    subprocess.run([harness.PROGRAM, "--rate=1000", "--save=empty", path.with_suffix(".elf"), "-"],
                   check=True, input=b"0x1000\n", capture_output=True)

    words, count, sites = [leb128(NO_ADDRESS) + bytes(3)], 1, [(0, 0, 0)]
    for _ in range(activations):
        place = rng.randrange(max(len(sites) - 40, 0), len(sites))
        parent, function, depth = sites.pop(place)
        for number in range(per_activation):
            words.append(leb128(entries[function] + 4 * number) + bytes([1 + number, not number]) +
                         leb128(count - parent))
            if number < 8 and depth < DEPTH:
                sites.append((count, callees[function][number], depth + 1))
            count += 1
    # Protocol buffers that are joined end to end merge.
    body = pathlib.Path("empty").read_bytes()[:-4] + b"".join([
        field(11, field(1, 0) + field(3, NO_ADDRESS) + field(4, 1000.0)),
        field(12, b"".join(words)), field(13, 1), field(14, exact)])
    path.write_bytes(body + struct.pack("<I", zlib.crc32(body)))


def main() -> None:
    timing.enter_scratch()
    print(f"{'':24}{'ms':>10}{'MiB':>7}")
    for name, shape in {"trace": (100_000, 30, True), "samples": (300_000, 3, False)}.items():
        profile = timing.made(name, lambda path: write_stacks(path, *shape))
        for option in REPORTS:
            bench.report(bench.Row(f"{name} {option}", lambda: (f"{name}.elf", profile), [option],
                                   ""))


if __name__ == "__main__":
    main()
