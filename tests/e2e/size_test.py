"""--size, against binutils' size and images whose every byte is known."""
import re
import subprocess

import firmware
import harness

COLUMNS = ("code", "constants", "data", "zeroed")


def tables(report):
    """Each table's rows by name, as {title of the names: {name: {column: figure}}}."""
    found = {}
    for block in report.split("\n\n")[1:]:
        lines = block.splitlines()
        heading = lines.pop(0) if lines[0].endswith(":") else None
        *columns, names = re.finditer(r"\S+( \S+)*", lines[0])
        rows = found[heading or names[0]] = {}
        for line in lines[1:]:
            cells = [line[start:column.end()].strip().replace(",", "") for start, column
                     in zip([0] + [column.end() for column in columns], columns)]
            row = rows.setdefault(line[names.start():], {})
            for column, cell in zip(columns, cells):
                if cell:
                    row[column[0]] = cell if "%" in cell else row.get(column[0], 0) + int(cell)
    return found


class Size(firmware.TestCase):
    def size(self, *arguments):
        return tables(self.run_program("--size", *arguments).stdout)

    def check_sums(self, image, *options):
        theirs = subprocess.check_output([self.need("size"), image], text=True, cwd=self.folder)
        lists = self.size(*options, image)
        self.assertEqual(len(lists), 3)
        for rows in lists.values():
            total = rows.pop("total")
            code, constants, data, zeroed = sums = [
                sum(row.get(column, 0) for row in rows.values()) for column in COLUMNS]
            self.assertEqual(sums, [total.get(column, 0) for column in COLUMNS], image)
            self.assertEqual([code + constants, data, zeroed],
                             list(map(int, theirs.splitlines()[1].split()[:3])), image)
        return lists

    def test_every_list_adds_up_to_what_size_says(self):
        images = sorted(harness.TESTDATA.glob("zoo/*/program"))
        self.assertGreater(len(images), 5)
        for image in images:
            self.check_sums(image)
        pruned = self.check_sums(images[0], "--threshold=3")["function or object"]
        self.assertRegex(list(pruned)[-1], r"^\(\d+ more")

    def test_variables_belong_to_their_files(self):
        self.write("one/a.c", """const char table[300] = {1}; static int counts[50] = {2};
                   __thread char scratch[40]; extern char buffer[];
                   int main(int n) { static char last[7]; return table[n] + counts[n]++
                                     + scratch[n] + buffer[n] + last[n]++; }""")
        self.write("two/a.c", "char buffer[1000];")
        for compiler in (["gcc"], ["gcc", "-flto"], ["clang"]):
            subprocess.run([self.need(compiler[0]), *compiler[1:], "-g", "one/a.c", "two/a.c"],
                           check=True, cwd=self.folder)
            lists = self.check_sums("a.out")
            files = {name[-7:]: row for name, row in lists["file"].items()}
            symbols = lists["function or object"]
            self.assertEqual(files["two/a.c"], {"zeroed": 1000})
            self.assertEqual(files["one/a.c"],
                             {"code": symbols["main"]["code"], "constants": 300, "data": 200,
                              "zeroed": 7})
            self.assertEqual(symbols["<no symbol in .tbss>"], {"zeroed": 40})

    def program(self):
        elf = harness.Elf()
        for name, size in (("tight", 16), ("sprawling", 400), ("unused", 800), ("brief", 32)):
            elf.function(name, size)
        elf.symbol("alias", elf["unused"], 800, "function", "weak")
        elf.emit(6)
        elf.symbol("table", size=10, kind="object")
        elf.emit(10)
        elf.section(".fast", 0x8000, "awx")
        elf.function("moved", 8)
        return elf

    def test_each_byte_is_in_one_row(self):
        run = self.run_program("--size", self.write("image", self.program()))
        self.assertEqual(run.stderr, "")
        self.assertIn("1,272 bytes of flash", run.stdout)
        self.assertEqual(list(tables(run.stdout)["function or object"].items()), [
            ("unused", {"code": 800}), ("sprawling", {"code": 400}), ("brief", {"code": 32}),
            ("tight", {"code": 16}), ("table", {"constants": 10}), ("moved", {"code": 8}),
            ("<no symbol in .text>", {"code": 6}), ("total", {"code": 1262, "constants": 10})])

    def test_time_stands_beside_bytes(self):
        elf = self.program()
        histograms = [harness.histogram(elf[name], elf[name] + 4, {elf[name]: count})
                      for name, count in (("tight", 20), ("sprawling", 50), ("moved", 30))]
        lists = self.size(*self.files(elf, histograms, [(elf["tight"] + 8, elf["brief"], 1)]))
        hot, unseen = (rows for heading, rows in lists.items() if heading.endswith(":"))
        self.assertEqual(lists["section"][".text"]["time"], "70.0%")
        self.assertEqual([(name, row["bytes so far"], row["time so far"])
                          for name, row in hot.items()],
                         [("tight", 16, "20.0%"), ("sprawling", 416, "70.0%")])
        self.assertEqual(unseen, {"unused": {"bytes": 800}})


if __name__ == "__main__":
    harness.main()
