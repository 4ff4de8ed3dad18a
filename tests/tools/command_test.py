"""The `heddle` command and its demos. Argument: the command."""

import json
import math
import os
import tempfile
import unittest
from pathlib import Path

from command import Case, heddle

BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"
ENTRIES = "3 3 5\n1 1 4.0\n2 1 -1.5\n2 2 5e0\n3 1 1\n3 3 3\n"
DETERMINANT = 48.25


class Info(Case):
    def test_shows_the_settings_in_force(self):
        info = self.figures("info", HEDDLE_THREADS="5", HEDDLE_THREDS="2")
        self.assertEqual(info["workers"], 5)
        self.assertEqual(info["cpus"], len(os.sched_getaffinity(0)))
        self.assertEqual(info["settings"]["HEDDLE_BIND"]["value"], "none")
        self.assertIn("HEDDLE_THREDS", info["unknown_settings"])
        self.assertRegex(heddle("info", HEDDLE_THREADS="5").stdout, r"HEDDLE_THREADS +5 ")

    def test_names_a_bad_setting(self):
        for command in (["info"], ["demo", "fib"]):
            self.assert_refused(heddle(*command, HEDDLE_THREADS="two"), 'HEDDLE_THREADS is "two"')


class Demos(Case):
    def test_cholesky_takes_any_size_and_tile(self):
        for size, tile in ((1, 1), (7, 1), (100, 33), (64, 500), (500, 16)):
            for threads in ("1", "3"):
                arguments = ("demo", "cholesky", "--size", size, "--tile", tile)
                result = self.figures(*arguments, HEDDLE_THREADS=threads)
                self.assertLess(result["residual"], 1e-14)
                self.assertAlmostEqual(result["gflops"] * result["seconds"], size**3 / 3e9)

    def test_skyline_gives_one_determinant_for_every_tile(self):
        results = [self.figures("demo", "skyline", "--grid", 30, "--tile", t) for t in (3, 16, 999)]
        for result in results:
            self.assertLess(result["residual"], 1e-14)
            self.assertAlmostEqual(result["log_determinant"], results[0]["log_determinant"])

    def test_the_others_check_themselves(self):
        self.assertEqual(self.figures("demo", "fib", "-n", 20)["result"], 6765)
        self.assertEqual(self.figures("demo", "queens", "-n", 11)["solutions"], 2680)
        nbody = self.figures("demo", "nbody", "--bodies", 300, "--block", 17)
        self.assertLess(nbody["error"], 1e-12)

    def test_bad_command_lines_are_explained(self):
        self.assert_refused(heddle("demo"), "cholesky, gemm, skyline")
        self.assert_refused(heddle("demo", "../../bin/heddle"), "there is no demo")
        self.assert_refused(heddle("demo", "cholesky", "--tile", 0), "--tile")
        self.assert_refused(heddle("demo", "cholesky", "--size", 1000000), "GB of memory")
        self.assertIn("--tile", heddle("demo", "cholesky", "--help").stdout)


class MatrixMarket(Case):
    def factorise(self, text):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "a matrix.mtx")
            path.write_bytes(text.encode())
            return heddle("demo", "skyline", "--matrix", path, "--tile", 2, "--json")

    def test_reads_the_same_matrix_however_it_was_saved(self):
        general = BANNER.replace("symmetric", "general") + ENTRIES.replace("3 3 5", "3 3 7")
        forms = {
            "clean": BANNER + ENTRIES,
            "Windows": "\ufeff" + (BANNER + ENTRIES).replace("\n", "\r\n"),
            "comments": BANNER + "% " + "long " * 500 + "\n\n" + ENTRIES + "\n% the end",
            "tabs, no last newline": BANNER.upper() + ENTRIES.replace(" ", "\t").strip(),
            "Fortran": BANNER + ENTRIES.replace("5e0", "0.5D+01").replace("4.0", "4.d0"),
            "upper triangle": BANNER + ENTRIES.replace("2 1 ", "1 2 ").replace("3 1 ", "1 3 "),
            "both triangles": general + "1 2 -1.5\n1 3 1\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                result = self.factorise(text)
                self.assertEqual(result.returncode, 0, result.stderr)
                logarithm = json.loads(result.stdout)["log_determinant"]
                self.assertAlmostEqual(logarithm, math.log(DETERMINANT))

    def test_names_the_cause_and_the_place_of_a_fault(self):
        faults = {
            "mtx:1: expected plain text": ENTRIES,
            "mtx:1: expected plain text that": BANNER.replace("real", "pattern") + ENTRIES,
            "a bare carriage return": (BANNER + ENTRIES).replace("\n", "\r"),
            'mtx:4: "-1,5" is not': BANNER + ENTRIES.replace("-1.5", "-1,5"),
            'mtx:4: "nan" is not': BANNER + ENTRIES.replace("-1.5", "nan"),
            "mtx:4: expected three numbers": BANNER + ENTRIES.replace("-1.5", ""),
            "mtx:6: premature EOF": BANNER + ENTRIES.replace("3 3 3\n", ""),
            "more entries follow": BANNER + ENTRIES + "3 2 1\n",
            "mtx:6: the entry (9, 1) is outside": BANNER + ENTRIES.replace("3 1 1", "9 1 1"),
            "must be square": BANNER + ENTRIES.replace("3 3 5", "4 3 5"),
            "entry (2, 1) is -1.5": BANNER.replace("symmetric", "general") + ENTRIES,
            "both sides of the diagonal": BANNER + ENTRIES.replace("3 1 ", "1 3 "),
            "fails at row 3": BANNER + ENTRIES.replace("3 3 3", "3 3 -3"),
        }
        for message, text in faults.items():
            with self.subTest(message):
                self.assert_refused(self.factorise(text), message)


if __name__ == "__main__":
    unittest.main()
