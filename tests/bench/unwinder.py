"""How often the unwinder is right, at every instruction of the C library and of Duktape.

usage: unwinder.py SCRATCH        takes about ten minutes
"""
import pathlib
import sys

import harness

sys.path.append(str(harness.ROOT / "tests" / "firmware"))
import stepping  # noqa: E402

LEVELS = ("-O0", "-O2", "-Os")
WITH_DUKTAPE = ("cortex-m3 gcc", "cortex-m3 clang", "rv32 gcc", "rv32 clang", "nios2 gcc")


def main() -> None:
    folder = pathlib.Path(sys.argv[1]).resolve()
    folder.mkdir(exist_ok=True)
    comparer = stepping.build_comparer(folder)
    runs = [(name, False) for name, toolchain in stepping.TOOLCHAINS.items()
            if not toolchain.sources] + [(name, True) for name in WITH_DUKTAPE]
    print(f"{'':38}instructions  lack jumps  incomplete  wrong")
    for name, duktape in runs:
        for level in LEVELS:
            results, _ = stepping.compare(comparer, stepping.build(folder, name, level, duktape))
            for cfi, each in zip(("CFI", "no CFI"), results):
                print(f"{'Duktape' if duktape else 'libc':8}{name:16}{level:5}{cfi:9}"
                      f"{each.instructions:12}{each.lacking_jumps:12}{each.incomplete:12}"
                      f"{each.wrong:7}", flush=True)


if __name__ == "__main__":
    main()
