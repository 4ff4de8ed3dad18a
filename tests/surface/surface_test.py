"""Holds what is public to its lists, which may only grow: see docs/compatibility.md.

Arguments: the command, and MPI's flags. With UPDATE_SURFACE=1, it adds what is new to the lists."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import HEDDLE, Case
from help_text import commands, info, options_of, subcommands_of

MPI_FLAGS = sys.argv.pop(1).split()
HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LIBRARIES = Path(HEDDLE).parents[1] / "lib"
KEYED_BY_NAME = re.compile(r"\.(missing_devices|parts|policies|settings)\.[^.]+")
SMALL_DEMOS = {
    "basin": ("--nx", 16, "--ny", 16, "--steps", 2),
    "galerkin": ("--cells", 12, "--layers", 4),
    "nbody": ("--bodies", 16),
    "shallow": ("--steps", 1),
    "skyline": ("--grid", 8),
}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def fields_in(value, path):
    """Such as `report.kinds[].name`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields_in(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from fields_in(inner, f"{path}[]")
    else:
        yield path


class Lists(Case):
    def assert_listed(self, found, file):
        listed = set((HERE / file).read_text().splitlines())
        self.assertEqual(listed - found, set(), "these are public, and must stay")
        if os.environ.get("UPDATE_SURFACE"):
            (HERE / file).write_text("".join(f"{line}\n" for line in sorted(found)))
        else:
            self.assertEqual(found - listed, set(), f"hide these, or add them to {file}")

    def test_symbols(self):
        found = set()
        for library in LIBRARIES.glob("libheddle*.so"):
            for line in output_of("nm", "-DCj", "--defined-only", library).splitlines():
                if "HEDDLE_PRIVATE" not in line and line != "HEDDLE_1":
                    found.add(f"{library.stem} {line}")
        self.assert_listed(found, "symbols.txt")

    def test_commands_and_settings(self):
        found = set(info()["settings"])
        for command in commands():
            options = options_of(command) - {"-h", "--help"}
            found |= {" ".join(("heddle", *command, each)).strip() for each in ("", *options)}
        self.assert_listed(found, "commands.txt")

    def test_json_fields(self):
        page = Path(self.enterContext(tempfile.TemporaryDirectory()), "page.html")
        trace = ROOT / "tests/report/version_1/transfers.trace"
        runs = {
            "info": ("info",),
            "report": ("report", trace, "-o", page),
            "simulate TRACE": ("simulate", trace),
            "simulate WORKLOAD": ("simulate", "lu", "--size", 2048),
            "simulate --nodes": ("simulate", "lu", "--size", 2048, "--nodes", 2),
        }
        for demo in subcommands_of(("demo",)):
            runs[f"demo {demo}"] = ("demo", demo, *SMALL_DEMOS.get(demo, ("--size", 8)))
        found = set()
        for name, arguments in runs.items():
            figures = self.figures(*arguments, HEDDLE_DEVICES="opencl", CUDA_VISIBLE_DEVICES="")
            found |= {KEYED_BY_NAME.sub(r".\1.NAME", at) for at in fields_in(figures, f"{name}: ")}
        self.assert_listed(found, "json_fields.txt")


class Reference(unittest.TestCase):
    def declared(self):
        """The names in the public namespaces. Types that are only declared have capitals."""
        headers = ("heddle", "array", "grid", "psy")
        included = [word for each in headers for word in ("-include", f"heddle/{each}.hpp")]
        flags = ("-std=c++20", f"-I{ROOT}/include", *MPI_FLAGS, "-fsyntax-only")
        names = output_of(
            "clang++-19", *flags, *included, "-Xclang", "-ast-list", "-xc++", os.devnull
        )
        found = set(re.findall(r"^heddle::((?:grid::|psy::)?[a-z]\w*)$", names, re.MULTILINE))
        namespaces = {"arrays", "detail", "grid", "grids", "policy", "psy", "sched"}
        namespaces |= {"grid::detail", "grid::without_cuda"}
        parameters_of_a_concept = {"thieves", "work"}
        return found - namespaces - parameters_of_a_concept

    def test_it_has_every_public_name_and_its_header(self):
        page = (ROOT / "docs/reference.md").read_text()
        listed = set()
        for space, section in re.findall(r"## `heddle:*(\w*)`((?:.|\n(?!#))*)", page):
            for names, header in re.findall(r"\| (`.*`) \| .*\((.*)\) \|", section):
                code = (ROOT / "docs" / header).read_text()
                for name in re.findall(r"`(\w+)`", names):
                    with self.subTest(name):
                        self.assertTrue(re.search(rf"^[^/]*\b{name}\b", code, re.M), header)
                    listed.add(f"{space}::{name}".lstrip(":"))
        self.assertEqual(self.declared(), listed)


if __name__ == "__main__":
    unittest.main()
