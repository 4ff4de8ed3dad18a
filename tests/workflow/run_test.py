"""How a workflow runs: its data, its gangs, its order, and the command's options."""

import json
import unittest

import numpy as np
import random_workflows
from building import HEDDLE, MPIEXEC, seeded
from project import Project, distributed, whole

SLEEPY = "<header>#include <unistd.h></header>"
PEAK = "<header>#include <sys/resource.h></header>"


class Data(Project):
    def test_random_workflows_match_their_serial_evaluation(self):
        random = seeded()
        components = random_workflows.write_components(self, random)
        for options in (
            ("--ranks", 4),
            ("--ranks", 7),
            ("--ranks", 5, "--exchange", "files"),
            ("--ranks", 4, "--memory", 700),
            ("--ranks", 5, "--checkpoint-every", 0),
        ):
            expected = random_workflows.write_application(self, random, components, 120)
            self.succeed("--in", "x=inputs", *options)
            random_workflows.assert_results(self, expected)
            self.assertEqual(len(list((self.folder / "out/.heddle/data").iterdir())), len(expected))

    def test_data_is_freed_or_spilled(self):
        """Sixty arrays of 8 MB would not fit the bound."""
        block = whole("m(1000,1000)")
        self.component("make", "m:Matrix:out i:integer:in", "m[9][9] = i;", inside=block)
        self.component("use", "m:Matrix:in x:real:out", "x = m[9][9];", inside=block)
        source = "struct rusage used; getrusage(RUSAGE_SELF, &used); mb = used.ru_maxrss / 1024;"
        self.component("peak", "mb:integer:out", source, inside=PEAK)
        for between, options in (("", ()), ("enddo par (i := 1; 60) do", ("--memory", "40M"))):
            self.application(
                f"par (i := 1; 60) do compute make(m[i], i); {between}\n"
                "compute use(m[i], x[i]); enddo compute peak(mb);",
                "mb:integer:out x:real:out:yes",
            )
            found = self.scalars("--ranks", 1, *options)
            self.assertLess(int(found.pop("mb")), 200)
            self.assertEqual(list(found.items()), [(f"x[{i}]", str(i)) for i in range(1, 61)])

    def test_inputs(self):
        source = "x += n * v[1]; v[0] = 7;"
        self.component(
            "step", "n:integer:in x:real:inout v:vector:inout", source, inside=whole("v(2)")
        )
        self.application("compute step(n, x, v);", "n:integer:in x:real:inout v:vector:inout")
        np.save(self.folder / "v; rm.npy", [0.0, 0.1])
        np.save(self.folder / "long.npy", [0.0, 0.1, 0.2])
        np.save(self.folder / "whole.npy", [0, 1])
        good = {"n": "+3", "x": "1e-3", "v": "v; rm.npy"}
        for change, message in (
            ({"n": None}, "the input n is missing"),
            ({"n": "1.5"}, "expected an integer"),
            ({"x": "1,5"}, "expected a real"),
            ({"v": "long.npy"}, "has the shape (3,), and is read as (2,)"),
            ({"v": "whole.npy"}, "must have float64"),
            ({"v": "absent.npy"}, "No such file"),
            ({"../y": "1"}, "no such input"),
        ):
            given = [f"--in={name}={value}" for name, value in (good | change).items() if value]
            self.assert_fails(self.flow("run", *given), message)
        found = self.scalars(*(f"--in={name}={value}" for name, value in good.items()))
        self.assertEqual(float(found["x"]), 1e-3 + 3 * 0.1)
        self.assertEqual(list(np.load(self.folder / "out/v.npy")), [7, 0.1])


class Order(Project):
    def meeting(self, name, nodes):
        """It ends only once every other member of the party has begun."""
        source = """char name[20]; sprintf(name, "here%d", own); fclose(fopen(name, "w"));
for (int i = 0; i < party; i++) { sprintf(name, "here%d", i);
  while (access(name, F_OK)) usleep(999); }"""
        self.component(name, "own:integer:in party:integer:in", source, nodes=nodes, inside=SLEEPY)

    def test_gangs_of_mixed_sizes_fill_every_rank_at_once(self):
        self.meeting("one", 1)
        self.meeting("two", 2)
        self.application(
            "par compute one(0, 3); // compute two(1, 3); // compute one(2, 3); endpar"
        )
        self.succeed("--ranks", 4, "--task-timeout", 30, "--retries", 0)

    def test_or_goes_on_with_whichever_event_comes_first(self):
        self.meeting("one", 1)
        self.application(
            """par compute one(0, 3); notify(slow);
// compute one(1, 0); notify(fast);
// wait(slow or fast); compute one(2, 0); endpar"""
        )
        self.succeed("--ranks", 2, "--task-timeout", 30, "--retries", 0)

    def test_a_long_branch_hides_no_other(self):
        self.meeting("one", 1)
        self.component("nothing")
        self.application(
            "par (i := 0; 1) do compute one(i, 2);\n"
            "seq (k := 1; 12000) do compute nothing(); enddo enddo"
        )
        self.succeed("--ranks", 2, "--task-timeout", 30, "--retries", 0)
        self.assertEqual(len(self.facts("end")), 24002)

    def test_a_busy_rank_hands_out_its_data(self):
        self.meeting("one", 1)
        layout = distributed("block", 400000, "[i]:(i)", "v(400000)")
        self.component("make", "v:vector:out", "v[0] = 1;", nodes=2, inside=layout)
        self.component(
            "use", "v:vector:in x:real:out", "x = v[0] + v[200000];", inside=whole("v(400000)")
        )
        self.application(
            "compute make(v); par compute one(0, 2);\n"
            "// compute use(v, x); compute one(1, 0); endpar",
            "x:real:out",
        )
        self.assertEqual(self.scalars("--ranks", 2, "--task-timeout", 30), {"x": "2"})

    def test_a_large_gang_is_not_starved(self):
        self.component("small", source="usleep(2000);", inside=SLEEPY)
        self.component("large", nodes=3)
        self.application(
            "par par (i := 1; 3) do seq (k := 1; 60) do compute small(); enddo enddo\n"
            "// compute small(); compute large(); endpar"
        )
        self.succeed("--ranks", 4)
        sizes = [len(ranks) for _, _, ranks in self.facts("start")]
        self.assertLess(sizes.index(3), 60)

    def test_racing_calls_run_in_the_order_of_the_text(self):
        source = """if (access("busy", F_OK) == 0) abort();
fclose(fopen("busy", "w")); usleep(999); remove("busy"); x = 10 * x + digit;"""
        self.component("append", "x:integer:inout digit:integer:in", source, inside=SLEEPY)
        self.application("par (i := 1; 8) do compute append(x, i); enddo", "x:integer:inout")
        self.assert_fails(self.flow("run", "--in", "x=0"), "a race on x")
        found = self.scalars("--in", "x=0", "--allow-races", "--ranks", 3, "--retries", 0)
        self.assertEqual(found, {"x": "12345678"})


class Options(Project):
    def setUp(self):
        super().setUp()
        source = 'int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank); printf("%s %d\\n", text, rank);'
        self.component("say", "text:string:in", source, nodes=2)
        self.application('compute say("$(touch hit) ../x");')

    def test_each_task_keeps_its_output_and_text_stays_text(self):
        self.assertEqual(self.succeed("--out", "the results").stdout, "")
        logs = {log.name: log.read_text() for log in (self.folder / "the results/logs").iterdir()}
        self.assertEqual(
            logs,
            {
                "1_say_touch_hit_x.log": "$(touch hit) ../x 0\n",
                "1_say_touch_hit_x.rank1.log": "$(touch hit) ../x 1\n",
            },
        )
        self.assertFalse((self.folder / "hit").exists())

    def test_a_launcher(self):
        self.write("my launcher", f'echo "$1" >>launches; shift; exec {MPIEXEC} -n 3 "$@"')
        self.succeed("--ranks", 3, "--launcher", 'sh "my launcher" --ntasks={ranks}')
        self.assertEqual((self.folder / "launches").read_text(), "--ntasks=3\n")
        wrong = self.flow("run", "--ranks", 2, "--launcher", 'sh "my launcher" {ranks}')
        self.assert_fails(wrong, "a job of 3 where --ranks is 2")
        self.assert_fails(self.flow("run", "--launcher", "absent"), "cannot run absent")
        self.assert_fails(self.flow("run", "--launcher", "true"), "1 tasks have not")

    def test_a_report(self):
        self.component("nap", source="usleep(20000);", nodes=2, inside=SLEEPY)
        self.application("seq (i := 1; 4) do compute nap(); enddo")
        self.assert_fails(self.flow("run", "--report", "absent/run.html"), "cannot write")
        self.assertIn(
            "nap (app.query:2)", self.succeed("--report", "run.html", "--ranks", 2).stderr
        )
        self.assertGreater((self.folder / "run.html").stat().st_size, 10000)
        figures = json.loads(self.output(HEDDLE, "report", "run.trace", "--json"))
        self.assertEqual((figures["workers"], figures["tasks"]), (2, 24))
        self.assertGreaterEqual(figures["critical_path"], 0.08)

    def test_a_report_covers_every_job_of_a_run(self):
        """The first job records nothing, and the second is killed amid OpenMP tasks."""
        source = """#pragma omp parallel num_threads(2)
#pragma omp single
for (int k = 0; k < 5; k++) {
  #pragma omp task
  if (i == 3 && remove("crash") == 0) { usleep(400000); raise(SIGKILL); }
}
if (i == 2 && remove("stop") == 0) exit(3);"""
        header = "<header>#include <signal.h>\n#include <unistd.h></header>"
        self.component("step", "i:integer:in", source, inside=header)
        self.application("seq (i := 1; 4) do compute step(i); enddo")
        self.write("stop", "")
        self.write("crash", "")
        self.assert_fails(self.flow("run", "--retries", 0, "--ranks", 1), "status 3")
        self.succeed("--resume", "--report", "run.html", "--ranks", 2, HEDDLE_THREADS=2)

        def report():
            figures = json.loads(self.output(HEDDLE, "report", "run.trace", "--json"))
            for lane in figures["lanes"]:
                times = [lane[state] for state in ("working", "idle", "barrier", "lock", "asleep")]
                self.assertAlmostEqual(sum(times), figures["seconds"], msg=lane)
            counts = {kind["name"]: kind["count"] for kind in figures["kinds"]}
            regions = sum(count for name, count in counts.items() if name.startswith("single in"))
            return figures["command"], counts["step"], regions, figures["seconds"]

        whole_run = report()
        self.assertEqual(whole_run[:3], ("workflow test, in 3 jobs", 6, 4))
        self.assertGreater(whole_run[3], 0.1)
        self.succeed("--resume", "--report", "run.html")
        self.assertEqual(report(), whole_run)

        next(self.folder.glob("out/.heddle/jobs/1/0.*")).write_text("damaged")
        self.assertIn("leaves out", self.succeed("--resume", "--report", "run.html").stderr)
        self.assertEqual(report()[:2], whole_run[:2])
        self.succeed("--report", "run.html")
        self.assertEqual(report()[:3], ("workflow test", 4, 4))


if __name__ == "__main__":
    unittest.main()
