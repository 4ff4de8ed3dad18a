"""--ompss. A third argument is the fake CUDA runtime, or "none"."""

import shutil
import sys
import unittest

import random_ompss
from building import HEDDLE, HERE, MPIEXEC, STRICT, InFolder, seeded

FAKE_CUDA = sys.argv.pop(1)
PROGRAMS = HERE / "ompss"
ORDERS = [{"HEDDLE_THREADS": count} for count in (1, 2, 5)] + [
    {"HEDDLE_SHUFFLE": seed} for seed in (1, 2, 3)
]


class Programs(InFolder):
    def compare(self, *sources, driver="cc", compilers=("gcc", "clang-19"), settings=ORDERS):
        expected = self.serial_output(*sources, compiler=driver)
        for compiler in compilers:
            self.build("--ompss", f"--compiler={compiler}", *STRICT, *sources, driver=driver)
            for setting in settings:
                self.assertEqual(self.output("./program", **setting), expected, (compiler, setting))
        return expected

    def test_each_spelling_covers_just_its_elements(self):
        self.compare(PROGRAMS / "regions.c", compilers=["gcc"], settings=ORDERS[:1])

    def test_each_clause_in_c(self):
        self.compare(PROGRAMS / "tasks.c", PROGRAMS / "library.c")

    def test_templates_lambdas_and_classes(self):
        self.compare(
            PROGRAMS / "objects.cpp", "-std=c++20", driver="c++", compilers=("g++", "clang++-19")
        )

    def test_tasks_with_copy_clauses_travel_and_the_others_say_why_not(self):
        expected = self.serial_output(PROGRAMS / "moves.c")
        for compiler, ranks in (("gcc", 3), ("clang-19", 2)):
            self.build("--ompss", f"--compiler={compiler}", *STRICT, PROGRAMS / "moves.c")
            result = self.attempt(MPIEXEC, "-n", ranks, "./program")
            self.assertEqual(result.stdout, expected)
            self.assertEqual(result.stderr.count("stays on rank 0"), 3, result.stderr)
            self.assertIn("'scaled' uses the global 'factor'", result.stderr)

    def test_opencl_kernels_get_their_sections(self):
        expected = self.serial_output(PROGRAMS / "moves.c", "-DSHIFT=4")
        self.build("--ompss", *STRICT, PROGRAMS / "moves.c", "-DSHIFT=4", "-DWITH_OPENCL")
        for ranks in (1, 2):
            self.assertEqual(self.on_ranks(ranks, "./program", HEDDLE_DEVICES="opencl"), expected)
        self.assertRegex(self.attempt("./program").stderr, r"moves.c:\d+: .*no opencl device")

    @unittest.skipIf(FAKE_CUDA == "none", "it needs the CUDA toolkit's headers")
    def test_cuda_tasks_get_device_pointers_and_their_launch_shapes(self):
        expected = self.serial_output(PROGRAMS / "on_cuda.c")
        self.build("--ompss", *STRICT, PROGRAMS / "on_cuda.c", "-Wl,--no-as-needed", FAKE_CUDA)
        self.assertEqual(self.output("./program", HEDDLE_DEVICES="cuda:0"), expected)
        failed = self.attempt("./program", "fail", HEDDLE_DEVICES="cuda:0")
        self.assertEqual(failed.returncode, 1)
        self.assertRegex(failed.stderr, r'task "add at .*on_cuda.c:\d+".* failed with error 9')

    @unittest.skipUnless(shutil.which("nvcc"), "it needs nvcc")
    def test_nvcc_builds_the_papers_launches(self):
        self.build("--ompss", "--keep", "-O2", "-Wall", PROGRAMS / "launches.cu", driver="c++")
        self.assertIn(
            "<<<3, 128, 0, heddle_ompss_stream()>>>",
            (self.folder / "launches.heddle.cu").read_text(),
        )
        result = self.attempt("./program")
        self.assertTrue(result.returncode == 0 or "no cuda device" in result.stderr, result)

    def test_a_weak_task_starts_before_its_data_is_ready_and_exit_joins(self):
        source = """#include <stdio.h>
#include <stdlib.h>
int main(void) {
  static int x, has_started;
#pragma oss task out(x)
  { while (!__atomic_load_n(&has_started, __ATOMIC_ACQUIRE)) {} x = 1; }
#pragma oss task weakin(x)
  {
    __atomic_store_n(&has_started, 1, __ATOMIC_RELEASE);
#pragma oss task in(x)
    printf("%d\\n", x);
  }
  exit(0);
}"""
        self.build("--ompss", self.write("weak.c", source))
        self.assertEqual(self.output("./program"), "1\n")

    def test_the_tasks_of_a_single_use_the_rest_of_its_team(self):
        source = """int main(void) {
  int arrived = 0;
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 2; ++i)
#pragma omp task
    for (__atomic_add_fetch(&arrived, 1, __ATOMIC_RELAXED);
         __atomic_load_n(&arrived, __ATOMIC_RELAXED) < 2;) {}
  return arrived != 2;
}"""
        self.build("--ompss", self.write("team.c", source))
        self.output("./program", HEDDLE_THREADS=2)

    def test_random_programs(self):
        random = seeded()
        for _ in range(2):
            source = self.write("random.c", random_ompss.program(random, 100))
            expected = self.serial_output(source)
            self.build("--ompss", source)
            for setting in ORDERS:
                self.assertEqual(self.output("./program", **setting), expected, setting)
            self.assertEqual(self.on_ranks(3, "./program"), expected)


class Mistakes(InFolder):
    def test_each_has_its_place(self):
        self.assert_errors(
            ["--ompss"],
            """#define BOTH in(x) out(x)
#pragma omp ‸task inout(*p)  // must return void
int count(int* p);
#pragma omp target device(‸fpga)  // the device 'fpga' is not supported
void far(void);
#pragma omp target implements(‸missing)  // no function task named 'missing'
void twin(int* p);
#pragma omp task inout(*p)
void once(int* p);
#pragma omp target implements(‸once)  // other parameters
void wider(long p);
#pragma omp target device(opencl) ndrange(1, 4, 4) file(‸none.cl)  // there is no file 'none.cl'
#pragma omp task
void kernel(void);
#pragma omp target device(cuda) ndrange(‸2, 4, 4)  // expected the number of dimensions
#pragma omp task
void shaped(void);
void f(int x, int* p, int n) {
  kernel(), shaped();
#pragma omp task in(x) ‸inuot(x)  // unknown clause 'inuot' on 'task'
  ;
#pragma omp task BOTH \\
\t‸onready(f())  // 'onready' is not supported
  ;
#pragma oss task in(p[0;n‸)  // expected a bracket
  ;
#pragma oss task in(x,‸)  // expected a variable or a section
  ;
#pragma omp task in(p[‸1:])  // needs its end
  ;
#pragma omp task in(p[‸0:n:2])  // with no step
  ;
#pragma omp task depend(‸sink: x)  // unknown kind of dependence
  ;
#pragma omp task reduction(‸/: x)  // operator must be one of
  ;
#pragma omp task reduction(+: x) in(‸x) copy_deps  // no other clause may name it
  ;
#pragma omp task priority(1) ‸priority(2)  // given twice
  ;
#pragma omp task shared(x) private(‸x)  // two data-sharing clauses
  ;
#pragma omp task ‸grainsize(4)  // not a clause of 'task'
  ;
#pragma omp task ‸ndrange(1, n, 4)  // needs a function's declaration
  ;
#pragma omp target ‸map(to: x)  // offloading is not supported
  ;
#pragma omp ‸target device(cuda)  // must be followed by 'task'
  x++;
#pragma omp ‸taks  // unknown directive 'omp taks'
#pragma omp taskloop
  for (int i = 1; i < n; ‸i *= 2) {}  // the step of a loop
#pragma omp for
  ‸while (n) {}  // needs a `for` loop
  if (n)
#pragma omp ‸taskwait  // put it in braces
    n = 0;
#pragma omp ‸task  // must be followed by a statement
  int y = 0;
#pragma omp ‸task  // must be followed by a statement
}
""",
        )

    def test_what_would_silently_lose_its_order(self):
        self.assert_errors(
            ["--ompss"],
            """struct S { int x;
#pragma oss task inout(x)
  void add(int k) { x += k; } };
template <class T> void go(T& t) { ‸t.add(2); }  // depends on a template's arguments
void fill(int a[4][4], int j) {
#pragma oss taskloop out(‸a[i][j])  // index of an inner loop
  for (int i = 0; i < 4; i++) for (j = 0; j < 4; j++) a[i][j] = 1;
}""",
            "bad.cpp",
        )

    def test_real_bounds_and_collapsed_regions(self):
        loops = [
            f"#pragma oss taskloop reduction(+:s)\nfor (int i = {header}) s += 1000 + i;\n"
            for bound in ("4.5", "-4.5", "4.0")
            for header in (
                *(f"-9; i {sign} {bound}; i++" for sign in ("<", "<=")),
                *(f"9; i {sign} {bound}; i--" for sign in (">", ">=")),
            )
        ]
        shown = 'printf("%d\\n", s);\n'
        source = f"""#include <stdio.h>
int main(void) {{
  int s = 0, a[4][5] = {{{{0}}}};
{shown.join(loops)}
#pragma oss taskloop collapse(2) grainsize(1) nogroup out(a[r][c])
  for (int r = 0; r < 4; r++) for (int c = 0; c < 5; c++) a[r][c] = r * c;
#pragma oss task in(a[3][4]) inout(s) priority(9)
  s += a[3][4];
#pragma oss taskwait
{shown}}}"""
        self.build("--ompss", *STRICT, self.write("loops.c", source))
        self.assertEqual(self.output("./program", HEDDLE_THREADS=1), self.serial_output("loops.c"))

    def test_the_checker_names_the_users_lines(self):
        source = """#include <stdlib.h>
int main(void) {
  int* v = calloc(8, sizeof *v);
#pragma oss task out(v[0;4]) label("short")
  for (int i = 0; i < 8; i++) v[i] = i;
#pragma oss task inout(v[4;4])
  v[6] += 1;
}"""
        self.build("--ompss", "-g", self.write("race.c", source))
        result = self.attempt(HEDDLE, "run", "--check", "./program")
        self.assertRegex(result.stderr, r'task "short" \(.*race.c:4\)')

    def test_other_dialects_and_hidden_directives(self):
        self.assert_errors(
            ["--ompss"],
            """#define SPAWN ‸_Pragma("oss task")  // inside _Pragma
#define PRAGMA(x) _Pragma(#x)
void f(void) {
#pragma acc ‸kernels  // OpenACC is not supported
#pragma xmp ‸barrier  // needs --xmp
  ‸PRAGMA(omp task)  // inside _Pragma or a macro
  ;
}""",
        )
        self.assert_errors([], "void f(void) {\n#pragma oss ‸taskwait  // needs --ompss\n}")

    def test_a_dependence_on_an_argument_and_a_tasks_address_are_warned_of(self):
        source = "#pragma omp task inout(p)\nvoid f(int* p);\n"
        source += "void (*g(int* p))(int*) { f(p); return f; }\n"
        result = self.attempt(HEDDLE, "cc", "--ompss", "-c", self.write("odd.c", source))
        self.assertEqual(result.returncode, 0)
        self.assertIn("odd.c:1:24: warning: 'p' is the task's own copy", result.stderr)
        self.assertIn("odd.c:3:40: warning: a call through this address", result.stderr)


if __name__ == "__main__":
    unittest.main()
