"""Tracing, checking, shuffling and stalls, on the programs in this folder."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import HEDDLE, Case, heddle

BUILT = Path(sys.argv.pop(1))
DECLARATIONS, RUNS, RACES = (BUILT / name for name in ("declarations", "runs", "races"))
BY_GCC, BY_CLANG = BUILT / "openmp", BUILT / "openmp_by_clang"


def line_of(file, mark):
    lines = (Path(__file__).parent / file).read_text().splitlines()
    return 1 + next(n for n, line in enumerate(lines) if line.endswith(f"// at: {mark}"))


def place(file, mark):
    return f"{file}:{line_of(file, mark)})"


class Check(Case):
    def assert_found(self, program, specimen, *phrases, option="--check"):
        result = heddle("run", option, program, specimen)
        self.assertEqual(result.returncode, 3, result.stderr)
        self.assertRegex(result.stderr, r"(?s)check failed.*" + ".*".join(map(re.escape, phrases)))

    def assert_passes(self, program, specimen, output):
        result = heddle("run", "--check", program, specimen)
        self.assertEqual((result.returncode, result.stdout), (0, output), result.stderr)
        self.assertIn("check passed", result.stderr)
        return result.stderr

    def test_a_write_to_in_data(self):
        for specimen, element in (
            ("write_to_in", "element [17] of argument 2"),
            ("write_to_tile", "element (2, 3) of argument 1"),
        ):
            line = place("declarations.cpp", specimen)
            self.assert_found(
                DECLARATIONS, specimen, line, f"writes {element}, which it declares in"
            )
        self.assert_found(DECLARATIONS, "write_in_child", '"parent?"', "entry [2] of argument 1")

    def test_a_dependence_on_the_old_value_of_out_data(self):
        line = place("declarations.cpp", "with_out")
        depends = "depends on the old value of argument 1"
        for specimen in (
            "add_to_out",
            "add_to_whole_number",
            "maximum_with_out",
            "multiply_out_by_zero",
        ):
            self.assert_found(DECLARATIONS, specimen, specimen, line, depends, "element [0]")
        self.assert_found(DECLARATIONS, "index_by_out", depends, "crashes")
        self.assert_found(DECLARATIONS, "leave_part_of_out", "keeps the old value of element [63]")
        self.assert_found(DECLARATIONS, "leave_field_of_out", "value of a part of element [0]")
        self.assert_found(DECLARATIONS, "leave_end_of_array", "keeps the old value of element [9]")
        self.assert_found(DECLARATIONS, "pass_out_on", "of argument 2", "result in argument 1")

    def test_a_write_to_a_siblings_data(self):
        writer, victim = (place("declarations.cpp", mark) for mark in ("overrun", "neighbour"))
        self.assert_found(
            DECLARATIONS, "write_to_siblings", writer, "element [0] of argument 1", victim
        )

    def test_the_writer_is_found_among_much_data(self):
        self.assert_found(DECLARATIONS, "write_late", '"block 4000"', "element [5]", '"block 0"')
        self.assert_found(DECLARATIONS, "write_late_between_calls", "element [5]", '"block 0"')

    def test_a_long_scope_remembers_its_early_tasks(self):
        self.assert_found(DECLARATIONS, "write_long_after", '"last"', '"first"')

    def test_a_script_cannot_hide_the_outcome(self):
        result = heddle("run", "--check", "sh", "-c", '"$0" write_to_in | cat', DECLARATIONS)
        self.assertEqual(result.returncode, 3, result.stderr)
        self.assertIn("nothing was checked", heddle("run", "--check", "true").stderr)

    def test_honest_programs_pass_and_have_their_effects_once(self):
        self.assert_passes(DECLARATIONS, "honest_modes", "12 2 5 3\n")
        said = self.assert_passes(DECLARATIONS, "honest_effects", "once\nthrown 1 1 9 1\n")
        self.assertIn("varied for 1 of 6", said)
        for demo in (
            ("cholesky", "--size", 700),
            ("stream", "--size", 99),
            ("nbody", "--bodies", 300),
        ):
            self.assertTrue(self.figures("demo", *demo, HEDDLE_CHECK="1")["correct"])

    def test_openmp_as_far_as_extents_are_known(self):
        for program in (BY_GCC, BY_CLANG):
            self.assert_found(program, "write_to_in", "openmp.cpp:", "in the variable counter")
            self.assert_passes(program, "honest", "3 220 240\n")
            self.assert_passes(program, "write_then_fulfil", "5\n")
        self.assert_found(BY_CLANG, "write_past_first_byte", "does not declare", "byte 12")
        self.assertIn(
            "only their first byte", self.assert_passes(BY_GCC, "write_past_first_byte", "0\n")
        )


class Tracing(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page, self.trace = self.folder / "a page.html", self.folder / "a page.trace"

    def report(self, *command, **environment):
        result = heddle("run", "--json", "--report", self.page, "--", *command, **environment)
        self.assertTrue(self.page.exists(), result.stderr)
        return result, json.loads(result.stdout)

    def test_dependences_that_the_run_never_computed_and_source_lines(self):
        _, report = self.report(RUNS, "diamond", HEDDLE_THREADS="1")
        self.assertEqual((report["tasks"], report["dependences"]), (4, 4))
        lines = {kind["name"]: kind["line"] for kind in report["kinds"]}
        self.assertEqual(lines["source"], line_of("runs.cpp", "source"))
        self.assertEqual(lines["parallel_for"], line_of("runs.cpp", "loop"))
        self.assertEqual(lines["diamond::lambda#2"], line_of("runs.cpp", "sink"))
        self.assertIn("left", lines)

    def test_every_task_is_recorded_whoever_runs_it(self):
        for workers in ("2", "8"):
            _, report = self.report(RUNS, "many_tasks", HEDDLE_THREADS=workers)
            self.assertEqual((report["tasks"], report["dependences"]), (200_000, 200_000 - 16))
            self.assertEqual(len(report["kinds"]), 2)
            self.assertLess(self.page.stat().st_size, 10e6)

    def test_openmp_constructs(self):
        for program in (BY_GCC, BY_CLANG):
            _, report = self.report(program, "constructs")
            self.assertEqual((report["workers"], report["tasks"], report["dependences"]), (2, 6, 1))
            self.assertGreaterEqual(report["barriers"], 2)
            regions = [kind for kind in report["kinds"] if kind["category"] == "region"]
            self.assertEqual({kind["line"] for kind in regions}, {line_of("openmp.cpp", "region")})
            names = {kind["name"].partition(" in ")[0] for kind in regions}
            self.assertLessEqual({"single", "dynamic loop"}, names)
            self.assertEqual("master" in names, program == BY_CLANG)

    def test_a_killed_run_leaves_a_partial_trace_with_names(self):
        result, report = self.report(RUNS, "crash")
        self.assertEqual((result.returncode, report["partial"]), (128 + signal.SIGKILL, True))
        self.assertGreater(report["tasks"], 150_000)
        self.assertIn("many_tasks::lambda#1", {kind["name"] for kind in report["kinds"]})

    def test_a_forked_child_gets_a_trace_of_its_own(self):
        result, report = self.report(RUNS, "threads_and_fork")
        self.assertEqual((report["tasks"], report["partial"]), (8, False))
        childs = re.search(r"this one's is (.*)", result.stderr)[1]
        self.assertEqual(self.figures("report", childs)["tasks"], 4)

    def test_a_full_disk_stops_only_the_trace(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

        for path, limit, cause in (
            ("/dev/full", None, "No space"),
            (self.trace, limit_files, "too large"),
        ):
            command = [HEDDLE, "run", "--trace", path, RUNS, "many_tasks"]
            result = subprocess.run(
                command, capture_output=True, text=True, preexec_fn=limit, check=True
            )
            self.assertEqual(result.stdout, "12500\n")
            self.assertRegex(result.stderr, rf"^heddle: the trace stops here.*{cause}.*\n$")
        self.assertTrue(self.figures("report", self.trace)["partial"])

    def test_a_program_that_closes_the_trace_keeps_its_own_files_clean(self):
        result = heddle("run", "--trace", self.trace, RUNS, "close_all", OWN_FILE=self.page)
        self.assertIn("the program has closed its descriptor", result.stderr)
        self.assertEqual((result.returncode, self.page.read_bytes()), (0, b""))

    def test_what_cannot_work_is_refused_before_the_run(self):
        nowhere = self.folder / "absent/run.html"
        self.assert_refused(heddle("run", "--report", nowhere, "echo", "ran"), "cannot write")
        self.assert_refused(
            heddle("run", "--report", self.trace, "echo", "ran"), "both the page and"
        )
        self.assert_refused(heddle("run", "--shuffle=x", "echo", "ran"), "a whole number")
        self.assert_refused(heddle("run", "--shuffle", 7, "echo", "ran"), "write --shuffle=7")
        self.assert_refused(
            heddle("run", "--trace", "/dev/null", "--report", self.page, "echo", "ran"),
            "ordinary file",
        )
        self.assert_refused(heddle("run", "--report", self.page, "true"), "began no Heddle task")


class Shuffle(Case):
    def order(self, program, *option):
        result = heddle("run", *option, program, "order")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_orders_are_legal_varied_and_repeatable(self):
        orders = [self.order(RUNS, f"--shuffle={seed}").stdout.split() for seed in range(8)]
        for order in orders:
            for chain in "abcd":
                self.assertEqual(
                    [s for s in order if s[0] == chain], [f"{chain}{n}" for n in range(3)]
                )
            self.assertEqual(sorted(map(int, order[12:])), list(range(40)))
        self.assertEqual(len({tuple(order[:12]) for order in orders}), 8)
        self.assertGreater(len({tuple(order[12:]) for order in orders}), 4)
        self.assertEqual(self.order(RUNS, "--shuffle=3").stdout.split(), orders[3])

    def test_the_order_does_not_depend_on_how_long_pieces_take(self):
        first, second = (heddle("run", "--shuffle=5", RUNS, "quick_loops") for _ in range(2))
        self.assertRegex(first.stdout, r"^\d+$")
        self.assertEqual(first.stdout, second.stdout)

    def test_a_random_seed_is_printed_and_repeats_an_openmp_run(self):
        for program in (BY_GCC, BY_CLANG):
            first = self.order(program, "--shuffle")
            option = re.search(r"--shuffle=\d+", first.stderr)[0]
            self.assertEqual(self.order(program, option).stdout, first.stdout, option)
            self.assertNotEqual(
                self.order(program, "--shuffle=1").stdout.split(), list(map(str, range(12)))
            )


class Stall(Case):
    def explanation(self, *command, **environment):
        result = heddle("run", "--timeout", 2, *command, **environment)
        self.assertEqual(result.returncode, 124, result.stderr)
        return result.stderr

    def test_a_signal_explains_and_the_run_goes_on(self):
        for workers in ("1", "3"):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            environment = {**os.environ, "HEDDLE_THREADS": workers}
            with subprocess.Popen([RUNS, "stall"], env=environment, **pipes) as run:
                self.addCleanup(run.kill)
                run.stdout.readline()
                for _ in range(2):
                    run.send_signal(signal.SIGURG)
                    blocked = next(line for line in run.stderr if '"reader"' in line)
                    self.assertRegex(blocked, r"waits for #1 task hang \(.*runs.cpp:\d+\)")
                self.assertIsNone(run.poll())
                run.kill()

    def test_a_timeout_reaches_a_program_within_a_script(self):
        text = self.explanation("sh", "-c", '"$0" stall; echo went on >&2', RUNS)
        self.assertRegex(text, r"task hang .* is running on worker \d")
        self.assertNotIn("went on", text)

    def test_openmp_locks_barriers_and_events(self):
        text = self.explanation(BY_GCC, "deadlock")
        self.assertRegex(text, r"(?s)waits at a barrier.*lock .*\(deadlock::held\).*thread 1 of 2")
        self.assertIn("waits for its detach event", self.explanation(BY_CLANG, "lost_event"))

    def test_a_program_that_ends_in_time_keeps_its_status(self):
        self.assertEqual(heddle("run", "--timeout", 100, "sh", "-c", "exit 7").returncode, 7)


class Races(Case):
    def test_an_undeclared_conflict_is_reported(self):
        result = heddle("run", RACES, "undeclared")
        self.assertNotEqual(result.returncode, 0)
        reader, writer = (line_of("races.cpp", mark) for mark in ("reader", "writer"))
        self.assertRegex(
            result.stderr, rf"(?s)data race.*races.cpp:{reader}\b.*races.cpp:{writer}\b"
        )

    def test_declared_conflicts_are_not(self):
        for specimen, output in (
            ("declared", "thrown 71 10\n"),
            ("declared_many", "3000\n"),
            ("sharing_and_throwing", "100\n"),
        ):
            result = heddle("run", RACES, specimen)
            self.assertEqual((result.returncode, result.stdout), (0, output), result.stderr)


if __name__ == "__main__":
    unittest.main()
