"""Holds the hot paths to their counts of instructions, on one worker. Argument: the build.

A budget is about 3% over its count. Lower it when a path gets shorter."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import callgrind

LIBRARIES = Path(sys.argv.pop(1)) / "lib"
ROOT = Path(__file__).resolve().parents[2]
ALONE = {
    **os.environ,
    "HEDDLE_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "LD_LIBRARY_PATH": f"{LIBRARIES}/heddle/openmp:{LIBRARIES}",
}


class Instructions(unittest.TestCase):
    def check(self, compiler, source, budgets):
        program = Path(self.enterContext(tempfile.TemporaryDirectory()), "program")
        flags = ("-O2", "-fopenmp", f"-I{ROOT}/include", f"-L{LIBRARIES}", "-lheddle")
        subprocess.run([*compiler, ROOT / source, *flags, "-o", program], check=True)
        for path, budget in budgets.items():
            with self.subTest(path):
                runs = ([program, path, size] for size in ("14", "20"))
                count = callgrind.for_each_unit(*runs, ALONE)
                print(f"{compiler[0]}, {path}: {count:.1f} of {budget}")
                self.assertLessEqual(count, budget)

    def test_gcc(self):
        budgets = {
            "recursion": 40,
            "stream": 57,
            "graph": 915,
            "loop": 835,
            "openmp_recursion": 154,
            "openmp_region": 736,
        }
        self.check(("g++", "-std=c++20"), "tests/speed/hot_paths.cpp", budgets)

    def test_clang(self):
        budgets = {"recursion": 46, "openmp_recursion": 184, "openmp_region": 923}
        self.check(("clang++-19", "-std=c++20"), "tests/speed/hot_paths.cpp", budgets)

    def test_c(self):
        self.check(("gcc",), "bench/directives/tasks_in_c.c", {"fib": 60})


if __name__ == "__main__":
    unittest.main()
