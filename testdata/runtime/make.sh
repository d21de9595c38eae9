#!/bin/sh
# usage: make.sh calls|stacks FOLDER
# Makes FOLDER/program and FOLDER/console.log on QEMU's Cortex-M3, from tests/firmware/workload.c or
# stacks-1/firmware.c. version-1 and stacks-1 stand for the logs that users have kept: a later format
# gets a folder of its own.
set -eu
folder=$(realpath -m "${2:?usage: $0 calls|stacks FOLDER}")
mkdir -p "$folder"
cd "$(dirname "$0")/../../tests/firmware"
PYTHONPATH=../e2e python3 -B - "$1" "$folder" <<'END'
import pathlib
import sys

from boards import BOARDS, HERE, SAMPLER

board, folder, root = BOARDS["ARMv7M"], pathlib.Path(sys.argv[2]), HERE.parents[1]
source = root / "testdata/runtime/stacks-1"
arguments = {
    "calls": ["workload.c", *board.counting, "-Wl,--strip-debug"],
    "stacks": [source / "firmware.c", SAMPLER, f"-I{HERE}", "-DSTACKS", "-DPROCESS_STACK", "-g",
               f"-fdebug-prefix-map={root}=.", f"-fdebug-prefix-map={source}=."],
}[sys.argv[1]]
image = board.build(folder / "program", *arguments, "-O2")
(folder / "console.log").write_bytes(board.run(image))
image.chmod(0o644)
END
