#!/bin/sh
# Makes FOLDER/program and FOLDER/console.log from tests/firmware/workload.c, on QEMU's Cortex-M3.
# version-1 stands for the logs that users have kept: a later format gets a folder of its own.
set -eu
folder=$(realpath -m "${1:?usage: $0 FOLDER}")
mkdir -p "$folder"
cd "$(dirname "$0")/../../tests/firmware"
PYTHONPATH=../e2e python3 -B - "$folder" <<'END'
import pathlib
import sys

from boards import BOARDS

folder = pathlib.Path(sys.argv[1])
board = BOARDS["ARMv7M"]
image = board.build(folder / "program", "workload.c", "-O2", *board.counting, "-Wl,--strip-debug")
(folder / "console.log").write_bytes(board.run(image))
image.chmod(0o644)
END
