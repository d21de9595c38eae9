"""The forms of symspec that GNU gprof lacks, and what happens to one that matches nothing."""
import harness
from programs import Program, parse_graph

CXX = {
    "_ZN1n1fEi": "n::f(int)",
    "_ZN1n1fEd": "n::f(double)",
    "_ZN1n1fEi.isra.0": "n::f(int) [clone .isra.0]",
    "_ZZN1n1fEiENKUlvE_clEv": "n::f(int)::{lambda()#1}::operator()() const",
    "_ZN1m1n1fEi": "m::n::f(int)",
    "_Z3maxIiET_S0_S0_": "int max<int>(int, int)",
    "_ZNK3BoxIiE4sizeEv": "Box<int>::size() const",
    "_ZN3VecdvEi": "Vec::operator/(int)",
    "_ZN3VecltEi": "Vec::operator<(int)",
    "_ZN3VeclsEi": "Vec::operator<<(int)",
    "_Z4nameB5cxx11v": "name[abi:cxx11]()",
    "_ZN12_GLOBAL__N_14stepEv": "(anonymous namespace)::step()",
}


class SymspecTest(harness.TestCase):
    def install_drivers(self):
        program = Program()
        for driver, samples in (("uart", 100), ("spi", 300)):
            start = program.elf.here
            program.function("init", f"{driver}/drv.c", [1, 2], "local").sample(start, samples)
            program.function(f"{driver}_open", f"{driver}/drv.c", [4, ("io.h", 9), 5])
            program.call(f"{driver}_open", start, samples // 100).sample((f"{driver}_open", 1), 1)
        program.function("emit", "C:\\fw\\log.c").function("emit.part.0", "C:\\fw\\log.c", [7])
        program.function("emitter").elf.symbol("__emit_alias", program.elf["emit"], binding="weak")
        program.install(self)

    def install_cxx(self):
        program = Program().function("main", "c.cc")
        for symbol in CXX:
            program.function(symbol, "c.cc").call("main", symbol, 1).sample(symbol, 1)
        program.elf.symbol("_Z6foldedv", program.elf["_ZN1n1fEd"], 32, "function", "weak")
        program.install(self)

    def chosen(self, symspec, *options):
        report = self.run_program("-b", "-z", f"-p{symspec}", *options).stdout
        return sorted(line[54:] for line in report.split("name    \n")[1].splitlines())

    def test_namesakes_by_path_or_address(self):
        self.install_drivers()
        self.assertEqual(self.chosen("drv.c:init"), ["init", "init"])
        for symspec, seconds in [("spi/drv.c:init", 3), ("/src/uart/drv.c:init", 1), ("0x1000", 1),
                                 ("./spi/drv.c:1", 3), ("spi\\drv.c:init", 3), ("0X1053", 3)]:
            report = self.run_program("-b", f"-p{symspec}").stdout
            self.assertEqual(report.count("init"), 1, symspec)
            self.assertEqual(harness.parse_flat(report)["init"].self, seconds, symspec)
        self.refusal("-ppi/drv.c:init")

    def test_windows_paths(self):
        self.install_drivers()
        for symspec in ("log.c", "fw/log.c", "C:\\fw\\log.c", "c:/FW/Log.c:emit"):
            self.assertEqual(self.chosen(symspec), ["emit", "emit.part.0"], symspec)

    def test_paths_of_an_out_of_tree_build(self):
        program = Program("/proj/build").function("init", "../src/./a.c").function("other", "b.c")
        program.install(self)
        for symspec in ("/proj/src/a.c", "proj/src/a.c", "../src/a.c", "src//a.c:"):
            self.assertEqual(self.chosen(symspec), ["init"], symspec)
        for symspec in ("build/src/a.c", "/src/a.c", "A.c", "../.", "a.c/"):
            self.refusal(f"-p{symspec}")

    def test_clones_and_aliases(self):
        self.install_drivers()
        self.assertEqual(self.chosen("emit"), ["emit", "emit.part.0"])
        self.assertEqual(self.chosen("emit.part.0"), ["emit.part.0"])
        self.assertEqual(self.chosen(":emit.part.0"), ["emit.part.0"])
        self.assertEqual(self.chosen("__emit_alias"), ["emit"])

    def test_a_line_inside_a_function(self):
        self.install_drivers()
        self.assertEqual(self.chosen("spi/drv.c:5"), ["spi_open"])
        self.assertEqual(self.chosen("io.h"), ["spi_open", "uart_open"])
        self.assertEqual(self.chosen("io.h", "-l"),
                         ["spi_open (io.h:9 @ 1080)", "uart_open (io.h:9 @ 1030)"])

    def test_paths_in_graph_and_arc_filters(self):
        self.install_drivers()
        for symspec in ("spi/drv.c", "/src/spi/drv.c"):
            entries = parse_graph(self.run_program("-b", f"-q{symspec}").stdout)
            self.assertEqual({name: entry.self for name, entry in entries.items()},
                             {"spi_open": 0.01, "init": 3.0})
        for symspec in ("spi/drv.c/spi/drv.c:init", "/spi/drv.c", "spi_open/0x1050"):
            self.assertEqual(self.run_program("-C", "-k", symspec).stdout,
                             "/src/uart/drv.c:1: (init:0x1000) 1 executions\n", symspec)

    def test_every_printed_name_selects_its_function(self):
        self.install_cxx()
        for name in set(CXX.values()) - {"n::f(int)"}:
            self.assertEqual(self.chosen(name), [name])

    def test_shortened_cxx_names(self):
        self.install_cxx()
        clones = ["n::f(int)", "n::f(int) [clone .isra.0]"]
        for symspec, names in [
                ("n::f(int)", clones), ("c.cc:n::f(int)", clones), ("_ZN1n1fEi", clones),
                ("n::f", ["n::f(double)"] + clones),
                ("f", ["m::n::f(int)", "n::f(double)"] + clones),
                ("folded()", ["n::f(double)"]), ("max", ["int max<int>(int, int)"]),
                ("max<int>(int,int)", ["int max<int>(int, int)"]),
                ("Box<int>::size", ["Box<int>::size() const"]),
                ("Vec::operator<", ["Vec::operator<(int)"]),
                ("name", ["name[abi:cxx11]()"]), ("step", ["(anonymous namespace)::step()"])]:
            self.assertEqual(self.chosen(symspec), names, symspec)
        for symspec in ("int", "const", "Box", "n"):
            self.refusal(f"-p{symspec}")

    def test_wildcards_in_names_and_paths(self):
        self.install_drivers()
        for symspec, names in [
                ("*_open", ["spi_open", "uart_open"]), ("emit?e[a-z]", ["emitter"]),
                ("e*t", ["emit", "emit.part.0"]), ("__emit_*", ["emit"]),
                ("s*/*.c:*_open", ["spi_open"]), ("uart/*", ["init", "uart_open"]),
                ("/src/*:i*", ["init", "init"]), ("L*.C", ["emit", "emit.part.0"])]:
            self.assertEqual(self.chosen(symspec), names, symspec)
        self.assertEqual(self.run_program("-C", "-k", "s*_open/*").stdout,
                         "/src/uart/drv.c:1: (init:0x1000) 1 executions\n")
        for symspec in ("*_close", "s*.c"):
            self.assertIn(symspec, self.refusal(f"-p{symspec}"))

    def test_wildcards_and_short_names_in_cxx(self):
        self.install_cxx()
        size, less = "Box<int>::size() const", "Vec::operator<(int)"
        for symspec, names in [
                ("Box::size", [size]), ("Box<…>::size", [size]), ("Box<*>::*", [size]),
                ("*::s*", ["(anonymous namespace)::step()", size]), ("m::*", ["m::n::f(int)"]),
                ("max<…>", ["int max<int>(int, int)"]), ("f(d*)", ["n::f(double)"]),
                ("Vec::*", ["Vec::operator/(int)", less, "Vec::operator<<(int)"])]:
            self.assertEqual(self.chosen(symspec), names, symspec)
        self.refusal("-p*double*")

    def test_an_inlined_function_stands_for_its_lines(self):
        inputs = harness.TESTDATA / "reports" / "inlined.elf", "gmon.out"
        self.write("gmon.out", harness.gmon([harness.histogram(
            0x1000, 0x1040, {0x1000: 10, 0x1010: 30, 0x1020: 60})]))
        self.assertEqual(list(self.flat("-pheavy", *inputs)), ["main"])
        self.assertEqual([row.self for row in self.flat("-l", "-pheavy", *inputs).values()],
                         [0.6, 0.3])
        self.assertIn("did you mean 'heavy'", self.refusal("-pheavvy", *inputs))
        self.refusal("-pheavy", "--no-inline", *inputs)

    def test_an_operator_with_a_slash_in_an_arc(self):
        self.install_cxx()
        self.assertIsNone(self.flat("-k", "main/Vec::operator/(int)")["Vec::operator/(int)"].calls)
        self.assertEqual(list(parse_graph(self.run_program("-b", "-qVec::operator/").stdout)),
                         ["Vec::operator/(int)"])

    def test_no_match_is_an_error_with_near_names(self):
        self.install_drivers()
        for option in ("-p", "-P", "-q", "-Q", "-n", "-N", "-e", "-E", "-f", "-F", "-A", "-J", "-C",
                       "-Z", "-k/", "-qinit/"):
            self.assertRegex(self.refusal(option + "spi_opne"),
                             r"no function matches 'spi_opne'.*\n.*did you mean 'spi_open'\?")
        self.assertIn("'uart_open' or 'spi_open'", self.refusal("-p_open"))
        self.assertIn("did you mean 'init'", self.refusal("-pdrv.c:Init"))
        self.assertIn("/src/spi/drv.c", self.refusal("-pdvr.c"))
        self.assertIn("no code was compiled from that line", self.refusal("-pdrv.c:77"))
        self.assertIn("lists every function", self.refusal("-pnothing_like_it"))
        self.assertIn("CALLER/CALLEE", self.refusal("-k", "init"))
        self.refusal("-p0x9000")

    def test_a_file_needs_debug_information(self):
        Program().functions("main work").install(self)
        self.assertIn("-g", self.refusal("-pmain.c"))

    def test_a_selection_is_rescaled_and_its_share_is_stated(self):
        Program().functions("leaf work").sample("leaf", 100).sample("work", 300).install(self)
        run = self.run_program("-b", "-pleaf")
        self.assertEqual(harness.parse_flat(run.stdout)["leaf"].percent, 100.0)
        self.assertIn("25.0% of the run", run.stderr)

    def test_old_exclusions_take_exclusive_callees_along(self):
        program = Program().functions("main work only deeper shared")
        for caller, callee in [("main", "work"), ("work", "only"), ("only", "deeper"),
                               ("deeper", "only"), ("work", "shared"), ("main", "shared")]:
            program.call(caller, callee, 1)
        program.sample("main", 100).sample("deeper", 600).sample("shared", 200).install(self)

        def shares(*options):
            entries = parse_graph(self.run_program("-b", "-q", *options).stdout)
            return {name: entry.percent for name, entry in entries.items()}

        self.assertEqual(shares("-e", "work"), {"main": 100.0, "shared": 22.2})
        self.assertEqual(shares("-E", "work"), {"main": 100.0, "shared": 50.0})
        self.assertIn("deeper", shares("-Qwork"))
        self.assertIn("deeper", shares("-e", "work", "-f", "main", "-f", "deeper"))


if __name__ == "__main__":
    harness.main()
