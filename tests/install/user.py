"""What these tests share. Each uses Heddle from outside the checkout, as a user would."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def attempt(*command, cwd=None, **environment):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )


def output_of(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def scratch_folder():
    """It lasts until the module's tests end."""
    return Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))


def dynamic_entries(file, tag):
    """Such as an ELF file's NEEDED libraries."""
    return re.findall(rf"\({tag}\).*\[(.*)\]", output_of("readelf", "-d", file))


class Block(NamedTuple):
    language: str
    code: str
    output: str  # The `text` block that follows at once, if any.


def blocks_in(page):
    block = re.compile(
        r"^```(\S*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE
    )
    return [Block(*found) for found in block.findall(page.read_text())]


def write_first_snippet(source):
    """Returns what the program prints."""
    blocks = blocks_in(PAGES[0])
    source.write_text(next(block.code for block in blocks if block.language == "cpp"))
    return next(block.output for block in blocks if block.output)
