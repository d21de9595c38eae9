"""With -b, our reports are GNU gprof's, byte for byte, on inputs where that is right.

GNU_GPROF names another gprof to compare with, and DIFFERENTIAL_ROUNDS scales the seeded cases.
"""
import collections
import os
import random
import re
import subprocess

import harness
from programs import Program

ROUNDS = int(os.environ.get("DIFFERENTIAL_ROUNDS", 1))
SOURCES = harness.TESTDATA / "programs"

LAYOUT = ["-z", "-T", "-L", "-w40", "-w132", "-w1", "--inline-file-names", "--no-demangle", "-D"]
REPORTS = ["-p", "-q", "-B", "-P", "-Q", "-C", "-Z", "-J", "-r"]
# With the lists that each adds its symspec to.
FILTERS = {"-p": "flat", "-P": "no-flat", "-q": "graph", "-Q": "no-graph", "-n": "time",
           "-N": "no-time", "-f": "graph", "-F": "graph time", "-C": "counts", "-Z": "no-counts"}
ARC_FILTERS = {"-k": "no-arcs", "-q": "arcs", "-Q": "no-arcs"}

IDLE_ENTRY = re.compile(r"^(?: {12}.*\n)+(\[\d+\]) +0\.0 +0\.00 +0\.00 {17}\S.*\n(?: {12}.*\n)*"
                        r"(?:-{47}\n|\n-{47}\n\n)", re.MULTILINE)


def without_added_entries(ours, theirs):
    """GNU gprof cites a caller that has neither time nor calls, but gives it no entry."""
    return IDLE_ENTRY.sub(lambda entry: entry[0] if f"\n{entry[1]} " in theirs else "", ours)


def random_program(rng):
    """Few distinct counts, so that ties abound, and back edges for cycles and recursion."""
    program, names, first_line = Program(), [], {}
    files = ["main.c", "lib/util.c", "/opt/sdk/hal.c"][:rng.randint(1, 3)]
    count = rng.randint(2, 24)
    for i in range(count):
        file = files[i * len(files) // count]
        stem = "".join(rng.choices("abZ", k=rng.choice([1, 2, 9, 30]))) + str(i)
        name = rng.choice([stem, stem, "_" + stem, f"_ZN2ns{len(stem)}{stem}Ei"])
        first_line[name] = file, 10 * i + 1
        program.function(name, file, range(10 * i + 1, 10 * i + 5), rng.choice(["global", "local"]))
        names.append(name)
    program.function("last", files[-1], [999])  # GNU gprof loses the highest function's time
    program.call(names[0], names[1], 1)
    for _ in range(rng.randint(1, 3 * count)):
        caller, callee = sorted(rng.sample(range(count), 2), reverse=rng.random() < 0.15)
        callee = caller if rng.random() < 0.1 else callee
        program.call((names[caller], rng.randrange(4)), names[callee],
                     rng.choice([1, 1, 2, 3, 10, 12345678]))
    for name in rng.sample(names, rng.randint(1, count)):
        program.sample((name, rng.randrange(4)), rng.choice([1, 1, 5, 10, 100, 4321]))
    specs = names + [f":{names[0]}"] + [os.path.basename(first_line[name][0]) for name in names[:3]]
    for name in rng.sample(names, 2):
        file, line = first_line[name]
        specs += [str(line), f"{os.path.basename(file)}:{line}", f"{os.path.basename(file)}:{name}"]
    return program, specs


def random_options(rng, specs):
    """Only distinct names share a list: GNU gprof drops one of two symspecs that overlap."""
    options, listed = [], collections.defaultdict(list)
    for _ in range(rng.randint(1, 5)):
        table = rng.choices([None, FILTERS, ARC_FILTERS], [10, 7, 3])[0]
        if not table:
            options.append(rng.choice(LAYOUT + REPORTS))
            continue
        option = rng.choice(list(table))
        spec = rng.choice(specs if table is FILTERS else specs + [""])
        lists = [listed[name] for name in table[option].split()]
        together = [spec, *(other for members in lists for other in members)]
        if len(together) == 1 or (len(set(together)) == len(together)
                                  and all(map(str.isidentifier, together))):
            callee = "" if table is FILTERS else "/" + rng.choice(specs + [""])
            options.append(option + spec + callee)
            for members in lists:
                members.append(spec)
    # GNU gprof mistakes the arcs of its own symspecs for calls when it orders functions.
    return [option for option in options if option != "-r" or "/" not in "".join(options)]


class DifferentialTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.gnu = self.need(os.environ.get("GNU_GPROF", "gprof"))
        if not self.tool(self.gnu, "--version").startswith("GNU gprof"):
            self.skipTest("gprof is not GNU gprof")

    def tool(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True,
                              env={**os.environ, "LC_ALL": "C"}).stdout

    def compare(self, *options):
        theirs = self.tool(self.gnu, "-b", *options)
        ours = self.run_program("-b", *options).stdout
        # By default we share a cycle's time among its callers by a better rule.
        if without_added_entries(ours, theirs) != theirs and "<cycle" in self.tool(self.gnu, "-bq"):
            ours = self.run_program("-b", "--as-recorded", *options).stdout
        with self.subTest(options=" ".join(options)):
            self.assertEqual(without_added_entries(ours, theirs), theirs)

    def test_each_option_alone(self):
        for seed in range(2 * ROUNDS):
            rng = random.Random(seed)
            program, specs = random_program(rng)
            program.install(self)
            with self.subTest(seed=seed):
                self.compare()
                for option in LAYOUT + REPORTS + [f + rng.choice(specs) for f in FILTERS]:
                    self.compare(option)
                for option in ARC_FILTERS:
                    self.compare(f"{option}{specs[0]}/{specs[1]}")

    def test_seeded_combinations(self):
        for seed in range(100, 100 + 40 * ROUNDS):
            rng = random.Random(seed)
            program, specs = random_program(rng)
            program.sample(specs[0], rng.choice([0, 1000]))
            long_run = sum(program.samples.values()) >= 1000
            program.install(self, rate=rng.choice([60, 100, 1000 if long_run else 100]),
                            width=rng.choice([2, 4, 16]))
            with self.subTest(seed=seed):
                self.compare()
                for _ in range(4):
                    self.compare(*random_options(rng, specs))

    def test_hiding_a_leaf_with_the_old_options(self):
        program = Program().functions("main work leaf last").sample("leaf", 7).sample("main", 3)
        program.call("main", "work", 2).call("work", "leaf", 5).sample("work", 9).install(self)
        self.compare("-e", "leaf")
        self.compare("-E", "leaf")

    def test_long_and_input_options(self):
        program, specs = random_program(random.Random(7))
        program.install(self)
        name, other = specs[:2]
        self.write("arguments", f"-p{name}\n-z  a.out\n")
        symbols = {**program.elf.addresses, "end": program.elf.here}
        self.write("symbols", "".join(f"{symbols[symbol]:08x} T {symbol}\n" for symbol in symbols))
        for options in [f"--flat-profile={name}", f"--no-flat-profile={name}", f"--graph={name}",
                        f"--no-graph={other}", f"--time={name}", f"--no-time={other}",
                        f"--exec-counts={name}", f"--no-exec-counts={name}", "--traditional",
                        "--display-unused", "--print-path --width=60", "--function-ordering",
                        "--demangle=gnu-v3", "--demangle=java", "--no-demangle --demangle",
                        "-O magic", "--file-format=auto", "-p -S symbols", "@arguments",
                        "a.out gmon.out gmon.out", "-zp", "-q -Q -p", "-P -p"]:
            self.compare(*options.split())

    def test_other_units(self):
        program = Program().functions("main work last").sample("work", 4096)
        program.call("main", "work", 2).install(self, rate=1, unit="bytes")
        self.compare("-p")

    def test_lines_blocks_and_listings(self):
        self.write("src/loop.c", "".join(f"\tline {n}\n" for n in range(1, 21)))
        program = Program(str(self.folder / "src")).function("top", "loop.c", [2, 3, 4, 5])
        program.function("step", "loop.c", [8, 9, 10, 11], "local")
        program.function("idle", "loop.c", [14, 15]).function("last", "loop.c", [18])
        program.call(("step", 1), "top", 3).call(("top", 2), "step", 40)
        program.call(("step", 2), "step", 7).install(self)
        for options in ["", "-l", "-x", "-l -x", "-t1", "-t0", "-m5", "-m0", "-z", "-Astep",
                        "-Jstep", "-C", "-l -C", "-l -C -z", "-l -Zloop.c:8"]:
            self.compare("-A", *options.split())
        program.block(("top", 1), 3).block(("top", 2), 3).block(("top", 2), 40, 8)
        program.block(("step", 1), 0, 4).block(("step", 3), 47).install(self)
        for options in ["-A", "-A -x", "-A -m4", "-C", "-C -z", "-Cloop.c:4"]:
            self.compare("-l", *options.split())
        program.sample(("top", 3), 30).sample(("step", 1), 12).sample("step", 5).install(self)
        for options in ["-p", "-p -L", "-p -z", "-pstep", "-ploop.c:9", "-Ploop.c:9"]:
            self.compare("-l", *options.split())

    def profile_compiled(self, rng):
        """Seeded counts on the calls that objdump shows, and samples in the functions."""
        sizes = {name: (int(address, 16), int(size, 16)) for address, size, name in re.findall(
            r"^(\w+) (\w+) [TtW] (\w+)$", self.tool("nm", "-S", "a.out"), re.MULTILINE)}
        own = re.findall(r"^\w+ [TtW] (\w+)\t.*programs/", self.tool("nm", "-l", "a.out"),
                         re.MULTILINE)
        entries = {sizes[name][0] for name in own}
        calls = re.findall(r"\t(?:callq?|bl)\s+(\w+) <\w+>\n\s*(?=(\w+):)",
                           self.tool("objdump", "-d", "--no-show-raw-insn", "a.out"))
        arcs = [(int(back, 16), int(target, 16) + 8, rng.choice([1, 1, 4, 250]))
                for target, back in calls if int(target, 16) in entries]
        if len(arcs) < 10:
            self.skipTest("the calls of this machine are not known to the test")
        samples = {entry + 4 & ~3: rng.choice([0, 0, 3, 3, 170]) for entry in sorted(entries)}
        end = max(address + size for address, size in sizes.values())
        bits = 32 * (self.folder / "a.out").read_bytes()[4]
        self.write("gmon.out", harness.gmon([harness.histogram(min(entries) & ~15, end, samples)],
                                            arcs, bits))
        # GNU gprof knows a function with several names by only one of them.
        return [name for name in own if sum(sizes[name] == sizes[other] for other in own) == 1]

    def compare_compiled(self, compiler, *sources):
        self.tool(self.need(compiler), "-O0", "-g", *(SOURCES / name for name in sources))
        for seed in range(3 * ROUNDS):
            rng = random.Random(seed)
            specs = sorted(set(self.profile_compiled(rng))) + list(sources)
            with self.subTest(seed=seed):
                self.compare()
                self.compare("-a")
                for _ in range(10):
                    # These two list the labels that GNU gprof takes for functions.
                    self.compare(*(option for option in random_options(rng, specs)
                                   if option not in ("-z", "-r")))

    def test_compiled_c(self):
        self.compare_compiled("gcc", "calculator.c", "tokens.c")

    def test_compiled_cxx(self):
        self.compare_compiled("g++", "shapes.cc")


if __name__ == "__main__":
    harness.main()
