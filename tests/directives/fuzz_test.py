"""Damaged directives get a message with their place, and never crash the translator."""

import re
import unittest

from building import HEDDLE, HERE, InFolder, seeded

PIECES = [*"()[]{},:;*&=/?.-+", "::", "->", " 0", " x", " on ", "()", "[]", " in(v)", '"', "é"]


def damaged(line, random):
    """Its sentinel stays, and so does the end of the line."""
    start, tokens = (
        re.match(r"\s*#pragma \w+ ", line)[0],
        re.findall(r"\w+|\s+|.", line.split(maxsplit=2)[2]),
    )
    for _ in range(random.randint(1, 3)):
        at = random.randrange(1, len(tokens) + 1)
        tokens[at : at + random.randrange(3)] = random.choice(
            ([], [random.choice(PIECES)], random.choices(tokens, k=2))
        )
    return start + re.sub(r"/\*|//|\\", "", "".join(tokens))


class Fuzz(InFolder):
    def test_the_translator(self):
        random = seeded()
        for name in (
            "ompss/regions.c",
            "ompss/tasks.c",
            "ompss/moves.c",
            "xmp/loops.c",
            "xmp/moves.c",
        ) * 6:
            source, share = HERE / name, random.choice((0.02, 0.1, 0.7))
            lines = [
                damaged(line, random)
                if re.match(r"\s*#pragma \w+ \w.*[^\\]$", line) and random.random() < share
                else line
                for line in source.read_text().splitlines()
            ]
            flags = (
                f"--{source.parent.name}",
                "--compiler=true",
                f"-I{source.parent}",
                "-DWITH_OPENCL",
                "-c",
            )
            result = self.attempt(HEDDLE, "cc", *flags, self.write("fuzz.c", "\n".join(lines)))
            self.assertIn(result.returncode, (0, 1), result.stderr)
            for message in result.stderr.splitlines():
                self.assertRegex(message, r"^\S+:\d+:\d+: (error|warning): ")


if __name__ == "__main__":
    unittest.main()
