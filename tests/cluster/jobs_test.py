"""Whole MPI jobs. Arguments: the `heddle` command, the launcher, and the two programs here."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import HEDDLE, Case

LAUNCHER, SPECIMENS, OWN_MPI = sys.argv.pop(1), sys.argv.pop(1), sys.argv.pop(1)


def run(*command, **environment):
    return subprocess.run(
        list(map(str, command)),
        env={**os.environ, "HEDDLE_DEVICES": "none", "HEDDLE_THREADS": "1", **environment},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def job(ranks, *command, **environment):
    return run(LAUNCHER, "-n", ranks, *command, **environment)


class Demos(Case):
    SMALL = (
        ("cholesky", "--size", 2000, "--tile", 200),
        ("gemm", "--size", 1500, "--tile", 250),
        ("nbody", "--bodies", 12000, "--block", 500, "--steps", 2),
    )

    def test_each_prints_once_and_has_work_on_every_rank(self):
        for demo in self.SMALL:
            figures = json.loads(job(3, HEDDLE, "demo", *demo, "--json").stdout)
            self.assertEqual((figures["correct"], figures["ranks_with_work"]), (True, 3), demo)
            self.assertGreater(figures["remote_tasks"], 0)

    def test_with_a_device_on_each_rank(self):
        for demo in self.SMALL:
            result = job(2, HEDDLE, "demo", *demo, "--json", HEDDLE_DEVICES="opencl:0")
            self.assertTrue(json.loads(result.stdout)["correct"], demo)

    def test_alone(self):
        figures = self.figures("demo", *self.SMALL[0])
        self.assertEqual((figures["ranks"], figures["remote_tasks"]), (1, 0))

    def test_a_bad_option_is_told_once(self):
        result = job(3, HEDDLE, "demo", "cholesky", "--sise", 3)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr.count("--sise"), 1)


class Failures(Case):
    def test_a_rank_that_ends_early_ends_the_job(self):
        for program in ("kill_a_rank", "kill_rank_0"):
            self.assertNotEqual(job(3, SPECIMENS, program).returncode, 0, program)

    def test_a_task_that_exits_with_success_fails_the_job(self):
        result = job(3, SPECIMENS, "exit_on_a_rank")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("rank 1 exits before rank 0", result.stderr)

    def test_the_status_is_rank_zeros(self):
        self.assertEqual(job(3, SPECIMENS, "return_7").returncode, 7)

    def test_ranks_that_differ_are_refused_at_once(self):
        usual = (SPECIMENS, "find_mpi")
        for first, second, message in (
            ("A=1", "WITH_EXTRA_TASK=1", 'rank 1 has a task "extra" for cpu, which rank 0 lacks'),
            ("WITH_EXTRA_TASK=1", "A=1", 'rank 1 lacks rank 0\'s task "extra"'),
            ("A=1", "HEDDLE_NODE_MEMORY=much", "rank 1 cannot start: HEDDLE_NODE_MEMORY"),
        ):
            result = job(1, "env", first, *usual, ":", "-n", 1, "env", second, *usual)
            self.assert_refused(result, message)

    def test_another_build_is_refused(self):
        notes = subprocess.check_output(["readelf", "-n", SPECIMENS], text=True)
        build = bytes.fromhex(notes.split("Build ID: ")[1].split()[0])
        other = Path(self.enterContext(tempfile.TemporaryDirectory())) / "other"
        other.write_bytes(Path(SPECIMENS).read_bytes().replace(build, build[::-1]))
        other.chmod(0o700)
        result = job(1, SPECIMENS, "find_mpi", ":", "-n", 1, other, "find_mpi")
        self.assert_refused(result, "rank 1 has another build")


class Mpi(Case):
    def test_only_a_cluster_loads_it(self):
        self.assertEqual(run(SPECIMENS, "find_mpi").stdout, "absent\n")
        self.assertEqual(job(2, SPECIMENS, "find_mpi", WITHOUT_CLUSTER="1").stdout, "absent\n" * 2)
        self.assertEqual(job(2, SPECIMENS, "find_mpi").stdout, "loaded\n")

    def test_the_program_may_start_and_end_it(self):
        result = job(3, OWN_MPI)
        self.assertEqual((result.returncode, result.stdout), (0, "2\n"), result.stderr)
        self.assert_refused(job(2, OWN_MPI, "funneled"), "MPI_THREAD_MULTIPLE")


class Spreads(Case):
    def test_rank_zero_never_holds_one_whole(self):
        result = job(3, SPECIMENS, "visit_spread", HEDDLE_NODE_MEMORY="250M")
        total, megabytes = map(int, result.stdout.split())
        self.assertEqual(total, 400 * (2 + 4))
        self.assertLess(megabytes, 150)  # Of 400. MPICH takes more for itself than Open MPI.

    def test_one_that_does_not_fit_is_refused(self):
        result = run(SPECIMENS, "visit_spread", HEDDLE_NODE_MEMORY="250M")
        self.assert_refused(result, "a spread needs 419430400 bytes on node 0")
        result = job(2, SPECIMENS, "make_two_spreads", HEDDLE_NODE_MEMORY="1M")
        self.assert_refused(result, "700000 bytes on node 0, which has room for 248576")

    def test_one_from_before_the_cluster_is_refused(self):
        result = job(2, SPECIMENS, "find_mpi", WITH_EARLY_SPREAD="1")
        self.assert_refused(result, "a spread was made before heddle::use_cluster")

    def test_the_checker_passes_an_honest_program_once(self):
        result = job(2, HEDDLE, "run", "--check", SPECIMENS, "add_to_a_spread")
        self.assertEqual(
            (result.returncode, result.stderr), (0, "heddle: check passed for 6 tasks\n")
        )


class Reports(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def report_on(self, *program):
        result = job(3, HEDDLE, "run", "--report", self.folder / "run.html", *program)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(result.stderr.count("The trace is"), 1)
        return self.figures("report", self.folder / "run.trace")

    def test_one_trace_has_the_work_of_every_rank(self):
        report = self.report_on(SPECIMENS, "sleep_everywhere")
        working = {lane["name"]: lane["working"] for lane in report["lanes"]}
        self.assertEqual((report["ranks"], report["tasks"]), (3, 30))
        for lane in ("worker 0", "rank 1 worker 0", "rank 2 worker 0"):
            self.assertGreater(working[lane], 0.09)
        self.assertEqual(list(self.folder.glob("*rank*")), [])

    def test_idle_ranks_are_told(self):
        report = self.report_on(SPECIMENS, "sleep_on_rank_0")
        self.assertIn("idle_ranks", [finding["id"] for finding in report["findings"]])

    def test_transfers_are_counted_and_the_run_can_be_simulated(self):
        report = self.report_on(HEDDLE, "demo", *Demos.SMALL[0])
        self.assertGreater(report["bytes_moved"], 1e6)
        times = [
            self.figures("simulate", self.folder / "run.trace", "--nodes", nodes)["seconds"]
            for nodes in (1, 4)
        ]
        self.assertLess(times[1], times[0])

    def test_where_every_rank_runs_main_each_has_its_files(self):
        self.report_on(HEDDLE, "demo", "jacobi", "--size", 600, "--steps", 5)
        for name in ("run.rank1", "run.rank2"):
            self.assertTrue((self.folder / f"{name}.html").exists())
            self.assertFalse(self.figures("report", self.folder / f"{name}.trace")["partial"])


if __name__ == "__main__":
    unittest.main()
