"""Every legal recipe gives the plain layer's bits, on threads and on ranks.

TEST_SEED repeats a run, and INVOKES makes it longer.
"""

import os
import re
import unittest
from random import Random

import random_grids
import random_meshes
from models import Case

SEED = int(os.environ.get("TEST_SEED", Random().randrange(10**9)))
INVOKES = int(os.environ.get("INVOKES", 12))


def of_internal_points(output):
    return [line.split()[:2] for line in output.splitlines()]


class Recipes(Case):
    def write_legal_recipe(self, lines, *flags):
        """Drops each step that is refused."""
        while True:
            self.write("recipe", "\n".join(lines))
            result = self.psy("-s", "recipe", *flags)
            if result.returncode == 0:
                return
            refusal = re.search(r"^recipe:(\d+): error: in invoke_\d+, ", result.stderr, re.M)
            self.assertIsNotNone(refusal, result.stderr)
            del lines[int(refusal[1]) - 1]

    def check(self, kind, library, *flags):
        print(f"TEST_SEED={SEED}", flush=True)
        random = Random(SEED)
        for name, text in kind.model(random, INVOKES).items():
            self.write(name, text)
        self.generate(*flags)
        plain = self.build("-O1", "-fcheck=bounds", library=library)
        wanted = self.succeed(plain)
        inner = of_internal_points(wanted)
        self.assertEqual(of_internal_points(self.succeed(plain, ranks=3)), inner)

        lines = [step for at in range(INVOKES) for step in [f"invoke {at}", *kind.steps(random)]]
        self.write_legal_recipe(lines, *flags)
        fast = self.build("-O2", "-march=native", "-fopenmp", library=library)
        for threads in (1, 2, 5):
            self.assertEqual(self.succeed(fast, threads=threads), wanted, f"{threads} threads")
        for ranks in (3, 4):
            found = self.succeed(fast, ranks=ranks, threads=2)
            self.assertEqual(of_internal_points(found), inner, f"{ranks} ranks")
        on_host = self.build("-fopenacc", "-foffload=disable", library=library)
        self.assertEqual(self.succeed(on_host), wanted)

    def test_grids(self):
        self.check(random_grids, "gocean")

    def test_meshes(self):
        self.check(random_meshes, "gungho", "-api", "dynamo0.1", "-dm")


if __name__ == "__main__":
    unittest.main()
