"""Compressed inputs, and outputs that must harm nothing."""
import gzip
import os
import shutil
import signal
import subprocess

import harness

SAMPLE = harness.TESTDATA / "zoo" / "cortexm-O2"
IMAGE, LOG = SAMPLE / "program", SAMPLE / "console.log"


class Files(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.report = self.run_program("-b", IMAGE, LOG).stdout

    def test_gzip(self):
        log = LOG.read_bytes()
        for packed in (gzip.compress(log), gzip.compress(log[:999]) + gzip.compress(log[999:]),
                       gzip.compress(b"booting\n" * 1500000 + log)):
            self.assertEqual(self.run_program("-b", IMAGE, self.write("capture", packed)).stdout,
                             self.report)
            self.assertEqual(self.run_program("-b", IMAGE, "-", input=packed).stdout, self.report)

    def test_standard_input_is_read_from_where_the_shell_left_it(self):
        log = LOG.read_bytes()
        with open(self.write("capture", log + b"booting\n" * 300000 + log), "rb") as capture:
            os.lseek(capture.fileno(), len(log), os.SEEK_SET)
            run = self.run_program("-b", IMAGE, "-", input=None, stdin=capture)
        self.assertEqual(run.stdout, self.report)

    def test_damaged_gzip(self):
        packed = gzip.compress(LOG.read_bytes())
        for damaged, cause in ((packed[:-3], "cut short"), (packed[:-8] + bytes(8), "damaged")):
            self.assertRegex(self.refusal(IMAGE, self.write("capture", damaged)),
                             f"capture: at byte \\d+: the gzip data is {cause}")

    def test_descriptor_of_the_shell_is_appended_to(self):
        (self.folder / "alias").symlink_to("/dev/stdout")
        for path, descriptor in (("/dev/stdout", 1), ("alias", 1), ("ci.log", 1), ("/dev/fd/5", 5),
                                 ("/proc/self/fd/5", 5)):
            subprocess.run(["sh", "-ec", f"""exec {descriptor}>ci.log; echo before >&{descriptor}
                            "$@"; echo after >&{descriptor}""", "sh", harness.PROGRAM, "-b", "-o",
                            path, IMAGE, LOG], cwd=self.folder, check=True, capture_output=True)
            self.assertEqual((self.folder / "ci.log").read_text(), f"before\n{self.report}after\n")

    def test_links_are_followed_and_kept(self):
        (self.folder / "sub").mkdir()
        (self.folder / "first").symlink_to("sub/second")
        (self.folder / "sub" / "second").symlink_to("report")
        for _ in ("dangling", "existing"):
            self.run_program("-b", "-o", "first", IMAGE, LOG)
            self.assertEqual((self.folder / "sub" / "report").read_text(), self.report)
            self.assertTrue((self.folder / "first").is_symlink())
            self.write("sub/report", "earlier")
        (self.folder / "loop").symlink_to("loop")
        self.assertIn("loop: cannot write", self.refusal("-o", "loop", IMAGE, LOG))
        self.assertTrue((self.folder / "loop").is_symlink())

    def test_no_executable_is_overwritten(self):
        shutil.copy(IMAGE, self.folder / "firmware.debug")
        self.assertIn("will not overwrite", self.refusal("-o", "firmware.debug", IMAGE, LOG))

    def test_bad_output_is_found_before_the_input_is_read(self):
        self.assertIn("missing/out: cannot write", self.refusal("-o", "missing/out", IMAGE, "none"))

    def test_killed_run_leaves_nothing(self):
        os.mkfifo(self.folder / "map")
        with subprocess.Popen([harness.PROGRAM, "-R", "map", "-o", "out", IMAGE, LOG],
                              cwd=self.folder) as run:
            with open(self.folder / "map", "w"):  # the report, under way, waits for its map
                run.send_signal(signal.SIGKILL)
                run.wait()
        self.assertEqual(os.listdir(self.folder), ["map"])


if __name__ == "__main__":
    harness.main()
