"""Failures, kills and resuming. The last argument is the library that fakes a full disk."""

import os
import shutil
import signal
import sys
import time
import unittest
from contextlib import suppress
from pathlib import Path

import numpy as np
import random_workflows
from building import MPIEXEC, seeded
from project import Project, processes_of, whole

FULL_DISK = sys.argv.pop(1)
STORED = Path(__file__).resolve().parent / "version_1"
SLEEPY = "<header>#include <signal.h>\n#include <unistd.h></header>"


class Chain(Project):
    """x counts the steps. A step does what the files beside the application say."""

    def setUp(self):
        super().setUp()
        self.component("begin", "x:vector:out", inside=whole("x(3)"))
        source = """char name[20]; x[0] += 1; printf("step %d\\n", i);
sprintf(name, "crash%d", i); if (remove(name) == 0) raise(SIGKILL);
sprintf(name, "fill%d", i); if (access(name, F_OK) == 0) fclose(fopen("full", "w"));
sprintf(name, "hang%d", i);
if (access(name, F_OK) == 0) system("touch hung; exec tail -f \\"$PWD\\"/hung");"""
        self.component("step", "x:vector:inout i:integer:in", source, inside=whole("x(3)") + SLEEPY)
        self.steps(6)

    def steps(self, count):
        graph = f"compute begin(x); seq (i := 1; {count}) do compute step(x, i); enddo"
        self.application(graph, "x:vector:out")

    def result(self):
        return np.load(self.folder / "out/x.npy")[0]


class Resuming(Chain):
    def test_a_crash_restarts_from_the_checkpoint(self):
        self.write("crash4", "")
        log = self.succeed("--checkpoint-every", 0, "--ranks", 1).stderr
        self.assertEqual(self.result(), 6)
        self.assertIn("step(x, 4) at app.query:2 with i = 4 runs again: it had not finished", log)
        self.assertNotIn("step(x, 1) at", log)
        self.assertEqual((self.folder / "out/logs/5_step_x_4.failure1.log").read_text(), "step 4\n")

    def test_a_checkpoint_outlasts_the_next_until_its_tasks_have_ended(self):
        """The second one begins while `last` runs, and has nothing to save."""
        source = 'usleep(1500000); if (remove("crash") == 0) abort(); y = x[0];'
        self.component("last", "x:vector:in y:real:out", source, inside=whole("x(3)") + SLEEPY)
        self.component("nap", source="usleep(600000);", inside=SLEEPY)
        graph = "compute begin(x); compute nap(); compute step(x, 1); compute last(x, y);"
        self.application(graph, "y:real:out")
        self.write("crash", "")
        result = self.succeed("--checkpoint-every", 0.5, "--ranks", 1)
        self.assertEqual(result.stdout, "y = 1\n")
        self.assertNotIn("begin(x) at", result.stderr)

    def test_without_one_it_computes_what_was_lost(self):
        self.write("crash4", "")
        log = self.succeed().stderr
        self.assertEqual(self.result(), 6)
        self.assertIn("with i = 1 runs again: its x is needed, and is in no checkpoint", log)

    def test_changes_run_only_what_they_touch(self):
        self.succeed()
        self.assertNotIn("runs again", self.succeed("--resume").stderr)
        self.steps(8)
        self.assertIn("Resuming with 7 of 9 tasks done", self.succeed("--resume").stderr)
        self.assertEqual(self.result(), 8)
        np.save(self.folder / "out/x.npy", np.zeros(3))
        self.assertIn("the saved copy of its x has been changed", self.succeed("--resume").stderr)
        self.assertEqual(self.result(), 8)
        self.implement("begin", "x[0] = 100;", inside=whole("x(3)"))
        log = self.succeed("--resume").stderr
        self.assertIn("begin(x) at app.query:2 runs again: its component has changed", log)
        self.assertIn("i = 8 runs again: the x that it read is computed again", log)
        self.assertEqual(self.result(), 108)

    def test_a_changed_input(self):
        self.component("double", "x:real:in y:real:out", "y = 2 * x;")
        self.application(
            "compute double(a, c); compute double(b, d);",
            "a:real:in b:real:in c:real:out d:real:out",
        )
        self.succeed("--in", "a=1", "--in", "b=2")
        result = self.succeed("--in", "a=1", "--in", "b=3", "--resume")
        self.assertEqual((result.stdout, result.stderr.count("runs again")), ("c = 2\nd = 6\n", 1))

    def test_a_changed_library(self):
        self.write("parts/mine", "\n-L. -lmine")
        self.component("get", "x:integer:out", "int mine(void); x = mine();", libs="mine")
        self.application("compute get(x);", "x:integer:out")
        for value in "12":
            self.write("mine.c", f"int mine(void) {{ return {value}; }}")
            self.output("cc", "-shared", "mine.c", "-o", "parts/libmine.so")
            self.assertEqual(self.scalars("--resume"), {"x": value})

    def test_a_string_keeps_its_bytes(self):
        self.component("say", "s:string:out", 's = "caf\\351";')
        self.component("measure", "s:string:in k:integer:in n:integer:out", "n = strlen(s) + k;")
        self.application("compute say(s); compute measure(s, k, n);", "k:integer:in n:integer:out")
        for k in (0, 1):
            self.assertEqual(self.scalars("--resume", f"--in=k={k}"), {"n": str(4 + k)})

    def test_a_killed_launcher_takes_its_job_with_it(self):
        self.write("hang3", "")
        self.write("launch", f'{MPIEXEC} "$@"; exit $?')
        process = self.start("--launcher", "sh launch")
        self.wait_until(lambda: processes_of(self.folder / "hung"))
        process.kill()
        self.wait_until(lambda: not processes_of(self.folder))

    def test_a_launcher_that_never_ends(self):
        self.write("launch", f'trap "" TERM; {MPIEXEC} "$@"; tail -f "$PWD/launch"')
        self.succeed("--launcher", "sh launch", "--retries", 0)
        self.assertEqual((self.result(), processes_of(self.folder)), (6, []))

    def test_a_damaged_or_later_journal(self):
        self.succeed()
        journal = self.folder / "out/.heddle/journal"
        text = journal.read_text()
        journal.write_text(text.replace('["saved",', '["saved",1')[:-5])
        self.assertIn("has 1 damaged lines", self.succeed("--resume").stderr)
        self.assertEqual(self.result(), 6)
        journal.write_text(text.replace("journal 1", "journal 2"))
        self.assert_fails(self.flow("run", "--resume"), "has the version 2")

    def test_a_run_stored_by_version_1(self):
        """It was killed in its fourth step, and its files must never change."""
        shutil.rmtree(self.folder / "parts")
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True)
        (self.folder / "out").mkdir()
        (self.folder / "state").rename(self.folder / "out/.heddle")
        result = self.succeed("--resume", "--in", "gain=0.5")
        self.assertIn("Resuming with 4 of 7 tasks done", result.stderr)
        self.assertEqual((result.stdout, self.result()), ("sum = 10.5\n", 6))

    def test_a_full_disk_loses_nothing_that_was_saved(self):
        full = {"LD_PRELOAD": FULL_DISK, "FULL_DISK": self.folder / "full"}
        self.write("fill4", "")
        result = self.flow("run", "--checkpoint-every", 0, "--ranks", 1, **full)
        self.assert_fails(result, "the last checkpoint stays", "step(x, 6) at", "No space left")
        self.assertNotIn("Restarting", result.stderr)
        log = self.succeed("--resume").stderr
        self.assertIn("Resuming with 4 of 7 tasks done", log)
        self.assertEqual(self.result(), 6)

    def test_an_interruption_leaves_no_process(self):
        self.write("hang3", "")
        for number in (signal.SIGINT, signal.SIGTERM):
            (self.folder / "hung").unlink(missing_ok=True)
            process = self.start("--ranks", 3)
            self.wait_until(lambda: processes_of(self.folder / "hung"))
            self.assert_fails(self.flow("run"), "another run is using")
            process.send_signal(number)
            self.assertEqual(process.wait(30), 128 + number)
            self.assertEqual(processes_of(self.folder), [])


class Components(Chain):
    def test_each_way_to_fail_is_named_and_earlier_results_stay(self):
        source = """int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank);
if (rank == 1) { puts("last words");
  if (way == 0) *(volatile int*)nullptr = 1;
  if (way == 1) exit(0);
  if (way == 2) _exit(3);
  if (way == 3) MPI_Abort(MPI_COMM_WORLD, 7);
  if (way == 4) throw std::runtime_error("singular"); }
if (way < 5 || rank == 1) pause();"""
        self.component("fail", "way:integer:in", source, lang="CXX", nodes=2, inside=SLEEPY)
        self.succeed()
        for way, message in enumerate(
            (
                "was ended by signal 11 (Segmentation fault)",
                "exited with status 0",
                "exited with status 3",
                "exited with status 7",
                "failed: singular",
                "passed its time limit of 1 s",
            )
        ):
            self.application(f"compute begin(x);\ncompute fail({way});", "x:vector:out")
            limit = f"fail={1 if way == 5 else 60}"
            result = self.flow(
                "run", "--ranks", 3, "--retries", int(way == 2), "--task-timeout", limit
            )
            log = f"its log is out/logs/2_fail_{way}.rank1.failure1.log:\n  last words"
            self.assert_fails(result, f"fail({way}) at app.query:3 {message}; {log}")
            self.assertEqual(result.stderr.count("Restarting"), int(way == 2))
            self.assertEqual((self.result(), processes_of(self.folder)), (6, []))
        shutil.rmtree(self.folder / "out")
        self.assert_fails(
            self.flow("run", "--retries", 0, "--task-timeout=fail=1"), "x was finished"
        )
        self.assertEqual(self.result(), 0)


class Kills(Project):
    def kill_something(self, random, process):
        ours = processes_of(self.folder / "out")
        name = random.choice(("flow", "flow", "mpiexec", "flow-warden", "flow-rank", "flow-rank"))
        victims = [number for number, its_name in ours if its_name == name]
        if victims and process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(random.choice(victims), signal.SIGKILL)
                return 1
        return 0

    def test_at_random_moments(self):
        random = seeded()
        components = random_workflows.write_components(self, random, "\nusleep(2000);")
        kills = 0
        while kills < int(os.environ.get("KILLS", 4)):
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            expected = random_workflows.write_application(self, random, components, 150)
            options = ("--in", "x=inputs", "--checkpoint-every", random.choice((0, 0.02, 0.2)))
            options += random.choice(((), (), ("--exchange", "files"), ("--memory", 700)))
            for _ in range(2):
                process = self.start(*options, "--resume", "--ranks", random.randint(4, 6))
                self.wait_until(lambda: (self.folder / "out/.heddle/journal").exists())
                time.sleep(random.uniform(0, 0.8))
                kills += self.kill_something(random, process)
                self.assertIn(process.wait(60), (0, -signal.SIGKILL))
                if process.returncode == 0:
                    random_workflows.assert_results(self, expected)
            self.succeed(*options, "--resume", "--ranks", random.randint(4, 6))
            random_workflows.assert_results(self, expected)
            self.wait_until(lambda: not processes_of(self.folder))


if __name__ == "__main__":
    unittest.main()
