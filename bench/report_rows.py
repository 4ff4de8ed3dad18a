"""The rows for tracing, the report, predictions from a trace, and the checker."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from browser import Browser
from programs import Program, Runtimes
from rows import Row, number

SWEEP = "nothing_wrong.sweep"


def slow_programs(runtimes: Runtimes) -> Program:
    program = runtimes.heddle_openmp[0]
    return replace(program, name="slow_programs", path=program.path.with_name("slow_programs"))


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def tracing(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    program = slow_programs(runtimes)
    side = 150
    # The programs' unit of work is only roughly a microsecond.
    alone = program.with_threads(1).run(SWEEP, str(side), "10")["seconds"] / side**2
    arguments = (SWEEP, str(side), str(10 * 10e-6 / alone))
    with tempfile.TemporaryDirectory() as folder:
        traced = {"HEDDLE_TRACE": f"{folder}/run.trace"}
        more = median(
            program.run(*arguments, setting=traced)["seconds"] / program.run(*arguments)["seconds"]
            for _ in range(20 * rounds)
        )
        yield Row(
            "Tracing 10 µs tasks with 3 accesses", "under 3%", f"{more - 1:.1%}", "", more < 1.03
        )
        added = [
            (run["peak_bytes"] - program.run(SWEEP, size, "0")["peak_bytes"]) / 1e6
            for size in ("1000", "3163")
            for run in [program.run(SWEEP, size, "0", setting=traced)]
        ]
    figure = " and ".join(f"{each:+.1f} MB" for each in added)
    yield Row(
        "Memory for tracing 1 and 10 million tasks", "bounded: under 8 MB", figure, "", added[1] < 8
    )


def large_traces(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        traces = [Path(folder, name) for name in ("million", "ten_million")]
        for trace, side in zip(traces, ("1000", "3163"), strict=True):
            slow_programs(runtimes).run(SWEEP, side, "1", setting={"HEDDLE_TRACE": str(trace)})

        def report(trace: Path) -> float:
            return timed(lambda: runtimes.command.json("report", str(trace)))

        pairs = [(report(traces[0]), report(traces[1])) for _ in range(rounds)]
        small = median(first for first, _ in pairs)
        growth = median(second / first for first, second in pairs)
        pages = [trace.with_suffix(".html") for trace in traces]
        megabytes = max(page.stat().st_size for page in pages) / 1e6
        per_task = traces[0].stat().st_size / 1e6
        with Browser() as browser:
            opening = median(timed(lambda: browser.open(pages[0])) for _ in range(rounds))
    figure = f"{number(small)} s, from {per_task:.0f} bytes a task"
    yield Row("The report of a million tasks", "5 s", figure, "", small <= 5)
    yield Row("The same for ten million", "12x as long", f"{growth:.1f}x", "", growth <= 12)
    yield Row("The larger of their pages", "under 10 MB", f"{megabytes:.1f} MB", "", megabytes < 10)
    yield Row("Opening the first in Chromium", "2 s", f"{number(opening)} s", "", opening <= 2)


def checking(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    def demo(checked: int) -> tuple[float, float]:
        start = time.perf_counter()
        run = runtimes.command.with_threads(1).json(
            "demo", "cholesky", setting={"HEDDLE_CHECK": str(checked), "HEDDLE_DEVICES": "none"}
        )
        return run["seconds"], time.perf_counter() - start

    pairs = [(demo(1), demo(0)) for _ in range(rounds)]
    inside, whole = (median(on[part] / off[part] for on, off in pairs) for part in (0, 1))
    figure = f"{inside:.2f}x; {whole:.2f}x for the whole process"
    yield Row("`--check` on the Cholesky demo", "3x a 1-worker run", figure, "", inside <= 3)


def prediction(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    programs = slow_programs(runtimes)
    for work, program, arguments in (
        ("a wavefront of 50 µs tasks", programs, (SWEEP, "70", "50")),
        ("a recursion", programs, ("nothing_wrong.recursion",)),
        ("uneven `parallel_for` loops", programs, ("nothing_wrong.loops",)),
        ("OpenMP tasks with dependences", programs, ("nothing_wrong.openmp_tasks",)),
        ("an OpenMP loop", programs, ("nothing_wrong.openmp_loop",)),
        ("one slow creator", programs, ("slow_creator",)),
        ("one long task", programs, ("imbalance.tasks",)),
        ("the `cholesky` demo", runtimes.command, ("demo", "cholesky")),
        ("the `nbody` demo", runtimes.command, ("demo", "nbody")),
    ):
        ratios = []
        with tempfile.NamedTemporaryFile() as trace:
            for _ in range(2 * rounds):
                figures = []
                for threads in (1, runtimes.command.threads):
                    traced = {"HEDDLE_TRACE": trace.name, "HEDDLE_DEVICES": "none"}
                    program.with_threads(threads).output(arguments, traced)
                    workers = str(runtimes.command.threads)
                    figures.append(
                        runtimes.command.json("simulate", trace.name, "--workers", workers)
                    )
                ratios.append(figures[0]["seconds"] / figures[1]["recorded_seconds"])
        error = median(ratios) - 1
        yield Row(
            f"From 1 worker's trace: {work}", "within 15%", f"{error:+.0%}", "", abs(error) <= 0.15
        )


def verdicts(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    """The tests judge fixed traces of these programs. Here they run."""
    program = slow_programs(runtimes)
    wrong = []
    names = program.output([], None).split()
    with tempfile.TemporaryDirectory() as folder:
        for name in names * rounds:
            threads = 4 * program.threads if name == "too_many_threads" else program.threads
            setting = {"HEDDLE_TRACE": f"{folder}/run", "HEDDLE_DEVICES": "opencl:0"}
            program.with_threads(threads).run(name, setting=setting)
            verdict = runtimes.command.json("report", f"{folder}/run")["verdict"]
            if verdict != name.partition(".")[0]:
                wrong.append(f"{name} got {verdict}")
    runs = len(names) * rounds
    figure = "; ".join([f"{runs - len(wrong)} of {runs} runs", *wrong])
    yield Row(f"{len(names)} programs get their verdicts", "all", figure, "", not wrong)


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"report.{benchmark.__name__}": benchmark
    for benchmark in (tracing, large_traces, checking, prediction, verdicts)
}
