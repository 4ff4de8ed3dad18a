"""The rows of the speed table: what each runs, and how it is compared with the peers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import callgrind
from programs import Figures, Program, Runtimes, interleave, least, medians


@dataclass(frozen=True)
class Row:
    work: str
    target: str
    heddle: str
    peers: str
    met: bool | None  # None where there is no target.


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def beside(times: Figures, unit: str) -> str:
    """The peers' times, each with its ratio to Heddle's."""
    own = times["Heddle"]
    others = (name for name in times if not name.startswith("Heddle"))
    return ", ".join(f"{n} {number(times[n])} {unit} ({number(times[n] / own)}x)" for n in others)


def best_of(times: Figures, programs: Sequence[Program]) -> float:
    return min(times[program.name] for program in programs)


def instructions_per_task(program: Program) -> float:
    # With these set, the program does not start itself again, which callgrind would not follow.
    blas = {"OPENBLAS_NUM_THREADS": "1", "OPENBLAS_CORETYPE": "Prescott"}
    small, large = ((program.path, "fib", size, "1") for size in ("18", "23"))
    return callgrind.for_each_unit(small, large, program.with_threads(1).full_environment() | blas)


def instructions(runtimes: Runtimes, _rounds: int) -> Iterator[Row]:
    programs = [runtimes.heddle, *runtimes.openmp, *runtimes.tbb]
    counts = {program.name: instructions_per_task(program) for program in programs}
    own = counts.pop("Heddle")
    peers = ", ".join(f"{name} {number(count)}" for name, count in counts.items())
    work = "Recursive empty tasks, 1 worker"
    yield Row(work, "at most 40 instructions a task", number(own), peers, own <= 40)


def fib_scaling(heddle: Program) -> Figures:
    """Also runs a 1-worker copy on every core at once, which no scheduler could beat."""

    def rate(program: Program) -> float:
        return 1 / program.run("fib", "33", "1")["ns"]

    alone = heddle.with_threads(1)
    base, together = rate(alone), rate(heddle)
    with ThreadPoolExecutor(heddle.threads) as pool:
        copies = sum(pool.map(rate, [alone] * heddle.threads))
    return {"speedup": together / base, "ceiling": copies / base}


def fib(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    programs = [runtimes.heddle, *runtimes.openmp, *runtimes.tbb]
    times = least(interleave(programs, ["fib", "28", "3"], rounds), "ns")
    own = medians([fib_scaling(runtimes.heddle) for _ in range(5 * rounds)])
    scaling = own["speedup"]
    yield Row(
        "The same, all workers",
        "1.8x its own 1-worker speed, 10x oneTBB",
        f"{number(times['Heddle'])} ns a task, {scaling:.2f}x its own "
        f"(the cores allow {own['ceiling']:.2f}x)",
        beside(times, "ns"),
        scaling >= 1.8 and best_of(times, runtimes.tbb) >= 10 * times["Heddle"],
    )


def wavefront(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    times = least(interleave([runtimes.heddle, *runtimes.peers], ["wavefront"], rounds), "ns")
    left_alone = least(interleave([runtimes.heddle], ["wavefront_default"], rounds), "ns")
    own = times["Heddle"]
    yield Row(
        "Wavefront, graph built",
        "10x libomp, 5x libgomp",
        f"{number(own)} ns a task ({number(left_alone['Heddle'])} if not forced to build it)",
        beside(times, "ns"),
        best_of(times, runtimes.libomp) >= 10 * own and best_of(times, runtimes.libgomp) >= 5 * own,
    )


def metg(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for pattern in ("stencil", "fft", "tree", "random"):
        programs = [runtimes.heddle, *runtimes.libomp, *runtimes.libgomp, *runtimes.tbb]
        times = least(interleave([*programs, runtimes.starpu], ["metg", pattern], rounds), "ns")
        own = times["Heddle"]
        met = 8 * own <= times["libomp"] and own < best_of(times, runtimes.peers)
        work = f"METG(75%), {pattern}"
        yield Row(work, "an eighth of libomp's", f"{number(own)} ns", beside(times, "ns"), met)


def small_tiles(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for workload, title in (("cholesky", "Cholesky"), ("sparselu", "Sparse LU")):
        times = least(interleave([runtimes.heddle, *runtimes.peers], [workload], rounds), "ms")
        own = medians([runtimes.heddle.run(workload, "speedup") for _ in range(2 * rounds)])
        yield Row(
            f"{title}, 16 x 16 tiles",
            "1.7x serial",
            f"{number(times['Heddle'])} ms, {own['speedup']:.2f}x serial "
            f"(the cores allow {own['ceiling']:.2f}x)",
            beside(times, "ms"),
            own["speedup"] >= 1.7,
        )


def blas(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    best: dict[str, tuple[float, int]] = {}
    peaks = []
    for tile in (128, 256, 512):
        results = interleave([runtimes.heddle, *runtimes.peers], ["blas", str(tile)], rounds)
        peaks.append(runtimes.machine.run("dgemm")["gflops"])
        for name, settings in results.items():
            rate = max(each["gflops"] for each in settings)
            best[name] = max(best.get(name, (0, 0)), (rate, tile))
    own, own_tile = best.pop("Heddle")
    yield Row(
        "Cholesky with OpenBLAS, N = 4096",
        "no slower than the best peer",
        f"{number(own)} GFLOP/s at tile {own_tile}, {own / max(peaks):.0%} of dgemm's peak",
        ", ".join(f"{name} {number(rate)} at {tile}" for name, (rate, tile) in best.items()),
        own >= max(best.values())[0],
    )


def uneven(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    results = interleave([runtimes.heddle, *runtimes.openmp, *runtimes.tbb], ["uneven"], rounds)
    own = results.pop("Heddle")[0]
    best = {
        name: min((time, schedule) for each in settings for schedule, time in each.items())
        for name, settings in results.items()
    }
    speedup = own["serial"] / own["ms"]
    yield Row(
        "Uneven loop",
        "1.8x serial, no slower than any schedule",
        f"{number(own['ms'])} ms, {speedup:.2f}x serial",
        ", ".join(f"{name} {number(time)} ms ({how})" for name, (time, how) in best.items()),
        speedup >= 1.8 and own["ms"] <= min(best.values())[0],
    )


def axpy(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for length in (100_000, 1_000_000, 10_000_000):
        results = interleave([runtimes.heddle, *runtimes.openmp], ["axpy", str(length)], rounds)
        times = least(results, "us")
        by_reference = interleave([runtimes.heddle], ["axpy_by_reference", str(length)], rounds)
        yield Row(
            f"axpy, {length:,} elements",
            "within 5% of a static loop",
            f"{number(times['Heddle'])} µs "
            f"({number(least(by_reference, 'us')['Heddle'])} capturing by reference)",
            beside(times, "µs"),
            times["Heddle"] <= 1.05 * best_of(times, runtimes.openmp),
        )


def growth(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    costs = medians([runtimes.limits.run("growth") for _ in range(rounds)])
    for kind in ("tasks", "regions", "tiles", "readers"):
        series = [cost for name, cost in costs.items() if name.startswith(kind)]
        worst = max(after / before for before, after in pairwise(series))
        result = f"{', '.join(map(number, series))} ns a task; at worst {worst:.2f}x"
        yield Row(f"Ten times the {kind}, twice", "under 1.5x a task", result, "", worst < 1.5)


def memory(runtimes: Runtimes, _rounds: int) -> Iterator[Row]:
    free, blocked = (runtimes.limits.run("memory", how)["mb"] for how in ("free", "blocked"))
    result = f"{number(free)} MB; {number(blocked)} MB behind a blocked task"
    yield Row("100 million tasks", "under 256 MB", result, "", max(free, blocked) < 256)


def idle(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    use = medians([runtimes.limits.run("idle") for _ in range(rounds)])
    yield Row(
        "An idle pool; a task every 20 ms",
        "under 1%; 5% of a core",
        f"{use['idle']:.2f}%; {use['trickle']:.1f}%",
        "",
        use["idle"] < 1 and use["trickle"] < 5,
    )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    benchmark.__name__: benchmark
    for benchmark in (
        instructions,
        fib,
        wavefront,
        metg,
        small_tiles,
        blas,
        uneven,
        axpy,
        growth,
        memory,
        idle,
    )
}
