"""What --size and --stack-usage add to the JSON and CSV exports."""
import collections
import csv
import subprocess

import harness
from export_support import ExportTest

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


if __name__ == "__main__":
    harness.main()
