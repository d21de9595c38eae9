"""Compares the arcs of a real -pg run of Duktape at -O2 with those that callgrind counts in the
same run, for nios-gprof and for GNU gprof. Needs gcc, valgrind and duktape-dev.

usage: callgrind_arcs.py SCRATCH
"""
import collections
import os
import pathlib
import re
import subprocess

import harness
import timing

Arcs = collections.Counter[tuple[str, str]]
DUKTAPE = "/usr/share/duktape"
SCRIPT = ("function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } var a = [], s = 1;"
          "for (var i = 0; i < 2000; i++) a.push(s = s * 75 % 65537);"
          "a.sort(function (x, y) { return x - y });"
          "fib(18) + JSON.parse(JSON.stringify(a)).join().replace(/1+/g, 'a').length")
# Duktape seeds its hashes from addresses, so both tools must count one and the same run.
MAIN = f"""#include "duktape.h"
int main(void) {{
    duk_context *context = duk_create_heap_default();
    duk_eval_string(context, "{SCRIPT}");
    duk_destroy_heap(context);
}}"""


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def callgrind_arcs() -> Arcs:
    arcs: Arcs = collections.Counter()
    names = {"fn": "", "cfn": ""}
    for line in pathlib.Path("callgrind.out").read_text().splitlines():
        key, _, value = line.partition("=")
        if key in names:
            names[key] = value
        elif key == "calls":
            caller, callee = (name.removesuffix(".cold") for name in names.values())
            # To callgrind, a jump between a function and its .cold part is a call.
            if caller != callee or names["fn"] == names["cfn"]:
                arcs[caller, callee] += int(value.split()[0])
    return arcs


def gnu_arcs() -> Arcs:
    arcs: Arcs = collections.Counter()
    report = output(os.environ.get("GNU_GPROF", "gprof"), "-bq", "duktape", "gmon.out")
    for entry in re.sub(r" <cycle \d+>", "", report).split("-" * 47):
        if match := re.search(r"^\[\d+\].* (\S+) \[\d+\]\n((?:.*\n)*)", entry, re.M):
            for count, callee in re.findall(r"(\d+)(?:/\d+)? +(\S+) \[\d+\]$", match[2], re.M):
                arcs[match[1], callee] += int(count)
    return arcs


def main() -> None:
    timing.enter_scratch()
    pathlib.Path("main.c").write_text(MAIN)
    output("gcc", "-O2", "-g", "-pg", "-no-pie", f"-I{DUKTAPE}", "main.c", f"{DUKTAPE}/duktape.c",
           "-lm", "-o", "duktape")
    # The timer's last signal would kill valgrind.
    subprocess.run(["sh", "-c", "trap '' PROF; exec valgrind --tool=callgrind --separate-recs=1 "
                    "--compress-strings=no --callgrind-out-file=callgrind.out ./duktape"],
                   check=True, capture_output=True)
    rows = harness.parse_arcs(output(harness.PROGRAM, "--dump-arcs", "duktape", "gmon.out"))
    ours: Arcs = collections.Counter({(row["caller"], row["callee"]): int(row["count"])
                                      for row in rows})
    tools = {"nios-gprof": ours, "GNU gprof": gnu_arcs()}
    truth = {arc: count for arc, count in callgrind_arcs().items() if arc[1].startswith("duk")}
    for name, arcs in tools.items():
        equal = sum(arcs[arc] == count for arc, count in truth.items())
        false = sum(arc not in truth for arc in arcs if arc[1].startswith("duk"))
        print(f"{name}: {equal} of {len(truth)} arcs equal callgrind's; {false} are false")


if __name__ == "__main__":
    main()
