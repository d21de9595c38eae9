"""The options, --help and the manual agree, and the examples in the manual work."""
import os
import re
import shlex
import shutil
import subprocess

import harness

PAGE = harness.ROOT / "man" / "nios-gprof.1"
README = (harness.ROOT / "README").read_text(encoding="utf-8")
SAMPLE = harness.TESTDATA / "runtime" / "stacks-1"


class Manual(harness.TestCase):
    def run_example(self, command):
        """Runs it as in a checkout, with the sample as the user's own firmware."""
        if not (self.folder / "testdata").exists():
            (self.folder / "testdata").symlink_to(harness.TESTDATA)
            shutil.copy(SAMPLE / "program", self.folder / "firmware.elf")
            shutil.copy(SAMPLE / "console.log", self.folder / "uart.log")
        return self.run_program(*shlex.split(command, comments=True)[1:]).stdout

    def test_help_and_page_list_the_same_options(self):
        synopses = re.findall(r"^  (?:(-\w),? )? *(--[\w-]+)?", self.run_program("--help").stdout,
                              re.M)
        items = "\n".join(re.findall(r"^\.It Fl .*", PAGE.read_text(), re.M))
        self.assertEqual({option for pair in synopses for option in pair if option},
                         {"-" + name for name in re.findall(r"\bFl (\S+)", items)})

    def test_every_option_of_gnu_gprof_is_there(self):
        theirs = subprocess.check_output([self.need("gprof"), "--help"], text=True)
        ours = self.run_program("--help").stdout
        names = re.findall(r"\[(--[\w-]+)", theirs.replace("--[no-]", "--no-"))
        self.assertGreater(len(names), 20)
        for name in names:
            self.assertIn(name, ours)

    def test_pages_pass_lint(self):
        for page in PAGE.parent.glob("*.[15]"):
            lint = subprocess.run([self.need("mandoc"), "-Tlint", "-Wwarning", page], text=True,
                                  capture_output=True)
            self.assertEqual((lint.returncode, lint.stdout), (0, ""))

    def test_examples_of_the_page_run(self):
        examples = re.findall(r"^\.Dl (nios-gprof .*)", PAGE.read_text(), re.M)
        self.assertGreater(len(examples), 3)
        for example in examples:
            self.run_example(example)

    def test_examples_of_the_readme_run(self):
        examples = re.findall(r"^    (nios-gprof .*(?:uart.log|stack-usage).*)", README, re.M)
        self.assertGreater(len(examples), 3)
        for example in examples:
            self.run_example(example)

    def test_report_in_the_readme_is_real(self):
        command, shown = re.search(r"^    \$ (\S*nios-gprof .*)\n((?:(?:    .*)?\n)+?)    \.\.\.",
                                   README, re.M).groups()
        lines = [line[4:] for line in shown.splitlines()]
        self.assertEqual([line.rstrip()
                          for line in self.run_example(command).splitlines()[:len(lines)]], lines)

    def test_readme_lists_every_page(self):
        for folder in ("docs", "man"):
            for name in os.listdir(harness.ROOT / folder):
                if name.endswith((".md", ".1", ".5")):
                    self.assertIn(f"{folder}/{name}", README)


if __name__ == "__main__":
    harness.main()
