"""Each producer's quirks, on a file built as its source code builds it."""
import dataclasses
import os
import struct
import subprocess

import harness
import profile_forms as forms
import reading

EM_MIPS, EM_ALPHA, EM_AARCH64, FREEBSD = 8, 0x9026, 183, 9


class Producers(reading.TestCase):
    def assert_producer(self, name):
        self.assertIn(f"producer: {name}\n", self.run_program("-i", "a.out", "input").stdout)

    def assert_sum_is_the_same(self, *files):
        report = self.run_program("-b", "a.out", *files).stdout
        self.run_program("-s", "a.out", *files)
        self.assertEqual(self.run_program("-b", "a.out", "gmon.sum").stdout, report)

    def seconds(self, *files):
        return {name: row.self for name, row in self.flat("a.out", *files).items() if row.self}

    def late_function(self, machine, size, tail, **options):
        """`hot` starts `size` bytes into the code, where a wrong bin width has drifted most."""
        elf = harness.Elf(machine, base=0x10000, **options)
        elf.function("cold", size)
        elf.function("hot", tail)
        self.write("a.out", elf)
        return elf

    def test_classic_nios_runs_at_10_khz_and_nothing_else_without_a_rate_does(self):
        old = self.profile.bsd43()
        for machine, content, sample in (
                (harness.EM_NIOS32, old, "0.0001 seconds"),
                (harness.EM_NIOS2, forms.nios_console(old), "0.0001 seconds"),
                (harness.EM_NIOS2, forms.nios_console(self.profile.bsd44()), "0.01 seconds"),
                (harness.EM_NIOS2, old, "1 samples")):
            self.use(reading.program(machine))
            self.assertIn(f"Each sample counts as {sample}",
                          self.run_program("-b", "-p", "a.out", self.put(content)).stdout)

    def test_the_nios_hal_has_bins_of_exactly_32_bytes(self):
        elf = harness.Elf(harness.EM_NIOS2, base=0x10000)
        for name, size in ("cold", 32 * 99), ("hot", 32), ("after", 32 + 28):
            elf.function(name, size)
        self.write("a.out", elf)
        self.put(forms.Profile(elf["cold"], elf.here, [0] * 99 + [5000, 0], []).tagged())
        self.assertEqual(self.seconds("input"), {"hot": 5})
        self.assert_producer("Nios HAL")
        self.assert_sum_is_the_same("input")

    def test_the_nios_hal_may_leave_its_histogram_out(self):
        self.use(reading.program(harness.EM_NIOS2))
        pieces = self.profile.tagged()
        self.assertEqual(self.arcs("a.out", self.put(pieces[:1] + pieces[4:])), reading.CALLS)

    def test_glibc_spreads_spare_bins_with_a_fixed_point_scale(self):
        for size in 4096, 1 << 20:
            elf = self.late_function(harness.EM_NONE, size - 4, 8, bits=64)
            count = -(-(size + 4) // 16) * 4
            scale = int(struct.unpack("f", struct.pack("f", 2 * count / (size + 4)))[0] * 65536)
            bins = [0] * count
            bins[(size - 4 + 2) // 2 * scale // 65536] = 300
            self.put(forms.Profile(elf["cold"], elf.here, bins, [], 100, 64).tagged())
            self.assertEqual(self.seconds("input"), {"hot": 3})
            self.assert_producer("glibc")
            self.assert_sum_is_the_same("input")

    def test_espressif_sizes_like_glibc_but_divides_by_four(self):
        elf = self.late_function(harness.EM_RISCV, 4096, 4)
        elf.symbol("_gprof_text_start", elf["cold"])
        self.write("a.out", elf)
        self.put(forms.Profile(elf["cold"], elf.here, [0] * 1024 + [3000, 0], []).tagged())
        self.assertEqual(self.seconds("input"), {"hot": 3})
        self.assert_producer("ESP-IDF")
        self.assert_sum_is_the_same("input")

    def test_optee_before_and_after_its_header_moved(self):
        for (machine, bits), text_start in zip(
                2 * [(harness.EM_ARM, 32), (EM_AARCH64, 64)], (0x20, 0x20, 0, 0x1000)):
            with self.subTest(bits=bits, text_start=text_start):
                elf = reading.program(machine, text_start, bits=bits, shared=True)
                elf.symbol("__text_start", text_start)
                elf.section(".data", 0x8000, "aw")
                elf.symbol("ta_head", size=32, kind="object")
                elf.emit(32)
                self.use(elf)
                written = reading.recorded(reading.program(base=0x20, bits=bits))
                self.assert_right(written.tagged())
                self.assert_producer("OP-TEE")
                self.write("faster", b"".join(dataclasses.replace(written, rate=250).tagged()))
                self.assertEqual(self.seconds("input", "faster")["parse"], 7 + 2.8)
                self.assert_sum_is_the_same("input", "faster")
                self.put(written.tagged()[:1] + written.tagged()[4:])
                self.assertEqual(self.arcs("a.out", "input"), reading.CALLS)
                self.assert_sum_is_the_same("input")

    def test_freebsd_counters_of_every_width(self):
        elf = reading.program(harness.EM_386)
        elf.os_abi = FREEBSD
        self.use(elf, width=16)
        for bits, code in (0, "H"), (16, "H"), (32, "I"), (-32, "i"), (64, "Q"), (-64, "q"):
            self.assert_right(self.profile.bsd44((bits, 0, 0), code))
        self.assert_producer("FreeBSD")
        for bits, code, count in (8, "B", 200), (-64, "q", 3_000_000):
            self.profile.bins = [0] * 6 + [count] + [0] * 13
            self.put(self.profile.bsd44((bits, 0, 0), code))
            self.assertEqual(self.seconds("input"), {"parse": count / 100})
            self.assert_sum_is_the_same("input")

    def test_other_bsds_leave_junk_where_freebsd_has_the_width(self):
        elf = reading.program(harness.EM_X86_64, bits=64)
        elf.section(".note.netbsd.ident", 0x100, "a")
        elf.emit(24)
        self.use(elf)
        self.assert_right(self.profile.bsd44((32, 0x7FFA, 4)))
        self.assert_producer("NetBSD or OpenBSD")

    def test_osf1_pads_its_header(self):
        for width in 4, 8:
            self.use(reading.program(EM_ALPHA, 0x120001000, bits=64), width=width)
            self.assert_right(self.profile.bsd43(b"\xfe\xca\x01\0"))
            self.assert_producer("OSF/1 or Solaris")
            self.assert_right(self.profile.bsd43())

    def test_mingw_leaves_junk_beside_win64_counts(self):
        image = harness.TESTDATA / "producers/mingw/program.exe"
        main, work = 0x140001000, 0x140001020
        profile = forms.Profile(main, work + 32, [0] * 9 + [150] + [0] * 6,
                                [(main + 16, work + 4, 0x05BC05BC << 32 | 2)], 100, 64)
        self.assertEqual(self.flat(image, self.put(profile.bsd44()))["work"][2:], (1.5, 2))

    def openocd(self, samples, order):
        """A record for each cluster of samples, with little-endian bins."""
        data = b"gmon" + struct.pack(order + "I12x", 1)
        for address, count in samples.items():
            data += struct.pack(order + "B4I15sc", 0, address, address + 2, 1, 100, b"seconds",
                                b"s") + struct.pack("<H", count)
        return data

    def test_openocd_on_any_target(self):
        for bits, order, base in (32, "<", 0x8000), (32, ">", 0x8000), (64, "<", 0xFFFF << 48):
            with self.subTest(bits=bits, order=order):
                self.use(reading.program(EM_MIPS, base + 0x100, bits=bits, order=order))
                self.put(self.openocd({self.elf[name] & 0xFFFFFFFF: count
                                       for name, count in reading.SAMPLES.items()}, order))
                self.assertEqual(self.seconds("input"),
                                 {name: count / 100 for name, count in reading.SAMPLES.items()})
                self.assert_producer("OpenOCD")
                self.assert_sum_is_the_same("input")

    def test_the_same_shape_with_big_endian_bins_is_not_swapped(self):
        self.use(reading.program(EM_MIPS, order=">"), width=2)
        self.assertEqual(self.seconds(self.put(self.profile.tagged()[:4]))["emit"], 2.56)

    def test_openocd_with_one_histogram_of_odd_length(self):
        self.use(reading.program(harness.EM_ARM))
        low, high = self.elf["main"], self.elf["idle"] + 1
        bins = [0] * ((high - low) // 2)
        for name, count in reading.SAMPLES.items():
            bins[(self.elf[name] - low) * len(bins) // (high - low)] = count
        self.put(forms.Profile(low, high, bins, [], 100).tagged())
        self.assertEqual(self.seconds("input"),
                         {name: count / 100 for name, count in reading.SAMPLES.items()})

    def test_openocd_saturates(self):
        self.put(self.openocd({self.elf["emit"]: 65535}, "<"))
        self.assertRegex(self.run_program("a.out", "input").stderr, "saturated|maximum")

    def test_openocd_on_windows_writes_in_text_mode(self):
        self.use(reading.program(), width=2)
        data = b"".join(self.profile.tagged()[:4])
        self.assertEqual(data.count(b"\n"), 1)
        self.assertEqual(self.seconds(self.put(data.replace(b"\n", b"\r\n")))["flush"], 0.1)

    def test_xilinx_rounds_the_end_down(self):
        elf = reading.program(harness.EM_ARM)
        elf.function("_profile_init", 12)
        elf.symbol("etext")
        self.use(elf, width=16)
        self.assert_right(self.profile.tagged())
        self.assert_producer("Xilinx")

    def test_cortex_m_runtimes_leave_the_thumb_bit_set(self):
        self.use(reading.program(harness.EM_ARM), width=32)
        odd = dataclasses.replace(
            self.profile, low=self.profile.low + 1, high=self.profile.high + 1,
            arcs=[(caller + 1, callee + 1, count) for caller, callee, count in self.profile.arcs])
        self.assert_right(odd.bsd44())

    def test_a_dwt_converter_gives_the_last_address_as_the_end(self):
        self.use(reading.program(harness.EM_ARM), width=2)
        self.profile.high -= 2
        self.assert_right(self.profile.tagged())

    def test_ld_profile(self):
        for bits in 32, 64:
            self.use(reading.program(bits=bits, shared=True))
            self.assert_right(self.profile.library())
            self.assert_producer("glibc LD_PROFILE")
            self.assert_sum_is_the_same("input")
        self.assertIn("holds 5 of its 6 arcs", self.refused(self.profile.library()[:-210]))

    def test_ld_profile_of_a_real_run(self):
        self.write("leaf.c", "volatile int sink; void leaf(void) { sink++; }\n"
                             "void work(void) { for (int i = 0; i < 7; i++) leaf(); }\n")
        self.write("main.c", "void work(void); int main(void) { work(); work(); work(); }\n")
        compiler = self.need("cc")
        for command in ("-shared -fPIC -Wl,-soname,libleaf.so leaf.c -o libleaf.so",
                        "main.c libleaf.so -Wl,-z,lazy -o main"):
            subprocess.run([compiler, *command.split()], cwd=self.folder, check=True)
        subprocess.run("./main", cwd=self.folder, check=True, env={
            **os.environ, "LD_LIBRARY_PATH": ".", "LD_PROFILE": "libleaf.so",
            "LD_PROFILE_OUTPUT": str(self.folder)})
        if not (self.folder / "libleaf.so.profile").exists():
            self.skipTest("this C library has no LD_PROFILE")
        self.assertEqual(self.arcs("libleaf.so", "libleaf.so.profile"),
                         {("<unknown>", "work"): 3, ("work", "leaf"): 21})


if __name__ == "__main__":
    harness.main()
