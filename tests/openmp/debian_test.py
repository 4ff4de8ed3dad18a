"""Debian's own programs give the same output on Heddle. Argument: the `heddle` command."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from debian_programs import prepare

HEDDLE = sys.argv.pop(1)


def run(command, **environment):
    environment = {**os.environ, "OMP_NUM_THREADS": "3", **environment}
    return subprocess.run(command, env=environment, capture_output=True, timeout=120, check=True)


class Debian(unittest.TestCase):
    def test_same_output(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, command in prepare(folder, 3).items():
            with self.subTest(name):
                expected = run(command).stdout
                # Heddle names itself, and a second thread says that it has joined a team.
                proof = {"OMP_DISPLAY_ENV": "true", "OMP_DISPLAY_AFFINITY": "true"}
                result = run([HEDDLE, "run", "--", *command], **proof)
                self.assertIn(b"HEDDLE_VERSION", result.stderr)
                self.assertIn(b"level 1 thread 1 of", result.stderr)
                self.assertGreater(len(expected), 10)
                self.assertTrue(result.stdout == expected)


if __name__ == "__main__":
    unittest.main()
