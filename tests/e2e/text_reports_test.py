"""The flat profile and the call graph where GNU gprof is wrong or has nothing to say."""
import re

import harness
from programs import Program, parse_graph

ZOO = harness.TESTDATA / "zoo"


def firmware():
    program = Program().function("leaf", "fw.c", [1, 2]).function("work", "fw.c", [4, 5])
    return program.function("main", "fw.c", [7, 8]).function("unused", "fw.c", [10])


def called_firmware():
    return firmware().call("main", "work", 2).call("work", "leaf", 50)


class TextReportsTest(harness.TestCase):
    def report(self, *arguments):
        return self.run_program("-b", *arguments).stdout

    def graph(self, *arguments):
        return parse_graph(self.report("-q", *arguments))

    def assert_citations_have_entries(self, report):
        cited = set(re.findall(r"\[\d+\]", report))
        self.assertTrue(cited)
        self.assertEqual(cited, set(re.findall(r"^\[\d+\]", report, re.MULTILINE)))

    def test_short_fast_run_gets_decimals_in_the_same_columns(self):
        program = called_firmware().sample("work", 40).sample("leaf", 9)
        program.install(self, rate=100)
        usual = self.report()
        program.install(self, rate=10000)
        self.assertEqual(self.flat()["leaf"], (18.37, 0.0049, 0.0009, 50))
        self.assertEqual(self.graph()["work"][1:4], (100.0, 0.004, 0.0009))
        self.assertIn("of 0.0049 seconds", self.report())
        for name in ("leaf", "work"):
            self.assertEqual(*([line.find(name) for line in report.splitlines()]
                               for report in (usual, self.report())))

    def test_long_fast_run_keeps_two_decimals(self):
        called_firmware().sample("work", 10000).install(self, rate=10000)
        self.assertIn("100.00      1.00     1.00        2", self.report("-p"))

    def test_unknown_rate_is_reported_in_samples(self):
        called_firmware().sample("work", 100).install(self, rate=0)
        report = self.report()
        self.assertEqual(self.flat()["work"], (100.0, 100.0, 100.0, 2))
        self.assertIn("samples   samples    calls smp/call smp/call", report)
        self.assertIn("of 100.00 samples", report)
        self.assertNotRegex(report, "second|nan|inf")

    def test_other_units_are_named(self):
        called_firmware().sample("work", 4096).install(self, rate=1, unit="bytes")
        self.assertIn("Kb/call", self.report())
        self.assertNotIn("second", self.report())

    def test_calls_without_a_histogram(self):
        called_firmware().install(self, with_histogram=False)
        self.assertEqual({name: row.calls for name, row in self.flat().items()},
                         {"leaf": 50, "work": 2})
        for layout in ([], ["-T"], ["-l"]):
            self.assertNotRegex(self.report("-p", "-q", *layout), "nan|inf")
        self.assert_citations_have_entries(self.report())

    def test_histogram_without_calls(self):
        firmware().sample("leaf", 900).install(self)
        self.assertEqual(self.graph("-p")["leaf"][1:4], (100.0, 9.0, 0.0))

    def test_a_caller_without_time_has_an_entry(self):
        called_firmware().install(self)
        self.assertEqual([callee.name for callee in self.graph()["main"].callees], ["work"])
        self.assert_citations_have_entries(self.report())

    def test_static_arcs_cite_only_entries(self):
        report = self.report("-c", "-q", ZOO / "alpha-O0/program", ZOO / "alpha-O0/gmon.out")
        self.assert_citations_have_entries(report)
        entries = parse_graph(report)
        self.assertIn("<indirect child>", entries)
        self.assertNotIn("_mcount", report)

    def test_unknown_is_a_row_and_a_caller(self):
        program = called_firmware().call(0xFFFFFFE0, "leaf", 150).sample("leaf", 300)
        program.sample(program.elf.here + 64, 100).elf.section(".far", program.elf.here + 256)
        program.function("far").install(self)
        self.assertEqual(self.flat()["<unknown>"].percent, 25.0)
        self.assertEqual(self.graph()["leaf"].callers,
                         [("work", 0.75, 0.0, "50/200"), ("<unknown>", 2.25, 0.0, "150/200")])
        self.assertEqual(self.graph()["<unknown>"].percent, 81.2)

    def test_unused_pseudo_functions_are_not_listed(self):
        called_firmware().sample("leaf", 1).install(self)
        self.assertEqual(set(self.flat("-z")), {"leaf", "work", "main", "unused"})
        self.assertNotRegex(self.report("-z", "-q", "-C", "-r"), "<unknown>|<indirect")

    def test_the_profiler_stays_out_unless_named(self):
        program = called_firmware().function("__gnu_mcount_nc").sample("__gnu_mcount_nc", 600)
        program.sample("work", 300).sample("leaf", 100).install(self)
        for options in ([], ["-z"], ["-l"], ["-T"]):
            self.assertNotIn("mcount", self.report(*options))
        self.assertEqual([row.percent for row in self.flat().values()], [75.0, 25.0])
        self.assertEqual(self.graph()["main"].percent, 100.0)
        self.assertEqual(self.flat("-p__gnu_mcount_nc")["__gnu_mcount_nc"].self, 6.0)

    def test_aliases_are_listed_with_the_explanation(self):
        program = firmware().function("Default_Handler").function("_ZN1AC1Ev")
        for alias, name in [("ADC_Handler", "Default_Handler"), ("USB_Handler", "Default_Handler"),
                            ("_ZN1AC2Ev", "_ZN1AC1Ev"), ("never", "unused")]:
            program.elf.symbol(alias, program.elf[name], 32, "function", "weak")
        program.sample("Default_Handler", 5).sample("_ZN1AC1Ev", 5).install(self)
        self.assertTrue(self.run_program("-p").stdout.endswith(
            "too:\n  Default_Handler is also ADC_Handler, USB_Handler\n"))
        self.assertNotIn("ADC_Handler", self.report("-p"))

    def test_minimum_count_filters_execution_counts(self):
        called_firmware().install(self)
        self.assertEqual(self.report("-C", "-m", "10"),
                         "/src/fw.c:1: (leaf:0x1000) 50 executions\n")

    def test_blocks_alone_give_execution_counts(self):
        firmware().block(("work", 1), 12).install(self, with_histogram=False)
        self.assertEqual(self.report(), "/src/fw.c:5: (work:0x1030) 12 executions\n")

    def test_a_line_has_one_row_under_its_host(self):
        program = Program().function("f", "t.c", [3, 4, ("helper.h", 2), 5, 4])
        program.function("main", "t.c", [7, 8, 9, 8])
        program.sample(("f", 1), 10).sample(("f", 4), 30).sample(("f", 2), 60)
        program.call(("main", 1), "f", 1).call(("main", 2), "f", 1).call(("main", 3), "f", 2)
        program.install(self)
        self.assertEqual({name: (row.self, row.calls) for name, row in self.flat("-l").items()},
                         {"f (helper.h:2 @ 1020)": (0.6, None), "f (t.c:4 @ 1010)": (0.4, None),
                          "f (t.c:3 @ 1000)": (0.0, 4)})
        entry = self.graph("-l")["f (t.c:3 @ 1000)"]
        self.assertEqual(entry[1:5], (100.0, 1.0, 0.0, "4"))
        self.assertEqual(entry.callers, [("main (t.c:9 @ 1070)", 0.25, 0.0, "1/4"),
                                         ("main (t.c:8 @ 1060)", 0.75, 0.0, "3/4")])
        self.assert_citations_have_entries(self.report("-l"))

    def test_a_wide_bin_is_split_among_its_lines(self):
        program = Program().function("f", "t.c", [1, 2, 2, 3]).sample("f", 400)
        program.install(self, width=64)
        self.assertEqual([row.self for row in self.flat("-l").values()], [2.0, 1.0, 1.0])

    def test_line_mode_keeps_code_without_lines(self):
        program = called_firmware().function("blob").function("after", "fw.c", [20])
        program.sample(("blob", 1), 5).sample("blob", 5).call("blob", "leaf", 50).install(self)
        self.assertEqual(self.flat("-l")["blob"].percent, 100.0)
        self.assertIn(("blob", 0.0, 0.0, "50/100"),
                      self.graph("-l")["leaf (fw.c:1 @ 1000)"].callers)

    def test_line_mode_conserves_real_optimised_profiles(self):
        for case in ("x86_64-O2", "thumb-O2", "alpha-O2"):
            files = ZOO / case / "program", ZOO / case / "gmon.out"
            by_function, by_line = self.graph(*files), self.graph("-l", *files)
            self.assertEqual([entry[:5] for entry in by_function.values()],
                             [entry[:5] for entry in by_line.values()])
            self.assertEqual(*(list(self.flat(*mode, *files).values())[-1].cumulative
                               for mode in ([], ["-l"])))

    def test_names_stay_text(self):
        program = Program().function(b"evil\x1b[2J\n\xff", "\x1b]0;x.c").function("main")
        program.sample(0x1000, 5).call("main", 0x1000, 1).install(self)
        for options in (["-l"], ["-T"], ["-C"], ["-r"], ["-L", "--inline-file-names"]):
            self.assertIn("evil\\x1b[2J\\x0a\\xff", self.report(*options))
            self.assertNotIn("\x1b", self.report(*options))

    def test_explanations_keep_what_parsers_look_for(self):
        called_firmware().sample("leaf", 100).install(self)
        flat, graph, index = self.run_program().stdout.split("\n\f\n")
        self.assertRegex(flat, r"\AFlat profile:\n(?s:.*)work\n\n %         the percentage of")
        self.assertRegex(graph, r"\A\s+Call graph(?s:.*)-{47}\n\n This table describes the call")
        self.assertTrue(index.startswith("Index by function name\n"))
        self.assertEqual(parse_graph(graph), self.graph())

    def test_a_function_with_very_many_callees(self):
        program = Program().function("main")
        for i in range(40000):
            program.function(f"f{i}", lines=[1]).call("main", f"f{i}", 1 + i % 7)
        program.install(self)
        counts = [int(callee.called.split("/")[0]) for callee in self.graph()["main"].callees]
        self.assertEqual(counts, sorted((1 + i % 7 for i in range(40000)), reverse=True))


if __name__ == "__main__":
    harness.main()
