"""The example that uses everything: its results, its one pool, and its one report."""

import json
import re
import shutil
import unittest
from pathlib import Path

import numpy as np
from building import BUILD, HEDDLE
from project import Project

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/ensemble"
SIDE, MEMBERS = 40, 4
RESULTS = ("mean", "variance", "spectrum")
TILE = "grid tile: fill, flux_x, flux_y, head, push_x, push_y, vorticity"
CENSUS = """char command[200];
heddle_worker_count();  // It starts the pool.
sprintf(command, "cat /proc/%d/task/*/comm /proc/%d/maps > %s.%d", getpid(), getpid(), when,
        getpid());
if (system(command) != 0) exit(1);"""


def at(field, east=0, north=0):
    return np.roll(field, (-north, -east), (0, 1))


def forecast(member, dt=0.4, viscosity=0.05, speed=0.3):
    """The example's model, on plain arrays."""
    wave, coriolis = 2 * np.pi / SIDE, 4 / SIDE
    j, i = np.indices((SIDE, SIDE))
    words = np.random.RandomState(member).randint(2**32, size=4, dtype=np.uint32)
    phases = 2 * np.pi * (words[0::2] / 2**64 + words[1::2] / 2**32)
    u = speed * np.sin(2 * wave * j)
    v = 0.002 * (np.sin(wave * i + phases[0]) + np.sin(2 * wave * i + phases[1]))
    h = 1 + coriolis * speed / (2 * wave) * np.cos(2 * wave * j)
    for _ in range(round(2 * SIDE / speed / dt)):
        hu, hv = (h + at(h, -1)) / 2 * u, (h + at(h, 0, -1)) / 2 * v
        h = h - dt * (at(hu, 1) - hu + at(hv, 0, 1) - hv)
        q = coriolis + v - at(v, -1) - u + at(u, 0, -1)
        energy = (u**2 + at(u, 1) ** 2 + v**2 + at(v, 0, 1) ** 2) / 4
        b = h + energy - viscosity * (at(u, 1) - u + at(v, 0, 1) - v)
        qv = q * (v + at(v, -1)) / 4
        u = u + dt * (qv + at(qv, 0, 1) - b + at(b, -1) - viscosity * (at(q, 0, 1) - q))
        qu = q * (u + at(u, 0, -1)) / 4
        v = v + dt * (-qu - at(qu, 1) - b + at(b, 0, -1) + viscosity * (at(q, 1) - q))
    return h


def serial_results():
    depths = np.array([forecast(member) for member in range(MEMBERS)])
    power = abs(np.fft.fft2(depths - depths.mean(0), norm="forward")) ** 2
    waves = np.fft.fftfreq(SIDE, 1 / SIDE)
    rings = np.hypot(*np.meshgrid(waves, waves)).round().astype(int)
    spectrum = np.bincount(rings.ravel(), power.sum(0).ravel() / (MEMBERS - 1), SIDE)
    return depths.mean(0), depths.var(0, ddof=1), spectrum


class Ensemble(Project):
    def setUp(self):
        super().setUp()
        shutil.copytree(EXAMPLE / "components", self.folder / "parts")
        shutil.copy(EXAMPLE / "ensemble.query", self.folder / "app.query")

    def results(self, *options, **environment):
        sizes = (f"-DSIDE={SIDE}", f"-DMEMBERS={MEMBERS}")
        self.assertLess(float(self.scalars(*sizes, *options, **environment)["error"]), 1e-12)
        return [np.load(self.folder / f"out/{name}.npy") for name in RESULTS]

    def report(self):
        """Its figures, and the names of what each lane has run."""
        options = ("--json", "--perfetto", "run.json")
        figures = json.loads(self.output(HEDDLE, "report", "run.trace", *options))
        events = json.loads((self.folder / "run.json").read_text())["traceEvents"]
        lanes = {one["tid"]: one["args"]["name"] for one in events if one["name"] == "thread_name"}
        work = {name: set() for name in lanes.values()}
        for event in events:
            if event["ph"] == "X":
                work[lanes[event["tid"]]].add(event["name"])
        return figures, work

    def test_any_gangs_and_devices_give_the_serial_result(self):
        first = self.results("--ranks", 4, "--report", "run.html", HEDDLE_DEVICES="opencl:0")
        for found, expected in zip(first, serial_results(), strict=True):
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9 * expected.max())
        for gang, ranks in ((1, 1), (3, 3)):
            others = self.results(f"-DGANG={gang}", "--ranks", ranks, HEDDLE_DEVICES="none")
            for found, expected in zip(others, first, strict=True):
                np.testing.assert_array_equal(found, expected)

        figures, work = self.report()
        counts = {kind["name"]: kind["count"] for kind in figures["kinds"]}
        bands = 3
        expected = {"forecast": 2 * MEMBERS, "analyse": 1, "remove mean": bands, "variance": bands}
        self.assertLessEqual(expected.items(), counts.items())
        self.assertEqual((figures["ranks"], figures["partial"]), (4, False))
        on_devices = [work[lane] for lane in work if re.match(r"rank \d opencl", lane)]
        self.assertIn("remove mean", set().union(*on_devices))
        self.assertGreater(figures["bytes_moved"], 0)
        self.assertIn("region", {kind["category"] for kind in figures["kinds"]})

    def census(self, when):
        """By process: the pool's own threads, all the threads, and the OpenMP runtimes."""
        found = {}
        for file in self.folder.glob(f"{when}.*"):
            text = file.read_text()
            threads = [line for line in text.splitlines() if len(line) < 16]
            pool = sum(bool(re.fullmatch(r"heddle \d+", name)) for name in threads)
            runtimes = set(re.findall(r" (/.*/lib[gi]?omp5?\.so.*)", text))
            found[file.suffix] = (pool, len(threads), runtimes)
        return found

    def test_each_process_has_one_pool(self):
        header = "<header>#include <heddle/heddle.h>\n#include <unistd.h></header>"
        self.component("census", "when:string:in", CENSUS, nodes=2, inside=header)
        text = (self.folder / "app.query").read_text()
        text = text.replace("<graph>", '<graph>compute census("before");')
        self.write("app.query", text.replace("</graph>", 'compute census("after");</graph>'))
        self.results("--ranks", 2, "--report", "run.html", HEDDLE_THREADS=3, HEDDLE_DEVICES="none")

        before, after = self.census("before"), self.census("after")
        heddles = {str(next(BUILD.glob("lib*/heddle/openmp/libgomp.so.1")).resolve())}
        self.assertEqual(len(after), 2)
        for process, (_, threads, _) in before.items():
            self.assertEqual(after[process], (2, threads, heddles))

        figures, work = self.report()
        self.assertEqual(figures["workers"], 6)
        workers = {f"rank {rank} worker {worker}" for rank in range(2) for worker in range(3)}
        self.assertEqual(set(work), workers | {"rank 0", "rank 1"})
        (analyst,) = (rank for rank in ("rank 0", "rank 1") if "analyse" in work[rank])
        ran = set().union(*(work[lane] for lane in workers if lane.startswith(analyst)))
        self.assertLessEqual({TILE, "remove mean", "variance", "find_spectrum"}, ran)
        (region,) = (kind["name"] for kind in figures["kinds"] if kind["category"] == "region")
        self.assertIn("libfftw3_omp", region)
        self.assertIn(region, ran)


if __name__ == "__main__":
    unittest.main()
