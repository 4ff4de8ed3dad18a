"""Compares the man page and the completion with --help. Arguments: the command, the man page."""

import re
import sys
import unittest
from pathlib import Path

from command import HEDDLE
from help_text import OPTION, commands, info, options_of, subcommands_of
from user import ROOT, attempt, output_of

PAGE = Path(sys.argv.pop(1))


def documented_options():
    """By command. A subsection's heading may name several."""
    text = re.sub(r"\\f[BIRP]|\\(?=-)", "", PAGE.read_text())
    found = {}
    for heading, body in re.findall(r"^\.SS ([^\n]*)(.*?)(?=^\.S[SH] )", text, re.M | re.S):
        items = re.findall(r"^\.TP\n(.*)", body, re.MULTILINE) or [body]
        options = set(re.findall(OPTION, " ".join([heading, *items])))
        for words in re.findall(r"heddle((?: [a-z+]+)*)", heading):
            found.setdefault(tuple(words.split()), set()).update(options)
    return found


def completions(*words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _heddle; printf '%s\\n' "${COMPREPLY[@]}" """
    return output_of(
        "bash", "-c", script, ROOT / "tools/heddle/completion.sh", HEDDLE, *words
    ).split()


class ManPage(unittest.TestCase):
    def test_it_has_exactly_the_commands_and_their_options(self):
        self.maxDiff = None
        groups = {("demo",), ("flow",)}
        real = {each: options_of(each) - {"-h", "--help"} for each in set(commands()) - groups}
        self.assertIn("--resume", real["flow", "run"])
        self.assertEqual(documented_options(), real)

    def test_it_has_exactly_the_settings(self):
        documented = re.findall(r"^\.TP\n\.B (HEDDLE_\w+)$", PAGE.read_text(), re.MULTILINE)
        self.assertCountEqual(documented, info()["settings"])

    def test_it_renders_with_no_warning(self):
        result = attempt("groff", "-man", "-ww", "-Tascii", "-P-cbou", PAGE)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("heddle run [OPTION...] -- PROGRAM", result.stdout)


class Completion(unittest.TestCase):
    def test_it_offers_every_subcommand_and_option(self):
        for command in commands():
            with self.subTest(command):
                self.assertEqual(completions(*command, ""), subcommands_of(command))
                self.assertCountEqual(completions(*command, "-"), options_of(command))

    def test_it_completes_a_beginning(self):
        self.assertEqual(completions("r"), ["run", "report"])
        self.assertEqual(completions("flow", "run", "app.query", "--res"), ["--resume"])

    def test_a_file_with_a_commands_name_is_a_file(self):
        self.assertEqual(completions("report", "run", "--p"), ["--perfetto"])

    def test_it_leaves_the_programs_arguments_alone(self):
        self.assertEqual(completions("run", "--", "./program", "--"), [])


if __name__ == "__main__":
    unittest.main()
