"""--xmp."""

import re
import unittest

import random_xmp
from building import HEDDLE, HERE, MPIEXEC, STRICT, InFolder, seeded

PROGRAMS = HERE / "xmp"
START = """#pragma xmp nodes p(*)
#pragma xmp template t(0:9)
#pragma xmp distribute t(block) onto p
double a[10], b[10];
#pragma xmp align a[i] with t(i)
"""


class Programs(InFolder):
    def compare(self, *sources, ranks, compiler="gcc", flags=STRICT):
        expected = self.serial_output(*sources)
        self.build("--xmp", f"--compiler={compiler}", *flags, *sources)
        for count in ranks:
            self.assertEqual(self.on_ranks(count, "./program", HEDDLE_THREADS=2), expected, count)

    def test_loops_and_reductions(self):
        self.compare(PROGRAMS / "loops.c", ranks=(1, 2, 6))
        self.compare(PROGRAMS / "loops.c", ranks=[3], compiler="clang-19")

    def test_shadows_and_assignments(self):
        self.compare(PROGRAMS / "moves.c", PROGRAMS / "shared.c", ranks=(1, 2, 7))

    def test_subsets_and_other_communicators(self):
        mpicc = MPIEXEC.replace("mpiexec", "mpicc")  # Of the same MPI, where there are several.
        self.compare(PROGRAMS / "subsets.c", ranks=[4], compiler=mpicc)

    def test_random_programs(self):
        source = self.write("random.c", random_xmp.program(seeded(), 12))
        self.compare(source, f"-I{PROGRAMS}", ranks=(1, 3, 4), flags=[])

    def test_stencils_are_vectorised_at_o2(self):
        source = HERE.parents[1] / "bench/directives/jacobi_xmp.c"
        result = self.attempt(HEDDLE, "cc", "--xmp", "-O2", "-fopt-info-vec", "-c", source)
        lines = source.read_text().splitlines()
        vectorised = {
            int(line)
            for line in re.findall(r"xmp.c:(\d+):\d+: optimized: loop vectorized", result.stderr)
        }
        stencils = [number for number, line in enumerate(lines, 1) if "[x + 1]" in line]
        self.assertEqual(len(stencils), 2)
        for number in stencils:
            self.assertTrue(vectorised & {number - 1, number}, result.stderr)

    def test_a_program_may_start_mpi_itself(self):
        body = """#include <mpi.h>
#include <xmp.h>
int main(int argc, char** argv) {
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Finalize();
  xmp_exit(size != xmp_num_nodes());
}"""
        self.build("--xmp", self.write("own.c", START + body))
        self.on_ranks(2, "./program")


class Mistakes(InFolder):
    def test_in_declarations(self):
        self.assert_errors(
            ["--xmp"],
            START
            + """double m[4][4], ones[10] = {1};
#pragma xmp template s(0:9, 0:9) ‸extra  // unknown clause 'extra'
#pragma xmp template ‸t(4)  // already declared
#pragma xmp template u(4, 4)
#pragma xmp distribute ‸u(block, block) onto p  // distributes 2 dimensions, but 'p' has 1
#pragma xmp template v(4)
#pragma xmp distribute v(‸blocks) onto p  // a distribution is
#pragma xmp distribute v(block) onto ‸q  // no template or node array named 'q'
#pragma xmp align ‸m[i] with t(i)  // one subscript in square brackets for each dimension
#pragma xmp align ‸c[i] with t(i)  // no variable named 'c'
#pragma xmp align b[i] with t(‸2*i)  // with an optional offset
#pragma xmp align ‸a[i] with t(i)  // already aligned
#pragma xmp shadow ‸b[1]  // not an aligned array
#pragma xmp ‸coarray b  // coarrays, which are not supported
#pragma xmp ‸relfect (a)  // unknown directive
void f(int i) {
#pragma xmp align ‸b[i] with t(i)  // in the scope that declares it
#pragma xmp loop (‸j) on t(j)  // must be the index of a loop
  for (i = 0; i < 9; i++) {}
#pragma xmp loop on t(i) reduction(‸avg:i)  // operator must be one of
  for (i = 0; i < 9; i++) {}
#pragma xmp loop on t(i) ‸acc  // OpenACC is not supported
  for (i = 0; i < 9; i++) {}
#pragma xmp loop on t(i)
  for (i = 0; ‸i < 9 && b[i]; i++) {}  // the test of a loop
}""",
        )

    def test_in_statements(self):
        self.assert_errors(
            ["--xmp"],
            START
            + """void f(double* d, double x) {
#pragma xmp reflect (‸a)  // has no shadow
#pragma xmp reduction (+:‸d)  // is a pointer
#pragma xmp task on ‸t(1, 2)  // has 1 dimensions, and not 2
  x = sizeof ‸a;  // sizeof would mislead
#pragma xmp gmove
  b[0:5] = ‸a[0:5] + 1;  // with nothing computed
#pragma xmp array on t(0:4)
  a[0:5] = ‸d[0:5][0:2];  // must have 1 dimensions
#pragma xmp loop on t(i) threads
  for (int i = 0; i < 9; i++) ‸x = a[i];  // every thread would assign the same 'x'
#pragma xmp loop on t(i) reduction(+:x)
  for (int i = 0; i < 9; i++) if (x > 1) ‸goto end;  // skip the loop's reduction
end:
  ‸xmp_matmul(0, 0, 0);  // 'xmp_matmul' is not supported
}""",
        )

    def test_other_languages_and_coarrays(self):
        self.assert_errors(["--xmp"], "int a[10]‸:[*];  // coarrays are not supported\n")
        self.assert_errors(["--xmp"], "#pragma xmp ‸nodes p(*)  // only in C\n", "bad.cpp")
        self.assert_errors(
            ["--xmp"],
            "program p\n  ‸!$XMP nodes p(*) ! // Fortran are not supported\nend\n",
            "bad.f90",
        )

    def test_at_run_time(self):
        for code, message in (
            ("#pragma xmp nodes q(3)\n", "the nodes q[3] cannot be made of 2 ranks"),
            (
                "#pragma xmp loop on t(i)\nfor (int i = 0; i <= 10; i++) {}\n",
                "the index 10 is outside the loop's template",
            ),
            ("#pragma xmp gmove\nb[0:3] = a[2:4];\n", "cannot assign 4 elements to 3"),
            (
                "#pragma xmp task on p(1)\n{\n#pragma xmp barrier on p\n}\n",
                "an enclosing task has left out",
            ),
            (
                "double c[11];\n#pragma xmp align c[i] with t(i)\n",
                "indices 0 to 10 of t, which has 0 to 9",
            ),
        ):
            self.build("--xmp", self.write("late.c", f"{START}int main(void) {{\n{code}}}"))
            result = self.attempt(MPIEXEC, "-n", 2, "./program")
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, rf"late.c:[789]: error: .*{re.escape(message)}")


if __name__ == "__main__":
    unittest.main()
