"""What the end-to-end tests share: running the program, and inputs whose content is known."""
import collections
import csv
import os
import pathlib
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
TESTDATA = pathlib.Path(os.environ.get("TESTDATA", ROOT / "testdata"))
PROGRAM = os.environ.get("NIOS_GPROF", str(ROOT / "build" / "nios-gprof"))

EM_NONE, EM_386, EM_ARM, EM_X86_64, EM_NIOS2, EM_RISCV, EM_NIOS32 = 0, 3, 40, 62, 113, 243, 0xFEBB
BINDINGS = {"local": 0, "global": 1, "weak": 2}
KINDS = {"label": 0, "object": 1, "function": 2, "file": 4}

Row = collections.namedtuple("Row", "percent cumulative self calls")


def parse_flat(report):
    """The rows of a flat profile by name; calls is None where the column is blank."""
    rows = {}
    lines = iter(report.split("\f")[0].splitlines())
    for line in lines:
        if line.split()[:1] == ["time"]:
            break
    for line in lines:
        if not line.strip():
            break
        fields = line.split(None, 3)
        rest = fields[3].split(None, 3)
        called = len(rest) == 4 and rest[0].isdigit()
        rows[rest[3] if called else fields[3]] = Row(*map(float, fields[:3]),
                                                     int(rest[0]) if called else None)
    return rows


def parse_arcs(table):
    return list(csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def halves(*values):
    return struct.pack(f"<{len(values)}H", *values)


def words(*values, order="<"):
    return struct.pack(f"{order}{len(values)}I", *values)


class Elf:
    """A linked ELF file, built a function at a time. `elf["name"]` is a symbol's address."""

    def __init__(self, machine=EM_NONE, bits=32, order="<", flags=0, base=0x1000, shared=False):
        self.machine, self.bits, self.order, self.flags = machine, bits, order, flags
        self.shared, self.os_abi = shared, 0
        self.sections, self.symbols, self.addresses = [], [], {}
        self.section(".text", base)

    def __getitem__(self, name):
        return self.addresses[name]

    @property
    def here(self):
        return self.sections[-1][1] + len(self.sections[-1][3])

    def section(self, name, address, flags="ax"):
        bits = sum({"w": 1, "a": 2, "x": 4}[flag] for flag in flags)
        self.sections.append((name, address, bits, bytearray()))

    def emit(self, code):
        """Appends bytes, or that many zero bytes."""
        self.sections[-1][3].extend(bytes(code))

    def symbol(self, name, address=None, size=0, kind="label", binding="global", absolute=False):
        address = self.here if address is None else address
        self.addresses[name] = address
        self.symbols.append((name, address, size, BINDINGS[binding], KINDS[kind],
                             0xFFF1 if absolute or kind == "file" else len(self.sections)))

    def function(self, name, code=32, binding="global"):
        self.symbol(name, size=len(bytes(code)), kind="function", binding=binding)
        self.emit(code)
        return self[name]

    def _symbol_table(self):
        strings, table = bytearray(1), bytearray(16 if self.bits == 32 else 24)
        for name, address, size, binding, kind, section in sorted(
                self.symbols, key=lambda symbol: symbol[3] != 0):
            tail = (binding << 4 | kind, 0, section)
            table += (struct.pack(self.order + "IIIBBH", len(strings), address, size, *tail)
                      if self.bits == 32 else
                      struct.pack(self.order + "IBBHQQ", len(strings), *tail, address, size))
            strings += (name if isinstance(name, bytes) else name.encode()) + b"\0"
        return table, strings

    def __bytes__(self):
        word, header_size, entry_size = ("I", 52, 16) if self.bits == 32 else ("Q", 64, 24)
        table, strings = self._symbol_table()
        first_global = 1 + sum(symbol[3] == 0 for symbol in self.symbols)
        parts = [(name, 1, flags, address, data, 0, 0, 0)
                 for name, address, flags, data in self.sections]
        if self.symbols:
            parts += [(".symtab", 2, 0, 0, table, len(parts) + 2, first_global, entry_size),
                      (".strtab", 3, 0, 0, strings, 0, 0, 0)]
        names = b"\0" + b"".join(part[0].encode() + b"\0" for part in parts) + b".shstrtab\0"
        parts.append((".shstrtab", 3, 0, 0, names, 0, 0, 0))

        layout = struct.Struct(self.order + "IIwwwwIIww".replace("w", word))
        body, headers, name_offset = bytearray(), bytearray(layout.size), 1
        for name, kind, flags, address, data, link, info, size in parts:
            body += bytes(-(header_size + len(body)) % 8)
            headers += layout.pack(name_offset, kind, flags, address, header_size + len(body),
                                   len(data), link, info, 1, size)
            body += data
            name_offset += len(name) + 1
        body += bytes(-(header_size + len(body)) % 8)
        identity = bytes([self.bits // 32, 1 if self.order == "<" else 2, 1, self.os_abi])
        return b"\x7fELF" + identity + bytes(8) + struct.pack(
            self.order + "HHIwwwIHHHHHH".replace("w", word), 3 if self.shared else 2, self.machine,
            1, self.sections[0][1], 0, header_size + len(body), self.flags, header_size, 0, 0,
            layout.size, len(parts) + 1, len(parts)) + body + headers


def histogram(low, high, samples=(), width=4, rate=100, unit="seconds"):
    """A histogram for gmon(), from {address: count}; `high` is rounded up to a whole bin."""
    bins = [0] * -((low - high) // width)
    for address, count in dict(samples).items():
        bins[(address - low) // width] += count
    return low, low + width * len(bins), bins, rate, unit


def gmon(histograms=(), arcs=(), bits=32, order="<"):
    """A GNU tagged file. Arcs are (from, self, count)."""
    pointers = "II" if bits == 32 else "QQ"
    parts = [b"gmon" + struct.pack(order + "I12x", 1)]
    for low, high, bins, rate, unit in histograms:
        parts.append(struct.pack(f"{order}B{pointers}II15sc{len(bins)}H", 0, low, high, len(bins),
                                 rate, unit.encode(), unit[:1].encode(), *bins))
    parts += [struct.pack(f"{order}B{pointers}I", 1, *arc) for arc in arcs]
    return b"".join(parts)


class TestCase(unittest.TestCase):
    """Each test runs the program in a scratch folder of its own."""
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        return path

    def need(self, tool):
        return shutil.which(tool) or self.skipTest(f"{tool} is not installed")

    def run_program(self, *arguments, status=0, input=b"", binary=False, **options):
        """Checks the exit status; stdout (unless binary) and stderr must be UTF-8."""
        options = {"stdout": subprocess.PIPE, "cwd": self.folder, **options}
        run = subprocess.run([PROGRAM, *map(str, arguments)], input=input, stderr=subprocess.PIPE,
                             timeout=120, **options)
        run.stderr = run.stderr.decode()
        if run.stdout is not None and not binary:
            run.stdout = run.stdout.decode()
        self.assertNotRegex(run.stderr, "Sanitizer|runtime error:")
        if status is not None:
            self.assertEqual(run.returncode, status, run.stderr)
        return run

    def refusal(self, *arguments, **options):
        """The message of a run that must fail and print no report."""
        run = self.run_program(*arguments, status=1, **options)
        self.assertEqual(run.stdout, "")
        return run.stderr

    def flat(self, *arguments, **options):
        return parse_flat(self.run_program("-b", "-p", *arguments, **options).stdout)

    def arcs(self, *arguments, **options):
        """Counts by (caller, callee)."""
        rows = parse_arcs(self.run_program("--dump-arcs", *arguments, **options).stdout)
        return {(row["caller"], row["callee"]): int(row["count"]) for row in rows}


def main():
    """Runs the calling file's tests, or those named, and reports in TAP for `make check`."""
    loader, module = unittest.defaultTestLoader, sys.modules["__main__"]
    suites = (loader.loadTestsFromNames(sys.argv[1:], module) if sys.argv[1:]
              else loader.loadTestsFromModule(module))
    tests = [test for suite in suites for test in suite]
    print(f"1..{len(tests)}")
    failed = False
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        unittest.TestSuite([test]).run(result)
        faults = result.errors + result.failures
        for case, trace in faults:
            print("".join(f"# {line}\n" for line in [str(case), *trace.splitlines()]), end="")
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped and not faults else ""
        print(f"{'not ok' if faults else 'ok'} {number} - {test.id().split('.', 1)[1]}{skip}",
              flush=True)
        failed |= bool(faults)
    sys.exit(failed)
