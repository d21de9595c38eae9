"""Opens the dot, callgrind and pprof exports in the programs that they are for."""
import json
import re
import subprocess
import xml.etree.ElementTree

import harness
from export_support import AWKWARD_NAMES, AWKWARD_PATH, CALLS, SAMPLES, TOTALS, ExportTest


class ConsumerTest(ExportTest):
    def consume(self, tool, *arguments):
        """The output of a tool that must succeed without a warning."""
        run = subprocess.run([self.need(tool), *arguments], cwd=self.folder, capture_output=True,
                             encoding="utf-8", timeout=120)
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        return run.stdout


class Graphviz(ConsumerTest):
    def draw(self, *arguments):
        """Sets `nodes` by name, `edges` by their ends, and `cycles`, from Graphviz's layout."""
        self.run_program("-o", "graph.dot", *arguments)
        graph = json.loads(self.consume("dot", "-Tjson", "graph.dot"))
        objects = graph.get("objects", [])
        for item in (graph, *objects, *graph.get("edges", [])):
            item["text"] = [step["text"] for step in item.get("_ldraw_", []) if "text" in step]
        names = [item["text"][0] for item in objects]
        self.caption = " ".join(graph["text"])
        self.nodes = {name: item for name, item in zip(names, objects) if "nodes" not in item}
        self.cycles = {name: {names[node] for node in item["nodes"]}
                       for name, item in zip(names, objects) if "nodes" in item}
        self.edges = {(names[edge["tail"]], names[edge["head"]]): edge
                      for edge in graph.get("edges", []) if edge.get("style") != "invis"}

    def test_totals_calls_and_cycles(self):
        self.draw(*self.sample())
        self.assertEqual(self.nodes.keys(), SAMPLES.keys() - {"tiny"})
        for name, total in TOTALS.items():
            self.assertEqual(self.nodes[name]["text"][1],
                             f"self {SAMPLES[name] / 10:.1f}%, total {total / 10:.1f}%")
        self.assertEqual({ends: edge["text"][-1].strip() for ends, edge in self.edges.items()},
                         {ends: f"{count}×" for ends, count in CALLS.items() if "tiny" not in ends})
        self.assertEqual(self.cycles, {"cycle 1: total 10.0%": {"even", "odd"}})
        self.assertIn("10 seconds in 1000 samples. 8 of 9 functions", self.caption)
        blues = [self.nodes[name]["fillcolor"][5:] for name in ("copy", "render", "even")]
        self.assertEqual(blues, sorted(set(blues)))

    def test_threshold(self):
        self.draw("--threshold=40", *self.sample())
        self.assertEqual(self.nodes.keys(), {"main", "parse", "copy"})
        self.draw("--threshold=0", *self.sample(rate=0))
        self.assertEqual(self.nodes.keys(), SAMPLES.keys())
        self.assertNotIn("seconds", self.caption)

    def test_a_large_graph_keeps_its_hot_functions(self):
        calls = {(f"f{i}", f"f{i + 1}"): 1 for i in range(500)}
        self.draw(*self.profile({"f500": 900, "f250": 100}, calls))
        self.assertEqual(len(self.nodes), 60)
        self.assertLessEqual({"f500", "f250"}, self.nodes.keys())

    def test_functions_without_arcs_form_a_grid(self):
        self.draw(*self.profile({f"f{i}": 10 for i in range(20)}))
        self.assertEqual(len({node["pos"].split(",")[1] for node in self.nodes.values()}), 5)

    def test_static_and_inferred_arcs_look_different(self):
        zoo = harness.TESTDATA / "zoo" / "nios2-O2"
        inputs = "-c", zoo / "program", zoo / "console.log"
        self.draw(*inputs)
        origins = {(arc["caller"], arc["callee"]): arc["origin"]
                   for arc in self.json(*inputs)["arcs"]}
        self.assertEqual({(origins[ends], edge.get("style")) for ends, edge in self.edges.items()},
                         {("profile", None), ("inferred", "dashed"), ("static", "dotted")})

    def test_names_stay_text(self):
        self.run_program("-o", "graph.dot", *self.awkward())
        picture = xml.etree.ElementTree.fromstring(self.consume("dot", "-Tsvg", "graph.dot"))
        texts = {text.text.replace("\xa0", " ") for text in picture.findall(".//{*}text")}
        self.assertLessEqual(set(AWKWARD_NAMES.values()), texts)

    def test_long_names_are_shortened(self):
        self.draw(*self.profile({"é&" * 20000: 1, "ns::table<std::pair<int, long>>::operator<<"
                                 "(char const*, unsigned long)": 1}))
        self.assertIn("ns::table<…>::operator<<(…)", self.nodes)
        self.assertEqual(len(self.nodes), 2)


class Callgrind(ConsumerTest):
    def annotate(self, inputs, *options):
        """Costs by what follows them on their line."""
        self.need("callgrind_annotate")
        self.run_program("-o", "out.callgrind", *inputs)
        text = self.consume("callgrind_annotate", "--threshold=100", "--show-percs=no", *options,
                            "out.callgrind")
        rows = re.findall(r"(?m)^ *([\d,]+)[ \t]+(?:\?\?\?:)?(.*?)(?: \[[^]]*elf\])? *$", text)
        return {name: int(cost.replace(",", "")) for cost, name in rows}

    def test_self_costs(self):
        self.assertEqual(self.annotate(self.sample(), "--auto=no"),
                         {"PROGRAM TOTALS": 1000, **SAMPLES})

    def test_inclusive_costs_and_calls(self):
        costs = self.annotate(self.sample(), "--auto=no", "--inclusive=yes", "--tree=calling")
        self.assertEqual({name: costs[f"*  ???:{name}"] for name in TOTALS}, TOTALS)
        self.assertEqual(costs[">   ???:copy (30x)"], 300)

    def test_lines_inlined_code_and_call_sites(self):
        costs = self.annotate(self.with_lines(), "--auto=yes")
        costs = {name.replace("./", ""): cost for name, cost in costs.items()}
        self.assertEqual(costs["main.c:work"], 40)
        self.assertEqual(costs["helper.h:work"], 50)
        self.assertEqual(costs[f"{AWKWARD_PATH}:odd"], 10)
        self.assertEqual(costs["if (a <b) sum++; // </script>"], 30)
        self.assertEqual(costs["=> main.c:work (1x)"] + costs["=> main.c:work (3x)"], 90)

    def test_different_rates_are_weighed_by_time(self):
        self.assertEqual(self.annotate(self.mixed_rates(), "--auto=no"),
                         {"PROGRAM TOTALS": 3000, "slow": 2000, "fast": 1000})

    def test_names_stay_text(self):
        image, profile = self.awkward()
        (self.folder / image).rename(self.folder / "a.elf")
        costs = self.annotate(("a.elf", profile), "--auto=no")
        self.assertEqual({name for name in costs if costs[name] == 10}, set(AWKWARD_NAMES.values()))


class Pprof(ConsumerTest):
    def top(self, inputs, *options):
        """Sets `flat` and `cumulative` by name, and returns the heading."""
        self.need("go")
        self.run_program("-o", "out.pb.gz", *inputs)
        text = self.consume("go", "tool", "pprof", "-top", "-nodefraction=0", *options, "out.pb.gz")
        heading, table = re.split(r" +flat +flat%.*\n", text)
        rows = [line.split(None, 5) for line in table.splitlines()]
        self.flat = {row[5]: row[0] for row in rows if row[0] != "0"}
        self.cumulative = {row[5]: row[3] for row in rows}
        return heading

    def test_time(self):
        self.assertIn("of 10000ms total", self.top(self.sample(), "-unit=ms"))
        self.assertEqual(self.flat, {name: f"{count}0ms" for name, count in SAMPLES.items()})
        for name, total in TOTALS.items():
            self.assertEqual(self.cumulative[name], f"{total}0ms")

    def test_samples_and_symspecs(self):
        self.top(("-qrender", *self.sample()), "-sample_index=samples")
        self.assertEqual(self.flat, {"copy": "400", "render": "200"})

    def test_lines(self):
        self.top(self.with_lines(), "-lines", "-sample_index=samples")
        self.assertEqual({name.replace("./", ""): count for name, count in self.flat.items()},
                         {"work main.c:7": "30", "work main.c:8": "10", "work helper.h:2": "50",
                          f"odd {AWKWARD_PATH}:5": "10"})
        self.assertIn("main main.c:3", {name.replace("./", "") for name in self.cumulative})

    def test_units_and_rates(self):
        self.assertRegex(self.top(self.sample(rate=0)), r"(?s)Type: samples.*of 1000 total")
        self.assertIn("of 1000B total", self.top(self.sample(rate=1, unit="bytes")))
        self.top(self.mixed_rates())
        self.assertEqual(self.flat, {"slow": "2s", "fast": "1s"})

    def test_names_stay_text(self):
        self.top(self.awkward(), "-sample_index=samples")
        self.assertEqual(self.flat, dict.fromkeys(AWKWARD_NAMES.values(), "10"))


if __name__ == "__main__":
    harness.main()
