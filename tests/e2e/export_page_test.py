"""Uses the HTML export in headless Chromium, with real clicks and keys."""
import atexit
import functools
import itertools
import os
import shutil
import tempfile

import harness
from browser import Browser
from export_support import AWKWARD_NAMES, AWKWARD_PATH, CALLS, SAMPLES
from measured import INLINED, TASKS, MeasuredTest
from programs import Program

ROWS = [name for name in SAMPLES if name != "mcount"]
page_numbers = itertools.count()


@functools.cache
def shared_browser(program):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    browser = Browser(program, folder)
    atexit.register(browser.close)
    return browser


class PageTest(MeasuredTest):
    def setUp(self):
        super().setUp()
        self.browser = shared_browser(self.need("chromium"))
        self.browser.resize(1280, 800)

    def open(self, *arguments, fragment=""):
        page = self.folder / f"page{next(page_numbers)}.html"
        self.run_program("-o", page, *arguments)
        self.url = page.as_uri()
        self.browser.open(self.url + fragment)

    def reopen(self, address=None):
        """As in a new tab."""
        address = address or self.browser.evaluate("location.href")
        self.tearDown()
        self.browser.open("about:blank")
        self.browser.open(address)

    def tearDown(self):
        """No test may cause a message on the console, a dialog or a request."""
        self.browser.settle()
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                                           "Log.entryAdded", "Page.javascriptDialogOpening"), [])
        urls = {event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")}
        self.assertEqual(urls - {"data:,"}, {self.url})

    def names(self):
        return self.browser.texts("#rows a")

    def selected(self):
        return self.browser.texts("#selected")[0]

    def width(self, frame):
        """In percent of the icicle's."""
        return round(100 * self.browser.box(".frame", frame)["width"] /
                     self.browser.box("#icicle", "")["width"])

    def assert_whole(self, selector):
        self.assertEqual(self.browser.evaluate(
            f"""[...document.querySelectorAll("{selector}")].filter(e => e.scrollWidth >
            e.clientWidth || e.getBoundingClientRect().right > innerWidth).length"""), 0)

    def steps(self):
        """200 functions, whose calls rise as their time falls. Each tenth is no step."""
        names = [f"step{n:03}" if n % 10 else f"other{n:03}" for n in range(200)]
        return self.profile({name: 1000 - n for n, name in enumerate(names)},
                            {("main", name): n + 1 for n, name in enumerate(names)})


class Basics(PageTest):
    def test_summary_and_table(self):
        self.open(*self.sample())
        self.assertEqual(self.browser.texts("#summary li")[:3],
                         ["10.0 s in all", "1,000 samples", "10.0 ms per sample"])
        self.assertEqual(list(zip(self.names(), self.browser.texts("#rows .share"))),
                         [(name, f"{SAMPLES[name] / 9.5:.1f}%") for name in ROWS])
        self.assertEqual(self.browser.texts("#rows tr:first-child td"),
                         ["copy", "42.1%", "42.1%", "4.00 s", "± 200 ms", "40", "100 ms", "16"])
        self.assertEqual(self.browser.in_sight("#flame .tag"), ["estimate"])
        self.assertEqual(self.browser.texts("#omissions"),
                         ["Left out: the profiler's own routines (500 ms)."])

    def test_sort(self):
        self.open(*self.sample())
        self.browser.click("th button", "Total")
        self.assertEqual(self.names()[:4], ["main", "parse", "copy", "render"])
        self.browser.click("th button", "Function")
        self.assertEqual(self.names(), sorted(ROWS))
        self.browser.click("th button", "Function")
        self.assertEqual(self.names(), sorted(ROWS, reverse=True))

    def test_search_by_keyboard(self):
        self.open(*self.sample())
        self.browser.press("/", *"EN")
        self.assertEqual(self.names(), ["render", "even"])
        self.assertEqual(self.browser.texts("#matches"), ["2 of 8, with 25.3% self"])
        self.assertEqual(self.browser.texts(".frame:not(.faded) span"), ["render", "even"])
        self.browser.press("Enter", "ArrowDown")
        self.assertEqual(self.selected(), "even")
        self.browser.press("Escape")
        self.assertEqual(self.names(), ROWS)

    def test_zoom(self):
        self.open(*self.sample())
        self.assertEqual([self.width(name) for name in ("main", "parse", "copy")], [96, 53, 32])
        self.browser.click(".frame", "parse")
        self.assertEqual([self.width(name) for name in ("main", "parse", "copy")], [100, 100, 60])
        self.assertNotIn("render", self.browser.texts(".frame span"))
        self.browser.press("ArrowDown", "ArrowRight", "Enter")
        self.assertEqual(self.width("odd"), 60)
        self.browser.click("#unzoom")
        self.assertEqual(self.width("parse"), 53)

    def test_select_follow_links_and_go_back(self):
        self.open(*self.sample())
        self.assertEqual(self.browser.texts("#callers tr"), ["31.6%30×parse", "10.5%10×render"])
        self.browser.click("#callers a", "parse")
        self.assertEqual(self.browser.texts("#callees a"), ["copy", "even"])
        self.assertEqual(self.browser.texts("#rows .selected a"), ["parse"])
        self.browser.click("#rows a", "odd")
        self.assertEqual(self.selected(), "odd")
        self.browser.back()
        self.assertEqual(self.selected(), "parse")

    def test_a_link_restores_the_view_and_a_stale_one_is_harmless(self):
        self.open(*self.sample(), fragment="#function=1&search=e&sort=name")
        self.assertEqual((self.selected(), self.names()), ("render", ["even", "parse", "render"]))
        self.open(*self.sample(), fragment="#function=99&zoom=length&sort=%")
        self.assertEqual((self.selected(), self.names()), ("copy", ROWS))

    def test_hot_lines(self):
        self.open(*self.with_lines())
        self.assertEqual(sorted(self.browser.texts("#lines tr")), [
            "11.1%88", "33.3%7if (a <b) sum++; // </script>", "55.6%helper.h:2"])
        self.browser.click("#rows a", "odd")
        self.assertIn(f"{AWKWARD_PATH}:5", self.browser.texts("#facts")[0])

    def test_hot_instructions(self):
        elf = harness.Elf(harness.EM_NIOS2)
        elf.function("spin", bytes.fromhex("44008010" "3a2800f8"))
        profile = harness.gmon([harness.histogram(0x1000, 0x1008, {0x1000: 3, 0x1004: 1})])
        self.open(self.write("a.elf", elf), self.write("a.gmon", profile))
        self.assertEqual([" ".join(text.split()) for text in self.browser.texts("#bins td")],
                         ["75.0%", "0x1000", "addi r2,r2,1", "25.0%", "0x1004", "ret"])

    def test_each_instruction_has_its_own_address(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        elf.function("spin", bytes.fromhex("48b80102030405060708" "90" "c3"))
        profile = harness.gmon([harness.histogram(0x1000, 0x100c, {0x1004: 3, 0x1008: 1})], bits=64)
        self.open(self.write("a.elf", elf), self.write("a.gmon", profile))
        self.assertEqual([text.split()[0] for text in self.browser.texts("#bins tr")],
                         ["75.0%0x1000movabs", "25.0%0x100anop", "0x100bret"])

    def test_names_stay_text(self):
        self.open(*self.awkward())
        self.assertEqual(self.names(), [*AWKWARD_NAMES.values(), "main"])
        self.assertCountEqual(self.browser.texts(".frame span"),
                              ["all", "main", *AWKWARD_NAMES.values()])
        for name in self.names():
            self.assertEqual(self.selected(), name)
            self.browser.press("j")
        self.assertEqual(self.browser.texts("#title"), ['"<b>\\x0a\\x1b\\xff.elf'])

    def test_units_notices_and_symspecs(self):
        self.open("-Pcopy", *self.sample(rate=0))
        self.assertEqual(self.browser.texts("#rows .self")[0], "200 samples")
        self.assertRegex(" ".join(self.browser.texts("#notices li")), "rate")
        self.assertIn("450 samples", self.browser.texts("#omissions")[0])
        self.open(*self.sample(rate=1, unit="bytes"))
        self.assertEqual(self.browser.texts("#rows .self")[0], "400 bytes")

    def test_profiles_without_samples(self):
        self.open(*self.profile({}, CALLS))
        self.assertEqual(self.names()[0], "copy")
        self.assertNotIn("NaN", self.browser.evaluate("document.body.innerText"))
        self.open(*self.profile({"main": 0}))
        self.browser.press("j", "Enter")
        self.assertEqual(self.names(), [])

    def test_light_and_dark(self):
        def is_dark():
            colour = self.browser.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(colour[4:].split(",")[0]) < 128

        self.addCleanup(self.browser.prefer, "light")
        self.browser.prefer("dark")
        self.open(*self.sample())
        self.assertTrue(is_dark())
        self.browser.click("#theme")
        self.assertFalse(is_dark())

    def test_a_large_profile_is_all_within_reach(self):
        names = [f"f{number}" for number in range(65000)]
        names[-1] += "é" * 200
        self.open(*self.profile(dict.fromkeys(names, 1), {("main", name): 1 for name in names}))
        self.assertLess(len(self.names()), 200)
        self.assertRegex(self.browser.texts("#omissions")[0], "hot spots beyond")
        self.assertIn("<other paths>", self.browser.texts("#legend")[0])
        self.browser.evaluate("document.getElementById('table-view').scrollTop = 24 * 30000")
        self.browser.settle()
        self.browser.click("#rows a", "f30003")
        self.assertEqual(self.selected(), "f30003")
        self.browser.press("End")
        self.assertEqual(self.browser.texts("#callees .more"), ["64,992 more"])
        self.browser.press("/", *"f64999")
        self.assertEqual(self.names(), ["f64999" + "é" * 147 + "…"])


class Stacks(PageTest):
    def test_contexts_and_idle(self):
        self.open(*self.stacks(TASKS))
        self.assertIn("60.0% CPU load", self.browser.texts("#summary li"))
        self.assertEqual(self.browser.in_sight("#contexts a"), [
            "task logger 30.0%", "task sensor 24.0%", "interrupt SysTick 6.0%", "idle IDLE 40.0%"])
        self.assertNotRegex(self.browser.evaluate("document.body.innerText"), r"(?i)estimat|est\.")
        self.assertEqual(self.browser.texts("#rows tr:first-child td")[:4],
                         ["copy", "40.0%", "25.0%", "25.0%"])
        self.assertEqual(self.browser.texts(".frame.idle span"), ["[task IDLE]", "rest"])
        self.browser.click("#contexts a", "task sensor")
        self.assertEqual([self.width(name) for name in ("[task sensor]", "copy")], [100, 25])

    def test_choosing_a_task_narrows_the_table(self):
        def rows():
            return list(zip(self.names(), self.browser.texts("#rows .share"),
                            self.browser.texts("#rows .total")))
        self.open(*self.stacks(TASKS))
        whole = rows()
        self.browser.click("#contexts a", "task sensor")
        self.reopen()
        self.assertEqual(self.browser.texts("#functions-title"), ["Functions in task sensor"])
        self.assertEqual([row for row in rows() if row[0] != "<incomplete>"], [
            ("scan", "12.0%", "18.0%"), ("copy", "6.0%", "6.0%"), ("crc", "5.8%", "5.8%"),
            ("tiny", "0.2%", "0.2%"), ("sensor_task", "", "18.2%")])
        self.browser.click("#unzoom")
        self.assertEqual(rows(), whole)
        self.open(*self.stacks_of(INLINED, {
            ("task a", 0x1010): 20, ("task a", 0x1020): 30, ("task b", 0x1020): 50}, "b"))
        self.browser.click("#contexts a", "task a")
        self.assertEqual(rows(), [("main", "50.0%", "50.0%")])
        self.browser.click("#apart")
        self.assertEqual(rows(), [("light", "30.0%", "30.0%"), ("heavy", "20.0%", "50.0%"),
                                  ("main", "", "50.0%")])

    def test_idle_within_a_context_stands_apart(self):
        self.open("--idle=parse", *self.sample())
        self.assertEqual(self.browser.texts("#contexts a"), ["main 47.4%", "idle 52.6%"])

    def test_bottom_up(self):
        self.open(*self.stacks(TASKS))
        self.browser.click("#bottom-up")
        self.assertEqual([self.width(name) for name in ("copy", "format")], [25, 10])
        self.browser.click(".frame", "copy")
        self.reopen()
        self.assertEqual([self.width(name) for name in ("format", "[task l", "scan", "rest")],
                         [72, 72, 24, 4])

    def test_inlined_functions(self):
        self.open("-I", harness.TESTDATA / "reports", *self.inlined())
        self.assertEqual(self.browser.texts(".frame.inlined span"), ["heavy", "light"])
        self.assertEqual(list(zip(self.names(), self.browser.texts("#rows .share"))),
                         [("main", "60.0%"), ("leaf", "40.0%")])
        self.assertEqual(self.browser.texts("#lines tr")[0], "50.0%10CODE;in light")
        self.browser.click(".frame", "heavy")
        self.assertEqual((self.selected(), self.browser.texts("#callers tr"),
                          self.browser.texts("#callees tr")),
                         ("heavy", ["90.0%main"], ["40.0%leaf", "30.0%light"]))
        self.browser.click("#apart")
        self.assertEqual(list(zip(self.names(), self.browser.texts("#rows .share"))), [
            ("leaf", "40.0%"), ("light", "30.0%"), ("heavy", "20.0%"), ("main", "10.0%")])

    def test_time_that_cannot_be_attributed(self):
        for inputs, name, share in ((self.stacks(TASKS), "<incomplete>", "5.8%"),
                                    (self.sample(name="b"), "<unknown>", "4.2%")):
            self.open(*inputs)
            self.assertEqual(self.browser.texts(".frame.unattributed span"), [name])
            self.assertIn(f"{share} {name}: ", self.browser.in_sight("#legend li")[0])


class Image(PageTest):
    def test_size_and_stack(self):
        self.open("--size", "--stack-usage", self.thumb(pointer=True))
        self.assertEqual(self.browser.texts("#rows tr")[:2], ["main8≥ 16", "work8≥ 8"])
        self.assertEqual(self.browser.texts("#path tr"), ["≥ 16main", "≥ 8work"])
        self.browser.click("#panels a", "Size")
        self.assertEqual(self.browser.texts("#details dd"), ["80bytes", "64bytes"])
        self.assertEqual(self.browser.texts("#symbols tr"), ["6464table", "8–main", "8–work"])
        self.browser.click("#panels a", "Stack")
        self.assertEqual(self.browser.texts("#roots tr"), ["≥ 16mainentry"])
        self.assertEqual(self.browser.texts("#gaps tr"), ["0x100aworkcall through a pointer"])
        self.browser.click("#gaps a")
        self.assertEqual(self.selected(), "work")


class Navigation(PageTest):
    def view(self):
        return self.browser.in_sight("#rows a"), self.browser.in_sight("#rows .selected a")

    def test_the_address_gives_the_same_rows(self):
        self.open(*self.steps())
        self.browser.click("th button", "Calls")
        self.reopen()
        self.assertEqual((self.view()[0][0], self.view()[1]), ("step199", ["step199"]))
        self.browser.press("/", *"step")
        views = [self.view()]
        for frame in ("step042", "main"):
            self.browser.click(f".frame[title$={frame}]")
            views.append(self.view())
            self.assertEqual(views[-1][1], [frame])
        address = self.browser.evaluate("location.href")
        for view in reversed(views[:-1]):
            self.browser.back()
            self.assertEqual(self.view(), view)
        self.reopen(address)
        self.assertEqual(self.view(), views[-1])

    def test_a_zoomed_link_has_the_whole_height(self):
        self.open(*self.sample())
        height, frames = self.browser.box("#icicle-view")["height"], self.browser.in_sight(".frame")
        self.browser.click(".frame", "<unknown>")
        self.reopen()
        self.browser.click("#unzoom")
        self.assertEqual((height, frames), (self.browser.box("#icicle-view")["height"],
                                            self.browser.in_sight(".frame")))
        self.assertEqual(height, 5 * 18)

    def test_back_undoes_each_step(self):
        self.open(*self.sample())
        views = []
        for step in (lambda: self.browser.press("/", *"e ", "Enter"),
                     lambda: self.browser.click("th button", "Total"),
                     lambda: self.browser.press("j"), lambda: self.browser.press("j"),
                     lambda: self.browser.press("Escape")):
            views.append(self.view())
            step()
            self.assertNotEqual(self.view(), views[-1])
        for view in reversed(views):
            self.browser.back()
            self.assertEqual(self.view(), view)

    def test_one_key_for_each_caller(self):
        names = ["main", *(f"f{n}" for n in range(6))]
        self.open(*self.profile({"f5": 9}, dict.fromkeys(zip(names, names[1:]), 1)))
        self.browser.evaluate("document.getElementById('table-view').focus()")
        self.browser.press("u")
        self.browser.evaluate("document.querySelector('#callers a').focus()")
        self.browser.press(*5 * ["Enter"])
        self.assertEqual(self.selected(), "main")
        self.browser.press("d", "d")
        self.assertEqual(self.selected(), "f1")

    def test_links_and_reloading_keep_everything(self):
        self.open(*self.steps(), fragment="#search=main&sort=name")
        self.browser.click("#theme")
        self.browser.click("#callees .more")
        self.reopen()
        self.assertEqual(len(self.browser.texts("#callees tr")), 200)
        self.browser.press("Enter")
        self.reopen(self.browser.evaluate(self.browser.find("#callees a", "step007") + ".href"))
        self.assertEqual((self.selected(), self.names()), ("step007", ["step007", "main"]))
        self.assertEqual(self.browser.texts(".frame.ancestor span"), ["all"])
        self.assertEqual(self.browser.evaluate("document.documentElement.dataset.theme"), "dark")

    def test_every_narrow_frame_can_be_reached(self):
        names = [f"f{number}" for number in range(5000)]
        self.open(*self.profile(dict.fromkeys(names, 1), {("main", name): 1 for name in names}))
        for _ in range(2):
            self.browser.click(".bundle:last-of-type")
        self.reopen()
        self.browser.click(".frame[title$=f4999]")
        self.assertEqual((self.selected(), self.width("f4999")), ("f4999", 100))

    def test_a_phone(self):
        long = "sensor_fusion_update_orientation_estimate"
        self.browser.resize(360, 640)
        self.open(*self.profile({"copy": 5, long: 1},
                                {(long, "copy"): 123456789, ("main", long): 1}))
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
        self.browser.click("#rows a", "main")
        self.assertEqual(self.browser.in_sight("#selected"), ["main"])
        self.browser.click("#rows a", "copy")
        self.assertGreater(self.browser.box("#callers a")["width"], 100)
        self.assert_whole("#callers td")
        self.browser.evaluate("document.getElementById('table-view').scrollLeft = 999")
        cells = self.browser.in_sight("#rows .selected td")
        self.assertEqual((cells[0], cells[-1]), ("copy", "16"))


class Explanations(PageTest):
    def notes(self):
        return " ".join(self.browser.texts("#details p"))

    def program(self, **options):
        program = Program(str(self.folder / "build")).function("spin", "a.c", [1, 2])
        program.sample("spin", 9).sample(("spin", 1), 1).install(self, **options)

    def test_no_lines(self):
        self.open(*self.sample())
        self.assertIn("-g", self.notes())

    def test_missing_newer_and_changed_source(self):
        self.program()
        self.open()
        self.assertRegex(self.notes(), "a.c was not found.*-I")
        os.utime(self.folder / "a.out", (1e9, 1e9))
        self.write("build/a.c", "one();\ntwo();\n")
        self.open()
        self.assertIn("a.c is newer", self.notes())
        self.write("build/a.c", "/* one\n two */\n")
        self.open()
        self.assertIn("a.c has changed", self.notes())
        self.assertEqual(self.browser.texts("#lines .code"), ["", ""])

    def test_a_long_line_is_whole_and_split_bins_are_marked(self):
        line = "total = " + " + ".join(f"term{n}" for n in range(60)) + ";"
        self.write("build/a.c", f"{line}\n;\n")
        self.program(width=32)
        self.open()
        self.assertEqual(self.browser.texts("#lines tr"), [f"*50.0%1{line}", "*50.0%2;"])
        self.assert_whole("#lines td")
        self.assertIn("split by size", self.notes())

    def test_search_finds_only_what_it_can_show(self):
        Program("/home/build").function("_ZN3hal3Spi4sendEi", "spi.cc").function(
            "main", "app.c").sample("_ZN3hal3Spi4sendEi", 2).sample("main", 1).install(self)
        for query, rows in (("build", []), ("app.c", ["mainapp.c"]), ("spi", ["Spi::sendspi.cc"]),
                            ("hal::", ["Spi::sendhal::Spi::send(int)"])):
            self.open(fragment=f"#search={query}")
            self.assertEqual(self.browser.texts("#rows .name"), rows)


if __name__ == "__main__":
    harness.main()
