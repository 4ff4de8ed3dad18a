"""The rows for unchanged OpenMP binaries. Heddle's figure is the worse of the two compilers'."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median

from debian_programs import prepare
from programs import Figures, Program, Runtimes, interleave, least, medians
from rows import Row, beside, best_of, fib_scaling, instructions_per_task, number


def both(values: Sequence[float], unit: str) -> str:
    return f"GCC {number(values[0])}{unit}, Clang {number(values[1])}{unit}"


def rivals(runtimes: Runtimes) -> list[Program]:
    return [*runtimes.openmp, runtimes.libomp_under_gcc]


def times_of(runtimes: Runtimes, rounds: int, *arguments: str) -> dict[str, list[Figures]]:
    return interleave([*runtimes.heddle_openmp, *rivals(runtimes)], arguments, rounds)


def ratio_row(runtimes: Runtimes, work: str, times: Figures, unit: str, factor: float) -> Row:
    """The target is a factor over Debian's builds, and never to be behind a newer one."""
    own = [times[program.name] for program in runtimes.heddle_openmp]
    debian = [program for program in rivals(runtimes) if not program.name.startswith("new")]
    is_ahead = max(own) <= best_of(times, rivals(runtimes))
    return Row(
        work,
        f"{factor:g}x" if factor > 1 else "no slower",
        both(own, f" {unit}"),
        beside({**times, "Heddle": max(own)}, unit),
        is_ahead and factor * max(own) <= best_of(times, debian),
    )


def speedup_row(
    runtimes: Runtimes, work: str, times: Figures, speedups: Sequence[float], target: float
) -> Row:
    row = ratio_row(runtimes, work, times, "ms", 1)
    return replace(
        row,
        target=f"{target}x serial",
        heddle=f"{row.heddle}; {speedups[0]:.2f}x and {speedups[1]:.2f}x serial",
        met=row.met and min(speedups) >= target,
    )


def fib(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    times = least(times_of(runtimes, rounds, "fib", "28", "3"), "ns")
    yield ratio_row(runtimes, "fib, a task", times, "ns", 8)
    counts = [instructions_per_task(program) for program in runtimes.heddle_openmp]
    peers = ", ".join(f"{p.name} {number(instructions_per_task(p))}" for p in runtimes.openmp)
    yield Row("fib, instructions a task", "170 (GCC)", both(counts, ""), peers, counts[0] <= 170)
    scaling = [
        medians([fib_scaling(program) for _ in range(3 * rounds)])["speedup"]
        for program in runtimes.heddle_openmp
    ]
    yield Row("fib, over its own 1 thread", "1.7x", both(scaling, "x"), "", min(scaling) >= 1.7)


def graphs(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    times = least(times_of(runtimes, rounds, "wavefront"), "ns")
    yield ratio_row(runtimes, "Wavefront, a task", times, "ns", 5)
    times = least(times_of(runtimes, rounds, "metg", "stencil"), "ns")
    yield ratio_row(runtimes, "METG(75%), stencil", times, "ns", 3)


def small_tiles(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for workload, title in (("cholesky", "Cholesky"), ("sparselu", "Sparse LU")):
        times = least(times_of(runtimes, rounds, workload), "ms")
        own = interleave(runtimes.heddle_openmp, [workload, "speedup"], 2 * rounds)
        speedups = [*least(own, "speedup").values()]
        row = speedup_row(runtimes, f"{title}, 16 x 16 tiles", times, speedups, 1.6)
        ceiling = median(least(own, "ceiling").values())
        yield replace(row, heddle=f"{row.heddle} (the cores allow {ceiling:.2f}x)")


def dynamic(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    times = least(times_of(runtimes, rounds, "dynamic"), "ms")
    runs = [[p.run("dynamic") for p in runtimes.heddle_openmp] for _ in range(6 * rounds)]
    speedups = [median(run["serial"] / run["ms"] for run in own) for own in zip(*runs, strict=True)]
    yield speedup_row(runtimes, "Uneven loop, `dynamic,1`", times, speedups, 1.7)


def fork_join(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    results = times_of(runtimes, 3 * rounds, "fork_join")
    for figure in ("region", "barrier", "reduction"):
        yield ratio_row(runtimes, f"An empty {figure}", least(results, figure), "ns", 1)


def queens(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    yield ratio_row(runtimes, "nqueens", least(times_of(runtimes, rounds, "queens"), "ms"), "ms", 1)


def slowdown_in_company(program: Program, arguments: Sequence[str]) -> float:
    def milliseconds(_copy: int) -> float:
        return program.run("steps", *arguments)["ms"]

    alone = milliseconds(0)
    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(milliseconds, range(2))) / alone


def sharing(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    """The peers keep their default settings, which are their best when they share cores."""
    programs = [*runtimes.heddle_openmp, *runtimes.openmp]
    for length, arguments in (("20 µs", ["10000", "400"]), ("1 ms", ["200", "20000"])):
        slowdowns = medians(
            [{p.name: slowdown_in_company(p, arguments) for p in programs} for _ in range(rounds)]
        )
        own = [slowdowns.pop(program.name) for program in runtimes.heddle_openmp]
        peers = ", ".join(f"{name} {number(value)}x" for name, value in slowdowns.items())
        work = f"Two processes, loops of about {length}"
        yield Row(work, "2.5x the time alone", both(own, "x"), peers, max(own) <= 2.5)


def wall_milliseconds(command: Sequence[str], runtime: Program) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=runtime.full_environment(), stdout=subprocess.DEVNULL, check=True)
    return 1e3 * (time.perf_counter() - start)


def debian(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    """Whole runs, with default settings. The tests check their output."""
    programs = [replace(runtimes.heddle_openmp[0], name="Heddle"), *runtimes.libgomp]
    with tempfile.TemporaryDirectory() as folder:
        for name, command in prepare(Path(folder), programs[0].threads).items():
            runs = [
                {p.name: wall_milliseconds(command, p) for p in programs} for _ in range(3 * rounds)
            ]
            times = medians(runs)
            lead = median(run["libgomp"] / run["Heddle"] for run in runs)
            own = f"{number(times['Heddle'])} ms"
            yield Row(
                f"Debian's {name}", "no slower, to 2%", own, beside(times, "ms"), lead >= 0.98
            )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"openmp.{benchmark.__name__}": benchmark
    for benchmark in (fib, graphs, small_tiles, dynamic, fork_join, queens, sharing, debian)
}
