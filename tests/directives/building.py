"""Builds and runs programs with the driver. A script's arguments are the command and mpiexec."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from command import HEDDLE, Case

MPIEXEC = sys.argv.pop(1)
HERE = Path(__file__).resolve().parent
BUILD = Path(HEDDLE).parents[1]
STRICT = ("-O2", "-Wall", "-Wextra", "-Werror")


def seeded():
    seed = int(os.environ.get("TEST_SEED", random.randrange(2**32)))
    print(f"TEST_SEED={seed}", file=sys.stderr)
    return random.Random(seed)


class InFolder(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b é")))

    def attempt(self, *command, **environment):
        return subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
            check=False,
        )

    def output(self, *command, **environment):
        result = self.attempt(*command, **environment)
        self.assertEqual(
            result.returncode, 0, f"{command} {environment}\n{result.stdout}{result.stderr}"
        )
        return result.stdout

    def on_ranks(self, ranks, *command, **environment):
        return self.output(*([MPIEXEC, "-n", ranks] if ranks > 1 else []), *command, **environment)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return name

    def build(self, *arguments, driver="cc"):
        """As ./program, with nothing to complain of."""
        result = self.attempt(HEDDLE, driver, *arguments, "-o", "program")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def serial_output(self, *arguments, compiler="cc"):
        self.output(compiler, "-w", *arguments, "-o", "serial")
        expected = self.output("./serial")
        self.assertNotEqual(expected, "")
        return expected

    def assert_errors(self, dialect, source, name="bad.c"):
        """Each line with the mark ‸ must get an error there, with the words of its comment."""
        lines = source.split("\n")
        self.write(name, source.replace("‸", ""))
        result = self.attempt(HEDDLE, "cc", *dialect, "-c", name)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertFalse((self.folder / "bad.o").exists())
        marked = [(number, line) for number, line in enumerate(lines, 1) if "‸" in line]
        self.assertTrue(marked)
        for number, line in marked:
            start = f"{name}:{number}:{line.index('‸') + 1}: error: "
            found = [one for one in result.stderr.splitlines() if one.startswith(start)]
            self.assertIn(line.split("// ")[-1], "".join(found), f"{line}\n{result.stderr}")
