"""The examples, and the workflow in the manual."""

import unittest
from pathlib import Path

import numpy as np
from building import HEDDLE
from project import Project

ROOT = Path(__file__).resolve().parents[2]


def matrix(size, seed):
    y, x = np.indices((size, size), np.uint32)
    noise = (y * np.uint32(2654435761) + np.uint32(seed)) * (
        x * np.uint32(2246822519) + np.uint32(1)
    )
    return (noise >> 8) / 2**24 - 0.5 + size * np.eye(size)


class Examples(Project):
    def result_of(self, application, name):
        """For 3 x 3 blocks of 10, on gangs of one and three ranks."""
        sizes = ("-D", "BLOCK=10", "-D", "GANG=3", "-D", "p=3", "--ranks", 4)
        printed = self.output(HEDDLE, "flow", "run", ROOT / "examples/flow" / application, *sizes)
        self.assertLess(float(printed.removeprefix("error = ")), 1e-13)
        rows = [
            [np.load(self.folder / f"out/{name}[{i}][{j}].npy") for j in range(3)] for i in range(3)
        ]
        return np.block(rows)

    def test_the_inverse_and_the_product(self):
        a, b = matrix(30, 1), matrix(30, 2)
        np.testing.assert_allclose(self.result_of("invert.query", "B") @ a, np.eye(30), atol=1e-13)
        np.testing.assert_allclose(self.result_of("multiply.query", "C"), a @ b, atol=1e-11)


if __name__ == "__main__":
    unittest.main()
