"""Times --stack-usage on all of newlib and libgcc, and compares their frames with their CFI.

usage: stack_usage.py SCRATCH FRAMES_TEST      where FRAMES_TEST is the built tests/isa/frames_test
"""
import os
import pathlib
import subprocess
import sys

import harness
import timing

EVERYTHING = ("-nostartfiles -Wl,--whole-archive -lc -lm -lgcc -Wl,--no-whole-archive "
              "-Wl,--unresolved-symbols=ignore-all,-z,muldefs,--noinhibit-exec")
CORES = {"cortex-m0": "-mthumb", "cortex-m3": "-mthumb", "cortex-m4": "-mthumb -mfloat-abi=hard",
         "arm7tdmi": "-marm"}


def main() -> None:
    frames_test = os.path.abspath(sys.argv[2])
    timing.enter_scratch()
    pathlib.Path("start.c").write_text("void _start(void) {}\n")
    for core, flags in CORES.items():
        image = f"{core}.elf"
        subprocess.run(["arm-none-eabi-gcc", f"-mcpu={core}", *flags.split(), "start.c",
                        *EVERYTHING.split(), "-o", image], check=True, capture_output=True)
        code = int(subprocess.check_output(["arm-none-eabi-size", image]).split()[6])
        cost = timing.measure([harness.PROGRAM, "--stack-usage", image])
        print(f"{core}: {code // 1000} kB in {cost.seconds * 1000:.0f} ms "
              f"and {cost.megabytes:.0f} MiB", flush=True)
        # GCC describes no Thumb-1 epilogues, so there only the calls are compared.
        subprocess.run([frames_test, *["-c"] * (core == "cortex-m0"), image], check=True)


if __name__ == "__main__":
    main()
