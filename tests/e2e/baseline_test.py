"""--baseline and --fail-above."""
import json
import re

import harness
from export_support import CALLS, SAMPLES
from measured import TASKS, MeasuredTest

VERSION_1 = harness.TESTDATA / "exports" / "version1.json"


class BaselineTest(MeasuredTest):
    def save(self, *arguments):
        self.run_program("-o", "old.json", *arguments)

    def compare(self, *arguments, baseline="old.json", status=0):
        """The fields of each row, by name."""
        self.text = self.run_program(f"--baseline={baseline}", *arguments, status=status).stdout
        rows = re.findall(r"(?m)^ *((?:\d.* )?\d+ +\d+)  (\S.*)$", self.text)
        return {name: fields.split() for fields, name in rows}

    def section(self, title):
        """The figures and the verdict of each row of a later table."""
        table = self.text.split(f"\n{title}")[1].split("\n\n")[1]
        return {row[50:].strip(): row[:50].split() for row in table.splitlines()[1:]}

    def budget(self, before, after, percent, status):
        self.save(*self.profile(before))
        return self.compare(f"--fail-above={percent}", *self.profile(after), status=status)


class Changes(BaselineTest):
    def test_time_and_calls(self):
        self.save(*self.sample())
        samples = {**SAMPLES, "copy": 100, "render": 210, "fresh": 90, "mcount": 500}
        del samples["tiny"]
        calls = {**CALLS, ("main", "parse"): 7}
        del calls["main", "tiny"]
        self.assertEqual(list(self.compare(*self.profile(samples, calls)).items()), [
            ("<total>", ["9.50", "7.49", "-2.01", "-21.2%", "shrank", "54", "58"]),
            ("copy", ["4.00", "1.00", "-3.00", "-75.0%", "shrank", "40", "40"]),
            ("fresh", ["0.00", "0.90", "+0.90", "new", "grew", "0", "0"]),
            ("tiny", ["0.01", "0.00", "-0.01", "gone", "noise", "1", "0"]),
            ("parse", ["1.00", "1.00", "+0.00", "+0.0%", "same", "2", "7"]),
            ("render", ["2.00", "2.10", "+0.10", "+5.0%", "noise", "1", "1"])])

    def test_noise_is_one_line(self):
        self.save(*self.profile({"a": 100, "b": 200, "c": 300, "d": 50}))
        rows = self.compare(*self.profile({"a": 110, "b": 195, "c": 600, "d": 50}))
        self.assertEqual(list(rows), ["<total>", "c", "<noise in 2 functions>"])
        self.assertEqual(rows["<noise in 2 functions>"][:5],
                         ["3.00", "3.05", "+0.05", "+1.7%", "noise"])

    def test_long_names_are_short(self):
        name = "_ZN3hal4UartILi2EE5writeEPKcj"
        self.save(*self.profile({name: 100}))
        self.assertEqual(list(self.compare(*self.profile({name: 900}))),
                         ["<total>", "Uart<…>::write"])

    def test_a_run_does_not_differ_from_itself(self):
        for inputs in (self.awkward(), self.mixed_rates(), self.sample(name="unknown", rate=0),
                       self.sample(name="wide", width=48, rate=7)):
            self.save(*inputs)
            self.assertEqual(list(self.compare("--fail-above=0", *inputs)), ["<total>"])

    def test_clones_are_one_function(self):
        self.save(*self.profile({"emit.isra.0": 100, "_Z3runi": 50},
                                {("main", "emit.isra.0"): 9, ("main", "_Z3runi"): 4}))
        after = self.profile(
            {"emit.constprop.1": 60, "emit": 40, "_Z3runi": 10, "_Z3runi.part.0": 45},
            {("main", "emit"): 4, ("main", "emit.constprop.1"): 5, ("main", "_Z3runi"): 4,
             ("_Z3runi", "_Z3runi.part.0"): 3})
        for options in ((), ("--no-demangle",)):
            rows = self.compare(*options, *after)
            self.assertEqual(list(rows), ["<total>", "run(int)"])
            self.assertEqual(rows["run(int)"],
                             ["0.50", "0.55", "+0.05", "+10.0%", "noise", "4", "4"])

    def test_namesakes_are_matched_by_file(self):
        def build(**counts):
            elf, samples = harness.Elf(), {}
            for file, count in counts.items():
                elf.symbol(f"{file}.c", 0, kind="file", binding="local")
                samples[elf.function("init", binding="local")] = count
            return (self.write("a.elf", elf), self.write(
                "a.gmon", harness.gmon([harness.histogram(0x1000, elf.here, samples)])))

        self.save(*build(uart=100, timer=500))
        self.assertEqual(list(self.compare(*build(timer=500, uart=300))),
                         ["<total>", "init (uart.c)"])
        self.save(*build(uart=100))
        self.assertEqual(list(self.compare(*build(moved=100))), ["<total>"])

    def test_another_rate_compares_by_time(self):
        self.save(*self.profile({"a": 100, "b": 0}, rate=100))
        rows = self.compare("--fail-above=0", *self.profile({"a": 10000, "b": 150}, rate=10000))
        self.assertEqual(rows.keys(), {"<total>", "b"})
        self.assertEqual(rows["b"][:5], ["0.0000", "0.0150", "+0.0150", "new", "noise"])

    def test_another_unit_is_refused(self):
        self.save(*self.sample())
        self.assertRegex(self.refusal("--baseline=old.json", *self.sample(unit="bytes")),
                         "old.json.*seconds.*bytes")
        self.assertIn("--rate", self.refusal("--baseline=old.json", *self.sample(rate=0)))

    def test_without_samples_only_calls_compare_and_no_budget_passes(self):
        self.save(*self.sample())
        after = self.profile({}, {**CALLS, ("main", "tiny"): 5})
        self.assertEqual(self.compare(*after), {"<total>": ["54", "58"], "tiny": ["1", "5"]})
        self.assertIn("no samples", self.refusal("--baseline=old.json", "--fail-above=5", *after))

    def test_symspecs_apply_to_both_sides(self):
        self.save(*self.profile({"work": 500, "old_name": 500, "wait": 500}))
        after = self.profile({"work": 500, "new_name": 500, "wait": 5000})
        self.assertEqual(self.compare("-Pwait", *after)["<total>"][:2], ["10.00", "10.00"])
        self.assertTrue(self.text.startswith("Changes since"))
        self.assertEqual(self.compare("-pwork", *after)["<total>"][:2], ["5.00", "5.00"])
        self.save("-pwork", *after)
        self.assertEqual(list(self.compare("-pwork", *after)), ["<total>"])
        self.assertIn("symspecs", self.refusal("--baseline=old.json", *after))


class Budget(BaselineTest):
    def test_the_total(self):
        before = {f"f{number}": 100 for number in range(200)}
        after = dict.fromkeys(before, 110)
        self.assertEqual(self.budget(before, after, 9.9, 2)["<total>"][4], "OVER")
        self.assertIn("the total grew", self.text)
        self.budget(before, after, 10, 0)

    def test_a_function_that_matters(self):
        rows = self.budget({"a": 9000, "b": 1000}, {"a": 8500, "b": 1500}, 20, 2)
        self.assertEqual([row[4] for row in rows.values()], ["same", "shrank", "OVER"])
        self.budget({"a": 9000}, {"a": 8500, "new": 500}, 20, 2)

    def test_not_a_function_that_does_not(self):
        self.budget({"a": 60000, "b": 100}, {"a": 60000, "b": 500}, 20, 0)

    def test_not_noise_nor_an_improvement(self):
        self.budget({"a": 10}, {"a": 20}, 5, 0)
        self.budget({"a": 1000}, {"a": 100}, 5, 0)

    def test_the_new_export_is_written_all_the_same(self):
        self.save(*self.profile({"a": 1000}))
        self.compare("--fail-above=5", "-o", "new.json", *self.profile({"a": 2000}), status=2)
        self.assertEqual(json.loads((self.folder / "new.json").read_text())["total_samples"], 2000)


class Idle(BaselineTest):
    def test_more_idle_time_is_no_growth(self):
        for idle, options in (("prvIdleTask", []), ("wait", ["--idle=wait"])):
            self.save(*self.profile({"work": 900, idle: 100}, {("main", idle): 1}))
            after = self.profile({"work": 198, idle: 802}, {("main", idle): 8})
            rows = self.compare("--fail-above=5", *options, *after)
            self.assertEqual(list(rows), ["<total>", "work"])
            self.assertEqual(rows["<total>"][:5], ["9.00", "1.98", "-7.02", "-78.0%", "shrank"])

    def test_less_idle_time_hides_no_growth(self):
        self.save(*self.profile({"work": 500, "wait": 500}))
        rows = self.compare("--fail-above=5", "--idle=wait",
                            *self.profile({"work": 1000}, idle=["wait"]), status=2)
        self.assertEqual(rows["<total>"][:5], ["5.00", "10.00", "+5.00", "+100.0%", "OVER"])

    def test_a_function_counts_only_where_it_works(self):
        self.save(*self.stacks(TASKS))
        rows = self.compare("--fail-above=0", *self.stacks({**TASKS, "task IDLE;rest;copy": 1010}))
        self.assertEqual(list(rows), ["<total>"])
        self.assertIn("CPU load was 60.0%, and is 30.0%", self.text)

    def test_what_only_idles_now_did_so_in_a_baseline_that_does_not_say(self):
        calls = {("main", "work"): 1, ("main", "wait"): 1, ("wait", "poll"): 1}
        self.save(*self.profile({"work": 100, "poll": 900}, calls))
        rows = self.compare("--idle=wait", *self.profile({"work": 200, "poll": 800}, calls))
        self.assertEqual(rows["<total>"][:2], ["1.00", "2.00"])

    def test_idle_below_recursion_and_the_profiler_change_no_total(self):
        stacks = {"task a;f;f;work": 100, "task a;f;f;arch_cpu_idle": 10, "task b;g": 100,
                  "task b;g;mcount": 500}
        self.save(*self.stacks(stacks))
        self.compare(*self.stacks({**stacks, "task a;f;f;arch_cpu_idle": 90}))
        self.assertNotRegex(self.text, "Totals|Tasks")

    def test_work_that_leaves_the_idle_task_is_growth(self):
        self.save(*self.stacks({"task a;run": 500, "task IDLE;rest;copy": 500}))
        after = self.stacks({"task a;run": 500, "task a;run;copy": 500})
        self.assertEqual(self.compare("--fail-above=5", *after, status=2)["copy"][:2],
                         ["0.000", "0.500"])


class Stacks(BaselineTest):
    def test_tasks_and_totals_when_no_self_time_changes(self):
        self.save(*self.stacks(TASKS))
        moved = {**TASKS, "task logger;log_task;format;copy": 0,
                 "task sensor;sensor_task;scan;scan;copy": 240}
        self.assertEqual(list(self.compare("--fail-above=50", *self.stacks(moved), status=2)),
                         ["<total>"])
        self.assertEqual(self.section("Tasks and interrupts"), {
            "task logger": ["0.300", "0.120", "-0.180", "-60.0%", "shrank"],
            "task sensor": ["0.240", "0.420", "+0.180", "+75.0%", "OVER"]})
        self.assertEqual({name: row[3:] for name, row in self.section("Totals").items()}, {
            "format": ["-64.3%", "shrank"], "log_task": ["-60.0%", "shrank"],
            "scan": ["+100.0%", "OVER"], "sensor_task": ["+98.9%", "OVER"]})
        self.assertIn("1 context and 2 function totals grew", self.text)

    def test_a_new_caller_of_old_code_is_within_budget(self):
        self.save(*self.stacks({"main;main;work": 1000}))
        self.compare("--fail-above=1", *self.stacks({"main;main;wrap;work": 1000}))
        self.assertEqual(self.section("Totals")["wrap"][3:], ["new", "grew"])

    def test_a_part_counts_once_in_its_function_s_total(self):
        self.save(*self.stacks({"main;f;work": 1000}))
        self.compare("--fail-above=1", *self.stacks({"main;f;f.part.0;work": 1000}))

    def test_one_instruction_shows_in_a_trace(self):
        def trace(count):
            return self.stacks({"main;main": 10**12, "main;main;f": (count, 1)}, exact=True)

        self.save(*trace(100))
        self.assertEqual(list(self.compare("--fail-above=0", *trace(100))), ["<total>"])
        rows = self.compare("--fail-above=0", *trace(101), status=2)
        self.assertEqual(rows["f"][:5], ["100", "101", "+1", "+1.0%", "grew"])
        self.assertEqual(rows["<total>"][2:5], ["+1", "+0.0%", "OVER"])
        self.assertNotIn("noise", self.text)
        self.assertIn("another trace", self.refusal("--baseline=old.json", *self.stacks(TASKS)))

    def test_both_sides_have_one_task(self):
        inputs = self.stacks(TASKS)
        self.save("--task=logger", *inputs)
        self.assertEqual(self.compare("--task=logger", *inputs)["<total>"][:2], ["0.300", "0.300"])
        self.assertIn("the same --task", self.refusal("--baseline=old.json", *inputs))


class Image(BaselineTest):
    def test_flash_and_ram(self):
        self.save("--size", self.thumb())
        self.compare("--size", "--fail-above=0", self.thumb())
        self.compare("--size", "--fail-above=11", self.thumb(table=72), status=2)
        self.assertEqual(self.section("Flash, in"), {
            "<total>": ["80", "88", "+8", "+10.0%", "grew"],
            "table": ["64", "72", "+8", "+12.5%", "grew"]})
        self.assertEqual(self.section("RAM, in")["<total>"], ["64", "72", "+8", "+12.5%", "OVER"])
        self.assertIn("Over budget: RAM grew", self.text)
        self.assertIn("without --stack-usage",
                      self.refusal("--baseline=old.json", "-o", "new.json", "--stack-usage",
                                   self.thumb()))

    def test_interrupts_count_toward_a_stack(self):
        image = harness.TESTDATA / "traces" / "cortex-m3.elf"
        export = self.json("--stack-usage", image)
        entry = export["stack_roots"][0]
        entry["with_all_interrupts"]["bytes"] -= 4
        self.write("old.json", json.dumps(export))
        self.compare("--stack-usage", "--fail-above=0", image, status=2)
        self.assertEqual([(name.split(" (")[0], row[2]) for name, row in
                          self.section("Stack, in").items()],
                         [(f"{entry['name']} + interrupts", "+4")])

    def test_the_stack_and_its_bound(self):
        self.save("--stack-usage", self.thumb())
        self.compare("--stack-usage", "--fail-above=0", self.thumb())
        self.compare("--stack-usage", "--fail-above=49", self.thumb(frame=4), status=2)
        self.assertEqual(self.section("Stack, in"), {"main": ["16", "24", "+8", "+50.0%", "OVER"]})
        self.compare("--stack-usage=work", "--fail-above=99", self.thumb(frame=4), status=2)
        self.assertEqual(list(self.section("Stack, in")), ["work"])
        self.compare("--stack-usage", "--fail-above=50", self.thumb(pointer=True), status=2)
        self.assertEqual(list(self.section("Stack, in")), ["main (no longer bounded)"])


class SavedFiles(BaselineTest):
    def test_version_1_as_people_save_it(self):
        text = VERSION_1.read_text()
        export = json.loads(text)
        least = {key: export[key] for key in ("version", "rate", "total_samples")}
        least["functions"] = [{key: function[key] for key in ("name", "samples", "calls")}
                              for function in export["functions"] if not function["profiler"]]
        after = self.profile({**SAMPLES, "copy": 800}, CALLS)
        for variant in (text, "\ufeff" + text.replace("\n", "\r\n"), json.dumps(least),
                        json.dumps(export, indent="\t", sort_keys=True),
                        json.dumps({"later": [{}], **export, "arcs": [{"caller": ']\\"[\\'}]},
                                   separators=(",", ":"))):
            self.write("old.json", variant)
            self.assertEqual(self.compare(*after), {
                "<total>": ["9.50", "13.50", "+4.00", "+42.1%", "grew", "54", "54"],
                "copy": ["4.00", "8.00", "+4.00", "+100.0%", "grew", "40", "40"]})

    def test_today_s_export_has_all_that_version_1_had(self):
        old, new = json.loads(VERSION_1.read_text()), self.json(*self.sample())
        self.assertLessEqual(old.keys(), new.keys())
        for records in ("functions", "arcs"):
            for before, after in zip(old[records], new[records]):
                self.assertLessEqual(before.items(), after.items())

    def test_every_truncation_is_refused(self):
        text, inputs = VERSION_1.read_text().rstrip(), self.sample()
        for size in (*range(1, len(text), 97), len(text) - 1):
            self.write("old.json", text[:size])
            self.assertRegex(self.refusal("--baseline=old.json", *inputs),
                             r"old.json:\d+: the file is cut short")

    def test_other_faults_name_their_cause(self):
        text, inputs = VERSION_1.read_text(), self.sample()
        for content, cause in (
                ("", "empty"), ("Flat profile:\n", "not JSON"), (text.encode("utf-16"), "UTF-16"),
                (text + text, "more text"), ('{"name": "package"}', '"version"'),
                ('{"version": 2, "functions": {}}', "version 2"),
                (text.replace('"rate": 100.0', '"rate": 0'), '"rate"'),
                (text.replace('"rate": 100.0', '"rate": null'), "in samples"),
                (text.replace('"samples": 400', '"samples": -400'), r":\d+: .*samples"),
                (text.replace('"samples": 400', '"samples": 4OO'), r":\d+: "),
                ('{"a": ' + "[" * 100000 + "]", "depth")):
            with self.subTest(cause):
                self.write("old.json", content)
                self.assertRegex(self.refusal("--baseline=old.json", *inputs), f"old.json.*{cause}")
        self.assertIn("none.json", self.refusal("--baseline=none.json", *inputs))

    def test_an_edited_baseline_is_used_and_noted(self):
        inputs = self.sample()
        self.assertEqual(self.run_program(f"--baseline={VERSION_1}", *inputs).stderr, "")
        self.write("old.json", VERSION_1.read_text().replace('"samples": 400', '"samples": 100'))
        run = self.run_program("--baseline=old.json", "--fail-above=50", *inputs, status=2)
        self.assertIn("700 samples, not the 1000", run.stderr)

    def test_names_from_the_file_stay_text(self):
        self.write("old.json", VERSION_1.read_text().replace('"tiny"', r'"a\n\u001b[31m"'))
        self.assertIn("a\\x0a\\x1b[31m", self.compare(*self.sample()))


if __name__ == "__main__":
    harness.main()
