"""Follows each page of the manual, with a Heddle that has been installed. Argument: the build.

A block whose first line is a comment with a file's name is saved as that file. `sh` blocks are run,
and so are the commands of `console` blocks. A `text` block that follows is what they must print.
Any other `cpp` block is a whole program. `shell` blocks need root or the reader's own files.
"""

import os
import re
import shutil
import sys
import unittest

from user import PAGES, attempt, blocks_in, output_of, scratch_folder

BUILD = sys.argv.pop(1)
FILE_NAME = re.compile(r"(?://|!|<!--) (\w+\.\w+)(?: -->)?\n")
CHECK_FAILED = 3


def script_for(block):
    if block.language == "sh":
        return block.code
    if block.language == "console":
        return "\n".join(re.findall(r"^\$ (.*)", block.code, re.MULTILINE))
    if block.language == "cpp" and block.output:
        part = re.search(r"<heddle/(array|grid)\.hpp>", block.code)
        flags = f"$(pkg-config --cflags --libs heddle{f'-{part[1]}' if part else ''})"
        strict = "-std=c++20 -O2 -Wall -Wextra -Werror"
        save = f"cat >whole.cpp <<'END'\n{block.code}END"
        return f"{save}\ng++ {strict} whole.cpp {flags} -o whole\n./whole"
    return None


class Manual(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = scratch_folder()
        output_of("cmake", "--install", BUILD, "--prefix", cls.prefix)
        cls.environment = {
            "PATH": f"{cls.prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{cls.prefix}/lib/pkgconfig",
            "XDG_CACHE_HOME": f"{cls.prefix}/cache",
        }

    def follow(self, page):
        folder = scratch_folder()
        (folder / "PREFIX").symlink_to(self.prefix)
        if page.name == "README.md":  # Its reader is in the checkout.
            shutil.copytree(self.prefix / "share/heddle/examples", folder / "examples")
        for block in blocks_in(page):
            if name := FILE_NAME.match(block.code):
                (folder / name[1]).write_text(block.code)
            script = script_for(block)
            if script and (not script.startswith("nvcc") or shutil.which("nvcc")):
                self.check(block, attempt("bash", "-ec", script, cwd=folder, **self.environment))

    def check(self, block, result):
        status = CHECK_FAILED if "\nheddle: check failed" in block.code else 0
        self.assertEqual(result.returncode, status, f"{block.code}{result.stdout}{result.stderr}")
        if block.output:
            self.assertEqual(result.stdout, block.output)

    def test_every_page(self):
        for page in PAGES:
            with self.subTest(page.name):
                self.follow(page)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
            for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(f"{page.name}: {file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_in(target))


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


if __name__ == "__main__":
    unittest.main()
