"""`heddle cc` as a compiler: its flags, its files, and sources as people save them."""

import os
import unittest

from building import HEDDLE, InFolder

HEADER = '#pragma once\n#include "sizes.h"\n#pragma omp task inout([WIDTH]v)\nvoid twice(int* v);\n'
SOURCE = """#include <stdio.h>
#include "all.h"
#include "lib/tasks.h"
void twice(int* v) { v[WIDTH - 1] *= 2; }
int main(void) {
  int v[WIDTH] = {0};
#pragma omp task out(v[WIDTH - 1])
  v[WIDTH - 1] = START;
  twice(v);
#pragma omp taskwait
  printf("%d %s:%d\\n", v[WIDTH - 1], __FILE__, __LINE__);
}
"""


class Driver(InFolder):
    def setUp(self):
        super().setUp()
        self.write("src/lib/sizes.h", "#define WIDTH 4\n")
        self.write("src/lib/tasks.h", HEADER)
        self.write("include/all.h", '#include "../src/lib/tasks.h"\n')
        self.write("src/main.c", SOURCE)
        self.flags = ("--ompss", "-Iinclude", "-D", "START=21")

    def test_objects_dependences_and_debug_lines_name_the_users_files(self):
        (self.folder / "tmp").mkdir()
        self.output(
            HEDDLE,
            "cc",
            *self.flags,
            "-g",
            "-MMD",
            "-MP",
            "-c",
            "src/main.c",
            TMPDIR=self.folder / "tmp",
        )
        self.assertEqual(os.listdir(self.folder / "tmp"), [])
        rule = (self.folder / "main.d").read_text().replace("\\\n", " ").splitlines()[0].split()
        files = {os.path.normpath(name) for name in rule}
        self.assertEqual(
            files, {"main.o:", "src/main.c", "include/all.h", "src/lib/tasks.h", "src/lib/sizes.h"}
        )
        lines = self.output("objdump", "--dwarf=decodedline", "main.o")
        self.assertRegex(lines, r"main.c +8 ")
        self.assertNotIn("heddle-", self.output("objdump", "--dwarf=info", "main.o"))
        self.write("link.txt", '"main.o" -lm')
        self.build("--ompss", "@link.txt")
        self.assertEqual(self.output("env", "-i", "./program"), "42 src/main.c:11\n")

    def test_the_kept_source_is_plain(self):
        self.build(*self.flags, "--keep=kept", "src/main.c")
        kept = (self.folder / "kept/main.heddle.c").read_text()
        self.assertIn("  // omp task out(v[WIDTH - 1])\n", kept)
        self.assertNotIn("#line", kept)
        self.assertIn("heddle_call_twice(v);", kept)
        self.assertEqual(len(os.listdir(self.folder / "kept")), 3)

    def test_cmake_takes_it_as_its_compiler(self):
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.25)
project(user C)
add_executable(user src/main.c)
target_include_directories(user SYSTEM PRIVATE include)
target_compile_definitions(user PRIVATE START=1)
""",
        )
        self.output("cmake", "-GNinja", "-B", "build", CC=f"{HEDDLE} cc --ompss")
        self.output("cmake", "--build", "build")
        self.assertIn("no work to do", self.output("cmake", "--build", "build"))
        self.write("src/lib/tasks.h", HEADER.replace("inout", "inuot"))
        self.assertIn("tasks.h:3:18: error", self.attempt("cmake", "--build", "build").stdout)

    def test_the_compilers_errors_are_at_the_users_lines(self):
        source = "void f(int* v) {\n#pragma omp task \\\n  in(v[0;width])\n  {}\n  v = 1.5;\n}\n"
        result = self.attempt(HEDDLE, "cc", "--ompss", "-c", self.write("bad.c", source))
        self.assertRegex(result.stderr, r"^bad.c:5:5: error")
        result = self.attempt(
            HEDDLE,
            "cc",
            "--ompss",
            "-c",
            "-Wall",
            self.write("bad.c", source.replace("v = 1.5", "int unused")),
        )
        self.assertRegex(result.stderr, r"bad.c:2:\d+: error: .width. undeclared")
        self.assertRegex(result.stderr, r"bad.c:5:7: warning: unused variable")

    def test_sources_as_people_write_them(self):
        source = """\ufeff/*
#pragma omp task in(
*/
#include <stdio.h>
#if 0
#pragma omp task what's this
#pragma xmp nodes
#endif
// #pragma oss taskwait \\
#pragma omp nonsense
static const char* text = "\\
#pragma omp task";
int main(void) {
\tint x = 1, y = 2;
\t#\tpragma\tomp\ttask inout(x) /* spans
\t   lines */ in\\\x20
out(y) // and ends
#ifdef UNDEFINED
\t#pragma omp taskwait
\tx = 0;
#endif
\tx += y,
\ty = 5;
/**/ # pragma oss taskwait
\tprintf("%d %d %s %d\\n", x, y, text, __LINE__);
}"""
        for ending in ("\n", "\r\n"):
            self.build("--ompss", "-w", self.write("é x.c", source.replace("\n", ending)))
            self.assertEqual(
                self.output("./program", HEDDLE_SHUFFLE=1), "3 5 #pragma omp task 25\n"
            )

    def test_a_directive_that_only_the_compiler_would_see_is_an_error(self):
        source = "void f(void) {\n#ifndef __clang__\n#pragma oss taskwait\n#endif\n}\n"
        result = self.attempt(HEDDLE, "cc", "--ompss", "-c", self.write("gcc.c", source))
        self.assertRegex(result.stderr, r"gcc.c:3:\d+: error: .*has not translated")

    def test_what_needs_no_translation_goes_to_the_compiler(self):
        self.assertIn("Free Software", self.output(HEDDLE, "cc", "--ompss", "--version"))
        self.assertIn(
            "#pragma omp task", self.output(HEDDLE, "cc", *self.flags, "-E", "src/main.c")
        )
        self.assertIn("--compiler", self.output(HEDDLE, "c++", "--help"))
        self.assertIn("none.c", self.attempt(HEDDLE, "cc", "--ompss", "none.c").stderr)
        self.assert_refused(
            self.attempt(HEDDLE, "cc", "--ompss", "--xmp", "src/main.c"), "only one"
        )
        self.assert_refused(
            self.attempt(HEDDLE, "cc", "--compiler=none", "src/main.c"), "cannot run none"
        )


if __name__ == "__main__":
    unittest.main()
