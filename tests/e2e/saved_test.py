"""--save keeps everything, and knows its image."""
import zlib

import harness

ZOO = harness.TESTDATA / "zoo"
IMAGE, LOG = ZOO / "nios2-O2" / "program", ZOO / "nios2-O2" / "console.log"
REPORTS = (["-b"], ["-bl"], ["-i"], ["--dump-arcs"], ["--export=json"], ["--export=folded"])


def with_checksum(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


class Saved(harness.TestCase):
    def assert_same_reports(self, image, *profiles):
        self.run_program("--save=kept", image, *profiles)
        for options in REPORTS:
            direct = self.run_program(*options, image, *profiles)
            kept = self.run_program(*options, image, "kept")
            self.assertEqual((kept.stdout, kept.stderr), (direct.stdout, direct.stderr), options)

    def test_zoo(self):
        for name in ("nios2-O2", "nios32-synthetic", "cortexm-O2", "x86_64-O2", "mips-O2"):
            profile = next(path for path in (ZOO / name / "console.log", ZOO / name / "gmon.out")
                           if path.exists())
            self.assert_same_reports(ZOO / name / "program", profile, profile)

    def test_sampled_addresses(self):
        elf = harness.Elf()
        main, leaf = elf.function("main"), elf.function("leaf")
        self.assert_same_reports(self.write("image", elf),
                                 self.write("list", f"0x{main:x}\n0x{leaf:x}\n" * 9))

    def test_sums_with_other_profiles(self):
        self.run_program("--save=kept", IMAGE, LOG)
        self.assertEqual(self.arcs(IMAGE, "kept", LOG),
                         {arc: 2 * count for arc, count in self.arcs(IMAGE, LOG).items()})

    def test_another_build_is_refused(self):
        builds = []
        for code in (b"\1\2\3\4", b"\1\2\3\5"):
            elf = harness.Elf()
            elf.function("main", code)
            builds.append(self.write(f"build{code[3]}", elf))
        self.run_program("--save=kept", builds[0], self.write("list", f"0x{elf['main']:x}\n"))
        self.assertRegex(self.refusal(builds[1], "kept"), "another build.*build4")
        self.assertIn("another build", self.run_program("--force", builds[1], "kept").stderr)

    def test_damage(self):
        self.run_program("--save=kept", IMAGE, LOG)
        whole = (self.folder / "kept").read_bytes()
        for content, cause in ((whole[:14], "cut short"), (whole[:-50], "checksum"),
                               (whole[:99] + bytes([whole[99] ^ 1]) + whole[100:], "checksum"),
                               (with_checksum(whole[:12] + b"\2" + whole[13:-4]), "version 2"),
                               (with_checksum(whole[:-50]), "no sense")):
            self.assertRegex(self.refusal(IMAGE, self.write("bad", content)),
                             f"bad: at byte .*{cause}")

    def test_never_replaces_an_input(self):
        self.write("log", LOG.read_bytes())
        self.assertIn("will not overwrite", self.refusal("--save=log", IMAGE, "log"))


if __name__ == "__main__":
    harness.main()
