"""Reads the commands and their options from --help."""

import functools
import json
import re

from command import heddle

OPTION = r"(?<![\w-])--?[a-zA-Z][\w-]*"


@functools.cache
def info():
    return json.loads(heddle("info", "--json").stdout)


@functools.cache
def help_of(command):
    result = heddle(*command, "--help")
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def subcommands_of(command):
    if command == ("demo",):
        return [name.removeprefix("demo ") for name in info()["parts"] if name.startswith("demo ")]
    return re.findall(r"^  (\S+)", help_of(command).partition("\nSubcommands:")[2], re.MULTILINE)


def options_of(command):
    names = " ".join(re.findall(r"^  (-\S+)", help_of(command), re.MULTILINE))
    return set(re.findall(OPTION, names))


def commands(command=()):
    yield command
    for name in subcommands_of(command):
        yield from commands((*command, name))
