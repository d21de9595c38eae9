"""What --size and --stack-usage add to the JSON and CSV exports."""
import collections
import csv
import subprocess

import harness
from export_support import ExportTest

RET = 0xF800283A
ZOO = harness.TESTDATA / "zoo" / "x86_64-O2"
INPUTS = [(ZOO / "program",), (ZOO / "program", ZOO / "gmon.out")]


class Sizes(ExportTest):
    def setUp(self):
        super().setUp()
        table = subprocess.check_output([self.need("size"), ZOO / "program"], text=True)
        self.text_data_bss = [int(number) for number in table.splitlines()[1].split()[:3]]

    def assert_adds_up(self, rows, code, constants, data, zeroed):
        sums = [sum(int(row[key]) for row in rows) for key in (code, constants, data, zeroed)]
        self.assertEqual([sums[0] + sums[1], *sums[2:]], self.text_data_bss)

    def test_json_adds_up_to_what_size_says(self):
        for inputs in INPUTS:
            export = self.json("--size", *inputs)
            for rows in ([export["size"]], export["size_sections"], export["size_files"],
                         export["size_symbols"]):
                self.assert_adds_up(rows, "code", "constants", "data", "zeroed")
        self.assertNotIn("size", self.json(*inputs))

    def test_csv_has_time_beside_bytes(self):
        for inputs in INPUTS:
            rows = list(csv.DictReader(self.export("csv", "--size", *inputs).splitlines()))
            self.assert_adds_up(rows, "code_bytes", "constant_bytes", "data_bytes", "zeroed_bytes")
        plain = next(csv.DictReader(self.export("csv", *inputs).splitlines()))
        self.assertEqual(rows[0], {**rows[0], **plain, "kind": "function", "section": ".text"})

    def test_code_bytes_are_the_symbols(self):
        listing = subprocess.check_output([self.need("nm"), "-S", ZOO / "program"], text=True)
        sizes = collections.Counter()
        for fields in map(str.split, listing.splitlines()):
            if fields[-1].startswith("step") and len(fields) == 4:
                sizes[fields[3].removesuffix(".cold")] += int(fields[1], 16)
        found = {f["name"]: f["code_bytes"] for f in self.json("-z", *INPUTS[1])["functions"]}
        self.assertGreater(len(sizes), 20)
        self.assertEqual({name: found[name] for name in sizes}, sizes)


class StackUsage(ExportTest):
    def setUp(self):
        super().setUp()
        elf = harness.Elf(harness.EM_NIOS2)

        def function(name, frame, *body):
            """Between `addi sp,sp,-frame` and its undoing."""
            words = [0xDEC00004 | (-frame & 0xFFFF) << 6, *body, 0xDEC00004 | frame << 6, RET]
            return elf.function(name, harness.words(*words))
        middle, leaf = elf.here + 20, elf.here + 36
        function("main", 8, middle << 4, leaf << 4)
        function("middle", 40, leaf << 4)
        function("leaf", 16)
        function("again", 24, elf.here << 4)
        self.image = self.write("image", elf)

    EXPECTED = {"leaf": (16, 16, True), "middle": (40, 56, True), "main": (8, 64, True)}

    def test_json(self):
        export = self.json("--stack-usage", self.image)
        found = {f["name"]: (f["frame_bytes"], f["stack_bytes"], f["stack_bounded"])
                 for f in export["functions"]}
        self.assertFalse(found.pop("again")[2])
        self.assertEqual(found, self.EXPECTED)
        entry, = (root for root in export["stack_roots"] if root["kind"] == "entry")
        self.assertEqual([(step["name"], step["bytes"]) for step in entry["path"]],
                         [("main", 8), ("middle", 40), ("leaf", 16)])
        self.assertEqual([(gap["function"], gap["reason"]) for gap in export["stack_gaps"]],
                         [("again", "recursion")])

    def test_csv(self):
        table = self.export("csv", "--stack-usage", "--size", self.image)
        found = {row["name"]: (int(row["frame_bytes"]), int(row["stack_bytes"]),
                               row["stack_bounded"] == "true")
                 for row in csv.DictReader(table.splitlines()) if row["kind"] == "function"}
        self.assertFalse(found.pop("again")[2])
        self.assertEqual(found, self.EXPECTED)


if __name__ == "__main__":
    harness.main()
