"""Arguments, outputs and exit statuses."""
import os
import pty
import re
import resource
import signal
import subprocess

import firmware
import harness


class CommandLine(firmware.TestCase):
    def setUp(self):
        super().setUp()
        elf = harness.Elf()
        main, leaf = elf.function("main"), elf.function("leaf")
        elf.function("unused")
        self.image, self.profile = self.files(
            elf, [harness.histogram(main, elf.here, {main: 100, leaf: 300})], [(main + 4, leaf + 4,
                                                                                2)])
        self.report = self.run_program("-b", self.image).stdout

    def test_the_version_and_the_instruction_sets_need_no_files(self):
        self.assertRegex(self.run_program("--version", cwd="/").stdout, r"^nios-gprof \d+\.\d+")
        names = re.findall(r"(?m)^(\S+) +\S", self.run_program("--list-isas", cwd="/").stdout)
        self.assertLessEqual({"nios2", "arm", "riscv"}, set(names))

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_default_files(self):
        self.assertIn("a.out: cannot open", self.refusal())
        self.image.rename(self.folder / "a.out")
        self.assertEqual(self.run_program("-b").stdout, self.report)

    def test_either_file_may_be_a_pipe(self):
        self.assertEqual(self.run_program("-b", "image", "-",
                                          input=self.profile.read_bytes()).stdout, self.report)
        self.assertEqual(self.run_program("-b", "-", input=self.image.read_bytes()).stdout,
                         self.report)

    def test_long_pipe(self):
        sample = harness.TESTDATA / "zoo" / "nios32-synthetic"
        log = (sample / "console.log").read_bytes()
        arcs = self.arcs(sample / "program", "-", input=log * 1000)
        self.assertEqual(arcs["main", "step00"], 5000)

    def test_abbreviations_of_gnu_options_keep_working(self):
        for short, full in (("--dis", "-z"), ("--b", "-b"), ("--li", "-l"), ("--no-f", "-P")):
            self.assertEqual(self.run_program(short, "image").stdout,
                             self.run_program(full, "image").stdout)

    def test_optional_argument_must_be_attached(self):
        self.assertEqual(list(self.flat("-pleaf", "image")), ["leaf"])
        self.assertIn("leaf: cannot open", self.refusal("-p", "leaf", "image"))

    def test_argument_files(self):
        self.write("inner", "image")
        self.write("empty", " \r\n")
        for text in ("-b @inner 'gmon.out'", "\ufeff-b \r\n\r\n@empty @inner \r\n"):
            self.write("arguments", text)
            self.assertEqual(self.run_program("@arguments").stdout, self.report)
        self.write("inner", "@arguments")
        self.assertIn("include itself", self.refusal("@arguments"))

    def test_bad_arguments_are_named(self):
        for arguments, words in ((["-g"], "unknown option -g"), (["--bogus"], "--bogus"),
                                 (["--rate"], "needs an argument"), (["--rate=0"], "not '0'"),
                                 (["--brief=1"], "takes no argument"), (["-Oprof"], "4.4bsd"),
                                 (["--isa=z80"], "nios2"), (["--export=pdf"], "json"),
                                 (["--run=0"], "from 1"), (["--load-offset=ff"], "0x"),
                                 (["-r", "-Rmap"], "together"), (["--fail-above=3"], "--baseline"),
                                 (["--no-profile", "gmon.out"], "only the image")):
            self.assertIn(words, self.refusal("image", *arguments))

    def test_image_cut_short(self):
        whole = self.image.read_bytes()
        for size in (0, 3, 20, 60, len(whole) - 50):
            self.write("cut", whole[:size])
            self.assertIn("cut: ", self.refusal("cut"))

    def test_failed_write_is_an_error(self):
        with open("/dev/full", "wb") as full:
            for arguments in (["image"], ["--help"]):
                self.assertIn("cannot write",
                              self.run_program(*arguments, stdout=full, status=1).stderr)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.run_program("image", stdout=writer, status=-signal.SIGPIPE)
        self.run_program("image", stdout=writer, status=1, restore_signals=False)

    def test_failed_write_keeps_the_earlier_file(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (30, 30))
        for name, option in (("report.txt", "-oreport.txt"), ("gmon.sum", "-s")):
            earlier = self.write(name, "earlier")
            before = self.names()
            self.assertIn(name, self.refusal(option, "image", preexec_fn=limit_file_size))
            self.assertEqual((earlier.read_text(), self.names()), ("earlier", before))

    def test_output_file(self):
        self.assertEqual(self.run_program("-b", "-o", "report.txt", "image").stdout, "")
        self.assertEqual((self.folder / "report.txt").read_text(), self.report)

    def test_inputs_are_never_overwritten(self):
        (self.folder / "link").symlink_to("gmon.out")
        for path in ("image", "./gmon.out", "link"):
            self.assertIn("will not overwrite", self.refusal("-o", path, "image"))
        self.assertEqual(self.run_program("-b", "image").stdout, self.report)

    def test_running_total(self):
        self.assertEqual(self.run_program("-s", "image").stdout, "")
        self.run_program("-s", "image", "gmon.sum", "gmon.out")
        self.assertEqual(self.flat("image", "gmon.sum")["leaf"], (75, 6, 6, 4))

    def test_slow_run_shows_progress_on_a_terminal(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        with subprocess.Popen([harness.PROGRAM, "-b", self.image, "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=terminal,
                              env={**os.environ, "TERM": "xterm"}) as run:
            os.close(terminal)
            self.assertIn(b"reading profile", os.read(master, 200))
            self.assertEqual(run.communicate(self.profile.read_bytes())[0].decode(), self.report)

    def test_bash_completion(self):
        script = self.run_program("--completion=bash").stdout
        for words, expected in (("--sal", ["--salvage"]), ("--export = c", ["csv", "callgrind"])):
            listed = subprocess.check_output([self.need("bash"), "-c", f"""{script}
                COMP_WORDS=(nios-gprof {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                _nios_gprof nios-gprof "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
                echo "${{COMPREPLY[@]}}"
                """], text=True)
            self.assertEqual(listed.split(), expected)

    def test_zsh_completion_has_every_option(self):
        script = self.run_program("--completion=zsh").stdout
        specs = subprocess.check_output(
            [self.need("zsh"), "-fc", '_arguments() { print -rl -- "$@" }\n' + script], text=True)
        self.assertEqual(set(re.findall(r"^\*(--[\w-]*\w)", specs, re.M)),
                         set(re.findall(r"^  (?:-., |    )(--[\w-]+)",
                                        self.run_program("-h").stdout, re.M)))


if __name__ == "__main__":
    harness.main()
