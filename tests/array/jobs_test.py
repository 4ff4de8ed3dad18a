"""Whole MPI jobs. Arguments: the `heddle` command, the launcher, and specimens.cpp's program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from itertools import chain, product
from pathlib import Path

import numpy as np
from command import HEDDLE, Case

LAUNCHER, SPECIMENS = sys.argv.pop(1), sys.argv.pop(1)


def job(ranks, *command, **environment):
    return subprocess.run(
        [LAUNCHER, "-n", *map(str, (ranks, *command))],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def specimens(ranks, commands):
    return job(ranks, SPECIMENS, *chain.from_iterable((*each, "and") for each in commands))


class WithFolder(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Files(WithFolder):
    def save(self, name, array, version=None):
        with (self.folder / name).open("wb") as file:
            np.lib.format.write_array(file, array, version)
        return self.folder / name

    def assert_copied(self, ranks, files):
        copies = {file: Path(f"{file}.copy") for file in files}
        result = specimens(ranks, [(np.load(f).dtype.name, f, to) for f, to in copies.items()])
        self.assertEqual(result.returncode, 0, result.stderr)
        for file, copy in copies.items():
            self.assertEqual(np.load(copy).dtype.name, np.load(file).dtype.name)
            np.testing.assert_array_equal(np.load(copy), np.load(file), str(file))

    def test_every_type_order_version_and_byte_order_comes_back(self):
        numbers = np.arange(5 * 4 * 7).reshape(5, 4, 7) % 11 * (1 - 2j)
        files = []
        for kind, order, version in product(("<f8", ">f8", ">i2", "?", ">c8"), "CF", (1, 2, 3)):
            array = (numbers if kind == ">c8" else numbers.real).astype(kind, order)
            files.append(self.save(f"{kind} {order}: {version}.npy", array, (version, 0)))
        for ranks in (1, 4):
            self.assert_copied(ranks, files)

    def test_empty_arrays_and_those_of_many_slabs(self):
        files = []
        for shape, order in product([(0, 3, 2), (1, 1, 1), (2, 3, 300_000), (150, 90, 100)], "CF"):
            array = np.arange(np.prod(shape), dtype=float).reshape(shape, order=order)
            files.append(self.save(f"{shape}{order}.npy", array))
        self.assert_copied(3, files)

    def test_a_long_path(self):
        (self.folder / ("d" * 200)).mkdir()
        self.assert_copied(2, [self.save("d" * 200 + "/" + "f" * 200, np.ones((2, 2, 2)))])

    def test_each_fault_of_a_file_is_named_on_every_rank(self):
        good = self.save("good", np.zeros(10)).read_bytes()
        np.savez(self.folder / "archive.npz", np.zeros(10))
        faults = {
            self.save("type", np.zeros(10, "f4")): "the type float32, and the array has float64",
            self.save("text", np.zeros(10, "U2")): "the type '<U2'",
            self.save("records", np.zeros(10, [("shape", "f8")])): "records with fields",
            self.save("shape", np.zeros((2, 5))): "the shape (2, 5), and the array has (10,)",
            self.folder / "archive.npz": "a .npz archive",
            self.folder / "absent": "No such file",
            self.folder: "Is a directory",
        }
        for name, contents, message in (
            ("short", good[:-1], "too short: it has 79 of its 80 bytes"),
            ("shorter", good[:50], "too short: it ends inside its header"),
            ("empty", b"", "too short"),
            ("csv", b"1,2,3\n4,5,6\n", "not a .npy file"),
            ("newer", good[:6] + b"\4" + good[7:], "version 4"),
            ("damaged", good.replace(b"(10,)", b"(1x,)"), "no valid 'shape'"),
            ("vast", good[:6] + b"\2\0\xff\xff\xff\xff", "over the limit"),
        ):
            (self.folder / name).write_bytes(contents)
            faults[self.folder / name] = message
        result = specimens(2, [("read_line", file) for file in faults])
        self.assertNotEqual(result.returncode, 0)
        for file, message in faults.items():
            lines = [line for line in result.stderr.splitlines() if f"read {file}: " in line]
            self.assertEqual([message in line for line in lines], [True, True], result.stderr)

    def test_a_failed_write_leaves_the_old_file(self):
        old = self.save("old.npy", np.arange(3))
        result = specimens(
            2,
            [("write_within", self.folder, 9), ("write_within", old, 1), ("write_within", old, 0)],
        )
        for message in ("not an ordinary file", "old.npy on node 1: ", "old.npy: File too large"):
            self.assertEqual(result.stderr.count(message), 2, result.stderr)
        self.assertEqual(np.load(old).tolist(), [0, 1, 2])
        self.assertEqual(list(self.folder.iterdir()), [old])

    def test_a_write_keeps_links_and_permissions(self):
        old, link = self.save("old.npy", np.arange(3)), self.folder / "link"
        old.chmod(0o660)
        link.symlink_to(old.name)
        self.assertEqual(specimens(2, [("write_within", link, 9)]).returncode, 0)
        self.assertEqual((link.is_symlink(), old.stat().st_mode & 0o777), (True, 0o660))
        self.assertEqual(np.load(old).shape, (2_000_000,))


class Jobs(WithFolder):
    def test_the_demo_prints_once_and_gives_the_same_bits_on_any_ranks(self):
        fields = []
        for ranks, *more in ((1,), (4,), (3, "--rows")):
            options = ("--size", 150, "--steps", 30, "--output", self.folder / "u.npy", *more)
            figures = json.loads(job(ranks, HEDDLE, "demo", "jacobi", *options, "--json").stdout)
            self.assertEqual((figures["ranks"], figures["correct"]), (ranks, True))
            fields.append(np.load(self.folder / "u.npy").tobytes())
        self.assertEqual(len(set(fields)), 1)
        self.assertEqual(self.figures("demo", "jacobi", "--size", 1)["ranks"], 1)

    def test_a_rank_that_fails_alone_ends_the_job(self):
        for how in ("killed", "returns"):
            self.assertNotEqual(job(3, SPECIMENS, "fail_alone", how).returncode, 0)

    def test_ranks_that_disagree_say_so(self):
        result = job(2, SPECIMENS, "disagree")  # One gets too much, and the other too little.
        self.assertEqual(result.stderr.count("must give the same layouts"), 2, result.stderr)

    def test_the_programs_own_faults_in_mpi_still_end_the_job(self):
        result = job(2, SPECIMENS, "call_mpi_wrongly")
        self.assertNotEqual(result.returncode, 0)
        self.assertNotIn("went on", result.stdout)

    def test_ranks_share_the_cores(self):
        alone = int(job(1, SPECIMENS, "count_workers").stdout)
        for ranks in (2, 3):
            through_a_script = ("sh", "-c", '"$0" count_workers; true', SPECIMENS)
            self.assertEqual(int(job(ranks, *through_a_script).stdout), max(alone, ranks))
        self.assertEqual(job(2, SPECIMENS, "count_workers", HEDDLE_THREADS="3").stdout, "6\n")


if __name__ == "__main__":
    unittest.main()
