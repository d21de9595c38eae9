"""-A: samples in the margin, finding the sources, and what may be in them."""
import os
import pty

import harness
from programs import Program

SOURCE = "int work(void)\n{\n\tspin();\n}\nint main(void)\n{ work(); }\nint idle(void) {}\n"


def program_of(path, directory="/nowhere"):
    program = Program(directory).function("work", path, [2, 3, 4]).function("main", path, [6])
    program.function("idle", path, [7]).call("main", "work", 2)
    return program.sample(("work", 1), 297).sample("work", 3)


class AnnotatedSourceTest(harness.TestCase):
    def listing(self, *arguments, **options):
        return self.run_program("-A", *arguments, **options).stdout

    def test_samples_stand_beside_the_calls(self):
        self.write("fw.c", SOURCE)
        program_of("fw.c").install(self)
        listing = self.listing("-I.")
        self.assertEqual(listing.splitlines()[:8], ["*** File /nowhere/fw.c:",
                                                    "                int work(void)",
                                                    "    3      2 -> {",
                                                    "  297           \tspin();",
                                                    "                }",
                                                    "                int main(void)",
                                                    "           ? -> { work(); }",
                                                    "       ##### -> int idle(void) {}"])
        self.assertIn("        3        297      99.00\n        2          3       1.00\n", listing)
        self.assertIn(" 297      99.00\n", self.listing("-I.", "-nidle"))
        self.assertNotIn("  2          3", self.listing("-I.", "-t1"))
        self.assertNotIn("297", self.listing("-I.", "-Jwork"))

    def test_large_counts_widen_the_margin(self):
        self.write("fw.c", SOURCE)
        program_of("fw.c").call("main", "work", 4000000000).install(self)
        lines = self.listing("-I.").splitlines()
        self.assertEqual(lines[1:3], [" " * 21 + "int work(void)", "    3  4000000002 -> {"])

    def test_samples_alone_list_a_file_and_inlined_headers(self):
        self.write("fw.c", SOURCE)
        self.write("io.h", "spin\n")
        program = Program().function("work", "fw.c", [2, ("io.h", 1)])
        program.sample(("work", 1), 5).install(self)
        self.assertIn("*** File /src/io.h:\n    5           spin\n", self.listing("-I."))

    def test_files_as_editors_save_them(self):
        program_of("fw.c").install(self)
        self.write("fw.c", SOURCE)
        clean = self.listing("-I.")
        for text in (SOURCE.replace("\n", "\r\n"), SOURCE.replace("\n", "\r"), SOURCE.rstrip(),
                     "\ufeff" + SOURCE):
            self.write("fw.c", text)
            self.assertEqual(self.listing("-I."), clean)

    def test_control_bytes_are_spelled_out(self):
        program_of("fw.c").install(self)
        self.write("fw.c", b"\x1b[2J\0 \xc2\x9b \xc3\xa9 \xe9" + SOURCE.encode())
        self.assertIn(b"\\x1b[2J\\x00 \\xc2\\x9b \xc3\xa9 \xe9int",
                      self.listing("-I.", binary=True))
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.run_program("-A", "-I.", stdout=terminal)
        shown = b""
        while b"int work" not in shown:
            shown += os.read(reader, 4096)
        self.assertIn(b"\xc3\xa9 \\xe9int", shown)

    def test_the_longest_end_of_a_path_wins(self):
        self.write("tree/spi/drv.c", "right\n" * 7)
        self.write("tree/drv.c", "wrong\n" * 7)
        for path in ("spi/drv.c", "C:\\work\\spi\\drv.c"):
            program_of(path).install(self)
            self.assertIn("right", self.listing("-I", "missing::tree"))
            self.assertIn("right", self.listing(env={**os.environ, "GPROF_PATH": "tree"}))

    def test_missing_stale_and_special_sources_are_named(self):
        program_of("fw.c", str(self.folder)).install(self)
        self.assertRegex(self.run_program("-A").stderr, "fw.c: cannot find.*-I")
        self.write("fw.c", "one line\n")
        self.assertIn("changed since the build", self.run_program("-A").stderr)
        (self.folder / "fw.c").unlink()
        os.mkfifo(self.folder / "fw.c")
        self.assertIn("cannot find", self.run_program("-A").stderr)

    def test_samples_alone_cannot_show_that_a_line_never_ran(self):
        self.write("fw.c", SOURCE)
        program = program_of("fw.c")
        program.arcs.clear()
        program.install(self)
        for options in ([], ["-l", "-x"]):
            listing = self.listing("-I.", *options)
            self.assertRegex(listing, r"297 .*\tspin")
            self.assertNotRegex(listing, "#####|executed")

    def test_only_a_function_that_calls_mcount_is_known_never_to_have_run(self):
        zoo = harness.TESTDATA / "zoo"
        listing = self.listing(f"-I{zoo}:{zoo}-tools", zoo / "cortexm-O2" / "program",
                               zoo / "cortexm-O2" / "console.log")
        self.assertRegex(listing, r"##### -> .*void complain\(")
        self.assertRegex(listing, r"\? -> static void say\(")

    def test_figures_from_a_split_bin_are_marked(self):
        self.write("fw.c", SOURCE)
        program_of("fw.c").sample("main", 100).install(self, width=32)
        run = self.run_program("-A", "-I.")
        self.assertRegex(run.stdout, r"150~ .*\{\n +150~ .*spin")
        self.assertIn("lines marked ~", run.stderr)
        self.assertEqual([name[-1] for name in self.flat("-l")], ["~"] * 4)
        program_of("fw.c").install(self, width=16)
        self.assertNotIn("~", self.listing("-I.", "-b", "-l", "-p"))

    def test_an_edited_file_is_not_shown(self):
        program_of("fw.c").install(self)
        self.write("fw.c", "/* new */\n\n  // lines\n" + SOURCE)
        for report in ("-A", "--disassemble"):
            run = self.run_program(report, "-I.")
            self.assertRegex(run.stderr, "fw.c:2: .*changed since the build")
            self.assertNotRegex(run.stdout, "lines|int work")

    def test_a_newer_file_gets_a_notice_and_less_trust(self):
        program_of("fw.c").install(self)
        self.write("fw.c", SOURCE.replace("\tspin();", ""))
        self.assertEqual(self.run_program("-A", "-I.").stderr, "")
        os.utime(self.folder / "a.out", (0, 0))
        self.assertIn("fw.c:3: ", self.run_program("-A", "-I.").stderr)
        self.write("fw.c", SOURCE.replace("\tspin", "/* hot */ spin"))
        run = self.run_program("-A", "-I.")
        self.assertIn("fw.c is newer than a.out", run.stderr)
        self.assertIn("spin", run.stdout)

    def test_the_source_is_never_overwritten(self):
        program_of("fw.c").install(self)
        source = self.write("fw.c", SOURCE)
        (self.folder / "fw.c-ann").symlink_to(source)
        for options in (["-A", "-o", "fw.c"], ["--disassemble", "-o", "fw.c-ann"], ["-A", "-y"]):
            self.assertIn("will not overwrite an input", self.refusal("-I.", *options))
        self.assertEqual(source.read_text(), SOURCE)

    def test_an_image_without_lines_says_so(self):
        program_of(None).install(self)
        self.assertIn("build it with -g", self.run_program("-A").stderr)

    def test_separate_files_do_not_overwrite_each_other(self):
        program = Program()
        for driver in ("spi", "uart"):
            self.write(f"{driver}/drv.c", f"{driver}\n")
            program.function(driver, f"{driver}/drv.c", [1]).sample(driver, 1)
        program.install(self)
        self.assertEqual(self.listing("-y", "-I."), "")
        self.assertIn("? -> spi\n", (self.folder / "drv.c-ann").read_text())
        self.assertIn("? -> uart\n", (self.folder / "drv.c-ann.2").read_text())

    def test_a_separate_file_that_cannot_be_written_is_an_error(self):
        self.write("fw.c", SOURCE)
        program_of("fw.c").install(self)
        (self.folder / "fw.c-ann").mkdir()
        self.assertIn("fw.c-ann", self.refusal("-A", "-y", "-I."))


if __name__ == "__main__":
    harness.main()
