"""Times a report of ten million stack samples of depth 30: python3 runtime.py FOLDER.

Firmware under QEMU gives the samples, and its log is repeated through a pipe."""
import pathlib
import random
import sys

import harness
import timing

sys.path.append(str(harness.ROOT / "tests" / "firmware"))
import boards  # noqa: E402

SAMPLES, DEPTH, WIDTH = 10_000_000, 26, 8  # and four frames of the board's and the leaf


def program() -> str:
    """Each function calls one of the next layer, by the bits of a number that changes."""
    generator = random.Random(1)
    text = ["void burn(unsigned n) { for (n = 300; n; n--) __asm__ volatile(\"\"); }"]
    for layer in reversed(range(DEPTH)):
        for index in range(WIDTH):
            first, second = (f"f{layer + 1}_{generator.randrange(WIDTH)}" if layer + 1 < DEPTH
                             else "burn" for _ in range(2))
            text.append(f"void f{layer}_{index}(unsigned n) {{ if (n >> {layer % 12} & 1) "
                        f"{first}(n); else {second}(n); __asm__ volatile(\"\"); }}")
    return "\n".join([*text, "void paths_round(void) { for (unsigned n = 0;; n++) f0_0(n); }\n"])


def main() -> None:
    folder, board = pathlib.Path(sys.argv[1]), boards.BOARDS["ARMv7M"]
    folder.mkdir(exist_ok=True)
    (folder / "deep.c").write_text(program())
    image = board.build(folder / "deep.elf", "sampled.c", folder / "deep.c", boards.SAMPLER, "-O1",
                        "-g", "-fno-inline", "-DSTACKS", "-DPROCESS_STACK", "-DTICKS=50000")
    log = board.run(image)
    for name, copies in ("50,000 samples, each unwound", 1), ("ten million", SAMPLES // 50000):
        cost = timing.measure_once([harness.PROGRAM, "--top", image, "-"], [log] * copies)
        print(f"{name} ({len(log) * copies / 1e6:.0f} MB): {cost.seconds:.2f} s, "
              f"{cost.cpu_seconds:.2f} s of CPU, {cost.megabytes:.0f} MiB")


if __name__ == "__main__":
    main()
