"""The exports that need no other program to read them, and what all exports have in common."""
import collections
import csv
import os
import pty
import resource
import signal

import harness
from export_support import AWKWARD_NAMES, AWKWARD_PATH, CALLS, SAMPLES, TOTALS, ExportTest

EXTENSIONS = {"html": "html", "json": "json", "csv": "csv", "dot": "dot", "callgrind": "callgrind",
              "pprof": "pb.gz", "folded": "folded"}


def column(records, field):
    return {record["name"]: record[field] for record in records}


class Json(ExportTest):
    def test_has_every_sample_and_call(self):
        export = self.json(*self.sample())
        self.assertEqual([export[key] for key in ("version", "rate", "unit", "total_samples")],
                         [1, 100, "seconds", 1000])
        self.assertEqual(column(export["functions"], "samples"), SAMPLES)
        self.assertEqual({(arc["caller"], arc["callee"]): arc["count"] for arc in export["arcs"]},
                         CALLS)
        functions = {function["name"]: function for function in export["functions"]}
        for name, total in TOTALS.items():
            self.assertAlmostEqual(functions[name]["total_time"], total / 100)
        self.assertEqual(functions["render"]["calls"], 1)
        self.assertEqual(functions["render"]["self_calls"], 3)
        self.assertEqual(functions["copy"]["self_error"], 0.2)
        self.assertEqual(functions["main"]["address"], "0x1000")
        self.assertIsNone(functions["<unknown>"]["address"])
        self.assertEqual([name for name in functions if functions[name]["profiler"]], ["mcount"])
        self.assertEqual([name for name in functions if functions[name]["cycle"]], ["odd", "even"])

    def test_arcs_of_real_firmware_are_those_of_dump_arcs(self):
        zoo = harness.TESTDATA / "zoo" / "cortexm-O2"
        inputs = "-c", zoo / "program", zoo / "console.log"
        table = harness.parse_arcs(self.run_program("--dump-arcs", *inputs).stdout)
        profiler = "__gnu_mcount_nc"  # whose static arcs only the table has
        table = [row for row in table if profiler not in (row["caller"], row["callee"])]
        arcs = [{key: "-" if arc[key] is None else str(arc[key]) for key in table[0]}
                for arc in self.json(*inputs)["arcs"]]
        self.assertEqual(arcs, table)

    def test_shared_bins_still_give_whole_samples_that_add_up(self):
        export = self.json(*self.profile({"a": 100, "b": 0, "c": 0}, width=48))
        self.assertEqual(sorted(column(export["functions"], "samples").values()), [33, 33, 34])
        self.assertAlmostEqual(export["functions"][0]["self_time"], 1 / 3)

    def test_symspecs_leave_the_total_and_say_what_they_omit(self):
        export = self.json("-qrender", *self.sample())
        self.assertEqual(column(export["functions"], "samples"), {"copy": 400, "render": 200})
        self.assertEqual({arc["caller"] for arc in export["arcs"]}, {"render"})
        self.assertEqual([export[key] for key in ("total_samples", "omitted_samples", "filtered")],
                         [1000, 400, True])

    def test_unused_functions_on_request(self):
        self.assertEqual(column(self.json("-z", *self.sample())["functions"], "samples"),
                         {**SAMPLES, "idle": 0})

    def test_aliases(self):
        elf = harness.Elf()
        for name in ("copy", "move", b"b\xffcopy"):
            elf.symbol(name, size=32, kind="function")
        elf.emit(32)
        profile = harness.gmon([harness.histogram(0x1000, elf.here, {0x1000: 1})])
        [function] = self.json(self.write("a.elf", elf), self.write("a.gmon", profile))["functions"]
        self.assertEqual({function["name"], *function["aliases"]}, {"copy", "move", "b\\xffcopy"})

    def test_units_and_rates(self):
        unknown = self.json(*self.sample(rate=0))
        self.assertEqual((unknown["rate"], unknown["unit"]), (None, "samples"))
        self.assertTrue(unknown["notices"])
        allocated = self.json(*self.sample(rate=1, unit="bytes"))
        self.assertEqual((allocated["total_time"], allocated["unit"]), (1000, "bytes"))
        mixed = self.json(*self.mixed_rates())
        self.assertTrue(mixed["mixed_rates"])
        self.assertEqual(column(mixed["functions"], "samples"), {"slow": 200, "fast": 1000})
        self.assertEqual(column(mixed["functions"], "self_time"), {"slow": 2, "fast": 1})

    def test_names_and_paths_stay_text(self):
        self.assertEqual(set(column(self.json(*self.awkward())["functions"], "samples")),
                         {"main", *AWKWARD_NAMES.values()})
        functions = self.json(*self.with_lines())["functions"]
        self.assertTrue(column(functions, "file")["odd"].endswith(AWKWARD_PATH))
        self.assertEqual(column(functions, "line"), {"main": 1, "work": 6, "odd": 5})


class Csv(ExportTest):
    def rows(self, *arguments):
        return list(csv.DictReader(self.export("csv", *arguments).splitlines(), strict=True))

    def test_is_the_flat_profile(self):
        rows = self.rows(*self.sample())
        self.assertEqual([(row["name"], int(row["samples"])) for row in rows],
                         list(SAMPLES.items()))
        self.assertEqual(rows[0], {
            "name": "copy", "percent": "40.0000", "samples": "400", "self_time": "4",
            "self_error": "0.2", "total_time": "4", "calls": "40", "self_calls": "0",
            "self_per_call": "0.1", "total_per_call": "0.1", "unit": "seconds",
            "address": "0x1040", "file": "", "line": ""})

    def test_units(self):
        self.assertEqual(self.rows(*self.sample(rate=0))[0]["unit"], "samples")
        self.assertEqual(self.rows(*self.sample(unit="=bytes"))[0]["unit"], "'=bytes")

    def test_no_name_becomes_a_formula_or_a_second_cell(self):
        self.assertEqual(column(self.rows(*self.awkward()), "samples"),
                         {name.replace("=1", "'=1"): "10" for name in AWKWARD_NAMES.values()})
        names = ["+a", "-a", "@a", " =a"]
        self.assertEqual([row["name"] for row in self.rows(*self.profile(dict.fromkeys(names, 1)))],
                         ["'" + name for name in names])
        path = column(self.rows(*self.with_lines()), "file")["odd"]
        self.assertTrue(path.endswith(AWKWARD_PATH) and not path.startswith("="), path)


class Folded(ExportTest):
    def stacks(self, *arguments):
        lines = [line.rsplit(" ", 1) for line in self.export("folded", *arguments).splitlines()]
        stacks = {stack: int(count) for stack, count in lines}
        self.assertEqual(len(stacks), len(lines))
        return stacks

    def test_shares_time_by_call_count(self):
        self.assertEqual(self.stacks(*self.sample()), {
            "main": 109, "main;tiny": 1, "main;parse": 100, "main;parse;copy": 300,
            "main;parse;<cycle 1>;even": 40, "main;parse;<cycle 1>;odd": 60, "main;render": 200,
            "main;render;copy": 100, "mcount": 50, "<unknown>": 40})

    def test_a_hidden_caller_s_share_starts_a_stack(self):
        self.assertEqual(self.stacks("-qrender", *self.sample()),
                         {"render": 200, "render;copy": 100, "copy": 300})

    def test_different_rates_are_weighed_by_time(self):
        self.assertEqual(self.stacks(*self.mixed_rates()), {"slow": 2000, "fast": 1000})

    def test_exponentially_many_paths(self):
        layers = [["main"]] + [[f"f{depth}{side}" for side in "abc"] for depth in range(60)]
        calls = {(caller, callee): 1 for above, below in zip(layers, layers[1:])
                 for caller in above for callee in below}
        samples = {name: 1000 + len(name) for layer in layers for name in layer}
        stacks = self.stacks(*self.profile(samples, calls))
        self.assertLess(len(stacks), 9000)
        by_leaf = collections.Counter()
        for stack, count in stacks.items():
            frames = stack.split(";")
            by_leaf[frames[-1]] += count
            self.assertEqual(frames[0], "main")
            for pair in zip(frames, frames[1:]):
                self.assertTrue(pair in calls or "<other paths>" in pair, pair)
        self.assertEqual(by_leaf, samples)

    def test_a_very_deep_chain_keeps_both_ends(self):
        calls = {(f"f{i}", f"f{i + 1}"): 1 for i in range(2000)}
        [(stack, count)] = self.stacks(*self.profile({"f2000": 7}, calls)).items()
        self.assertRegex(stack, r"^f0;f1;f2;.*;f253;<other paths>;f2000$")
        self.assertEqual(count, 7)

    def test_namesakes_stay_apart(self):
        elf = harness.Elf()
        samples = {}
        for count, file in enumerate(["a.c", "b.c", "b.c"], 1):
            elf.symbol(file, 0, kind="file", binding="local")
            samples[elf.function("init", binding="local")] = count
        profile = harness.gmon([harness.histogram(0x1000, elf.here, samples)])
        self.assertEqual(self.stacks(self.write("a.elf", elf), self.write("a.gmon", profile)),
                         {"init (a.c)": 1, "init (0x1020)": 2, "init (0x1040)": 3})

    def test_names_stay_one_frame(self):
        self.assertEqual(self.stacks(*self.awkward()),
                         {"main;" + name.replace(";", ":"): 10 for name in AWKWARD_NAMES.values()})


class EveryFormat(ExportTest):
    def test_the_extension_chooses_the_format(self):
        inputs = self.sample()
        for format, extension in EXTENSIONS.items():
            with self.subTest(format):
                self.assertEqual(self.run_program("-o", f"out.{extension}", *inputs).stdout, "")
                named = self.run_program(f"--export={format}", *inputs, binary=True)
                self.assertEqual((self.folder / f"out.{extension}").read_bytes(), named.stdout)

    def test_symspecs_filter_and_no_control_character_gets_out(self):
        sample, awkward = self.profile({"kept": 5, "dropped": 5}), self.awkward()
        for format in EXTENSIONS.keys() - {"pprof"}:
            with self.subTest(format):
                text = self.export(format, "-Pdropped", *sample)
                self.assertIn("kept", text)
                self.assertNotIn("dropped", text)
                self.assertNotRegex(self.export(format, *awkward), "[\x00-\x09\x0b-\x1f]")

    def test_profiles_without_samples_or_without_anything(self):
        zoo = harness.TESTDATA / "zoo" / "nios2-O2"
        for inputs in (self.profile({}, CALLS), self.profile({"main": 0}, name="empty"),
                       ("--no-profile", zoo / "program")):
            for format in EXTENSIONS.keys() - {"pprof"}:
                with self.subTest(format=format, inputs=inputs):
                    self.assertNotRegex(self.export(format, *inputs), r"\b(nan|inf)\b")
            self.run_program("-o", "out.pb.gz", *inputs)

    def test_an_input_is_never_overwritten(self):
        inputs = self.sample()
        self.run_program("-o", "old.json", *inputs)
        (self.folder / "link.json").symlink_to("a.gmon")
        for name in (*inputs, "link.json", "old.json"):
            before = (self.folder / name).read_bytes()
            self.assertIn("input", self.refusal("--export=json", "--baseline=old.json", "-o", name,
                                                *inputs))
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_a_failed_write_leaves_the_old_file(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        inputs = self.sample()
        page = self.write("page.html", "yesterday's")
        self.assertIn("page.html", self.refusal("-o", page, *inputs, preexec_fn=limit_file_size))
        self.assertEqual(page.read_text(), "yesterday's")
        self.assertEqual(sorted(os.listdir(self.folder)), [*inputs, "page.html"])

    def test_binary_output_is_not_sent_to_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        run = self.run_program("--export=pprof", *self.sample(), status=1, stdout=terminal)
        self.assertIn("terminal", run.stderr)
        os.set_blocking(screen, False)
        self.assertRaises(BlockingIOError, os.read, screen, 1)


if __name__ == "__main__":
    harness.main()
