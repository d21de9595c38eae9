"""Builds real code for an emulator, and checks the unwinder at each of its instructions."""
import dataclasses
import os
import pathlib
import shlex
import subprocess
import unittest

import harness
import paths

COMPARER = harness.ROOT / "tests/program/stepping"
STEPS = harness.TESTDATA / "stepping"
DUKTAPE = pathlib.Path("/usr/share/duktape")
NEWLIB = "-isystem /usr/include/newlib"
PICOLIBC = "-isystem /usr/lib/picolibc/riscv64-unknown-elf/include"
RV32 = "-march=rv32imac -mabi=ilp32"


@dataclasses.dataclass(frozen=True)
class Toolchain:
    gcc: str  # which also links
    clang: str = ""  # compiles in its stead
    sources: tuple[str, ...] = ()


def arm(flags: str, clang: str = "") -> Toolchain:
    return Toolchain(f"arm-none-eabi-gcc {flags} --specs=nosys.specs",
                     clang and f"clang --target={clang} {flags} {NEWLIB} -fshort-enums")


RISCV_GCC = f"riscv64-unknown-elf-gcc {RV32} --specs=picolibc.specs"
TOOLCHAINS = {
    "cortex-m3 gcc": arm("-mthumb -mcpu=cortex-m3"),
    "cortex-m3 clang": arm("-mthumb -mcpu=cortex-m3", "thumbv7m-none-eabi"),
    "cortex-m0 gcc": arm("-mthumb -mcpu=cortex-m0"),
    "cortex-m7 gcc": arm("-mthumb -mcpu=cortex-m7 -mfloat-abi=hard"),
    "arm gcc": arm("-marm -mcpu=arm926ej-s"),
    "rv32 gcc": Toolchain(RISCV_GCC),
    "rv32 clang": Toolchain(RISCV_GCC, f"clang --target=riscv32 {RV32} {PICOLIBC} -mno-relax"),
    "nios2 gcc": Toolchain(f"nios2-elf-gcc -G0 {NEWLIB} -D__IEEE_LITTLE_ENDIAN -nostdlib "
                           "-fno-builtin", sources=("small_libc.c",)),
}


@dataclasses.dataclass
class Verdicts:
    instructions: int
    exact: int
    lacking_jumps: int
    incomplete: int
    wrong: int


def build_comparer(folder: pathlib.Path) -> pathlib.Path:
    """The Makefile says how to compile and link against the program's own library."""
    paths.need("pkg-config")
    if subprocess.run(["pkg-config", "--exists", "unicorn"], check=False).returncode:
        raise unittest.SkipTest("libunicorn-dev is not installed")
    subprocess.run([*shlex.split(os.environ["INTERNAL_COMPILE"]), "-w", COMPARER / "compare.c",
                    COMPARER / "machine.c", *shlex.split(os.environ["INTERNAL_LIBS"]), "-lunicorn",
                    "-o", folder / "compare"], check=True)
    return folder / "compare"


def build(folder: pathlib.Path, name: str, level: str, duktape: bool) -> list[pathlib.Path]:
    """The image with CFI, and without."""
    toolchain = TOOLCHAINS[name]
    gcc, compiler = toolchain.gcc.split(), (toolchain.clang or toolchain.gcc).split()
    paths.need(gcc[0], compiler[0])
    stem = f"{name.replace(' ', '-')}{level}"
    image, bare = (folder / f"{stem}-{duktape}{kind}.elf" for kind in ("", "-bare"))
    sources = [STEPS / source for source in ("workload.c", *toolchain.sources)]
    objects = []
    for source in sources + [DUKTAPE / "duktape.c"] * duktape:
        objects.append(folder / f"{stem}-{source.stem}.o")
        if source.parent == STEPS or not objects[-1].exists():
            subprocess.run([*compiler, level, "-g", "-w", "-ffunction-sections", f"-I{DUKTAPE}",
                            *["-DDUKTAPE"] * duktape, "-c", source, "-o", objects[-1]], check=True)
    # The script leaves most of Duktape's imports alone.
    libraries = ["-Wl,--unresolved-symbols=ignore-all", "-lgcc"] + ["-lm"] * (not toolchain.sources)
    subprocess.run([*gcc, "-nostartfiles", "-T", STEPS / "steps.ld", STEPS / "start.S", *objects,
                    "-Wl,--gc-sections", *libraries, "-o", image], check=True, capture_output=True)
    subprocess.run([gcc[0].replace("gcc", "objcopy"), "--strip-debug", "-R.eh_frame", image, bare],
                   check=True, capture_output=True)
    return [image, bare]


def compare(comparer: pathlib.Path, images: list[pathlib.Path]) -> tuple[list[Verdicts], str]:
    """Also returns the first of each function's stacks that were not right."""
    run = subprocess.run([comparer, *images], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr[-2000:]
    return [Verdicts(*map(int, line.split())) for line in run.stdout.splitlines()], run.stderr
