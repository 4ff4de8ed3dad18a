"""Installs a build, moves it, and uses it. Arguments: the build, the compiler."""

import re
import shlex
import sys
import unittest

from user import dynamic_entries, output_of, scratch_folder, write_first_snippet

BUILD, COMPILER = sys.argv.pop(1), sys.argv.pop(1)


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = scratch_folder()
        output_of("cmake", "--install", BUILD, "--prefix", cls.scratch / "first")
        cls.prefix = (cls.scratch / "first").rename(cls.scratch / "moved away")

    def test_the_demos_run(self):
        text = output_of(self.prefix / "bin/heddle", "demo", "cholesky", "--size", 200)
        self.assertRegex(text, r"correct +yes")
        for demo in ("jacobi", "shallow"):
            text = output_of(self.prefix / "bin/heddle", "demo", demo, "--steps", 1)
            self.assertRegex(text, r"correct +yes")

    def test_a_program_with_only_tasks_loads_no_mpi(self):
        command = ("sh", "-c", '"$0" demo fib -n 5 2>&1', self.prefix / "bin/heddle")
        loaded = output_of(*command, LD_DEBUG="files")
        self.assertEqual(("libheddle.so" in loaded, "libmpi" in loaded), (True, False))

    def test_the_library_needs_and_exports_little(self):
        library = self.prefix / "lib/libheddle.so"
        for needed in dynamic_entries(library, "NEEDED"):
            self.assertRegex(needed, r"^(libc|libm|libstdc\+\+|libgcc_s|ld-linux.*)\.so")
        for line in output_of("nm", "-DC", "--defined-only", library).splitlines():
            public = r"(\w+ (name )?for )?heddle(_|::(?!sched|deps|platform|capi)).*@@HEDDLE_1"
            self.assertRegex(line, rf"^\w+ \w ({public}|.*@@HEDDLE_PRIVATE|HEDDLE_\w+)$")

    def test_the_libraries_fit_in_the_thread_storage_that_dlopen_has(self):
        for library in ("libheddle.so", "heddle/openmp/libgomp.so.1"):
            segments = output_of("readelf", "-lW", self.prefix / "lib" / library)
            self.assertLessEqual(int(re.search(r"TLS( +\S+){4} +(\S+)", segments)[2], 16), 256)

    def test_a_program_builds_through_pkg_config(self):
        source, program = self.scratch / "program.cpp", self.scratch / "program"
        output = write_first_snippet(source)
        search = str(self.prefix / "lib/pkgconfig")
        flags = output_of("pkg-config", "--cflags", "--libs", "heddle", PKG_CONFIG_PATH=search)
        output_of(COMPILER, "-std=c++20", source, *shlex.split(flags), "-o", program)
        self.assertEqual(output_of(program), output)

    def test_the_plugins_and_the_machine_are_found(self):
        command = self.prefix / "bin/heddle"
        self.assertIn("Simulated", output_of(command, "simulate", "lu", "--size", 2048))
        text = output_of(command, "demo", "stream", "--size", 10, HEDDLE_DEVICES="opencl")
        self.assertRegex(text, r"devices +2\n")

    def test_the_fortran_models_build_with_cmake(self):
        source, build = self.prefix / "share/heddle/examples/psy", self.scratch / "models"
        output_of("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        output_of("cmake", "--build", build, "--target", "shallow_optimised", "galerkin_plain")
        self.assertIn("sum_u", output_of(build / "shallow_optimised", 16, 16, 2))
        self.assertIn("864 columns", output_of(build / "galerkin_plain"))


if __name__ == "__main__":
    unittest.main()
