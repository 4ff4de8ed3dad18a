"""Fetches Heddle into a user's project with FetchContent. The argument is the compiler."""

import json
import shlex
import shutil
import sys
import unittest

from user import HERE, ROOT, output_of, scratch_folder, write_first_snippet

COMPILER = sys.argv.pop(1)


def commit_sources(repository):
    """The checkout's own history would lack what is not yet committed."""
    for folder in ("cmake", "include", "src"):
        shutil.copytree(ROOT / folder, repository / folder)
    for file in ("CMakeLists.txt", "LICENSE"):
        shutil.copy(ROOT / file, repository)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@invalid")
    output_of(*git, "init", "--initial-branch=main")
    output_of(*git, "add", ".")
    output_of(*git, "commit", "--no-gpg-sign", "--message=Heddle")


class Subproject(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = scratch_folder()
        repository, source = scratch / "repository", scratch / "user.cpp"
        commit_sources(repository)
        cls.expected = write_first_snippet(source)
        cls.build = scratch / "a build"
        places = (f"-DREPOSITORY={repository.as_uri()}", f"-DSOURCE={source}")
        quick = ("-GNinja", "-DCMAKE_CXX_FLAGS=-O0", "-DCMAKE_UNITY_BUILD=ON")
        options = (*places, *quick, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        output_of("cmake", "-S", HERE / "subproject", "-B", cls.build, *options, CXX=COMPILER)

    def test_it_builds_only_the_library_and_the_program_runs(self):
        output_of("cmake", "--build", self.build, "--parallel", 2)
        self.assertEqual(output_of(self.build / "user"), self.expected)
        built = self.build.glob("_deps/heddle-build/**/*.so*")
        self.assertEqual({file.name.partition(".so")[0] for file in built}, {"libheddle"})

    def test_it_adds_no_tests(self):
        listed = output_of("ctest", "--test-dir", self.build, "--show-only=json-v1")
        self.assertEqual(json.loads(listed)["tests"], [])

    def test_it_changes_none_of_the_parents_settings(self):
        before, after = ((self.build / f"{when}.txt").read_text() for when in ("before", "after"))
        self.assertIn("CMAKE_BUILD_TYPE=\n", before)
        self.assertEqual(after, before)

    def test_the_parents_code_gets_only_the_headers_and_the_standard(self):
        commands = json.loads((self.build / "compile_commands.json").read_text())
        (command,) = (each["command"] for each in commands if "user.dir" in each["file"])
        flags = [word for word in shlex.split(command) if word.startswith("-")]
        headers = f"-I{self.build}/_deps/heddle-src/include"
        self.assertEqual(flags, [headers, "-O0", "-std=gnu++20", "-o", "-c"])


if __name__ == "__main__":
    unittest.main()
