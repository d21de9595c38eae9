"""Profiles of known content for the tests of the exports."""
import json

import harness

SAMPLES = {"copy": 400, "render": 200, "main": 109, "parse": 100, "odd": 60, "mcount": 50,
           "even": 40, "<unknown>": 40, "tiny": 1}
CALLS = {("main", "parse"): 2, ("main", "render"): 1, ("main", "tiny"): 1, ("parse", "copy"): 30,
         ("parse", "even"): 1, ("render", "copy"): 10, ("render", "render"): 3,
         ("even", "odd"): 5, ("odd", "even"): 4}
# With callees: three quarters of `copy` and the whole cycle go to `parse`.
TOTALS = {"main": 910, "parse": 500, "render": 300, "copy": 400}

# Each symbol, and how it is shown.
AWKWARD_NAMES = {
    b"</script><script>alert(1)</script>": "</script><script>alert(1)</script>",
    b"<!--<script>": "<!--<script>",
    b"<img src=x onerror=alert(1)>": "<img src=x onerror=alert(1)>",
    b'say "hi", &amp; \\N \\': 'say "hi", &amp; \\N \\',
    b"two\nlines\r": "two\\x0alines\\x0d",
    b"=1+2": "=1+2",
    b"red\x1b[31m": "red\\x1b[31m",
    b"bad\xff\xc3": "bad\\xff\\xc3",
    b"a;b 7": "a;b 7",
    b"(1) x": "(1) x",
    "größe→".encode(): "größe→",
}
AWKWARD_PATH = '=</script>"a,\\x0ab\\x1b[31m\\xff\\.c'


class ExportTest(harness.TestCase):
    def profile(self, samples, calls=(), idle=(), name="a", **histogram):
        """Writes an image and a profile. Samples are by name, calls by (caller, callee)."""
        calls = dict(calls)
        elf = harness.Elf()
        for function in dict.fromkeys([*(end for pair in calls for end in pair), *samples, *idle]):
            if function != "<unknown>":
                elf.function(function, 16)
        elf.addresses["<unknown>"] = elf.here + 0x100
        by_address = {elf[function] + 4: count for function, count in samples.items()}
        histograms = [harness.histogram(0x1000, elf.here + 0x200, by_address, **histogram)]
        arcs = [(elf[caller] + 8, elf[callee] + 4, count)
                for (caller, callee), count in calls.items()]
        self.write(f"{name}.elf", elf)
        self.write(f"{name}.gmon", harness.gmon(histograms, arcs))
        return f"{name}.elf", f"{name}.gmon"

    def sample(self, **options):
        return self.profile(SAMPLES, CALLS, idle=["idle"], **options)

    def awkward(self):
        """Every awkward name has 10 samples and a call from main; the image's name is awkward."""
        return self.profile(dict.fromkeys(AWKWARD_NAMES, 10),
                            {("main", symbol): 1 for symbol in AWKWARD_NAMES},
                            name='"<b>\n\x1b\udcff')

    def with_lines(self):
        """See testdata/exports/lines.s. Lines 7 and 8 of main.c have 30 and 10 samples, helper.h
        has 50 and `odd` 10; lines 2 and 3 call `work` once and three times."""
        self.write("main.c", ";\r\n" * 6 + "\tif (a <b) sum++; // </script>\r\n8\r\n")
        self.write("lines.gmon", harness.gmon(
            [harness.histogram(0x1000, 0x1024, {0x1014: 30, 0x1018: 50, 0x101c: 10, 0x1020: 10})],
            [(0x1006, 0x1011, 1), (0x100a, 0x1011, 3)], bits=64))
        return harness.TESTDATA / "exports" / "lines.elf", "lines.gmon"

    def mixed_rates(self):
        """`slow` has 2 s in 200 samples, and `fast` 1 s in 1000."""
        image, slow = self.profile({"slow": 200, "fast": 0}, name="slow", rate=100)
        return image, slow, self.profile({"slow": 0, "fast": 1000}, name="fast", rate=1000)[1]

    def export(self, format, *arguments):
        return self.run_program(f"--export={format}", *arguments).stdout

    def json(self, *arguments):
        return json.loads(self.export("json", *arguments))
