"""The grid demos and files. Arguments: the heddle command, mpiexec, and the specimens."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import netCDF4
import numpy as np
from command import HEDDLE, Case, heddle

MPIEXEC, SPECIMENS = sys.argv.pop(1), sys.argv.pop(1)

# From the original Fortran benchmark: nx, ny, steps, the three sums, a hash, and p, u, v at (3, 5).
SHALLOW = """
64 64 0 2.047999999999997e8 1628.437409998981 1628.437409998978 141972ff31792496
64 64 1 2.047999999999999e8 1628.438086919986 1628.438086919981 dd358a7aeef1de3e
  5.0000334227477033e4 -2.7489728547429032e-1 4.6610813129230350e-1
64 64 2 2.047999999999999e8 1628.438755801478 1628.438755801481 f536cf36199d00e6
  5.0000334009275197e4 -2.7490403147458614e-1 4.6610376510211821e-1
64 64 10 2.048000000000004e8 1628.443816706561 1628.443816706559 8cb48b29876cd164
  5.0000328672736592e4 -2.7495622436195122e-1 4.6606973870394475e-1
64 64 4000 2.047999999999998e8 1628.447762371784 1628.447762371812 56ef19195b1ae1d7
  5.0000313291673388e4 -2.7500854485516496e-1 4.6603347200091993e-1
48 32 100 7.679999999999982e7 1217.356965303793 814.5397602207528 8a878e7e03c54e39
  5.0000287757245067e4 -3.3113156574562658e-1 1.0017460626661545
128 128 2000 8.192000000000000e8 3258.842842531370 3258.842842531414 00417fb68bc7aae5
  5.0000104401217810e4 -8.0323523120531939e-2 1.2837121372566115e-1
256 256 100 3.276800000000009e9 6518.659856542695 6518.659856542670 745f71a920d073d4
  5.0000029353787693e4 -2.0832108068841663e-2 3.2868520179880865e-2
2048 2048 17 2.097152000000333e11 52151.85084652446 52151.85084652325 4dbe73cca31c88de
  5.0000000470468789e4 -3.2937145277937054e-4 5.1761746984747262e-4
"""
OBLONG = ("--nx", 48, "--ny", 32)


def job(ranks, *command, **options):
    launcher = [MPIEXEC, "-n", ranks] if ranks > 1 else []
    words = list(map(str, [*launcher, *command]))
    return subprocess.run(
        words, capture_output=True, text=True, timeout=120, check=False, **options
    )


class InFolder(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b:é")))
        self.file = self.folder / "file.nc"

    def demo(self, ranks, *arguments, **environment):
        result = job(ranks, HEDDLE, "demo", *arguments, "--json", env=os.environ | environment)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        figures = json.loads(result.stdout)
        self.assertEqual(figures.pop("ranks"), ranks)
        return {name: figures[name] for name in figures.keys() - {"seconds", "workers"}}


class Demos(InFolder):
    def test_shallow_gives_the_reference_values(self):
        for line in SHALLOW.replace("\n  ", " ").strip().splitlines():
            nx, ny, steps, *expected = line.split()
            with self.subTest(line):
                size = ("--nx", nx, "--ny", ny, "--steps", steps)
                figures = self.demo(1, "shallow", *size, "--output", self.file)
                sums = [figures[f"sum_{name}"] for name in "puv"]
                np.testing.assert_allclose(sums, list(map(float, expected[:3])), rtol=1e-12)
                self.assertEqual(figures["hash"], expected[3])
                with netCDF4.Dataset(self.file) as data:
                    for name, value in zip("puv", expected[4:], strict=False):
                        self.assertEqual(data[name][5, 3], float(value))

    def test_every_figure_is_the_same_on_any_workers_ranks_and_schedule(self):
        for arguments in (
            ("shallow", "--nx", 300, "--ny", 211, "--steps", 70),
            ("basin", "--nx", 170, "--ny", 201, "--steps", 100),
            ("galerkin", "--cells", 18, "--layers", 4),
        ):
            with self.subTest(arguments[0]):
                plain = self.demo(1, *arguments, HEDDLE_THREADS="1", HEDDLE_GRID_SCHEDULE="plain")
                self.assertEqual(self.demo(1, *arguments, HEDDLE_THREADS="3"), plain)
                self.assertEqual(self.demo(3, *arguments, HEDDLE_THREADS="2"), plain)

    def test_the_closed_basin_keeps_its_volume_and_the_open_one_fills(self):
        size = ("--nx", 60, "--ny", 60, "--steps", 400)
        closed = self.demo(1, "basin", *size, "--closed")
        self.assertEqual(closed["inflow"], 0)
        self.assertLess(closed["volume_error"], 1e-15)
        self.assertLess(closed["highest_level"], 0.5)
        self.assertGreater(self.demo(1, "basin", *size)["inflow"], 0.01)

    def test_the_projection_converges_at_its_order(self):
        for order in (0, 1):
            figures = self.demo(1, "galerkin", "--cells", 24, "--layers", 8, "--order", order)
            self.assertAlmostEqual(figures["observed_order"], order + 2, delta=0.15)

    def test_a_bad_output_is_refused_before_the_run(self):
        for_ever = ("demo", "shallow", "--steps", 100000000, "--output")
        self.assert_refused(heddle(*for_ever, self.folder / "no/file"), "No such file")
        self.assert_refused(heddle(*for_ever, self.folder), "Is a directory")
        self.assert_refused(heddle(*for_ever, self.file, "--checkpoint", self.file), "writes")
        self.assert_refused(heddle("demo", "galerkin", "--cells", 13), "must be even")

    def test_each_draws_a_picture(self):
        for demo in (
            ("shallow", "--steps", 1),
            ("basin", "--steps", 1),
            ("galerkin", "--cells", 12),
        ):
            self.demo(1, *demo, "--picture", self.file)
            self.assertEqual(self.file.read_bytes()[:4], b"\x89PNG")
            self.file.unlink()


class Files(InFolder):
    def values(self, ranks, what, path=None):
        result = job(ranks, SPECIMENS, what, path or self.file)
        self.assertEqual(result.returncode, 0, result.stderr)
        return list(map(float, result.stdout.split()))

    def make(self, values, dimensions=("y", "x"), kind="f8", form="NETCDF4", **attributes):
        with netCDF4.Dataset(self.file, "w", format=form) as data:
            unlimited = attributes.pop("unlimited", None)
            for name, size in zip(dimensions, np.shape(values), strict=True):
                data.createDimension(name, None if name == unlimited else size)
            fill = attributes.pop("_FillValue", None)
            variable = data.createVariable("depth", kind, dimensions, fill_value=fill)
            variable.setncatts(attributes)
            variable[:] = values

    def assert_reads(self, inner, what="read", ranks=1):
        expected = np.pad(np.array(inner, float), 1, constant_values=-1)
        self.assertEqual(self.values(ranks, what), list(expected.flat))

    def assert_read_refused(self, message):
        self.assert_refused(job(1, SPECIMENS, "read", self.file), message)

    def test_a_history_has_cf_coordinates(self):
        self.demo(
            2, "basin", "--nx", 20, "--ny", 10, "--steps", 9, "--records", 3, "--output", self.file
        )
        with netCDF4.Dataset(self.file) as data:
            self.assertEqual(data.Conventions, "CF-1.8")
            self.assertEqual(data["u"].dimensions, ("time", "y", "x_face"))
            self.assertEqual((data["u"].shape, data["u"].units), ((3, 12, 21), "m s-1"))
            self.assertEqual(list(data["time"][:]), [180, 360, 540])
            self.assertEqual((data["x"][1], data["x_face"][1]), (0, 2500))

    def test_a_meshs_values_are_at_their_coordinates(self):
        self.demo(2, "galerkin", "--cells", 16, "--layers", 4, "--output", self.file)
        with netCDF4.Dataset(self.file) as data:
            lon, lat, height = (data[name][:] for name in data["projection"].coordinates.split())
            lon, lat, radius = np.radians(lon), np.radians(lat), 1 + height
            x, y = radius * np.cos(lat) * np.cos(lon), radius * np.cos(lat) * np.sin(lon)
            target = np.sin(3 * x) * np.cos(2 * y) + (radius * np.sin(lat)) ** 3
            np.testing.assert_allclose(data["projection"][:], target, atol=0.05)

    def test_input_comes_in_every_format_and_packing(self):
        inner = [[1, 2, 3], [4, 5, 6.5]]
        for form in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"):
            with self.subTest(form):
                self.make(inner, kind="f4", form=form)
                self.assert_reads(inner)
                self.file.write_bytes(self.file.read_bytes()[:-2])
                self.assert_read_refused("too short")
        self.make(inner, kind="i2", scale_factor=0.5, add_offset=100.0)
        self.assert_reads(inner, ranks=3)
        self.make(np.array([[1, 2, 3], [4, 5, -1]], "i1"), kind="i1", _Unsigned="true")
        self.assert_reads([[1, 2, 3], [4, 5, 255]])
        self.make([np.zeros((2, 3)), inner], ("time", "lat", "lon"))
        self.assert_reads(inner)
        self.make(np.ones((4, 5)))
        self.assertEqual(self.values(1, "read"), [1] * 20)

    def test_an_unlimited_dimension_is_time_only_if_nothing_says_otherwise(self):
        inner = [[1, 2, 3], [4, 5, 6]]
        for name in ("y", "row"):
            self.make(inner, (name, "x"), unlimited=name)
            self.assert_reads(inner)
        self.make([np.zeros((2, 3)), inner], ("record", "y", "x"), unlimited="record")
        self.assert_reads(inner)
        self.make([inner, inner], ("z", "y", "x"), unlimited="z")
        self.assert_read_refused("has the shape (z = 2, y = 2, x = 3)")

    def test_a_checkpoint_of_a_grid_with_other_coordinates_is_refused(self):
        for change in (
            lambda y: y.setncattr("units", "degrees_north"),
            lambda y: y.__setitem__(0, 9),
        ):
            self.values(1, "save")
            with netCDF4.Dataset(self.file, "a") as data:
                change(data["y"])
            self.assert_refused(job(1, SPECIMENS, "restore", self.file), "coordinate y differs")

    def test_missing_values_need_a_choice(self):
        self.make(np.ma.masked_equal([[1.0, 0, 3], [4, 5, 6]], 0), kind="f4", _FillValue=1e20)
        self.assert_read_refused("depth has missing values")
        self.assert_reads([[1, 9, 3], [4, 5, 6]], "read_first")
        self.make([[1, 2, 3], [4, 5, 60]], valid_range=[2.0, 10.0])
        self.assert_reads([[9, 2, 3], [4, 5, 9]], "read_first")

    def test_a_wrong_file_says_why(self):
        self.assert_read_refused("No such file")
        for text, message in (("", "it is empty"), ("1,2,3\n4,5,6\n", "not a netCDF file")):
            self.file.write_text(text)
            self.assert_read_refused(message)
        self.make(np.ones((3, 3)))
        self.assert_read_refused(
            "has the shape (y = 3, x = 3), and the field has (y = 4, x = 5), or"
        )
        self.make(np.ones((2, 2, 3)), ("z", "y", "x"))
        self.assert_read_refused("has the shape (z = 2, y = 2, x = 3)")
        self.make(np.ones((2, 3)), heddle_layout="U points of another grid")
        self.assert_read_refused("is of U points of another grid, and the field is of T points")
        self.make(np.ones((2, 3)), ("Longitude", "Latitude"))
        self.assert_read_refused("Longitude is out of place")
        self.make(np.ones((2, 3)), ("depth_level", "x"))
        self.assert_read_refused("depth_level is out of place")
        self.make(np.ones((2, 3)))
        with netCDF4.Dataset(self.file, "a") as data:
            data.createVariable("y", "f8", ["y"])[:] = [60, 50]
        self.assert_read_refused("coordinate y falls")
        self.assert_refused(job(2, SPECIMENS, "restore", self.file), "it is not a checkpoint")
        self.values(1, "save")
        self.assert_read_refused('no variable "depth"; it has z, y, x_face, u')

    def test_a_checkpoint_restarts_on_another_rank_count(self):
        self.demo(3, "shallow", *OBLONG, "--steps", 37, "--checkpoint", self.file)
        figures = self.demo(2, "shallow", *OBLONG, "--steps", 63, "--restart", self.file)
        self.assertEqual(figures["hash"], "8a878e7e03c54e39")
        self.assert_refused(heddle("demo", "shallow", "--restart", self.file), "48 periodic by 32")
        self.file.write_bytes(self.file.read_bytes()[:-1])
        self.assert_refused(heddle("demo", "shallow", *OBLONG, "--restart", self.file), "too short")

    def test_checkpoints_of_the_first_format_open(self):
        for kind in ("grid", "mesh"):
            saved = self.values(3, f"save_{kind}")
            self.assertEqual(self.values(2, f"restore_{kind}"), saved)
            kept = Path(__file__).parent / f"version_1/{kind}.nc"
            self.assertEqual(self.values(1, f"restore_{kind}", kept), saved)

    def test_an_interrupted_checkpoint_leaves_the_last_one_whole(self):
        self.demo(1, "shallow", *OBLONG, "--steps", 1, "--checkpoint", self.file)
        whole = self.file.read_bytes()

        def killed_half_way():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2,) * 2)

        command = (HEDDLE, "demo", "shallow", *OBLONG, "--steps", 2, "--checkpoint", self.file)
        self.assertNotEqual(job(1, *command, preexec_fn=killed_half_way).returncode, 0)
        self.assertEqual(self.file.read_bytes(), whole)


if __name__ == "__main__":
    unittest.main()
