"""-r where GNU gprof loses functions, and -R."""
import harness
from programs import Program

OBJECTS = """main.o:00000000 T main
main.o:         U parse
data.o:00000000 D table
cold.o:00000000 t init
cold.o:00000020 T setup
parse.o:00000000 T parse
nm: empty.o: no symbols
libio.a:
libio.a:get.o:00000000 t init
libio.a:get.o:00000020 00000020 T get
"""


class LinkOrderTest(harness.TestCase):
    def test_every_function_is_listed_once_with_the_hub_first(self):
        names = [f"f{i}" for i in range(200)]
        program = Program().functions(" ".join(["main", *names, "hub", "unused"]))
        for caller, callee in zip(["main"] + names, names):
            program.call(caller, callee, 1).call(callee, "hub", 50)
        program.call("f7", "f150", 1000).call(0xFFFFFFE0, "f3", 9).install(self)
        order = self.run_program("-r").stdout.split()
        self.assertCountEqual(order, ["main", *names, "hub", "unused"])
        self.assertEqual((order[0], order[-2:]), ("hub", ["main", "unused"]))
        self.assertEqual(order.index("f150"), order.index("f7") + 1)

    def install_objects(self):
        program = Program().function("main")
        program.function("init", binding="local").functions("setup parse")
        program.function("init", binding="local").function("get")
        program.call("main", "setup", 1).call("main", "parse", 50).call("parse", "init", 900)
        program.install(self)

    def test_objects_that_call_each_other_are_neighbours(self):
        self.install_objects()
        for text in (OBJECTS, "\ufeff\n" + OBJECTS.replace("\n", " \r\n")):
            self.write("objects", text)
            self.assertEqual(self.run_program("-R", "objects").stdout.split(),
                             ["parse.o", "libio.a", "main.o", "cold.o", "data.o"])

    def test_a_wrong_listing_is_refused(self):
        self.install_objects()
        self.write("objects", OBJECTS + "00000000 T plain\n")
        self.assertRegex(self.refusal("-R", "objects"), "objects:11: .*\n.*--print-file-name")
        self.write("objects", "other.o:00000000 T stranger\n")
        self.assertIn("no function of a.out", self.refusal("-R", "objects"))
        self.assertIn("missing", self.refusal("-R", "missing"))


if __name__ == "__main__":
    harness.main()
