"""`heddle flow check` and `graph`."""

import re
import unittest
from pathlib import Path

from building import seeded
from project import Project, distributed, parameters, whole
from random_graphs import RandomGraph

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/flow"


class WithComponents(Project):
    def setUp(self):
        super().setUp()
        self.component("make", "x:real:out")
        self.component("use", "x:real:in")
        self.component("count", "n:integer:in")

    def assert_errors(self, graph, written="", *options):
        """Each mark ‸ must get an error there, with the words of its line's comment."""
        self.application(graph.replace("‸", ""), written)
        result = self.flow("check", *options)
        self.assert_fails(result)
        marked = [(number, line) for number, line in enumerate(graph.split("\n"), 2) if "‸" in line]
        for number, line in marked:
            place = f"app.query:{number}:{line.index('‸') + 1}: error: "
            self.assertRegex(result.stderr, f"{place}.*{re.escape(line.split('# ')[-1])}")
        self.assertEqual(result.stderr.count("error: "), len(marked), result.stderr)
        return result.stderr

    def calls(self, graph, *options):
        self.application(graph)
        drawing = self.output(*self.command("graph", *options))
        return re.findall(r'label="(\w+\(.*\))\\n', drawing)


class Faults(WithComponents):
    def test_one_run_reports_them_all(self):
        self.component("square", "m:Matrix:out", inside=whole("m(4,4)"))
        self.component("oblong", "m:Matrix:in", inside=whole("m(4,5)"))
        self.assert_errors(
            """‸compute absent(a);  # unknown component 'absent'
compute use(a);
‸compute use(a, a);  # takes 1 arguments, and not 2
compute make(‸1.5);  # needs a datum
n := 2; compute make(‸n);  # needs a datum
compute make(b); compute count(‸b);  # has the type real
compute count(‸0.5);  # cannot be 0.5
compute count(‸3000000000);  # cannot be 3000000000
‸wait(never[n]);  # never[2] is never notified
compute use(‸c);  # c is read before any write
par ‸wait(e); notify(f); // wait(f); notify(e); endpar  # a cycle
par compute make(d); // compute use(‸d); endpar  # a race on d
compute square(m); compute oblong(‸m);  # has the shape (4,4)
seq (i := 0; 2) do compute count(1 / ‸i); enddo  # divides by zero (with i = 0)
seq (i := 0; 2) do k := i; enddo compute count(‸k);  # has no value here
seq (i := 0; ‸N) do enddo  # give -D N=value
compute make(‸one[1]);  # is no collection
compute make(‸many);  # needs an index""",
            "one:real:out many:real:out:yes",
        )

    def test_a_mistyped_event_causes_no_race(self):
        self.assert_errors(
            "par compute make(x); notify(e); // ‸wait(f); compute use(x); endpar # f"
        )

    def test_an_output_must_be_written(self):
        self.application("compute count(1);", "x:real:out")
        self.assert_fails(self.flow("check"), "nothing writes the output 'x'")

    def test_gangs_are_checked_only_against_ranks(self):
        self.component("wide", nodes="2,3")
        self.application("compute wide();")
        self.output(*self.command("check"))
        self.assert_fails(self.flow("check", "--ranks", 5), "wide_impl.query:1:", "a gang of 6")

    def test_syntax(self):
        for graph in (
            "par (i := 0; 3) (i ‸neq 2) do enddo # expected ':='",
            "par (i := 0; 3) ‸except do enddo # no exclusions",
            "compute make(x); ‸then # expected a statement",
            "‸migrate make(x); # is no statement",
            "wait(‸a + 1); # takes events",
            "if 1 then compute make(x); ‸enddo # 'endif', for what begins on line 2",
            "n := ‸sqrt(4); # the only functions",
            "n := ‸@SIZE@; # -D NAME=value",
            "n := ‸99999999999999999999; # out of range",
            "compute make(x‸; # ',' or ')'\npar n := ‸; endpar # a number\nm ‸= 1; # ':='",
        ):
            self.assert_errors(graph)

    def test_in_components(self):
        self.application("compute odd(x);")
        for how, message in (
            ({"lang": "Fortran"}, "expected the language"),
            ({"nodes": "0"}, "each at least 1"),
            ({"libs": "../../../etc/passwd"}, "have no catalog"),
            ({"inside": ""}, "has no shape"),
            ({"inside": whole("m(SIZE)")}, "-D SIZE=value"),
            ({"inside": whole("other(4)")}, "has no array 'other'"),
            ({"inside": distributed("blok", 4, "[i]:(i)", "m(4)")}, "found 'blok'"),
            ({"inside": distributed("block", 4, "[i]:(j)", "m(4)")}, "found 'j'"),
            ({"inside": distributed("block", 3, "[i]:(i)", "m(4)")}, "has 3 indices"),
            ({"inside": "<sauce/>"}, "cannot hold <sauce>"),
        ):
            self.component("odd", "m:vector:out", **({"inside": whole("m(4)")} | how))
            result = self.flow("check")
            self.assert_fails(result, message)
            self.assertRegex(result.stderr, r"^parts/odd_impl.query:1:\d+: error")
        self.component("odd", "m:Tensor:out")
        self.assert_fails(self.flow("check"), "unknown type 'Tensor'", "Tensor.xmptype.h")

    def test_a_broken_file_is_an_error_only_if_something_is_missing(self):
        self.write("parts/broken.query", '<component type="abstract" name="lost">\n<params>')
        self.application("compute make(x);")
        self.assertIn("broken.query:2:9: warning: bad XML", self.flow("check").stderr)
        self.application("compute lost();")
        self.assert_fails(self.flow("check"), "broken.query:2:9: error: bad XML")

    def test_limits(self):
        graph = '<component type="graph" name="again"><graph>compute again();</graph></component>'
        self.write("parts/again.query", graph)
        for graph, message in (
            ("par (i := 1; 1000000000000) do enddo", "at most 100000000 statements"),
            ("par (i := 1; 99999) (j := 1; 99999) do compute count(i); enddo", "5000000 tasks"),
            ("compute again();", "50 graph components"),
            ("n := " + "(" * 100000, "nested more than"),
            ("par " * 100000, "nested more than"),
        ):
            self.application(graph)
            self.assert_fails(self.flow("check"), message)


class Races(WithComponents):
    def test_a_race_names_the_datum_and_both_calls(self):
        self.application(
            "par par (i := 1; 4) do compute make(x[i + 1]); enddo\n"
            "// par (j := 2; 5) do compute use(x[j]); enddo endpar"
        )
        self.assert_fails(
            self.flow("check"),
            "a race on x[2]",
            "make(x[2]) at app.query:2 with i = 1 writes it",
            "use(x[2]) at app.query:3 with j = 2 reads it",
            "3 more",
        )
        self.output(*self.command("check", "--allow-races"))

    def test_random_graphs_agree_with_brute_force(self):
        random = seeded()
        for _ in range(400):
            graph = RandomGraph(random)
            self.application("\n".join(graph.lines), "x:real:inout:yes")
            result = self.flow("check")
            is_stuck = re.search("error: (a cycle|the event)", result.stderr) is not None
            self.assertEqual(is_stuck, not graph.can_end(), graph.lines)
            if not is_stuck:
                found = re.findall(
                    r"race on (\S+):.*\n.*query:(\d+).*\n.*query:(\d+)", result.stderr
                )
                races = {(datum, *sorted(map(int, lines))) for datum, *lines in found}
                self.assertEqual(races, graph.races(), "\n".join(graph.lines))
                self.assertEqual(result.returncode, 1 if races else 0)

    def test_gauss_jordan_needs_every_one_of_its_waits(self):
        """With only the wait for the pivot, as it was first published, the later steps race."""
        text = (EXAMPLES / "invert.query").read_text()
        options = ("--components", EXAMPLES, "-D", "BLOCK=4", "-D", "GANG=1")
        self.write("app.query", text)
        self.output(*self.command("check", *options))
        for wait in re.finditer(r"wait\(.*\);", text):
            if wait[0] != "wait(a[i][k][k] and b[i][j][k]);":
                self.write("app.query", text[: wait.start()] + text[wait.end() :])
                self.assert_fails(self.flow("check", *options), "a race on")
        self.write("app.query", re.sub(r"wait\((?!a\[k\]\[k\]).*\);", "", text))
        self.assert_fails(self.flow("check", *options), "a race on A[", "a race on B[")


class Language(WithComponents):
    def test_expressions_and_scopes(self):
        calls = self.calls(
            """const n := 7 / -2  # no semicolon
if n lt 0 and not (n eq -4) or 1 / 0 then m := abs(n) % 2 + max(1, 5, 3) * 2; else m := 0; endif
seq (i := 1; 3) do m := m + i; square[i] := i * i; compute count(m); enddo
par (i := 2; 1) do compute count(0); enddo
seq (i := 0; 1) (j := i; 1) do compute count(100 + 10 * i + j); enddo
par compute count(m + square[3]); endpar
compute use(1 / 4.0); compute use(-2e3);"""
        )
        numbers = (12, 13, 14, 100, 101, 111, 20)
        self.assertEqual(calls, [f"count({n})" for n in numbers] + ["use(0.25)", "use(-2000.0)"])

    def test_defaults_of_definitions(self):
        def check(defaults, *options):
            graph = "<graph>seq (i := 1; N) do compute wide(); enddo</graph>"
            self.write("app.query", f"<application>{defaults}{graph}</application>")
            return self.flow("check", "--ranks", 2, *options)

        self.component("wide", nodes="GANG")
        both = '<default name="N" value="1"/><default name="GANG" value="3"/>'
        self.assert_fails(check(both), "needs a gang of 3")
        result = check(both + '<default name="UNUSED" value="0"/>', "-DGANG=2")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("warning", result.stderr)
        self.assert_fails(check(both + both), "app.query:1:", "no other has, and not 'N'")
        self.assert_fails(check('<default name="a b" value="1"/>'), "a name as in C")
        self.assert_fails(check('<default name="N"/>'), "value")

    def test_definitions(self):
        self.component("pass", "n:integer:in")
        graph = (
            "n := 1; compute pass(n); compute count(N + @N@ + ${N}); NN := 5; compute count(NN);"
        )
        calls = self.calls(graph, "-D", "n=8", "-DN=2")
        self.assertEqual(calls, ["pass(8)", "count(6)", "count(5)"])
        self.assertEqual(
            self.calls("n := 3; n := n * 2; compute count(n);", "-Dn=2+2"), ["count(8)"]
        )
        self.application("par (i := 0; 2) do compute make(x[i]); enddo")
        self.assert_fails(self.flow("check", "-Di=2"), "no plain assignment to 'i'")
        self.component("say", "text:string:in")
        calls = self.calls('compute say("%d d.d"); compute count(7%d);', "-Dd=4")
        self.assertEqual(calls, ['say(\\"%d 4.d\\")', "count(3)"])

    def test_graph_components_recurse_and_keep_their_own_data(self):
        self.write(
            "parts/tree.query",
            f"""<component type="graph" name="a tree-2">{parameters("x:real:out:yes n:integer:in")}
<graph>compute make(own); compute make(x[n]); if n gt 1 then compute a tree-2(x[0], n - 1); endif
</graph></component>""",
        )
        self.assertEqual(
            self.calls("compute a tree-2(y, 2);"),
            ["make(a tree-2#1.own)", "make(y[2])", "make(a tree-2#2.own)", "make(y[0][1])"],
        )

    def test_files_as_users_save_them(self):
        text = """<?xml version="1.0" encoding="UTF-8"?>
<!-- a <graph> in a comment -->
<application name="a & b, é"><description>1 < 2</description><params/>
<graph>if 1 < 2 then compute count(1); endif <!-- compute count(9); -->
<![CDATA[if 2 > 1 then compute count(2); endif]]> if 1 &lt; 2 then\tcompute count(3); endif
compute absent();</graph></application>"""
        for saved in (
            text.encode(),
            text.replace("\n", "\r\n").encode("utf-8-sig"),
            text.replace("\n", "\r").encode("latin-1"),
            text.replace("\n", "\r\n").encode("utf-16"),
            text.replace('<?xml version="1.0" encoding="UTF-8"?>', "").encode(),
        ):
            (self.folder / "app.query").write_bytes(saved)
            self.assert_fails(self.flow("check"), "app.query:6:1: error: unknown component")
            for word in (b"absent()", "absent()".encode("utf-16-le")):
                fixed = "count(4)".encode("utf-8" if len(word) == 8 else "utf-16-le")
                saved = saved.replace(word, fixed)
            (self.folder / "app.query").write_bytes(saved)
            self.assertIn("Tasks: 4.", self.output(*self.command("check")))

    def test_damaged_files_get_a_place_and_never_crash(self):
        random = seeded()
        files = {path.name: path.read_bytes() for path in EXAMPLES.rglob("*.*")}
        for name, contents in files.items():
            (self.folder / "parts" / name).write_bytes(contents)
        files["../app.query"] = files.pop("invert.query")
        (self.folder / "app.query").write_bytes(files["../app.query"])
        marks = (*b'<>&"/()[];:*,-\0\xff', *"<!-- <![CDATA[ &#0; par endif 99999999999 or".split())
        for _ in range(400):
            name = random.choice((random.choice(sorted(files)), "../app.query"))
            damaged = bytearray(files[name])
            for _ in range(random.randint(1, 3)):
                at, mark = random.randrange(len(damaged)), random.choice(marks)
                added = bytes([mark]) if isinstance(mark, int) else mark.encode()
                damaged[at : at + random.choice((0, 1, 1, 20))] = random.choice((b"", added))
            (self.folder / "parts" / name).write_bytes(damaged)
            result = self.flow("check", "-D", "BLOCK=4", "-D", "GANG=2")
            self.assertIn(result.returncode, (0, 1), damaged)
            if result.returncode == 1:
                self.assertRegex(result.stderr, r":\d+:\d+: error: ", damaged)
            (self.folder / "parts" / name).write_bytes(files[name])


class Drawing(WithComponents):
    def test_a_large_graph_is_folded(self):
        self.application("par (i := 1; N) do compute make(x[i]);\ncompute use(x[i]); enddo")
        small, large = (self.output(*self.command("graph", f"-DN={n}")) for n in (3, 5000))
        self.assertEqual((small.count("->"), large.count("->")), (3, 1))
        self.assertIn("line 3, 5000 x 1 rank", large)

    def test_names_stay_text(self):
        name = "&quot;]; a -> b; &lt;b> \\N &amp;amp;"
        self.write("app.query", f'<application name="{name}"><graph/></application>')
        self.output(*self.command("graph", "-o", "a picture.svg"))
        picture = (self.folder / "a picture.svg").read_text()
        self.assertIn("&quot;]; a &#45;&gt; b; &lt;b&gt; \\N &amp;amp;", picture)


if __name__ == "__main__":
    unittest.main()
