"""The one way in which the benchmarks time a command. It needs hyperfine and GNU time."""
import dataclasses
import json
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence

Word = str | pathlib.Path
MOST_RUNS = 100


@dataclasses.dataclass
class Cost:
    seconds: float  # by the clock, which other work on the machine disturbs
    cpu_seconds: float
    megabytes: float


class Missing(Exception):
    """An input or a tool that this machine does not have."""


def enter_scratch() -> None:
    """The first argument of a benchmark is the folder that keeps its inputs."""
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])


def made(path: str, make: Callable[[pathlib.Path], object]) -> pathlib.Path:
    marker = pathlib.Path(path + ".made")
    if not marker.exists():
        make(pathlib.Path(path))
        marker.touch()
    return pathlib.Path(path)


def measure_once(command: Sequence[Word], feed: Iterable[bytes] = ()) -> Cost:
    """A child's peak of memory begins at its parent's, so the small `time` stands between."""
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(["time", "-f", "%e %U %S %M", *command], stdin=subprocess.PIPE,
                              stdout=subprocess.DEVNULL, stderr=errors) as process:
            assert process.stdin
            process.stdin.writelines(feed)
        errors.seek(0)
        lines = errors.read().splitlines()
    if process.returncode:
        raise Missing(f"{os.path.basename(command[0])} failed: {lines[0][:100]}")
    seconds, user, system, kilobytes = map(float, lines[-1].split())
    return Cost(seconds, user + system, kilobytes / 1024)


def measure(command: Sequence[Word], within_seconds: float = 2) -> Cost:
    """The median of as many runs as fit in that time, and their mean CPU time. A slow
    command runs once."""
    first = measure_once(command)
    if first.seconds > 2 * within_seconds:
        return first
    runs = max(2, min(int(within_seconds / max(first.seconds, 0.001)), MOST_RUNS))
    with tempfile.NamedTemporaryFile() as times:
        subprocess.run(["hyperfine", "-N", f"--runs={runs}", "--style=none",
                        f"--export-json={times.name}", shlex.join(map(str, command))],
                       check=True, capture_output=True)
        result = json.loads(pathlib.Path(times.name).read_text())["results"][0]
    return Cost(result["median"], result["user"] + result["system"], first.megabytes)
