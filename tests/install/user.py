"""What these tests share. Each uses Heddle from outside the checkout, as a user would."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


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


def snippets():
    """Each C++ block in the docs is a whole program. A `text` block after it is its output."""
    block = re.compile(r"```cpp\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for number, (code, output) in enumerate(block.findall(page.read_text()), 1):
            yield f"{page.stem}_{number}", code, output


def write_first_snippet(source):
    """Returns what the program prints."""
    _, code, output = next(snippets())
    source.write_text(code)
    return output
