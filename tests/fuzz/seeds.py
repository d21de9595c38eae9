"""usage: seeds.py DIRECTORY      writes DIRECTORY/TARGET/*, all from the project's own fixtures"""
import dataclasses
import pathlib
import re
import subprocess
import sys
from collections.abc import Callable

import board_scenes
import profile_forms as forms
import swo_packets
import traces

TESTDATA = pathlib.Path(__file__).resolve().parents[2] / "testdata"
LISTERS = ["xxd", "xxd -a -e", "xxd -i", "hexdump", "hexdump -C", "od", "od -Ax -tx1z"]


def fixtures(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(TESTDATA.glob(pattern))]


def seeds() -> dict[str, list[bytes]]:
    small = forms.Profile(0x40, 0x140, [0, 3, 0, 65535] + [0] * 58 + [7, 1],
                          [(0x50, 0x88, 5), (0x90, 0xC8, 9), (0x90, 0xE8, 1)])
    wide = dataclasses.replace(small, bits=64)
    layouts = [layout for profile in (small, wide, dataclasses.replace(small, order=">"))
               for layout in (profile.tagged(), profile.bsd43(), profile.bsd44((32, 0, 0), "I"))]
    files = [b"".join(layout) for layout in layouts]
    blocks = files[0] + b"\2" + small.pack("IPP", 1, 0x60, 4)
    log = (TESTDATA / "zoo/cortexm-O2/console.log").read_text()
    firmware = bytes.fromhex("".join(re.findall(r"### ([0-9a-f ]+)", log)))
    samples = re.sub(rb"....\r", b"zzzz\r", fixtures("runtime/stacks-1/*.log")[0][:3000])
    encoders: list[Callable[[bytes], str]] = [forms.plain_hex, forms.base64_lines,
                                              forms.nuttx_hexdump]
    return {
        "stack_samples": [samples, samples[200:] + samples[:500], samples.replace(b"\n", b"\n\0"),
                          samples[:500] + fixtures("runtime/version-1/*.log")[0]],
        "gmon": [*files, blocks, wide.library(), b"".join(wide.bsd43(bytes(4))),
                 forms.espressif_partition(small)],
        "console": [text.encode() for text in (
            *map(forms.nios_console, layouts), 2 * forms.nios_console(layouts[1]),
            forms.nuclei_console(small), forms.nuclei_console(wide), forms.espressif_log(small))
        ] + fixtures("logs/same-arc-table-overflow.log", "runtime/version-1/*.log"),
        "listing": [encode(data).encode() for data in files[:2] for encode in encoders]
        + [subprocess.check_output(lister.split(), input=files[0]) for lister in LISTERS],
        "stacks": [*fixtures("stored/*/*.saved"), b"      7 0x2a0\n      3 0x1100\n" * 5,
                   b"[1.5] pc=0x000002a0 lr=0x00001101\r\n" * 9,
                   b"Perf buf length 6\n" + b"%016x\n" * 6 % (2, 0x2A0, 0x1101, 2, 0x1100, 0x51)],
        "debugger": board_scenes.conversations(),
        "swo": swo_packets.fuzz_seeds(),
        "trace": traces.fuzz_seeds(),
        "memory": fixtures("producers/hal/ram.*"),
        "run": [firmware, firmware[:53 + 2240 + 13 * 9], blocks],
        "settings": [b"-b -pmain -Qfile.c:12 -k a/b --rate=50 -w 60 --export=csv 'a b.elf'\r\n",
                     b'caller,callee\nmain,"leaf_a",1,call\nstep00\t-\n',
                     b"00000040 T start\n00000284 t mcount\n000004a0 00000020 W main\n",
                     b"a.o:00000040 T main\nb.o:00000284 T mcount\n", *fixtures("**/*.json")],
    }


def main() -> None:
    for target, inputs in seeds().items():
        folder = pathlib.Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for index, data in enumerate(inputs):
            (folder / f"seed-{index}").write_bytes(data)


if __name__ == "__main__":
    main()
