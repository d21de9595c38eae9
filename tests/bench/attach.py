"""Samples a second from QEMU: --attach, beside a bare loop and a loop in gdb.

usage: attach.py SCRATCH
"""
import pathlib
import re
import shutil
import subprocess
import sys

import harness
import paths_program

sys.path.append(str(harness.ROOT / "tests" / "firmware"))
import paths  # noqa: E402
import qemu_server  # noqa: E402

SECONDS, ROUNDS = 1, 5  # the best round counts
GDB_LOOP = f"""
import time
count, end = 0, time.monotonic() + {SECONDS}
while time.monotonic() < end:
    gdb.post_event(lambda: time.sleep(1e-4) or gdb.execute("interrupt"))
    gdb.execute("continue", to_string=True)
    gdb.execute("backtrace", to_string=True)
    count += 1
print("took", count, "samples")
"""


def rate(*command: str | pathlib.Path) -> float:
    run = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30 * SECONDS)
    return int(re.findall(r"took (\d+) samples", run.stdout + run.stderr)[0]) / SECONDS


def main() -> None:
    folder = pathlib.Path(sys.argv[1]).resolve()
    folder.mkdir(exist_ok=True)
    bare, script = folder / "bare-loop", folder / "gdb-loop.py"
    subprocess.run(["cc", "-O2", pathlib.Path(__file__).with_name("bare_loop.c"), "-o", bare],
                   check=True)
    script.write_text(GDB_LOOP)
    for name in ("cortexm-O2", "cortexm-tasks"):
        target = paths.TARGETS[name]
        image = target.build(folder, paths_program.Program(1), "endless")
        with qemu_server.serving(target.emulator(image)) as address:
            commands: dict[str, list[str | pathlib.Path]] = {
                "ours": [harness.PROGRAM, f"--attach={address}", f"--duration={SECONDS}",
                         "--rate=100000", image],
                "bare loop": [bare, address.split(":")[1], str(SECONDS)],
                "gdb": ["gdb-multiarch", "-nx", "-batch", "-ex", f"target remote {address}", "-x",
                        script, image]}
            rounds = [{who: rate(*command) for who, command in commands.items()
                       if shutil.which(command[0])} for _ in range(ROUNDS)]
        peers = {who: max(rates[who] for rates in rounds) for who in rounds[0]}
        ours = peers.pop("ours")
        print(f"{name}: {ours:.0f} a second", *(f"{ours / theirs:.2f} times {peer} ({theirs:.0f})"
                                                for peer, theirs in peers.items()), sep="; ")


if __name__ == "__main__":
    main()
