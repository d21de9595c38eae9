"""QEMU as a GDB server, on a port that is free because we hold it."""
import contextlib
import socket
import subprocess
from collections.abc import Iterator


@contextlib.contextmanager
def serving(emulator: list[str], counts_instructions: bool = True) -> Iterator[str]:
    """Yields its address. With -icount, halts fall evenly on the instructions."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        channel = f"socket,id=gdb,fd={listener.fileno()},server=on,wait=off,nodelay=on"
        clock = ["-icount", "shift=5"] if counts_instructions else []
        with subprocess.Popen([*emulator, "-serial", "null", *clock, "-chardev",
                               channel, "-gdb", "chardev:gdb"], pass_fds=[listener.fileno()],
                              stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                yield f"127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.kill()
