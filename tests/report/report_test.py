"""`heddle report` and `heddle simulate`, on traces that never change."""

import json
import struct
import subprocess
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

import written_traces as written
from command import Case, heddle
from written_traces import COMMUTATIVE, CONCURRENT, EXCLUSIVE, READERS, Trace, access, in_order

RECORDED = Path(__file__).parent / "version_1"


class WithFiles(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.trace = self.folder / "run.trace"

    def report(self, contents, *options):
        self.trace.write_bytes(contents)
        return self.figures("report", self.trace, *options)

    def assert_work_and_path(self, contents, work_ms, path_ms):
        report = self.report(contents)
        self.assertAlmostEqual(report["work"], work_ms / 1000)
        self.assertAlmostEqual(report["critical_path"], path_ms / 1000)
        return report

    def predict(self, workers, *options):
        return self.figures("simulate", self.trace, "--workers", workers, *options)["seconds"]


class Verdicts(WithFiles):
    """Traces of bench/slow_programs.cpp. They also show that the format's first version opens."""

    def test_each_program_gets_its_verdict_and_no_other(self):
        traces = sorted(RECORDED.glob("*.trace"))
        self.assertEqual(len({trace.name.partition(".")[0] for trace in traces}), 10)
        for trace in traces:
            with self.subTest(trace.name):
                report = self.report(trace.read_bytes())
                found = [finding["id"] for finding in report["findings"]]
                self.assertEqual(found, [trace.name.partition(".")[0]])
                self.assertFalse(report["partial"])

    def test_a_finding_names_its_place_and_what_to_try(self):
        self.trace.write_bytes((RECORDED / "too_little_parallelism.trace").read_bytes())
        summary = " ".join(heddle("report", self.trace).stdout.split())
        self.assertRegex(
            summary, r"^Too little parallelism .* step \(slow_programs.cpp:\d+\).* Try: "
        )
        self.assertIn("200 tasks", summary)


class Workflows(WithFiles):
    def on_two_ranks(self):
        """Each has two workers, of which only the first ever works."""
        trace = Trace(workers=4)
        trace.site("model")
        trace.threads = [written.Stream(), written.Stream()]
        for rank, thread in enumerate(trace.threads):
            thread.add(0, "thread", 0, 0, rank + 1, 2)
            thread.spawn(0, 100 + rank)
            thread.add(0, "start", 100 + rank)
        return trace

    def shares_in(self, report):
        return {finding["id"]: round(finding["share"], 6) for finding in report["findings"]}

    def test_a_rank_with_no_task_loses_all_its_workers(self):
        trace = self.on_two_ranks()
        trace.threads[0].add(100, "end")
        trace.threads[1].add(20, "end")
        report = self.report(trace.finish(100))
        self.assertEqual((report["workers"], report["ranks"]), (4, 2))
        self.assertEqual(self.shares_in(report), {"idle_ranks": 0.4, "too_little_parallelism": 0.3})
        lanes = [(lane["name"], lane["working"]) for lane in report["lanes"]]
        self.assertEqual(
            lanes,
            [
                ("rank 0", 0.1),
                ("rank 0 worker 0", 0.1),
                ("rank 1", 0.02),
                ("rank 1 worker 0", 0.02),
            ],
        )

    def test_a_wait_for_halos_is_no_work(self):
        trace = self.on_two_ranks()
        trace.threads[1].add(20, "wait", 0, written.FOR_DATA)
        trace.threads[1].add(100, "resume")
        for thread in trace.threads:
            thread.add(100, "end")
        report = self.report(trace.finish(100))
        self.assertAlmostEqual(report["work"], 0.12)
        self.assertEqual(
            (report["verdict"], self.shares_in(report)["halo_waits"]), ("halo_waits", 0.6)
        )


class KnownGraphs(WithFiles):
    def test_a_diamond_with_overlapping_regions(self):
        report = self.assert_work_and_path(written.diamond(), 100, 80)
        self.assertEqual((report["tasks"], report["dependences"]), (4, 4))
        self.assertAlmostEqual(report["best_speedup"], 1.25)
        on_path = {kind["name"] for kind in report["kinds"] if kind["critical_path"] > 0}
        self.assertEqual(on_path, {"top", "right", "bottom"})
        self.assertAlmostEqual(self.predict(2), 0.080)

    def test_many_writers_and_readers_meet_at_a_join(self):
        tasks = [(1 + n, access(64, CONCURRENT)) for n in range(30)] + [
            (2, access(64, READERS))
        ] * 30
        report = self.assert_work_and_path(in_order(tasks), 465 + 60, 30 + 2)
        self.assertEqual(report["dependences"], 60)

    def test_commutative_tasks_have_no_order_but_take_turns(self):
        trace = Trace(workers=2)
        trace.site("body")
        tasks = in_order([(10, access(64, COMMUTATIVE))] * 4, trace=trace)
        report = self.assert_work_and_path(tasks, 40, 10)
        self.assertAlmostEqual(report["best_speedup"], 1)
        self.assertIn("take turns on commutative data", report["findings"][0]["evidence"])
        self.assertAlmostEqual(self.predict(4), 0.040)

    def test_independent_tasks_fill_the_workers(self):
        self.assert_work_and_path(in_order([(10,)] * 12), 120, 10)
        for workers, ms in ((1, 120), (5, 30), (12, 10), (1000, 10)):
            self.assertAlmostEqual(self.predict(workers), ms / 1000)

    def test_a_parent_runs_beside_its_child_until_it_waits(self):
        trace = Trace(workers=2)
        trace.site("body")
        main, thief = trace.threads
        main.spawn(5, 100)
        thief.add(4, "steal", 0)
        thief.add(4.5, "start", 100)  # Before its creator has noted the spawn.
        thief.spawn(10, 200, scope=2)
        thief.add(12, "wait", 2, written.FOR_TASKS)
        thief.run(200, 12, 42)
        thief.add(42, "resume")
        thief.add(45, "end")
        main.add(20, "wait", 1, written.FOR_TASKS)
        main.add(45, "resume")
        report = self.assert_work_and_path(trace.finish(50), 25 + 10.5 + 30, 4.5 + 5.5 + 30 + 3 + 5)
        self.assertEqual([lane["steals"] for lane in report["lanes"]], [0, 1])
        self.assertAlmostEqual(report["lanes"][0]["idle"], 0.025)

    def test_wait_on_follows_only_what_it_needs(self):
        trace = Trace()
        trace.site("body")
        trace.main.spawn(0, 100, access(64, EXCLUSIVE))
        trace.main.spawn(0, 101, access(72, EXCLUSIVE))
        trace.main.add(0, "wait", 1, written.FOR_DATA, accesses=[access(72, READERS)])
        trace.main.run(101, 0, 10)
        trace.main.add(10, "resume")
        trace.main.add(35, "wait", 1, written.FOR_TASKS)
        trace.main.run(100, 35, 65)
        trace.main.add(65, "resume")
        self.assert_work_and_path(trace.finish(65), 65, 35)

    def two_loops(self, iterations):
        trace = Trace(workers=2)
        trace.main.add(0, "fork", 7, trace.site("region", written.REGION), 2)
        for rank, (first, second) in enumerate([(10, 50), (30, 40)]):
            member = trace.threads[rank]
            member.add(0, "member", 7, rank)
            member.add(0, "share", written.STATIC_LOOP, iterations)
            member.add(first, "wait", 7, written.BARRIER)
            member.add(30, "resume")
            member.add(30, "share", written.STATIC_LOOP, iterations)
            member.add(second, "wait", 7, written.BARRIER)
            member.add(50, "end")
        trace.main.add(50, "resume")
        return trace.finish(50)

    def test_a_barrier_waits_for_the_slowest_member(self):
        report = self.assert_work_and_path(self.two_loops(iterations=2), 70, 50)
        self.assertEqual([lane["barrier"] for lane in report["lanes"]], [0.020, 0.010])
        self.assertAlmostEqual(self.predict(2), 0.050)
        self.assertAlmostEqual(self.predict(4), 0.050)

    def test_a_teams_loop_divides_as_far_as_its_iterations(self):
        self.assert_work_and_path(self.two_loops(iterations=20), 70, 5)
        self.assertAlmostEqual(self.predict(4), 0.025)
        self.assertAlmostEqual(self.predict(100), 0.005)

    def test_a_member_that_a_lock_made_late_is_not_the_barriers_fault(self):
        trace = Trace(workers=2)
        trace.main.add(0, "fork", 7, trace.site("region", written.REGION), 2)
        for rank, member in enumerate(trace.threads):
            member.add(0, "member", 7, rank)
            member.add(0, "wait", 9, written.LOCK)
            member.add(50 * rank, "resume")
            member.add(50 * rank + 50, "wait", 7, written.BARRIER)
            member.add(100, "end")
        trace.main.add(100, "resume")
        [finding] = self.report(trace.finish(100))["findings"]
        self.assertEqual((finding["id"], round(finding["share"], 3)), ("lock_waits", 0.5))
        self.assertIn("mostly in region (main.cpp:10)", finding["evidence"])

    def test_a_master_section_is_serial(self):
        trace = Trace(workers=2)
        trace.main.add(0, "fork", 7, trace.site("region", written.REGION), 2)
        for rank, member in enumerate(trace.threads):
            member.add(0, "member", 7, rank)
            if rank == 0:
                member.add(0, "share", written.MASTER, 0)
            member.add(50 if rank == 0 else 0, "wait", 7, written.BARRIER)
            member.add(50, "end")
        trace.main.add(50, "resume")
        report = self.assert_work_and_path(trace.finish(50), 50, 50)
        self.assertEqual(report["verdict"], "serial_section")
        self.assertAlmostEqual(self.predict(16), 0.050)

    def test_a_piece_of_a_loop_can_be_shared(self):
        trace = Trace()
        trace.main.add(0, "fork", 7, trace.site("parallel_for", written.LOOP), 0)
        trace.main.add(0, "piece", 7, 8)
        trace.main.add(80, "end")
        trace.main.add(80, "resume")
        self.assert_work_and_path(trace.finish(80), 80, 10)
        self.assertAlmostEqual(self.predict(4), 0.020)

    def test_numbered_labels_make_one_kind(self):
        labels = [f"gemm {n},{n + 1}" for n in range(40)]
        kinds = self.report(in_order([(1,)] * 40, labels))["kinds"]
        self.assertEqual((kinds[0]["name"], kinds[0]["count"]), ("gemm #,#", 40))

    def test_a_machine_with_a_device_speeds_up_named_tasks(self):
        trace = Trace()
        trace.site("run", named="solve")
        tasks = [(100, access(4096 * n, EXCLUSIVE, width=4096)) for n in range(1, 201)]
        self.trace.write_bytes(in_order(tasks, trace=trace))
        device = {"name": "gpu", "count": 1, "memory": "1G", "link_gb_per_second": 10}
        machine = {"cpus": {"count": 1, "gflops": {"solve": 1}}}
        machine["devices"] = [{**device, "gflops": {"solve": 9}}]
        (self.folder / "machine.json").write_text(json.dumps(machine))
        options = ("--machine", self.folder / "machine.json", "--policy", "heft")
        self.assertAlmostEqual(self.predict(1, *options), 2, delta=0.15)
        self.assertAlmostEqual(self.predict(11, *options), 1, delta=0.15)


class BadInput(WithFiles):
    def assert_trace_refused(self, contents, message):
        self.trace.write_bytes(contents)
        for command in ("report", "simulate"):
            self.assert_refused(heddle(command, self.trace), f"{self.trace}: {message}")
        self.assertEqual(list(self.folder.iterdir()), [self.trace])

    def test_other_files_and_newer_traces(self):
        self.assert_trace_refused(b"", "it is empty")
        self.assert_trace_refused(b"<!doctype html><html>", "it is not a Heddle trace")
        newer = b"HEDDLETR" + struct.pack("<I", 2) + written.diamond()[12:]
        self.assert_trace_refused(newer, "it has format version 2, and this Heddle reads up to 1")
        self.assert_refused(heddle("report", self.folder / "absent"), "No such file")
        self.assert_refused(heddle("report", self.folder), "Is a directory")

    def test_damage_is_placed(self):
        good = written.diamond()
        for at in (13, 40):
            damaged = good[:at] + bytes([good[at] ^ 0x40]) + good[at + 1 :]
            self.assert_trace_refused(damaged, "it is damaged at byte 12: a block's")
        unknown_event = good + written.block(1, b"\xf0\0\0")
        self.assert_trace_refused(
            unknown_event, f"it is damaged at byte {len(good) + 20}: there is"
        )
        self.assert_trace_refused(good + written.block(1, b"", rank=1), "a block is of a kind")

    def test_a_trace_cut_anywhere_opens_as_partial(self):
        whole = (RECORDED / "nothing_wrong.openmp_tasks.trace").read_bytes()
        for length in (12, 20, len(whole) // 2, len(whole) - 1):
            with self.subTest(length):
                self.assertTrue(self.report(whole[:length])["partial"])
        self.assertEqual(self.report(whole[:300])["verdict"], "too_little_recorded")
        self.assertEqual(self.report(whole[:-1])["tasks"], 1000)
        self.assertIn("This trace is partial", (self.folder / "run.trace.html").read_text())

    def test_no_output_replaces_the_trace(self):
        self.trace.write_bytes(written.diamond())
        self.assert_refused(heddle("report", self.trace, "--dot", self.trace), "the trace itself")
        self.assert_refused(heddle("report", self.trace, "-o", "/dev/full"), "No space left")
        self.assert_refused(heddle("report", self.trace, "--from", 9), "within the run's 0.1 s")
        self.assert_refused(heddle("report", self.trace, "--from", "nan"), "--from is nan")
        twice = ("--dot", self.folder / "out", "--perfetto", self.folder / "out")
        self.assert_refused(heddle("report", self.trace, *twice), "for two outputs")
        self.assertEqual(self.trace.read_bytes(), written.diamond())


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, _attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data if self.lasttag not in ("script", "style") else ""


class Outputs(WithFiles):
    def export(self, contents, option, *more):
        self.report(contents, option, self.folder / "out", *more)
        return (self.folder / "out").read_text()

    def graph(self, contents, *more):
        dot = self.export(contents, "--dot", *more)
        laid_out = subprocess.run(
            ["dot", "-Tjson"], input=dot.encode(), capture_output=True, check=True
        )
        graph = json.loads(laid_out.stdout)
        names = [
            next(op["text"] for op in node["_ldraw_"] if "text" in op) for node in graph["objects"]
        ]
        return names, {(names[edge["tail"]], names[edge["head"]]) for edge in graph["edges"]}

    def test_graphviz_gets_the_dependences(self):
        upper = {("top", "left"), ("top", "right")}
        self.assertEqual(
            self.graph(written.diamond())[1], upper | {("left", "bottom"), ("right", "bottom")}
        )
        self.assertEqual(self.graph(written.diamond(), "--to", 0.05)[1], upper)

    def test_perfetto_gets_slices_and_arrows(self):
        events = json.loads(self.export(written.diamond(), "--perfetto"))["traceEvents"]
        slices = {
            event["name"]: (event["ts"], event["dur"]) for event in events if event["ph"] == "X"
        }
        self.assertEqual(slices["right"], (30_000, 30_000))
        self.assertEqual([event["ph"] for event in events if event["ph"] in "sf"], ["s", "f"] * 4)
        names = set()
        for trace in ("transfers", "nothing_wrong.openmp_tasks", "lock_waits"):
            text = self.export((RECORDED / f"{trace}.trace").read_bytes(), "--perfetto")
            names |= {event["name"] for event in json.loads(text)["traceEvents"]}
        self.assertLessEqual(
            {"transfer", "queued on a device", "barrier", "steal", "sleep", "lock"}, names
        )

    def test_users_text_stays_text(self):
        printable = written.HOSTILE.replace("\x1b", "?")
        self.assertEqual(
            self.graph(written.hostile())[0], [printable, printable, "\ufffd\ufffd café", "end\\"]
        )
        events = json.loads(self.export(written.hostile(), "--perfetto"))["traceEvents"]
        self.assertIn(written.HOSTILE, {event["name"] for event in events})
        self.assertEqual(self.report(written.hostile())["command"], written.HOSTILE)
        self.assertNotIn("\x1b", heddle("report", self.trace).stdout)
        page = Elements(self.export(written.hostile(), "--output"))
        self.assertEqual(page.tags.count("script"), 7)
        self.assertNotIn("img", page.tags)
        self.assertIn(printable, page.text)


if __name__ == "__main__":
    unittest.main()
