"""Makes a build's packages, unpacks them where a path has a space, and uses them.

Arguments: the build, the compiler.
"""

import email
import functools
import json
import re
import shlex
import sys
import unittest
from pathlib import Path

from user import HERE, attempt, dynamic_entries, output_of, scratch_folder, write_first_snippet

BUILD, COMPILER = Path(sys.argv.pop(1)), sys.argv.pop(1)
SCRATCH = scratch_folder() / "with a space"
MADE = scratch_folder()
DEBS = {}

OPENMP_PROGRAM = """#include <stdio.h>
int main(void) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i <= 100; ++i) sum += i;
  printf("%d\\n", sum);
}
"""


def setUpModule():
    SCRATCH.mkdir()
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", MADE)
    DEBS.update({file.name.partition("_")[0]: file for file in MADE.glob("*.deb")})


@functools.cache
def control(package):
    return email.message_from_string(output_of("dpkg-deb", "--field", DEBS[package]))


def related(package, field):
    return re.findall(r"(?:^|[,|] )([^ ,]+)", control(package).get(field, ""))


def with_dependencies(package):
    siblings = (name for name in related(package, "Depends") if name in DEBS)
    return {package}.union(*map(with_dependencies, siblings))


@functools.cache
def unpacked(*packages):
    """Returns the prefix."""
    root = SCRATCH / "+".join(packages)
    for package in packages:
        output_of("dpkg-deb", "--extract", DEBS[package], root)
    return root / "usr"


def installed(package):
    return unpacked(*sorted(with_dependencies(package)))


def files_in(prefix):
    return {str(file.relative_to(prefix)) for file in prefix.rglob("*") if not file.is_dir()}


def binaries_in(prefix):
    files = (file for file in prefix.rglob("*") if file.is_file() and not file.is_symlink())
    return [file for file in files if file.read_bytes().startswith(b"\x7fELF")]


def parts_in(prefix):
    return json.loads(output_of(prefix / "bin/heddle", "info", "--json"))["parts"]


def pkg_config(prefix, *words):
    search = str(prefix / "lib/pkgconfig")
    return shlex.split(output_of("pkg-config", *words, PKG_CONFIG_PATH=search))


def configure(prefix, build, **variables):
    variables = {"CMAKE_PREFIX_PATH": prefix, "SOURCE": SCRATCH / "user.cpp", **variables}
    (SCRATCH / "user.cpp").touch()
    definitions = (f"-D{name}={value}" for name, value in variables.items())
    return attempt(
        "cmake", "-S", HERE / "found", "-B", build, "-GNinja", *definitions, CXX=COMPILER
    )


class Debs(unittest.TestCase):
    def test_there_are_these(self):
        names = {
            "heddle",
            *(f"heddle-{n}" for n in ("cc", "demos", "flow", "fortran", "mpi", "psy")),
        }
        self.assertEqual(DEBS.keys() - {"heddle-cuda"}, names)

    def test_each_has_its_own_summary_and_needs_the_same_core(self):
        summaries = {control(package)["Description"].splitlines()[0] for package in DEBS}
        self.assertEqual(len(summaries), len(DEBS))
        for package in DEBS.keys() - {"heddle"}:
            self.assertIn(f"heddle (= {control('heddle')['Version']})", control(package)["Depends"])

    def test_they_depend_on_what_they_link_load_and_run(self):
        for package, field, names in (
            ("heddle", "Recommends", {"libdw1", "libhwloc15"}),
            ("heddle-mpi", "Depends", {"libmetis5", "libopenmpi-dev", "openmpi-bin"}),
            ("heddle-cc", "Depends", {"g++", "libclang1-19", "libclang-common-19-dev"}),
            ("heddle-flow", "Depends", {"heddle-cc", "heddle-mpi", "libpugixml1v5"}),
            ("heddle-psy", "Depends", {"heddle-fortran", "heddle-mpi"}),
            ("heddle-demos", "Depends", {"libopenblas0-pthread"}),
        ):
            self.assertLessEqual(names, set(related(package, field)), package)

    def test_each_finds_heddles_libraries_among_its_dependencies(self):
        for package in DEBS:
            for file in binaries_in(unpacked(package)):
                there = installed(package) / file.relative_to(unpacked(package))
                for name, place in re.findall(r"(libheddle\S*) => (.*)", output_of("ldd", there)):
                    self.assertTrue(place.startswith(str(installed(package))), f"{file}: {name}")

    def test_no_file_is_in_two(self):
        each = [file for package in DEBS for file in files_in(unpacked(package))]
        self.assertCountEqual(each, set(each))

    def test_every_library_has_a_versioned_soname(self):
        libraries = list(unpacked(*DEBS).glob("lib/*.so"))
        self.assertGreater(len(libraries), 7)
        for library in libraries:
            self.assertEqual(dynamic_entries(library, "SONAME"), [f"{library.name}.0"])

    def test_the_systems_openmp_runtimes_stay(self):
        runtimes = [name for name in files_in(unpacked(*DEBS)) if re.search(r"lib[gi]?omp", name)]
        self.assertEqual({str(Path(name).parent) for name in runtimes}, {"lib/heddle/openmp"})
        for package, file in DEBS.items():
            self.assertNotIn("shlibs", output_of("dpkg-deb", "--info", file))
            self.assertFalse({"Provides", "Replaces", "Conflicts"} & set(control(package)))

    def test_pkg_config_adds_no_path_under_usr(self):
        self.assertEqual(
            pkg_config(unpacked("heddle"), "--cflags", "--libs", "heddle"), ["-lheddle"]
        )


class CoreAlone(unittest.TestCase):
    def setUp(self):
        self.prefix = unpacked("heddle")
        self.heddle = self.prefix / "bin/heddle"

    def test_it_needs_only_the_c_and_cpp_runtimes_and_the_opencl_loader(self):
        allowed = {"libc6", "libgcc-s1", "libstdc++6", "ocl-icd-libopencl1", "libopencl"}
        for name in related("heddle", "Depends"):
            self.assertIn(re.sub(r"^libopencl.*", "libopencl", name), allowed)
        for file in binaries_in(self.prefix):
            for needed in dynamic_entries(file, "NEEDED"):
                self.assertRegex(needed, r"^(lib(c|m|stdc\+\+|gcc_s|heddle|OpenCL)|ld-linux.*)\.so")

    def test_a_demo_runs_on_a_device(self):
        text = output_of(self.heddle, "demo", "stream", "--size", 10, HEDDLE_DEVICES="opencl")
        self.assertRegex(text, r"(?s)devices +2\n.*correct +yes")

    def test_an_openmp_program_runs_and_gets_a_report(self):
        source, program, page = (SCRATCH / name for name in ("sum.c", "sum", "sum.html"))
        source.write_text(OPENMP_PROGRAM)
        output_of("cc", "-fopenmp", source, "-o", program)
        self.assertEqual(output_of(self.heddle, "run", "--report", page, "--", program), "5050\n")
        self.assertIn("d3js.org", page.read_text())

    def test_it_has_the_man_page_and_the_completion(self):
        wanted = {"share/man/man1/heddle.1", "share/bash-completion/completions/heddle"}
        self.assertLessEqual(wanted, files_in(self.prefix))

    def test_info_names_the_package_that_brings_each_absent_part(self):
        absent = {
            name: part["install"]
            for name, part in parts_in(self.prefix).items()
            if part["built"] and not part["installed"]
        }
        self.assertEqual(set(absent.values()), DEBS.keys() - {"heddle"})
        for package in set(absent.values()):
            parts = parts_in(unpacked("heddle", package))
            for name in absent:
                self.assertEqual(parts[name]["installed"], absent[name] == package, name)
        self.assertRegex(
            output_of(self.heddle, "info"), r"grid models +not installed.* heddle-mpi\n"
        )

    def test_a_subcommand_names_its_package(self):
        with_cc = installed("heddle-cc") / "bin/heddle"
        for package, *command in (
            ("heddle-cc", self.heddle, "cc", "a.c"),
            ("heddle-cc", self.heddle, "c++", "a.cpp"),
            ("heddle-flow", self.heddle, "flow", "run", "a.query"),
            ("heddle-psy", self.heddle, "psy", "a.f90"),
            ("heddle-demos", self.heddle, "demo", "cholesky"),
            ("heddle-mpi", with_cc, "cc", "--xmp", "a.c"),
            ("heddle-mpi", "env", "PMI_SIZE=2", self.heddle, "demo", "nbody"),
            (
                "heddle-cuda",
                "env",
                "HEDDLE_DEVICES=cuda",
                self.heddle,
                "demo",
                "stream",
                "--size=9",
            ),
        ):
            self.assertRegex(attempt(*command).stderr, rf"install (the package )?{package}\b")

    def test_find_package_names_the_package_of_a_component(self):
        build = SCRATCH / "absent"
        self.assertIn("grid found: 0", configure(self.prefix, build, WELCOME="grid").stdout)
        for wanted, advice in (("grid", "package heddle-mpi"), ("gird", "is unknown")):
            said = configure(self.prefix, build, WANTED=wanted, WELCOME="").stderr
            self.assertIn(advice, " ".join(said.split()))

    def test_find_package_takes_any_later_release(self):
        build = SCRATCH / "versions"
        self.assertEqual(configure(self.prefix, build, VERSION="0.0.1").returncode, 0)
        self.assertIn('version "99"', configure(self.prefix, build, VERSION="99").stderr)

    def test_find_package_works_through_the_link_from_lib_to_usr_lib(self):
        (self.prefix.parent / "lib").symlink_to("usr/lib")
        result = configure(self.prefix.parent, SCRATCH / "linked")
        self.assertEqual(result.returncode, 0, result.stderr)


class Ensemble(unittest.TestCase):
    def test_it_runs_from_heddle_flow_and_what_that_depends_on(self):
        prefix, folder = installed("heddle-flow"), SCRATCH / "ensemble"
        folder.mkdir()
        application = prefix / "share/heddle/examples/ensemble/ensemble.query"
        options = ("-DSIDE=40", "-DMEMBERS=4", "--ranks=4", "--cache=cache", "--report=run.html")
        command = (prefix / "bin/heddle", "flow", "run", application, *options)
        text = output_of(*command, cwd=folder, HEDDLE_DEVICES="opencl:0")
        scalars = {name: float(value) for name, value in re.findall(r"(\w+) = (.*)", text)}
        self.assertLess(scalars["error"], 1e-12)
        self.assertGreater(scalars["spread"], 0)
        page = (folder / "run.html").read_text()
        for witness in ("grid tile", "remove mean", "opencl"):
            self.assertIn(witness, page)


class Tarball(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        (archive,) = MADE.glob("*.tar.gz")
        output_of("tar", "-xf", archive, "-C", SCRATCH)
        cls.prefix = (SCRATCH / archive.name.removesuffix(".tar.gz")).rename(SCRATCH / "moved")

    def test_it_has_what_the_debs_have(self):
        self.assertEqual(files_in(self.prefix), files_in(unpacked(*DEBS)))

    def test_no_search_path_leads_to_the_build_or_the_working_folder(self):
        for file in binaries_in(self.prefix):
            for path in dynamic_entries(file, "R(?:UN)?PATH"):
                for folder in path.split(":"):
                    self.assertRegex(folder, r"^(\$ORIGIN|/)", file)
                    self.assertNotIn(str(BUILD), folder, file)

    def test_pkg_config_works(self):
        program = SCRATCH / "heat"
        flags = pkg_config(self.prefix, "--cflags", "--libs", "heddle")
        output_of(
            "cc", self.prefix / "share/heddle/examples/c/heat.c", *flags, "-lm", "-o", program
        )
        self.assertIn(str(self.prefix), output_of("ldd", program))
        output_of(program)

    def test_find_package_gives_every_component(self):
        source, build = SCRATCH / "first.cpp", SCRATCH / "components"
        expected = write_first_snippet(source)
        result = configure(self.prefix, build, SOURCE=source, WANTED="array;grid;fortran;psy")
        self.assertEqual(result.returncode, 0, result.stderr)
        output_of("cmake", "--build", build)
        self.assertEqual(output_of(build / "user"), expected)


if __name__ == "__main__":
    unittest.main()
