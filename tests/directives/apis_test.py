"""The C API on devices and ranks, and the Fortran module."""

import unittest

from building import BUILD, HERE, MPIEXEC, STRICT, InFolder

PROGRAMS = HERE.parent / "capi"


class Apis(InFolder):
    def test_named_tasks_from_c(self):
        self.build(*STRICT, "-std=c99", "-pedantic", PROGRAMS / "named.c", "-lOpenCL")
        expected = "1 6 9 148\n5 not here\n"
        for ranks in (1, 3):
            self.assertEqual(self.on_ranks(ranks, "./program"), expected)
        self.assertEqual(self.output("./program", "opencl", HEDDLE_DEVICES="opencl"), expected)

    def test_tasks_that_are_compiled_into_the_program(self):
        for compiler in ("gcc", "clang-19"):
            self.build(
                f"--compiler={compiler}", *STRICT, "-std=c99", "-pedantic", PROGRAMS / "inline.c"
            )
            for threads in (1, 2, 5):
                self.assertEqual(self.output("./program", HEDDLE_THREADS=threads), "right\n")

    def test_waits_that_are_compiled_into_the_program(self):
        self.output("c++", f"-I{HERE.parents[1]}/include", "-c", PROGRAMS / "throwing.cpp")
        for compiler in ("gcc", "clang-19"):
            sources = (PROGRAMS / "outlined.c", "throwing.o", "-lstdc++")
            self.build(f"--compiler={compiler}", *STRICT, "-std=c99", "-pedantic", *sources)
            for threads in (1, 2, 5):
                self.assertEqual(self.output("./program", HEDDLE_THREADS=threads), "done\n")
            self.assertEqual(self.output("./program", "2", HEDDLE_THREADS="many"), "done\n")

    def test_the_fortran_module(self):
        flags = (f"-I{BUILD}/lib/heddle/fortran", f"-L{BUILD}/lib", f"-Wl,-rpath={BUILD}/lib")
        self.output(
            "gfortran",
            "-O2",
            "-frecursive",
            "-Wall",
            "-Werror",
            PROGRAMS / "module.f90",
            *flags,
            "-lheddle-fortran",
            "-lheddle",
        )
        for launcher, threads in (([], 1), ([], 3), ([MPIEXEC, "-n", 2], 1)):
            result = self.attempt(*launcher, "./a.out", HEDDLE_THREADS=threads)
            self.assertEqual((result.returncode, result.stdout), (1, "right\n"), result.stderr)
            self.assertIn("seven\n", result.stderr)

        source = "use heddle\nreal :: x(3)\ntype(heddle_data) :: d\nd = heddle_in(x)\nend\n"
        self.assertNotEqual(
            self.attempt(
                "gfortran", "-fsyntax-only", *flags, self.write("a.f90", source)
            ).returncode,
            0,
        )
        self.output(
            "gfortran",
            "-fsyntax-only",
            *flags,
            self.write("a.f90", source.replace("real", "real, target")),
        )


if __name__ == "__main__":
    unittest.main()
