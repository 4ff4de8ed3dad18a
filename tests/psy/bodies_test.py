"""What the generator makes of kernels' bodies, whatever their metadata says."""

import unittest
from pathlib import Path

from models import Case, grid_kernel

POINTWISE = ["go_write, go_ct, go_pointwise", "go_read, go_ct, go_pointwise"]
MODEL = """\
program model
  use first_mod, only: first
  use k_mod, only: k
  call invoke(first(b, c), k(a, b))
end program
"""
HELPER = """\
pure real(go_wp) function east_of(q, x, y)
  real(go_wp), intent(in) :: q(:, :)
  integer, intent(in) :: x, y
  east_of = q(x + 1, y)
end function
subroutine put(target, value)
  real(go_wp) :: target, value
  target = value
end subroutine
"""


class Bodies(Case):
    def examine(self, body, entries=POINTWISE, head=""):
        self.write("first_mod.f90", grid_kernel("first", POINTWISE, "a, b", "a(i, j) = b(i, j)"))
        self.write("k_mod.f90", grid_kernel("k", entries, "a, b", body, head=head, more=HELPER))
        self.write("model.f90", MODEL)
        return self.generate("--view")

    def refusal_of(self, recipe):
        self.write("recipe", recipe)
        result = self.psy("-s", "recipe")
        self.assertEqual(result.returncode, 1)
        return result.stderr.splitlines()[-1]

    def test_honest_kernels_get_no_warning(self):
        for body in (
            "a(i, j) = b(i, j)",
            "a(i, j) = 0\na(i, j) = a(i, j) + b(i + 1 - 1, j)",
            "if (b(i, j) > 0) then\na(i, j) = 1\nelse\na(i, j) = 2\nend if\na(i, j) = -a(i, j)",
            "a(i, j) = size(b, 1)\nif (b(i, j) < 0) error stop",
            "call put(a(i, j), b(i, j))",
            "a(i, j) = merge(0d0, b(i, j), ieee_is_nan(b(i, j)))",
        ):
            self.assertEqual(self.examine(body).stderr, "", body)

    def test_stencils_come_from_the_body(self):
        for body, reach in {
            "a(i, j) = b(i - 1, j)": "W1",
            "integer :: up\nup = j + 1\na(i, j) = b(i, up)": "N1",
            "integer :: d\ndo d = -2, 1\na(i, j) = b(i + d, j)\nend do": "W2 E1",
            "a(i, j) = sum(b(i:i + 1, j - 1:j))": "E1 S1",
            "a(i, j) = east_of(b, i, j - 1)": "E1 S1",
            "a(i, j) = east_of(y=j, x=i + 1, q=b)": "E2",
            "a(i, j) = b(merge(i, i - far, b(i, j) > 0), j)": "W3",
        }.items():
            result = self.examine(body, head="integer, parameter :: far = 3")
            self.assertIn(f"k(write a, b[{reach}])", result.stdout)
            self.assertRegex(
                result.stderr, r"^k_mod.f90:\d+: warning: the kernel k reads .*body\n$"
            )
            depth = max(word[1] for word in reach.split())
            self.assertIn(f"call b%halo_exchange({depth})", Path("psy.f90").read_text())
        self.assertEqual(
            self.refusal_of("# Too eager.\nfuse first k"),
            "recipe:2: error: in invoke_0, cannot fuse first with k: first writes b, and then k "
            "reads b at its neighbours. A shift would allow it.",
        )

    def test_the_warning_has_the_line_and_the_right_stencil(self):
        self.assertEqual(
            self.examine("a(i, j) = b(i, j) + &\n b(i - 1, j + 1)").stderr,
            "k_mod.f90:20: warning: the kernel k reads b(i - 1, j + 1), and needs "
            "go_stencil(100,010,000) for b, but its metadata at k_mod.f90:8 says "
            "go_arg(go_read, go_ct, go_pointwise); going by the body\n",
        )

    def test_a_stencil_that_is_not_used_costs_no_exchange(self):
        wide = [POINTWISE[0], "go_read, go_ct, go_stencil(010,111,010)"]
        self.assertIn("needs only go_pointwise", self.examine("a(i, j) = b(i, j)", wide).stderr)
        self.assertNotIn("halo_exchange", Path("psy.f90").read_text())

    def test_accesses_come_from_the_body(self):
        for body, warning, view in (
            ("a(i, j) = a(i, j) * b(i, j)", "reads a(i, j)", "k(update a, b)"),
            ("b(i, j) = 1\na(i, j) = 2", "writes b(i, j)", "k(write a, write b)"),
            ("call put(b(i, j), 1d0)", "never writes a", "k(a, write b)"),
        ):
            result = self.examine(body)
            self.assertIn(warning, result.stderr)
            self.assertIn(view, result.stdout)

    def test_it_assumes_the_worst_and_says_so(self):
        for body, reason in {
            "a(i, j) = b(1, j)": "b(1, j) is not a known distance",
            "a(i, j) = sum(b)": "b is not a known distance",
            "a(i, j) = b(j, i)": "b(j, i) is not a known distance",
            "a(i, j) = b(i + int(b(i, j)), j)": "is not a known distance",
            "integer :: n\nn = i\ndo while (b(n, j) > 0)\nn = n + 1\nend do": "b(n, j) is not",
            "integer :: d\ndo d = -1, 0\nend do\na(i, j) = b(i + d, j)": "b(i + d, j) is not",
            "integer :: d\nd = 0\na(i, j) = sum([(b(i + d, j), d = 0, 1)])": "b(i + d, j) is not",
            "a(i, j) = 1\n!$ a(i, j) = 2": "only the compiler knows",
            "#ifdef _OPENMP\na(i, j) = 2\n#endif": "only the compiler knows",
            "type(kernel_type) :: t\na(i, j) = t + 1": "an operator of its own",
            "type(kernel_type) :: t\na(i, j) = t": "assigns a derived type",
            "a(i + 1, j) = b(i, j)": "away from its point",
            "call elsewhere(a(i, j))": "elsewhere, whose source was not found",
            "call random_number(a(i, j))": "random_number",
            "associate (c => b)\na(i, j) = c(i + 1, j)\nend associate": "associate",
        }.items():
            result = self.examine(body)
            self.assertRegex(
                result.stderr, r"k_mod.f90:\d+: warning: the kernel k cannot be analysed"
            )
            self.assertIn(reason, result.stderr)
            whole_halo = "call b%halo_exchange(b%grid%subdomain%internal%xstart - 1)"
            self.assertIn(whole_halo, Path("psy.f90").read_text())
            self.assertIn(reason, self.refusal_of("openmp k"))
        for recipe in ("fuse 0 1 shifted", "reorder 1 0", "tile k 8 8", "inline k", "openacc k"):
            self.assertIn("k cannot be analysed", self.refusal_of(recipe))

    def test_effects_keep_a_kernel_alone(self):
        for body in (
            "calls = calls + 1\na(i, j) = b(i, j)",
            "integer :: seen = 0\nseen = seen + 1\na(i, j) = seen",
            "print *, b(i, j)\na(i, j) = 0",
        ):
            self.assertIn("has effects", self.examine(body, head="integer :: calls").stderr)
            self.assertIn("k has effects", self.refusal_of("fuse 0 1"))
            self.assertIn("note: k has effects", self.generate("--optimise", "--view").stdout)

    def test_a_sweep_in_place_stays_in_order(self):
        entries = ["go_readwrite, go_ct, go_pointwise", POINTWISE[1]]
        self.assertIn("runs in order", self.examine("a(i, j) = a(i - 1, j)", entries).stderr)
        self.assertIn("k writes a, and reads it at its neighbours", self.refusal_of("openmp 1"))

    def test_one_field_for_two_arguments_can_clash(self):
        self.examine("a(i, j) = b(i - 1, j)")
        self.write("model.f90", MODEL.replace("k(a, b)", "k(b, B)"))
        self.assertIn("model.f90:4: warning: here the kernel k writes b", self.generate().stderr)
        self.assertIn("k writes b", self.refusal_of("tile k 4 4"))

    def test_a_field_that_is_written_and_then_read_under_another_name_stays_a_call(self):
        for body, clashes in (
            ("a(i, j) = b(i, j)", False),
            ("a(i, j) = 1\na(i, j) = b(i, j)", True),
        ):
            self.examine(body)
            self.write("model.f90", MODEL.replace("k(a, b)", "k(b, b)"))
            warning = self.generate("--optimise").stderr
            self.assertEqual("then uses it through another argument" in warning, clashes)
            self.assertEqual("loop 1" in self.generate("--optimise", "--view").stdout, clashes)

    def test_only_fields_that_nothing_else_sees_are_dropped(self):
        self.examine("a(i, j) = 2 * b(i, j)")
        for declaration, after, is_dropped in (
            ("", "", True),
            ("", "call free_field(b)", True),
            ("", "print *, b%data", False),
            ("", "call invoke(k(a, b))", False),
            (", pointer", "", False),
            ("", "#ifdef DEBUG\nprint *, b%data\n#endif", False),
            ("", "contains\nsubroutine look\nprint *, b%data\nend subroutine", False),
        ):
            made = f"type(r2d_field){declaration} :: b\nb = r2d_field(grid, 0)\ncall invoke"
            model = MODEL.replace("call invoke", made).replace("end program", f"{after}\nend")
            self.write("model.f90", model)
            self.generate("--optimise")
            self.assertEqual("b_here" in Path("psy.f90").read_text(), is_dropped, after)


if __name__ == "__main__":
    unittest.main()
