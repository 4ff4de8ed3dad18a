"""What components may be, and when they are compiled."""

import shutil
import unittest

import numpy as np
from project import Project, distributed, whole

COMPLEX_TYPE = """typedef struct { double re, im; } XMP_Pair;
typedef XMP_Pair* Pair;
static MPI_Datatype Pair_MPI_Type() { return MPI_C_DOUBLE_COMPLEX; }
static bool Pair_move(Pair data, char* name, MPI_Datatype view, int count, int mode) {
  MPI_File file;
  if (MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file) != MPI_SUCCESS) return false;
  MPI_File_set_view(file, 0, Pair_MPI_Type(), view, "native", MPI_INFO_NULL);
  if (mode == MPI_MODE_RDONLY)
    MPI_File_read_all(file, data, count, Pair_MPI_Type(), MPI_STATUS_IGNORE);
  else MPI_File_write_all(file, data, count, Pair_MPI_Type(), MPI_STATUS_IGNORE);
  return MPI_File_close(&file) == MPI_SUCCESS;
}
static bool Pair_import(Pair data, char* name, const MPI_Datatype view, const int count) {
  return Pair_move(data, name, view, count, MPI_MODE_RDONLY);
}
static bool Pair_export(Pair data, char* name, const MPI_Datatype view, int count, MPI_Comm c) {
  return Pair_move(data, name, view, count, MPI_MODE_WRONLY | MPI_MODE_CREATE);
}"""
WORDS_TYPE = """#include "integer.type.hh"
#include <fstream>
#include <vector>
namespace yml {
using Words = std::vector<std::string>;
template <> bool param_import(Words& words, const char* name) {
  std::ifstream file(name);
  for (std::string word; file >> word;) words.push_back(word);
  return !words.empty();
}
template <> bool param_export(const Words& words, const char* name) {
  std::ofstream file(name);
  for (const std::string& word : words) file << word << ' ';
  return bool(file);
}
}"""


class Languages(Project):
    def test_the_older_form_with_work_arrays_and_the_gangs_world(self):
        older = '<param template="block,block" name="A(4,6)" align="[i][j]:(j,i)"/>'
        header = "double row[6];\n#pragma xmp align row[j] with A_template(j,*)"
        source = """int i, j, size;
MPI_Comm_size(MPI_COMM_WORLD, &size);
#pragma xmp loop (j) on A_template(j,*)
for (j = 0; j < 6; j++) row[j] += j;
#pragma xmp loop (i,j) on A_template(j,i)
for (i = 0; i < 4; i++) for (j = 0; j < 6; j++) A[i][j] = 100 * size + 10 * i + row[j];
#pragma xmp task on _XMP_default_nodes(2,1)
A[0][3] = xmp_all_node_num();
gamma = later();
return;"""
        inside = (
            f"<distribute>{older}</distribute><header>static int later(void);\n{header}</header>"
        )
        inside += "<footer>static int later(void) { return 5; }</footer>"
        self.component(
            "old", "A:Matrix:out gamma:real:out", source, lang="XMP", nodes="2,2", inside=inside
        )
        self.application("compute old(A, g); compute old(A, g);", "A:Matrix:out g:real:out")
        self.assertEqual(self.scalars("--ranks", 5), {"g": "5"})
        expected = 400 + np.add.outer(10.0 * np.arange(4), np.arange(6))
        expected[0, 3] = 2
        np.testing.assert_array_equal(np.load(self.folder / "out/A.npy"), expected)

    def test_heddles_tasks_arrays_and_openmp(self):
        source = """MPI_Init(nullptr, nullptr);
const heddle::node_grid gang(MPI_COMM_WORLD);
sum = heddle::parallel_reduce(0, 101, 0, [](int i) { return i; }, std::plus{});
sum = gang.reduce(sum, std::plus{});
#pragma omp parallel num_threads(3) reduction(+ : sum)
sum += 1;
text += "!";
MPI_Finalize();"""
        inside = "<header>#include <heddle/array.hpp>\n#include <heddle/heddle.hpp></header>"
        how = {"lang": "CXX", "nodes": 2, "inside": inside}
        self.component("rich", "sum:integer:out text:string:inout", source, **how)
        self.component("name", "text:string:out", 'text = "é \\"x\\"";')
        self.application("compute name(t); compute rich(s, t);", "s:integer:out t:string:out")
        self.assertEqual(self.scalars(HEDDLE_THREADS=2), {"s": "10103", "t": 'é "x"!'})

    def test_a_device(self):
        header = """#include <heddle/heddle.hpp>
const heddle::task set{"set", heddle::opencl([](heddle::opencl_queue& queue,
                                                heddle::opencl_span<int> x) {
  queue.launch({"kernel void set(global int* x, long at) { x[at] = 42; }", "set"},
               {x.size}, x); })};"""
        source = "heddle::scope tasks; tasks.spawn(set, heddle::out(std::span(&x, 1)));"
        self.component(
            "on_device", "x:integer:out", source, lang="CXX", inside=f"<header>{header}</header>"
        )
        self.application("compute on_device(x);", "x:integer:out")
        self.assertEqual(self.scalars("--ranks", 1, HEDDLE_DEVICES="opencl"), {"x": "42"})

    def test_components_in_one_process_may_use_the_same_names(self):
        header = """<header>#include <heddle/heddle.hpp>
inline int number = {};
inline const heddle::task get{{"get", heddle::cpu([](int& x) {{ x = number; }})}};</header>"""
        source = "heddle::scope tasks; tasks.spawn(get, heddle::out(x));"
        for name, number in (("one", 1), ("two", 2)):
            self.component(name, "x:integer:out", source, lang="CXX", inside=header.format(number))
        graph = "compute one(a); compute two(b); compute one(c);"
        self.application(graph, "a:integer:out b:integer:out c:integer:out")
        self.assertEqual(self.scalars("--ranks", 1), {"a": "1", "b": "2", "c": "1"})

    def test_openmp_gets_as_many_threads_as_the_pool_has(self):
        header = "<header>#include <omp.h></header>"
        self.component("ask", "n:integer:out", "n = omp_get_max_threads();", inside=header)
        self.application("compute ask(n);", "n:integer:out")
        self.assertEqual(self.scalars("--ranks", 2, HEDDLE_THREADS=5), {"n": "5"})

    def test_types_of_the_users_own(self):
        self.write("parts/types/Pair.xmptype.h", COMPLEX_TYPE)
        self.write("parts/types/Words.type.hh", WORDS_TYPE)
        loop = "#pragma xmp loop on t(i)\nfor (int i = 0; i < 7; i++) "
        for name, mode, form, nodes, statement in (
            ("make", "out", "block", 2, "z[i].re = i;"),
            ("turn", "inout", "cyclic", 3, "z[i].im = z[i].re * i;"),
        ):
            inside = distributed(form, 7, "[i]:(i)", "z(7)")
            self.component(
                name, f"z:Pair:{mode}", loop + statement, lang="XMP", nodes=nodes, inside=inside
            )
        self.component("add", "w:Words:inout", 'w.push_back("more");', lang="CXX")
        graph = "compute make(z); compute turn(z); compute add(w); compute add(w);"
        self.application(graph, "z:Pair:out w:Words:inout")
        self.write("words", "some")
        self.succeed("--in", "w=words", "--checkpoint-every", 0)
        self.assertEqual((self.folder / "out/w").read_text(), "some more more ")
        self.assertEqual(
            list(np.fromfile(self.folder / "out/z", complex)), [i + i * i * 1j for i in range(7)]
        )
        self.write("words", "")
        self.assert_fails(
            self.flow("run", "--in", "w=words"), "add(w) at app.query:2", "returned false"
        )

    def test_a_task_leaves_nothing_to_the_next(self):
        source = """int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank);
if (rank == 1) MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
if (rank == 0 && sent > 1) MPI_Recv(&x, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
x += chdir("parts");"""
        inside = "<header>#include <unistd.h></header>"
        self.component("send", "sent:integer:in x:integer:out", source, nodes=2, inside=inside)
        self.application("compute send(1, x); compute send(2, x);", "x:integer:out")
        result = self.succeed("--ranks", 2)
        self.assertEqual(result.stdout, "x = 2\n")
        self.assertIn("send(1, x) at app.query:2 has left MPI messages", result.stderr)

    def test_a_type_may_export_a_folder(self):
        self.write(
            "parts/Two.type.hh",
            """#include <filesystem>
#include <fstream>
namespace yml { struct Two {};
template <> bool param_import(Two&, const char*) { return true; }
template <> bool param_export(const Two&, const char* name) {
  std::filesystem::create_directory(name);
  return std::ofstream(name + string("/a")) << 1 && std::ofstream(name + string("/b")) << 2; } }""",
        )
        self.component("two", "t:Two:out", lang="CXX")
        self.application("compute two(t);", "t:Two:out")
        self.succeed()
        self.assertEqual([(self.folder / "out/t" / name).read_text() for name in "ab"], ["1", "2"])

    def test_random_numbers_depend_only_on_the_call(self):
        self.component("draw", "x:integer:out", "x = rand();")
        self.application("par (i := 1; 9) do compute draw(x[i]); enddo", "x:integer:out:yes")
        first = self.scalars("--ranks", 1)
        self.assertEqual((len(set(first.values())), first), (9, self.scalars("--ranks", 3)))

    def test_the_largest_gang_that_fits_is_chosen(self):
        self.abstract("size", "n:integer:out")
        for nodes in (1, 3, 2):
            self.implement("size", "MPI_Comm_size(MPI_COMM_WORLD, &n);", nodes=nodes, suffix=nodes)
        self.application("compute size(n);", "n:integer:out")
        self.assertEqual(self.scalars("--ranks", 4), {"n": "3"})
        self.assertEqual(self.scalars("--ranks", 2, "--resume"), {"n": "3"})
        self.assertEqual(self.scalars("--ranks", 2), {"n": "2"})


class Compiling(Project):
    def test_only_what_has_changed_is_compiled(self):
        self.write("parts/own value.h", "#define VALUE 1")
        self.write("parts/mine", "\r\n-L. -lmine\r\n")
        inside = whole() + '<header>#include "own value.h"\nint archived(void);</header>'
        self.component(
            "get", "x:integer:out", "x = VALUE + archived();", inside=inside, libs="mine"
        )
        self.component("other")
        self.application("compute get(x); compute other();", "x:integer:out")

        def archive(value):
            self.write("mine.c", f"int archived(void) {{ return {value}; }}")
            self.output("cc", "-c", "-fPIC", "mine.c")
            self.output("ar", "rc", "parts/libmine.a", "mine.o")

        def expect(printed, compiled):
            result = self.succeed("--ranks", 1, "--cache", "cache")
            self.assertEqual((result.stdout, result.stderr.count("Compiling")), (printed, compiled))

        archive(10)
        expect("x = 11\n", 2)
        shutil.move(self.folder / "parts", self.folder / "old")
        shutil.copytree(self.folder / "old", self.folder / "parts", copy_function=shutil.copy)
        expect("x = 11\n", 0)
        self.write("parts/own value.h", "#define VALUE 2")
        expect("x = 12\n", 1)
        archive(20)
        expect("x = 22\n", 1)

    def test_every_failure_is_named_with_its_line_and_its_call(self):
        self.component("typo", source="int x = ;")
        self.component("clause", source="#pragma xmp barier", lang="XMP")
        self.component("unlinked", source="void absent(void); absent();")
        self.application("compute typo();\ncompute clause();\ncompute unlinked();")
        self.assert_fails(
            self.flow("run"),
            "typo_impl.query:2:9: error",
            "clause_impl.query:2:13: error: unknown directive",
            "undefined reference to `absent'",
            "typo() at app.query:2 cannot run; its log is out/logs/compiling_typo.log",
            "clause() at app.query:3",
        )


if __name__ == "__main__":
    unittest.main()
