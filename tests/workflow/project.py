"""Writes a workflow's files, and runs `heddle flow` on them."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from building import HEDDLE, InFolder

CACHE = tempfile.TemporaryDirectory(prefix="flow cache")
os.environ["XDG_CACHE_HOME"] = CACHE.name


def parameters(written):
    """From "a:Matrix:in b:real:out:yes", where the last part makes a collection."""
    attributes = ("name", "type", "mode", "collection")
    rows = (zip(attributes, one.split(":"), strict=False) for one in written.split())
    params = ("".join(f' {key}="{value}"' for key, value in row) for row in rows)
    return "<params>" + "".join(f"<param{one}/>" for one in params) + "</params>"


def distributed(formats, size, align, *names):
    arrays = "".join(f'<param template="t" name="{name}" align="{align}"/>' for name in names)
    template = f'<template name="t" format="{formats}" size="{size}"/>'
    return f"<templates>{template}</templates><distribute>{arrays}</distribute>"


def whole(*names):
    return "<distribute>" + "".join(f'<param name="{name}"/>' for name in names) + "</distribute>"


def processes_of(text):
    """Those whose command line has it."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(text) in (folder / "cmdline").read_bytes():
                found.append((int(folder.name), (folder / "comm").read_text().strip()))
        except OSError:
            continue
    return found


class Project(InFolder):
    def abstract(self, name, written=""):
        text = f'<component type="abstract" name="{name}">{parameters(written)}</component>'
        self.write(f"parts/{name}.query", text)

    def implement(self, name, source, lang="MPI", nodes="1", inside="", libs="", suffix="impl"):
        """The source is on line 2."""
        self.write(
            f"parts/{name}_{suffix}.query",
            f'<component type="impl" name="{name}_{suffix}" abstract="{name}">'
            f'<impl lang="{lang}" nodes="CPU:({nodes})" libs="{libs}">{inside}<source>\n'
            f"{source}\n</source></impl></component>",
        )

    def component(self, name, written="", source="", **how):
        self.abstract(name, written)
        self.implement(name, source, **how)

    def application(self, graph, written=""):
        """The graph starts on line 2."""
        start = f'<application name="test">{parameters(written)}<graph>'
        self.write("app.query", f"{start}\n{graph}\n</graph></application>")

    def command(self, verb, *options):
        return [HEDDLE, "flow", verb, "app.query", "--components", "parts", *map(str, options)]

    def flow(self, verb, *options, **environment):
        return self.attempt(*self.command(verb, *options), **environment)

    def succeed(self, *options, **environment):
        result = self.flow("run", *options, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def scalars(self, *options, **environment):
        lines = self.succeed(*options, **environment).stdout.splitlines()
        return dict(line.split(" = ", 1) for line in lines)

    def start(self, *options):
        out = ("--out", self.folder / "out")
        process = subprocess.Popen(
            self.command("run", *options, *out),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def facts(self, kind):
        journal = self.folder / "out/.heddle/journal"
        lines = journal.read_text().split("\n")[1:-1] if journal.exists() else []
        return [fact[1:] for fact in (json.loads(line[17:]) for line in lines) if fact[0] == kind]

    def assert_fails(self, result, *messages):
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        for message in messages:
            self.assertIn(message, result.stderr)
