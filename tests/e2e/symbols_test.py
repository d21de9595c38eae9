"""Which symbols are functions, and what each covers."""
import firmware
import harness


class Symbols(firmware.TestCase):
    def seconds(self, elf, samples, *options):
        """Each address gets a histogram of its own, with that many seconds."""
        histograms = [harness.histogram(address, address + 2, {address: seconds * 100}, width=2)
                      for address, seconds in samples.items()]
        return {name: row.self for name,
                row in self.flat(*options, *self.files(elf, histograms)).items()}

    def test_every_shape_of_local_name_has_a_row(self):
        names = ("f.0 f.1.2 f.clone.0 f.constprop.0 f.constprop f.isra.0 f.part.0 f.cold f.cold.1 "
                 "f.part.0.constprop.0 f.lto_priv.0 f.llvm.123 f.__uniq.1 f._omp_fn.0 f.resolver "
                 "a$b __gnu_compiled_x text_end").split()
        elf = harness.Elf()
        samples = {elf.function(name, binding="local"): 1 + index for index,
                   name in enumerate(names)}
        self.assertEqual(self.seconds(elf, samples), dict(zip(names, samples.values())))

    def test_cold_part_joins_the_owner_from_its_own_file(self):
        elf = harness.Elf()
        samples = {}
        for seconds, file in ((1, "uart.c"), (10, "spi.c")):
            elf.symbol(file, 0, kind="file", binding="local")
            samples[elf.function("init.cold", binding="local")] = seconds
            samples[elf.function("init", binding="local")] = seconds * 2
        samples[elf.function("work.cold.1", binding="local")] = 100
        elf.function("work")
        self.seconds(elf, samples)
        rows = self.run_program("-b", "-p", "image").stdout.splitlines()[5:]
        self.assertEqual([row.split()[2:] for row in rows],
                         [["100.00", "work"], ["30.00", "init"], ["3.00", "init"]])

    def test_any_allocated_section_under_any_name(self):
        elf = harness.Elf()
        elf.sections.clear()
        samples = {}
        for name, address, flags in (("text", 0, "ax"), (".flash.text", 0x8000000, "ax"),
                                     (".data", 0x20000000, "aw")):
            elf.section(name, address, flags)
            samples[elf.function(f"in{len(samples)}") + 30] = 1 + len(samples)
        self.assertEqual(self.seconds(elf, samples), {"in0": 1, "in1": 2, "in2": 3})

    def test_size_ends_a_function(self):
        elf = harness.Elf()
        last = elf.function("last")
        elf.emit(64)
        self.assertEqual(self.seconds(elf, {last + 30: 1, last + 32: 2, 0x1FFF0010: 7}),
                         {"last": 1, "<unknown>": 9})

    def test_markers_and_weak_aliases_do_not_name_a_function(self):
        elf = harness.Elf()
        elf.symbol("_stext")
        elf.symbol("anything", absolute=True)
        first = elf.function("my_static", binding="local")
        elf.symbol("ADC_IRQHandler", size=32, kind="function", binding="weak")
        handler = elf.function("Default_Handler")
        elf.symbol("__text_middle_start")
        elf.symbol("routine", binding="local")
        elf.emit(8)
        self.assertEqual(self.seconds(elf, {first: 1, handler: 2, elf["routine"]: 3}),
                         {"my_static": 1, "Default_Handler": 2, "routine": 3})

    def test_labels_stay_inside_and_untyped_routines_count(self):
        elf = harness.Elf()
        copy = elf.function("copy")
        elf.symbol("loop", copy + 4, binding="local")
        elf.symbol("global_loop", copy + 8)
        elf.symbol("untyped")
        elf.symbol("again", elf.here + 4, binding="local")
        elf.emit(16)
        samples = {copy + 4: 3, copy + 8: 2, elf["again"]: 1}
        for options in ((), ("-D",)):
            self.assertEqual(self.seconds(elf, samples, *options), {"copy": 5, "untyped": 1})

    def test_local_label_that_is_called_is_a_routine(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        elf.symbol("entry")
        elf.emit(b"\xe8\x03\0\0\0\x90\x90\xc3")
        elf.symbol("helper", binding="local")
        elf.emit(b"\x90\xc3")
        self.assertEqual(self.seconds(elf, {elf["helper"]: 1}), {"helper": 1})
        self.assertEqual(self.seconds(elf, {elf["helper"]: 1}, "-D"), {"entry": 1})

    def test_function_resumes_after_one_nested_in_it(self):
        elf = harness.Elf()
        outer = elf.function("outer")
        elf.symbol("inner", outer + 8, 8, "function")
        self.assertEqual(self.seconds(elf, {outer: 1, outer + 8: 2, outer + 16: 4}),
                         {"outer": 5, "inner": 2})

    def test_data_ends_a_function_without_a_size(self):
        elf = harness.Elf()
        elf.symbol("start", kind="function")
        elf.emit(8)
        elf.symbol("table", size=8, kind="object")
        elf.emit(8)
        self.assertEqual(self.seconds(elf, {elf["start"] + 6: 1, elf["table"]: 2}),
                         {"start": 1, "<unknown>": 2})

    def test_no_static_joins_the_function_before(self):
        elf = harness.Elf()
        samples = {elf.function("first", binding="local"): 1, elf.function("public"): 2,
                   elf.function("private", binding="local"): 4}
        self.assertEqual(self.seconds(elf, samples, "-a"), {"<unknown>": 1, "public": 6})

    def test_thumb_bit_is_no_part_of_an_address(self):
        elf = harness.Elf(harness.EM_ARM)
        for name in ("main", "work"):
            elf.symbol(name, elf.here + 1, 8, "function")
            elf.emit(b"\0\xbf" * 4)
        files = self.files(elf, [harness.histogram(0x1000, 0x1010, {0x1008: 100}, width=2)],
                           [(0x1007, 0x1009, 3)])
        self.write("symbols", "00001001 T main\n00001009 T work\n")
        for options in ((), ("-S", "symbols")):
            self.assertEqual(self.flat(*options, *files)["work"], (100, 1, 1, 3))

    def test_names_stay_text(self):
        elf = harness.Elf()
        address = elf.function(b"a\x1b[2J\n\t\xff\xc3\xa9")
        self.assertEqual(self.seconds(elf, {address: 1}), {"a\\x1b[2J\\x0a\\x09\\xff\u00e9": 1})

    def test_demangling(self):
        elf = harness.Elf()
        samples = {elf.function("_ZN1n1fEi.isra.0"): 1}
        self.assertEqual(self.seconds(elf, samples), {"n::f(int) [clone .isra.0]": 1})
        for option in ("--no-demangle", "--demangle=none", "--demangle=dlang"):
            self.assertEqual(self.seconds(elf, samples, option), {"_ZN1n1fEi.isra.0": 1})
        self.assertIn("gnu-v3", self.refusal("--demangle=lucid", "image"))


class SymbolFile(firmware.TestCase):
    CLEAN = "00001000 T main\n         U puts\n00001020 t work\n00002000 D table\n"

    def setUp(self):
        super().setUp()
        stripped = harness.Elf()
        stripped.emit(64)
        self.files(stripped, [harness.histogram(0x1000, 0x1040, {0x1000: 100, 0x103C: 300})])

    def test_as_editors_and_other_tools_save_it(self):
        for text in (self.CLEAN, "\ufeff" + self.CLEAN.replace("\n", " \r\n\r\n"),
                     self.CLEAN.replace("\n", "\r"), "$ nm image\n" + self.CLEAN.rstrip(),
                     "0x1020 t work\t[module]\n00001000 00000020 T main\n"):
            rows = self.flat("-S", self.write("symbols", text), "image")
            self.assertEqual({name: row.self for name, row in rows.items()}, {"main": 1, "work": 3})

    def test_damage_is_named(self):
        for text, cause in ((self.CLEAN + "00001030 T\n", "symbols:5:"),
                            ("hello\n", "no line names"),
                            (self.CLEAN.encode("utf-16"), "UTF-16")):
            self.write("symbols", text)
            self.assertIn(cause, self.refusal("-S", "symbols", "image"))


if __name__ == "__main__":
    harness.main()
