"""Reads the DejaGnu directives in the comments of GCC's tests."""

import platform
import re
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

Word = str | list["Word"]

DIRECTIVE = re.compile(r"\{\s*dg-.*\}")
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[{}]|[^\s{}]+')
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
TRIPLE = f"{platform.machine()}-pc-linux-gnu"


def host_features() -> set[str]:
    """The "effective targets" that hold here. No offload device is one of them."""
    cpu_flags = Path("/proc/cpuinfo").read_text().split()
    features = {"fd_truncate", "fpic", "large_long_double", "lp64", "lto", "shared", "size32plus"}
    features |= {"offload_device_shared_as", "sync_int_long", "tls", "tls_runtime"}
    if "sse2" in cpu_flags:
        features |= {"__float128", "sse2_runtime", "vect_simd_clones"}
    if "avx" in cpu_flags:
        features.add("avx_runtime")
    return features


def unquote(token: str) -> str:
    if not token.startswith('"'):
        return token
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), token[1:-1])


def parse_tcl(text: str) -> list[Word]:
    """The words inside the first pair of braces. Inner braces give inner lists."""
    open_lists: list[list[Word]] = [[]]
    for token in TOKEN.findall(text):
        if token == "{":
            open_lists.append([])
        elif token != "}":
            open_lists[-1].append(unquote(token))
        elif len(open_lists) == 2:
            break
        else:
            closed = open_lists.pop()
            open_lists[-1].append(closed)
    return open_lists[1]


def holds(selector: Word, features: set[str]) -> bool:
    match selector:
        case str(name):
            return name in features or fnmatch(TRIPLE, name)
        case ["target", *rest]:
            return holds(rest, features)
        case ["!", operand]:
            return not holds(operand, features)
        case [left, "&&", right]:
            return holds(left, features) and holds(right, features)
        case _:
            return any(holds(each, features) for each in selector if each != "||")


def spelled(selector: Word) -> str:
    if isinstance(selector, str):
        return selector
    return " ".join(spelled(each) for each in selector if each != "target")


@dataclass
class Directives:
    exclusion: str | None = None
    options: list[str] = field(default_factory=lambda: ["-O2"])
    more_options: list[str] = field(default_factory=list)
    more_sources: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    should_fail: bool = False
    output: str = ""  # A regular expression.

    def apply(self, words: list[Word], features: set[str]) -> None:
        match words:
            case ["dg-do", str(action), *_] if action != "run":
                self.exclusion = "is only compiled, or is part of another test"
            case ["dg-do", _, needs] | ["dg-require-effective-target", needs]:
                if not holds(needs, features):
                    self.exclusion = f"needs {spelled(needs)}"
            case ["dg-skip-if", _, where, *exceptions] if holds(where, features):
                if "-O2" not in spelled(exceptions[1:]):
                    self.exclusion = "is skipped by its own directive"
            case ["dg-xfail-run-if", _, where, *_] if holds(where, features):
                self.exclusion = "is expected to fail"
            case ["dg-set-target-env-var", str(name), str(value)]:
                self.environment[name] = value
            case [str(name), str(value), *where] if not where or holds(where, features):
                self.apply_value(name, value)

    def apply_value(self, name: str, value: str) -> None:
        match name:
            case "dg-options":
                self.options = value.split()
            case "dg-additional-options":
                self.more_options += value.split()
            case "dg-additional-sources":
                self.more_sources += value.split()
            case "dg-shouldfail":
                self.should_fail = True
            case "dg-output":
                self.output += value


def read_directives(text: str, features: set[str]) -> Directives:
    directives = Directives()
    for line in DIRECTIVE.findall(text):
        directives.apply(parse_tcl(line), features)
    return directives
