"""The rows for devices: on PoCL, and simulated. gpu_check.py has those that need a GPU."""

import json
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

from programs import Figures, Program, Runtimes, medians
from rows import Row, number

# With one worker, the worker and the device then have a core each.
ONE_CORE_DEVICE = {"HEDDLE_DEVICES": "opencl:0", "POCL_MAX_PTHREAD_COUNT": "1"}
TILE = 256
TILE_BYTES = 8 * TILE**2
# Each kernel's tiles, and its operations over the cube of their side.
KERNELS = {"potrf": (1, 1 / 3), "trsm": (2, 1), "syrk": (2, 1), "gemm": (3, 2)}


def launches(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    settings = {**ONE_CORE_DEVICE, "HEDDLE_COSTS": "none"}
    program = replace(runtimes.heddle, path=runtimes.heddle.path.with_name("launches"))
    pairs = [
        (program.run("as_tasks", setting=settings), program.run("by_hand", setting=settings))
        for _ in range(2 * rounds)
    ]
    own, by_hand = (medians(runs) for runs in zip(*pairs, strict=True))
    for figure, work, target in (
        ("independent", "An empty device task on PoCL", 5),
        ("chained", "The same, each after the one before", None),
        ("awaited", "The same, with a wait after each", None),
    ):
        more = median(tasks[figure] - plain[figure] for tasks, plain in pairs)
        yield Row(
            work,
            f"at most {target} µs more than by hand" if target else "none",
            f"{number(own[figure])} µs, {more:+.1f}",
            f"by hand {number(by_hand[figure])} µs",
            more <= target if target else None,
        )


def traffic(runtimes: Runtimes, _rounds: int) -> Iterator[Row]:
    policy = runtimes.command.path.parents[1] / "libexec/heddle/devices_first.so"
    settings = {**ONE_CORE_DEVICE, "HEDDLE_COSTS": "none", "HEDDLE_POLICY": str(policy)}
    side = 8
    for demo, tiles in (("gemm", 4 * side**2), ("cholesky", side * (side + 1))):
        run = runtimes.command.json("demo", demo, "--size", str(side * TILE), setting=settings)
        moved = run["bytes_moved"] / TILE_BYTES
        work = f"Tiles moved by `{demo}` on one device, {side} x {side} tiles"
        yield Row(
            work, f"{tiles}: each up once, results down once", number(moved), "", moved == tiles
        )


def policies(runtimes: Runtimes, _rounds: int) -> Iterator[Row]:
    result = runtimes.command.json("simulate", "cholesky")
    bound = max(result["work_bound"], result["critical_path_bound"])
    heft, dada = result["policies"]["heft"], result["policies"]["dada"]
    yield Row(
        "Simulated Cholesky, N = 32768, 8 GPUs",
        "`heft` and `dada` within 25% of the bound; `dada` moves less",
        ", ".join(
            f"`{name}` {run['seconds'] / bound:.2f}x and {run['bytes_moved'] / 1e9:.0f} GB"
            for name, run in (("heft", heft), ("dada", dada))
        ),
        "",
        max(heft["seconds"], dada["seconds"]) <= 1.25 * bound
        and dada["bytes_moved"] < heft["bytes_moved"],
    )


def seconds_in(cost_file: Path) -> Iterator[tuple[str, str, float]]:
    """Each kernel or copy of whole tiles, the kind of processor, and its mean time."""
    for line in cost_file.read_text().splitlines()[1:-1]:
        task, implementation, _model, size_class, *samples = shlex.split(line)
        size = TILE_BYTES * (KERNELS[task][0] if task else 1)
        seconds = mean(map(float, samples)) * size / 2 ** (int(size_class) / 4)
        yield task or "copy", implementation.split()[0], seconds


def describe_machine(times: dict[tuple[str, str], list[float]], workers: int, devices: int) -> str:
    def speeds(kind: str) -> Figures:
        return {
            task: KERNELS[task][1] * TILE**3 / median(values) / 1e9
            for (task, where), values in times.items()
            if where == kind
        }

    device = {
        "name": "PoCL",
        "count": 1,
        "memory": "8G",
        "link_gb_per_second": TILE_BYTES / median(times["copy", "copy"]) / 1e9,
        "gflops": speeds("opencl"),
    }
    cpus = {"count": workers, "gflops": speeds("cpu")}
    return json.dumps({"version": 1, "cpus": cpus, "devices": [device] * devices})


def learn_speeds(command: Program, folder: Path, times: dict[tuple[str, str], list[float]]) -> None:
    """From small runs of their own: one in which the device does all, and one in which both work."""
    for policy in (str(command.path.parents[1] / "libexec/heddle/devices_first.so"), "fifo"):
        costs = folder / "learned"
        settings = {**ONE_CORE_DEVICE, "HEDDLE_POLICY": policy, "HEDDLE_COSTS": str(costs)}
        command.with_threads(1).json("demo", "cholesky", "--size", "3072", setting=settings)
        for task, kind, seconds in seconds_in(costs):
            times[task, kind].append(seconds)
        costs.unlink()


def prediction(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    command = runtimes.command
    cases: Sequence[tuple[str, str, str, int]] = (
        ("cholesky", "4096", "dada", 1),
        ("cholesky", "4096", "fifo", 1),
        ("gemm", "2048", "dada", 1),
        ("cholesky", "4096", "dada", 0),
    )
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    real: dict[int, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for _ in range(2 * rounds):
            learn_speeds(command, folder, times)
            for case, (demo, size, policy, devices) in enumerate(cases):
                settings = {**ONE_CORE_DEVICE} if devices else {"HEDDLE_DEVICES": "none"}
                settings |= {"HEDDLE_POLICY": policy, "HEDDLE_COSTS": str(folder / f"{case}")}
                program = command.with_threads(2 - devices)
                run = program.json("demo", demo, "--size", size, setting=settings)
                real[case].append(run["seconds"])
        for case, (demo, size, policy, devices) in enumerate(cases):
            machine = folder / "machine.json"
            machine.write_text(describe_machine(times, 2 - devices, devices))
            options = ("--size", size, "--tile", str(TILE), "--machine", str(machine))
            result = command.json("simulate", demo, *options, "--policy", policy)
            simulated, measured = result["policies"][policy]["seconds"], median(real[case])
            where = f"1 worker and PoCL, `{policy}`" if devices else "2 workers"
            yield Row(
                f"Simulated against real: `{demo}`, N = {size}, {where}",
                "within 15%",
                f"{number(simulated)} s against {number(measured)} s, {simulated / measured - 1:+.0%}",
                "",
                abs(simulated / measured - 1) <= 0.15,
            )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"devices.{benchmark.__name__}": benchmark
    for benchmark in (launches, traffic, policies, prediction)
}
