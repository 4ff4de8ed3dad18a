"""Runs the `heddle` command, which is a test script's first argument."""

import json
import os
import subprocess
import sys
import unittest

HEDDLE = sys.argv.pop(1)


def heddle(*arguments, **environment):
    return subprocess.run(
        [HEDDLE, *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


class Case(unittest.TestCase):
    def figures(self, *arguments, **environment):
        result = heddle(*arguments, "--json", **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def assert_refused(self, result, message):
        self.assertIn(result.returncode, (1, 2))
        self.assertIn(message, result.stderr)
        self.assertEqual(result.stdout, "")
