"""The rows for tasks over ranks. Each rank has one worker."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import median

from array_rows import on_ranks
from programs import Figures, Runtimes
from rows import Row, number

NETWORKS = {"shared memory": {}, "loopback TCP": {"OMPI_MCA_btl": "self,tcp"}}
Contender = Callable[[], Figures]


def cholesky_contenders(runtimes: Runtimes) -> dict[tuple[str, int, int], Contender]:
    """By library, tile and variant."""
    alone = replace(runtimes.heddle, path=runtimes.heddle.path.with_name("cluster"))
    peer = partial(on_ranks, runtimes, "cluster_peers")
    # StarPU's thread for MPI spins on a worker's core unless it may yield.
    starpu = {**runtimes.starpu.environment, "STARPU_WORKERS_GETBIND": "1"}
    yielding = {**starpu, "OMPI_MCA_mpi_yield_when_idle": "1"}
    contenders: dict[tuple[str, int, int], Contender] = {}
    for tile in (256, 512):
        contenders["Heddle", tile, 0] = partial(
            on_ranks, runtimes, "cluster", "cholesky", str(tile)
        )
        contenders["one process", tile, 0] = partial(alone.run, "cholesky", str(tile))
        for variant, (dealt, setting) in enumerate(
            product(("rows", "columns"), (starpu, yielding))
        ):
            contenders["StarPU-MPI", tile, variant] = partial(
                peer, "starpu", str(tile), dealt, setting=setting
            )
    for block, (variant, dealt) in product((64, 128, 256), enumerate(("rows", "columns"))):
        contenders["ScaLAPACK", block, variant] = partial(peer, "scalapack", str(block), dealt)
    return contenders


def cholesky(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    contenders = cholesky_contenders(runtimes)
    runs = [{key: run()["gflops"] for key, run in contenders.items()} for _ in range(rounds)]
    best: dict[str, tuple[float, int]] = {}
    for key in contenders:
        name, tile, _ = key
        best[name] = max(best.get(name, (0, 0)), (median(run[key] for run in runs), tile))
    own, own_tile = best.pop("Heddle")
    alone = best["one process"][0]
    yield Row(
        "Cholesky, N = 4096, from rank 0 and back",
        "85% of one process; no slower than either peer",
        f"{number(own)} GFLOP/s at tile {own_tile}, {own / alone:.0%} of one process",
        ", ".join(f"{name} {number(rate)} at {tile}" for name, (rate, tile) in best.items()),
        own >= max(0.85 * alone, best["ScaLAPACK"][0], best["StarPU-MPI"][0]),
    )


def empty(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    def rate(*words: str) -> float:
        runs = [on_ranks(runtimes, "cluster", "empty", *words) for _ in range(rounds)]
        return round(median(run["per_second"] for run in runs), -3)

    bare = rate()
    yield Row(
        "Independent empty remote tasks", "200,000 a second", f"{bare:,.0f}", "", bare >= 200_000
    )
    yield Row("The same, each with a number to fetch", "", f"{rate('data'):,.0f}", "", None)


def bandwidth(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    tiles = {"32 MiB": ["2048"], "32 MiB with gaps": ["2048", "4096"], "2 MiB": ["512"]}
    for (tile, words), (network, setting) in product(tiles.items(), NETWORKS.items()):
        runs = [
            [
                on_ranks(runtimes, name, "bandwidth", *words, setting=setting)["gb_per_second"]
                for name in ("cluster", "cluster_peers")
            ]
            for _ in range(rounds)
        ]
        ratio = median(own / plain for own, plain in runs)
        yield Row(
            f"A tile of {tile}, there and back over {network}",
            "90% of plain MPI",
            f"{number(median(own for own, _ in runs))} GB/s",
            f"MPI {number(median(plain for _, plain in runs))} GB/s ({number(ratio)}x)",
            ratio >= 0.9,
        )


def idle(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    runs = [on_ranks(runtimes, "cluster", "idle") for _ in range(rounds)]
    first, other = (median(run[rank] for run in runs) for rank in ("rank_0", "rank_1"))
    yield Row(
        "A rank with nothing to do",
        "under 5% of a core",
        f"{other:.1%}, and rank 0 {first:.1%}",
        "",
        max(first, other) < 0.05,
    )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"cluster.{benchmark.__name__}": benchmark for benchmark in (cholesky, empty, bandwidth, idle)
}
