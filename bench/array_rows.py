"""The rows for distributed arrays. Each rank has one worker, and they share memory."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from programs import BenchmarkError, Figures, Program, Runtimes, medians
from rows import Row, number

ON_THIS_MACHINE = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

# Heddle's arrays ask for huge pages, so the programs by hand get them too.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def on_ranks(
    runtimes: Runtimes, name: str, *arguments: str, setting: Mapping[str, str] | None = None
) -> Figures:
    launcher = Program(name, Path("mpirun"), 1, {**ON_THIS_MACHINE, **(setting or {})})
    program = runtimes.heddle.path.with_name(name)
    return launcher.run("-n", str(runtimes.heddle.threads), str(program), *arguments)


def in_turn(
    runtimes: Runtimes, name: str, ways: Sequence[str], arguments: Sequence[str], rounds: int
) -> list[dict[str, Figures]]:
    return [
        {way: on_ranks(runtimes, name, way, *arguments, setting=HUGE_PAGES) for way in ways}
        for _ in range(rounds)
    ]


def jacobi(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    ways = ("arrays", "blocking", "overlapping")
    for size, steps in ((4096, 10), (1000, 200), (200, 4000)):
        for split in ("rows", "columns"):
            runs = in_turn(runtimes, "jacobi", ways, (str(size), str(steps), split), 2 * rounds)
            if not all(
                math.isclose(r["arrays"]["sum"], r[w]["sum"], rel_tol=1e-7)
                for r in runs
                for w in ways
            ):
                raise BenchmarkError(f"the Jacobi programs differ at size {size}")
            times = {way: median(run[way]["us"] for run in runs) for way in ways}
            best = min(ways[1:], key=times.__getitem__)
            ratio = median(run[best]["us"] / run["arrays"]["us"] for run in runs)
            yield Row(
                f"A Jacobi sweep, {size} x {size}, split by {split}",
                "within 5% of MPI by hand",
                f"{number(times['arrays'])} µs",
                f"{best} MPI {number(times[best])} µs ({number(ratio)}x)",
                ratio >= 1 / 1.05,
            )


def redistribution(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    ways = ("arrays", "scalapack")
    for size, source, target in (
        (4096, "rows:64", "columns:64"),
        (4096, "columns:2048", "columns:100"),
        (4096, "rows:3", "rows:5"),
        (4096, "rows:1", "columns:2048"),
        (4096, "columns:4096", "rows:256"),
        (8192, "rows:64", "columns:64"),
        (256, "rows:64", "columns:64"),
    ):
        runs = in_turn(runtimes, "moves", ways, (str(size), source, target), rounds)
        own, peer = (medians([run[way] for run in runs]) for way in ways)
        ratio = median(run["scalapack"]["ms"] / run["arrays"]["ms"] for run in runs)
        dealt = [f"{text.replace(':', ' dealt in ')}s" for text in (source, target)]
        yield Row(
            f"{size} x {size}, from {dealt[0]} to {dealt[1]}",
            "no slower than `pdgemr2d`",
            f"{number(own['ms'])} ms, {own['more_bytes'] / 1e6:.0f} MB more",
            f"{number(peer['ms'])} ms ({number(ratio)}x), {peer['more_bytes'] / 1e6:.0f} MB more",
            ratio >= 1,
        )


def waiting(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    share = median(on_ranks(runtimes, "moves", "waiting")["share"] for _ in range(rounds))
    yield Row(
        "A rank that waits for another", "under 5% of a core", f"{share:.1%}", "", share < 0.05
    )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"arrays.{benchmark.__name__}": benchmark for benchmark in (jacobi, redistribution, waiting)
}
