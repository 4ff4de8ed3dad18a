"""Draws a trial from a seed: a test program, and the settings that it runs under."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

POLICIES = ("steal", "fifo", "locality", "heft", "dada")
# The random programs have 4,096 bytes, and one task may span them all.
LEAST_MEMORY = "4200"


@dataclass
class Build:
    """What CMake wrote to soak.json."""

    programs: dict[str, str]
    environment: list[str]
    device_kinds: list[str]

    @staticmethod
    def read(folder: Path) -> "Build":
        return Build(**json.loads((folder / "soak.json").read_text()))


@dataclass
class Trial:
    program: str
    tests: str
    settings: dict[str, str] = field(default_factory=dict)
    launcher: list[str] = field(default_factory=list)
    rounds: int | None = 1  # None runs it until its use of resources is level.
    can_seek_leaks: bool = True  # Open MPI and PoCL free little at exit.

    def command(self) -> list[str]:
        repeat = f"--gtest_repeat={self.rounds or -1}"
        options = ["--gtest_brief=1", "--gtest_break_on_failure", f"--gtest_filter={self.tests}"]
        return [*self.launcher, self.program, *options, repeat]

    def command_line(self) -> str:
        settings = [f"{name}={value}" for name, value in self.settings.items()]
        return shlex.join(["env", "SOAK_USAGE=/dev/null", *settings, *self.command()])


def add_devices(trial: Trial, kinds: list[str], dice: Random) -> None:
    """There are two devices of each kind."""
    chosen = dice.sample(kinds, dice.randint(1, len(kinds)))
    memories = [LEAST_MEMORY, "9000", "1M"] + ["400"] * (chosen == ["opencl"])
    trial.settings |= {
        "HEDDLE_DEVICES": ",".join(kind + dice.choice(["", "", ":0", ":1"]) for kind in chosen),
        "HEDDLE_DEVICE_MEMORY": dice.choice(memories),
        "HEDDLE_POLICY": dice.choice(POLICIES),
    }
    trial.can_seek_leaks &= "opencl" not in chosen


def add_openmp(trial: Trial, dice: Random) -> None:
    trial.settings |= {
        "OMP_CANCELLATION": dice.choice(["true", "false"]),
        "OMP_MAX_ACTIVE_LEVELS": dice.choice(["1", "2", "4"]),
    }
    if dice.random() < 0.3:
        trial.settings["OMP_WAIT_POLICY"] = "passive"


def add_ranks(trial: Trial, build: Build, dice: Random) -> None:
    trial.launcher = [build.programs["mpiexec"], "-n", str(dice.randint(1, 5))]
    trial.settings |= {
        "HEDDLE_THREADS": str(dice.randint(1, 3)),
        "OMPI_MCA_btl": dice.choice(["self,vader", "self,tcp"]),
    }
    trial.can_seek_leaks = False


def draw_tasks(build: Build, dice: Random) -> Trial:
    tests = [
        "RandomPrograms.GiveTheSequentialResult",
        "RandomPrograms.*PastTheBound*",
        "RandomPrograms.AFailure*:Alone.TasksConflict*:CApi.Random*",
        "Parallel*:AdaptiveTask*:ApplicationThreads*",
    ]
    trial = Trial(build.programs["api_tests"], dice.choice(tests))
    trial.settings["HEDDLE_THREADS"] = dice.choice(["1", "2", "2", "3", "4", "8", "64"])
    return trial


def draw_openmp(build: Build, dice: Random) -> Trial:
    builds = [path for name, path in build.programs.items() if name.startswith("openmp")]
    trial = Trial(dice.choice(builds), f"*RandomTasks*/{dice.randrange(4)}")  # A team's size.
    add_openmp(trial, dice)
    return trial


def draw_devices(build: Build, dice: Random) -> Trial:
    trial = Trial(build.programs["device_tests"], "Random*")
    add_devices(trial, build.device_kinds, dice)
    return trial


def draw_mixed(build: Build, dice: Random) -> Trial:
    trial = Trial(build.programs["soak_tests"], "RandomMixtures.*")
    add_openmp(trial, dice)
    if dice.random() < 0.8:
        add_devices(trial, build.device_kinds, dice)
    return trial


def draw_cluster(build: Build, dice: Random) -> Trial:
    trial = Trial(build.programs["cluster_tests"], "ClusterRandom*")
    add_ranks(trial, build, dice)
    if dice.random() < 0.3:
        trial.tests = "Cluster.RandomStepsOnASpread*"
        return trial
    if dice.random() < 0.4:
        trial.settings["HEDDLE_NODE_MEMORY"] = LEAST_MEMORY
    if dice.random() < 0.4:
        add_devices(trial, ["opencl"], dice)
    return trial


def draw_arrays(build: Build, dice: Random) -> Trial:
    tests = ["Random.Loops*", "Random.Halos*", "Random.Redistribution*"]
    trial = Trial(build.programs["array_tests"], dice.choice(tests))
    add_ranks(trial, build, dice)
    return trial


def draw_grids(build: Build, dice: Random) -> Trial:
    trial = Trial(build.programs["grid_tests"], dice.choice(["RandomGrids.*", "RandomMeshes.*"]))
    add_ranks(trial, build, dice)
    if "cuda" in build.device_kinds and dice.random() < 0.3:
        trial.settings["HEDDLE_DEVICES"] = "cuda:0"
    return trial


KINDS: dict[str, Callable[[Build, Random], Trial]] = {
    "tasks": draw_tasks,
    "openmp": draw_openmp,
    "devices": draw_devices,
    "mixed": draw_mixed,
    "cluster": draw_cluster,
    "arrays": draw_arrays,
    "grids": draw_grids,
}


def common_settings(build: Build) -> dict[str, str]:
    pairs = (setting.split("=", 1) for setting in build.environment)
    return {"HEDDLE_DEVICES": "none", **dict(pairs)}


def leak_seeker(build: Build) -> list[str]:
    """A launcher. AddressSanitizer finds leaks with no instrumented code."""
    library = build.programs["leak_sanitizer"]
    return ["env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=quarantine_size_mb=16"]


def draw(build: Build, kind: str, seed: int, is_long_lived: bool) -> Trial:
    dice = Random(seed)
    trial = KINDS[kind](build, dice)
    drawn = {"TEST_SEED": str(seed), "HEDDLE_THREADS": dice.choice(["1", "2", "2", "3", "8"])}
    trial.settings = common_settings(build) | drawn | trial.settings
    if dice.random() < 0.25:
        trial.launcher.append(build.programs["without_membarrier"])
    if is_long_lived:
        trial.rounds = None
        # What malloc's threads have freed and kept would count as live.
        trial.settings["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0"
        return trial
    trial.rounds = dice.randint(1, 5)
    if trial.can_seek_leaks and dice.random() < 0.5:
        trial.launcher += leak_seeker(build)
    return trial
