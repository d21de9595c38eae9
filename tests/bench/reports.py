"""Times each new report of a large C++ program beside our two GNU reports, which it must not
exceed.

usage: reports.py SCRATCH
"""
import subprocess

import bench
import harness
import timing

REPORTS = ("--top", "--by=inline", "--by=line", "--by=file", "--by=task", "--tree",
           "--tree=Heap::*", "--callers=main", "--baseline=reports.json", "--export=html")


def main() -> None:
    timing.enter_scratch()
    files = bench.large_cxx()
    subprocess.run([harness.PROGRAM, "-o", "reports.json", *files], check=True)
    goal = timing.measure([harness.PROGRAM, *files])
    print(f"{'':28}{'ms':>8}{'MiB':>7}{'ratio':>8}")
    costs = {option: timing.measure([harness.PROGRAM, option, *files]) for option in REPORTS}
    for name, cost in {"flat profile and call graph": goal, **costs}.items():
        print(f"{name:28}{1000 * cost.cpu_seconds:8.0f}{cost.megabytes:7.0f}"
              f"{cost.cpu_seconds / goal.cpu_seconds:8.2f}")


if __name__ == "__main__":
    main()
