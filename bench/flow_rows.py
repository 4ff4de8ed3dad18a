"""The rows for workflows. A job's time is from its journal, and leaves out MPI's start."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from array_rows import ON_THIS_MACHINE
from directive_rows import named
from programs import BenchmarkError, Runtimes
from rows import Row, number

HERE = Path(__file__).resolve().parent / "flow"
EXAMPLES = HERE.parents[1] / "examples/flow"
ORDER = 4096


@dataclass(frozen=True)
class Job:
    printed: str
    ends: list[float]  # Of each task, in seconds.
    whole: float  # The command's seconds.

    @property
    def seconds(self) -> float:
        return self.ends[-1]


def run(runtimes: Runtimes, application: Path, *options: str) -> Job:
    command = replace(runtimes.command, threads=1, environment=ON_THIS_MACHINE)
    cache = runtimes.heddle.path.with_name("flow_cache")
    with tempfile.TemporaryDirectory(dir=cache.parent) as out:
        arguments = ["flow", "run", str(application), "--ranks=2", f"--cache={cache}", "--out", out]
        began = time.perf_counter()
        printed = command.output([*arguments, *options], None)
        whole = time.perf_counter() - began
        lines = Path(out, ".heddle/journal").read_text().splitlines()[1:]
    facts = (json.loads(line[17:]) for line in lines)
    return Job(printed, [fact[2] / 1e9 for fact in facts if fact[0] == "end"], whole)


def empty(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    jobs = [run(runtimes, HERE / "empty.query", "-DTASKS=100000") for _ in range(rounds)]
    rate = median(100_000 / job.seconds for job in jobs)
    first, last = (
        median(
            1000 / (job.ends[at + 999] - job.ends[at])
            for job in jobs
            for at in range(tenth, tenth + 10_000, 1000)
        )
        for tenth in (0, 90_000)
    )
    yield Row(
        "100,000 empty tasks of 2 ranks",
        "2,000 a second, with no decay",
        f"{number(rate)} a second; {number(first)} in the first tenth, {number(last)} in the last",
        "",
        rate >= 2000 and last >= 0.8 * first,
    )


def start(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    seconds = median(run(runtimes, HERE / "empty.query", "-DTASKS=1").whole for _ in range(rounds))
    yield Row(
        "A compiled workflow of one task, whole",
        "under 1 s",
        f"{number(seconds)} s",
        "",
        seconds < 1,
    )


def exchange(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    pairs = [
        [run(runtimes, HERE / "turn.query", "--exchange", way) for way in ("direct", "files")]
        for _ in range(rounds)
    ]
    if any(job.printed != "first = 20\n" for pair in pairs for job in pair):
        raise BenchmarkError("an array was lost on its way")
    direct, files = (median(pair[way].seconds * 1000 / 40 for pair in pairs) for way in (0, 1))
    ratio = median(files.seconds / direct.seconds for direct, files in pairs)
    yield Row(
        "32 MB from rows to columns, between tasks",
        "3x files",
        f"{number(direct)} ms",
        f"files {number(files)} ms ({number(ratio)}x)",
        ratio >= 3,
    )


def invert(runtimes: Runtimes, application: Path, block: int, gang: int) -> Job:
    sizes = (f"-DBLOCK={block}", f"-Dp={ORDER // block}", f"-DGANG={gang}")
    job = run(runtimes, application, "--components", str(EXAMPLES), *sizes)
    if not float(job.printed.removeprefix("error = ")) < 1e-12:
        raise BenchmarkError(f"the inverse is wrong: {job.printed}")
    return job


def gauss_jordan(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    """FP2C's experiment on the sizes of blocks and gangs. Neither side writes the inverse out."""
    unwritten = runtimes.heddle.path.with_name("invert.query")
    unwritten.write_text(re.sub(r'<param name="B".*', "", (EXAMPLES / "invert.query").read_text()))
    process = named(runtimes, "gauss_jordan")
    cases = [(block, gang) for block in (256, 512, 1024) for gang in (1, 2)]
    own: dict[tuple[int, int], list[float]] = {case: [] for case in cases}
    peer: dict[int, list[float]] = {block: [] for block, _ in cases}
    for _ in range(rounds):
        for block in peer:
            peer[block].append(process.run("invert", str(ORDER // block), str(block))["seconds"])
            for gang in (1, 2):
                own[block, gang].append(invert(runtimes, unwritten, block, gang).seconds)
    for block, times in peer.items():
        alone, paired = (number(median(own[block, gang])) for gang in (1, 2))
        figures = f"{alone} s in gangs of 1, {paired} s in gangs of 2"
        yield Row(
            f"Gauss-Jordan, N = {ORDER}, blocks of {block}",
            "none",
            figures,
            f"one process {number(median(times))} s",
            None,
        )
    best = min(cases, key=lambda case: median(own[case]))
    share = median(p / o for p, o in zip(min(peer.values(), key=median), own[best], strict=True))
    whole = median(invert(runtimes, EXAMPLES / "invert.query", *best).whole for _ in range(rounds))
    figures = f"{share:.0%}; {number(whole)} s for the whole command, with the inverse written out"
    yield Row("The best of those", "80% of one process", figures, "", share >= 0.8)


def checking(runtimes: Runtimes, _rounds: int) -> Iterator[Row]:
    def measure(blocks: int) -> tuple[float, float]:
        sizes = ("-DBLOCK=4", "-DGANG=1", f"-Dp={blocks}")
        command = [
            str(runtimes.command.path),
            "flow",
            "check",
            str(EXAMPLES / "invert.query"),
            *sizes,
        ]
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status != 0:
            raise BenchmarkError(f"{command} failed")
        return time.perf_counter() - began, usage.ru_maxrss / 1024

    (short, _), (seconds, megabytes), (long, _) = map(measure, (46, 100, 160))
    yield Row(
        "Checking Gauss-Jordan with 1.04 million tasks; 0.106; 4.2",
        "under 10 s and 1 GB; near linear",
        f"{number(seconds)} s and {number(megabytes)} MB; {number(short)} s; {number(long)} s",
        "",
        seconds < 10 and megabytes < 1000 and long < 6 * seconds,
    )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"flow.{benchmark.__name__}": benchmark
    for benchmark in (empty, start, exchange, gauss_jordan, checking)
}
