"""Uses the HTML export in headless Chromium, with real clicks and keys."""
import atexit
import functools
import itertools
import shutil
import tempfile

import harness
from browser import Browser
from export_support import AWKWARD_NAMES, AWKWARD_PATH, CALLS, SAMPLES, ExportTest

page_numbers = itertools.count()


@functools.cache
def shared_browser(program):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    browser = Browser(program, folder)
    atexit.register(browser.close)
    return browser


class Page(ExportTest):
    def setUp(self):
        super().setUp()
        self.browser = shared_browser(self.need("chromium"))

    def open(self, *arguments, fragment=""):
        page = self.folder / f"page{next(page_numbers)}.html"
        self.run_program("-o", page, *arguments)
        self.url = page.as_uri()
        self.browser.open(self.url + fragment)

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

    def test_summary_and_table(self):
        self.open(*self.sample())
        self.assertEqual(self.browser.texts("#summary li")[:3],
                         ["10.0 s in all", "1,000 samples", "10.0 ms per sample"])
        self.assertEqual(list(zip(self.names(), self.browser.texts("#rows .share"))),
                         [(name, f"{count / 10:.1f}%") for name, count in SAMPLES.items()])
        self.assertEqual(self.browser.texts("#rows tr:first-child td"),
                         ["copy", "40.0%", "4.00 s", "± 200 ms", "40.0%", "40", "100 ms"])
        self.assertEqual(self.browser.texts("#flame .tag"), ["estimate"])
        self.assertEqual(self.browser.texts("#omissions"), [""])

    def test_sort(self):
        self.open(*self.sample())
        self.browser.click("th button", "Total")
        self.assertEqual(self.names()[:4], ["main", "parse", "copy", "render"])
        self.browser.click("th button", "Function")
        self.assertEqual(self.names(), sorted(SAMPLES))
        self.browser.click("th button", "Function")
        self.assertEqual(self.names(), sorted(SAMPLES, reverse=True))

    def test_search_by_keyboard(self):
        self.open(*self.sample())
        self.browser.press("/", *"EN")
        self.assertEqual(self.names(), ["render", "even"])
        self.assertEqual(self.browser.texts("#matches"), ["2 of 9, with 24.0% self"])
        self.assertEqual(self.browser.texts(".frame:not(.faded) span"), ["render", "even"])
        self.browser.press("Enter", "ArrowDown")
        self.assertEqual(self.selected(), "even")
        self.browser.press("Escape")
        self.assertEqual(self.names(), list(SAMPLES))

    def test_zoom(self):
        self.open(*self.sample())
        self.assertEqual([self.width(name) for name in ("main", "parse", "copy")], [91, 50, 30])
        self.browser.click(".frame", "parse")
        self.assertEqual([self.width(name) for name in ("main", "parse", "copy")], [100, 100, 60])
        self.assertNotIn("render", self.browser.texts(".frame span"))
        self.browser.press("ArrowDown", "ArrowRight", "Enter")
        self.assertEqual(self.width("odd"), 60)
        self.browser.click("#unzoom")
        self.assertEqual(self.width("parse"), 50)

    def test_select_follow_links_and_go_back(self):
        self.open(*self.sample())
        self.assertEqual(self.browser.texts("#callers tr"), ["30.0%30×parse", "10.0%10×render"])
        self.browser.click("#callers a", "parse")
        self.assertEqual(self.browser.texts("#callees a"), ["copy", "even"])
        self.assertEqual(self.browser.texts("#rows .selected a"), ["parse"])
        self.browser.click("#rows a", "odd")
        self.assertEqual(self.selected(), "odd")
        self.browser.evaluate("new Promise(done => { onpopstate = () => done(); history.back(); })")
        self.assertEqual(self.selected(), "parse")

    def test_a_link_restores_the_view_and_a_stale_one_is_harmless(self):
        self.open(*self.sample(), fragment="#function=1&search=e&sort=name")
        self.assertEqual((self.selected(), self.names()), ("render", ["even", "parse", "render"]))
        self.open(*self.sample(), fragment="#function=99&zoom=length&sort=%")
        self.assertEqual((self.selected(), self.names()), ("copy", list(SAMPLES)))

    def test_hot_lines(self):
        self.open(*self.with_lines())
        self.assertEqual(sorted(self.browser.texts("#lines tr")), [
            "11.1%88", "33.3%7if (a <b) sum++; // </script>", "55.6%helper.h:2"])
        self.browser.click("#rows a", "odd")
        self.assertIn(f"{AWKWARD_PATH}:5", self.browser.texts("#details > p")[0])

    def test_hot_instructions(self):
        elf = harness.Elf(harness.EM_NIOS2)
        elf.function("spin", bytes.fromhex("44008010" "3a2800f8"))
        profile = harness.gmon([harness.histogram(0x1000, 0x1008, {0x1000: 3, 0x1004: 1})])
        self.open(self.write("a.elf", elf), self.write("a.gmon", profile))
        self.assertEqual([" ".join(text.split()) for text in self.browser.texts("#bins td")],
                         ["75.0%", "0x1000", "addi r2,r2,1", "25.0%", "0x1004", "ret"])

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
        self.assertIn("40.0%", self.browser.texts("#omissions")[0])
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
        self.assertRegex(self.browser.texts("#omissions")[0], "full stacks.*hot spots beyond")
        self.browser.evaluate("document.getElementById('table-view').scrollTop = 24 * 30000")
        self.browser.settle()
        self.browser.click("#rows a", "f30003")
        self.assertEqual(self.selected(), "f30003")
        self.browser.press("End")
        self.assertEqual(self.browser.texts("#callees .more"), ["64,992 more"])
        self.browser.press("/", *"f64999")
        self.assertEqual(self.names(), ["f64999" + "é" * 147 + "…"])


if __name__ == "__main__":
    harness.main()
