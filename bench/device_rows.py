"""The rows for devices: on PoCL, and simulated. gpu_check.py has those that need a GPU."""

import json
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from programs import Figures, Program, Runtimes, medians
from rows import Row, number

# With one worker, the worker and the device then have a core each.
ONE_CORE_DEVICE = {"HEDDLE_DEVICES": "opencl:0", "POCL_MAX_PTHREAD_COUNT": "1"}
TILE = 256
TILE_BYTES = 8 * TILE**2
# Each kernel's tiles, and its operations over the cube of their side.
KERNELS = {"potrf": (1, 1 / 3), "trsm": (2, 1), "syrk": (2, 1), "gemm": (3, 2)}


def devices_first(command: Program) -> str:
    return str(command.path.parents[1] / "libexec/heddle/devices_first.so")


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
    policy = devices_first(runtimes.command)
    settings = {**ONE_CORE_DEVICE, "HEDDLE_COSTS": "none", "HEDDLE_POLICY": policy}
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


def speeds_in(cost_file: Path) -> Iterator[tuple[str, str, float]]:
    """The kind of processor, the kernel, and its GFLOP/s. For a copy it is GB/s."""
    for line in cost_file.read_text().splitlines()[1:-1]:
        task, implementation, _model, size_class, *samples = shlex.split(line)
        tiles, operations = KERNELS.get(task, (1, 8 / TILE))
        seconds = median(map(float, samples)) * tiles * TILE_BYTES / 2 ** (int(size_class) / 4)
        yield implementation.split()[0], task, operations * TILE**3 / seconds / 1e9


def describe_device_machine(command: Program, demo: Sequence[str], folder: Path) -> object:
    """One worker and one device, at the speeds that Heddle learns in runs of their own."""
    speeds: dict[str, Figures] = defaultdict(dict)
    costs = folder / "learned"
    # The small run is for the kernels that the device does not get in the second.
    for policy, arguments in (
        (devices_first(command), [demo[0], "--size", "1024"]),
        ("fifo", demo),
    ):
        settings = {**ONE_CORE_DEVICE, "HEDDLE_POLICY": policy, "HEDDLE_COSTS": str(costs)}
        command.with_threads(1).json("demo", *arguments, setting=settings)
        for kind, task, speed in speeds_in(costs):
            speeds[kind][task] = speed
        costs.unlink()
    link = {"link_gb_per_second": speeds["copy"][""], "memory": "8G"}
    device = {"name": "PoCL", "count": 1, "gflops": speeds["opencl"], **link}
    return {"cpus": {"count": 1, "gflops": speeds["cpu"]}, "devices": [device]}


def describe_cpu_machine(command: Program, demo: Sequence[str], _folder: Path) -> object:
    """Two workers, each at the speed of a run on one."""
    alone = command.with_threads(1).json("demo", *demo, setting={"HEDDLE_DEVICES": "none"})
    return {"cpus": {"count": 2, "gflops": alone["gflops"]}}


def predict_and_run(
    command: Program, demo: Sequence[str], policy: str | None, folder: Path
) -> Figures:
    """With no policy, on the CPUs alone."""
    describe = describe_device_machine if policy else describe_cpu_machine
    machine = folder / "machine.json"
    machine.write_text(json.dumps(describe(command, demo, folder)))
    options = ("--tile", str(TILE), "--machine", str(machine), "--policy", policy or "fifo")
    (simulated,) = command.json("simulate", *demo, *options)["policies"].values()
    settings = {"HEDDLE_DEVICES": "none"}
    if policy:
        settings = {**ONE_CORE_DEVICE, "HEDDLE_POLICY": policy, "HEDDLE_COSTS": str(folder / "own")}
    real = command.with_threads(1 if policy else 2).json("demo", *demo, setting=settings)
    return {"real": real["seconds"], "ratio": simulated["seconds"] / real["seconds"]}


def prediction(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for name, size, policy in (
        ("cholesky", "4096", "dada"),
        ("cholesky", "4096", "fifo"),
        ("gemm", "2048", "dada"),
        ("cholesky", "4096", None),
    ):
        with tempfile.TemporaryDirectory() as folder:
            demo = [name, "--size", size]
            runs = [
                predict_and_run(runtimes.command, demo, policy, Path(folder))
                for _ in range(2 * rounds)
            ]
        result = medians(runs)
        where = f"1 worker and PoCL, `{policy}`" if policy else "2 workers"
        yield Row(
            f"Simulated against real: `{name}`, N = {size}, {where}",
            "within 15%",
            f"{result['ratio'] - 1:+.0%} of {number(result['real'])} s",
            "",
            abs(result["ratio"] - 1) <= 0.15,
        )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"devices.{benchmark.__name__}": benchmark
    for benchmark in (launches, traffic, policies, prediction)
}
