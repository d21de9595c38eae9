"""What earlier releases stored still gives the figures that they gave."""
import json

import harness

RELEASES = sorted(path for path in (harness.TESTDATA / "stored").iterdir() if path.is_dir())
SOURCES = {"nios2": harness.TESTDATA / "zoo/nios2-O2",
           "runtime": harness.TESTDATA / "runtime/version-1"}


def figures(text):
    profile = json.loads(text)
    return (profile["rate"], profile["total_samples"],
            {row["name"]: (round(row["samples"], 6), round(row["self_time"], 6), row["calls"],
                           row["self_calls"])
             for row in profile["functions"] if row["samples"] or row["calls"]})


class Stored(harness.TestCase):
    def each(self):
        self.assertGreater(len(RELEASES), 1)
        for release in RELEASES:
            for name, folder in SOURCES.items():
                yield folder / "program", release / f"{name}.sum", release / f"{name}.json"

    def figures(self, *files):
        return figures(self.run_program("--export=json", *files).stdout)

    def test_sums(self):
        for image, stored_sum, report in self.each():
            self.assertEqual(self.figures(image, stored_sum), figures(report.read_text()), report)

    def test_json_as_a_baseline(self):
        for image, stored_sum, report in self.each():
            text = self.run_program(f"--baseline={report}", "--fail-above=0", image,
                                    stored_sum).stdout
            self.assertRegex(text, r"same .*<total>")
            self.assertNotRegex(text, r"grew|shrank|noise")

    def test_saved_profiles(self):
        for name, source in (("stacks", "runtime/stacks-1"), ("counts", "zoo/cortexm-O2")):
            image, log = (harness.TESTDATA / source / file for file in ("program", "console.log"))
            saved = list((harness.TESTDATA / "stored").glob(f"*/{name}.saved"))
            self.assertTrue(saved)
            for path in saved:
                self.assertEqual(self.figures(image, path), self.figures(image, log))

    def test_the_runtime_dump(self):
        image, log = SOURCES["runtime"] / "program", SOURCES["runtime"] / "console.log"
        self.assertEqual(self.figures(image, log, log),
                         figures((RELEASES[0] / "runtime.json").read_text()))


if __name__ == "__main__":
    harness.main()
