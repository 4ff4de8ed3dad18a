"""Finds, builds and runs the tests of GCC's libgomp suite."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from directives import Directives, host_features, read_directives

BUILD_SECONDS = 900
RUN_SECONDS = 60

# The languages that each folder's files are compiled as. The OpenACC folders are not about OpenMP.
FOLDERS = {
    "libgomp.c": {".c": ["c"]},
    "libgomp.c++": {".C": ["c++"]},
    "libgomp.c-c++-common": {".c": ["c", "c++"]},
    "libgomp.fortran": {end: ["fortran"] for end in (".f", ".F", ".f90", ".F90", ".f95", ".f03")},
    "libgomp.graphite": {".c": ["graphite"]},
}

GRAPHITE = ["gcc", "-ftree-parallelize-loops=4", "-floop-parallelize-all"]
LENIENT = ["-Wno-implicit-function-declaration", "-Wno-int-conversion", "-Wno-implicit-int"]
COMPILERS = {
    "gcc": {"c": ["gcc"], "c++": ["g++"], "fortran": ["gfortran"], "graphite": GRAPHITE},
    "clang": {"c": ["clang-19", *LENIENT], "c++": ["clang++-19", "-xc++"]},
}
PORTABLE_OPTIONS = ("-D", "-O", "-l", "-m", "-std=", "-fno-openmp", "-fno-inline")

# A few tests include these, which libgomp's own build would write.
CONFIGURED_HEADERS = {
    "gstdint.h": "#include <stdint.h>\n",
    "config.h": "#define HAVE_PTHREAD_AFFINITY_NP 1\n",
}

TASK_CONSTRUCT = re.compile(r"(pragma omp|\$omp)\b.*\btask", re.IGNORECASE)
SLEEP_CALL = re.compile(r"\bsleep *\(")
RUNTIME_FILE = re.compile(r"lib[gi]?omp5?\.so\S* => (.*) \(0x")


@dataclass(frozen=True)
class Test:
    name: str
    compiler: str
    language: str
    source: Path
    headers: Path
    directives: Directives
    uses_tasks: bool
    sleeps: bool  # For whole seconds.
    folder: Path  # Its own, where it is built and run.

    @property
    def program(self) -> Path:
        return self.folder / "test"

    def build_command(self) -> list[str]:
        options = [*self.directives.options, *self.directives.more_options]
        if self.compiler == "clang":
            options = [option for option in options if option.startswith(PORTABLE_OPTIONS)]
        sources = [self.source, *(self.source.parent / s for s in self.directives.more_sources)]
        command = [*COMPILERS[self.compiler][self.language], "-fopenmp", "-w", *options]
        return [*command, *map(str, sources), "-o", str(self.program), "-lm", "-latomic"]

    def build(self) -> bool:
        """The outcome is kept for as long as the command stays the same."""
        command = self.build_command()
        stamp = self.folder / "command"
        if not stamp.exists() or stamp.read_text() != str(command):
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            with (self.folder / "build.log").open("w") as log:
                subprocess.run(
                    command,
                    cwd=self.folder,
                    env={**os.environ, "CPATH": str(self.headers)},
                    stdout=log,
                    stderr=log,
                    timeout=BUILD_SECONDS,
                )
            stamp.write_text(str(command))
        return self.program.exists()

    def launch(self, settings: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
        ours = ("OMP_", "GOMP_", "KMP_", "HEDDLE_", "LD_")
        inherited = {name: os.environ[name] for name in os.environ if not name.startswith(ours)}
        return subprocess.run(
            [self.program],
            cwd=self.folder,
            env={**inherited, **settings, **self.directives.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=RUN_SECONDS,
        )

    def runtimes_loaded(self, settings: Mapping[str, str]) -> list[Path]:
        listing = self.launch({**settings, "LD_TRACE_LOADED_OBJECTS": "1"}).stdout
        return [Path(file) for file in RUNTIME_FILE.findall(listing)]

    def fault(self, settings: Mapping[str, str]) -> str | None:
        """Runs it. None if it passes."""
        try:
            result = self.launch(settings)
        except subprocess.TimeoutExpired:
            return f"no end after {RUN_SECONDS} s"
        if (result.returncode != 0) != self.directives.should_fail:
            return f"status {result.returncode} {result.stdout.strip()[-200:]}".strip()
        if not re.search(self.directives.output, result.stdout):
            return f"wrong output {result.stdout[-200:]!r}"
        return None


def unpack(archive: Path, work: Path) -> Path:
    """Gives a folder with `testsuite`, and the headers that tests take from outside it."""
    suite = work / "suite"
    if not suite.exists():
        partial = work / "unpacking"
        partial.mkdir(parents=True, exist_ok=True)
        members = ["*/libgomp/testsuite", "*/libgomp/libgomp_g.h", "*/include/gomp-constants.h"]
        tar = ["tar", "-xf", str(archive), "--strip-components=2", "--wildcards", *members]
        subprocess.run(tar, cwd=partial, check=True)
        for name, text in CONFIGURED_HEADERS.items():
            (partial / name).write_text(text)
        partial.rename(suite)
    return suite


def find_sources(suite: Path) -> Iterator[tuple[Path, str]]:
    for folder, languages in FOLDERS.items():
        for source in sorted((suite / folder).rglob("*")):
            for language in languages.get(source.suffix, []):
                yield source, language


def find_tests(suite: Path, compiler: str, work: Path) -> Iterator[Test]:
    features = host_features()
    sources = suite / "testsuite"
    for source, language in find_sources(sources):
        if language not in COMPILERS[compiler]:
            continue
        text = source.read_text(errors="replace")
        name = f"{compiler}/{language}/{source.relative_to(sources)}"
        yield Test(
            name=name,
            compiler=compiler,
            language=language,
            source=source,
            headers=suite,
            directives=read_directives(text, features | {language}),
            uses_tasks="task" in source.name or TASK_CONSTRUCT.search(text) is not None,
            sleeps=SLEEP_CALL.search(text) is not None,
            folder=work / name,
        )
