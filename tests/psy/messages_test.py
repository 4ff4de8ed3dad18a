"""Each fault gets a message with its place, and leaves the outputs as they were."""

import unittest
from pathlib import Path

from command import heddle
from models import Case, grid_kernel

ENTRIES = ["go_write, go_ct, go_pointwise", "go_read, go_ct, go_stencil(000,100,000)"]
KERNEL = grid_kernel("k", ENTRIES, "a, b", "a(i, j) = b(i - 1, j)")
MODEL = """\
program model
  use k_mod, only: k
  real(8) :: s
  call invoke(k(a, b), k(c, b), k(d, a))
end program
"""


class Messages(Case):
    def setUp(self):
        super().setUp()
        self.write("k_mod.f90", KERNEL)
        self.write("model.f90", MODEL)
        self.write("alg.f90", "old")
        self.write("psy.f90", "old")

    def assert_fails(self, message, *flags):
        before = set(Path().iterdir())
        self.assert_refused(self.psy(*flags), message)
        self.assertEqual([Path(name).read_text() for name in ("alg.f90", "psy.f90")], ["old"] * 2)
        self.assertEqual(set(Path().iterdir()), before)

    def test_algorithms(self):
        for old, new, message in (
            (
                "k_mod",
                "gone_mod",
                "4: error: cannot find the kernel k: no file in . has the module gone",
            ),
            ("only: k", "only: other", "4: error: cannot find the kernel k: no `use` statement"),
            ("k(c, b)", "&\nk(c)", "5: error: the kernel k takes 2 arguments, but is given 1"),
            ("k(c, b)", "k(c, 1.0)", "4: error: the kernel k takes a field where it is given 1.0"),
            ("k(c, b)", "k(c, s)", "4: error: the kernel k takes a field where it is given s"),
            (
                "k(c, b)",
                "setval_c(c, s)",
                "4: error: cannot find the kernel setval_c: it looks like",
            ),
            ("k(c, b)", "c", "4: error: c is not a kernel"),
            ("k(c, b)", "name='a-b'", "4: error: the name 'a-b' must have only"),
            ("k(c, b)", "name=s", "4: error: an invoke takes only kernels"),
            ("end p", "call invoke(k(a, b), name='0')\nend p", "5: error: this invoke and that at"),
            ("k(d, a))", "k(d, a)", "4: error: cannot parse"),
            (
                "  call invoke(",
                "#define GO invoke\ncall GO(",
                "5: error: an invoke and its routine",
            ),
            (
                "k(c, b)",
                "&\nk(c, b), " * 600 + "k(c, b)",
                "4: error: an invoke may have at most 500",
            ),
        ):
            self.write("model.f90", MODEL.replace(old, new))
            self.assert_fails(f"model.f90:{message}")

    def test_metadata(self):
        start = "error: in the metadata of k, "
        for old, new, message in (
            ("go_write", "go_wrote", f"7: {start}go_wrote is not an access"),
            ("go_read, go_ct", "go_read, go_cx", f"8: {start}go_cx is not a type"),
            ("000,100,000", "000,100", f"8: {start}go_stencil(000,100) is not a stencil"),
            ("go_read", "go_readwrite", f"8: {start}only a field that is go_read may have"),
            ("meta_args(2)", "meta_args(3)", f"7: {start}meta_args has the size (3), but lists 2"),
            ("go_internal_pts", "cells", f"9: {start}cells is not something to iterate over"),
            ("iterates_over", "over", f"6: {start}iterates_over is missing"),
            ("code => k_code", "code => gone", f"12: {start}gone is not a subroutine"),
            ("implicit none", "private k_code", f"12: {start}the subroutine k_code is private"),
            ("(i, j, a, b)", "(a, b)", "16: error: k_code has 2 arguments, but the metadata of k"),
            ("go_arg(go_write", "arg_type(gh_field", f"7: {start}the form is LFRic's"),
        ):
            self.write("k_mod.f90", KERNEL.replace(old, new))
            self.assert_fails(f"k_mod.f90:{message}")

    def test_apis(self):
        self.assert_fails(
            "model.f90:1: error: the API lfric (LFRic) is not supported", "-api", "lfric"
        )
        self.assert_fails("k_mod.f90:7: error: in the metadata of k, each", "-api", "dynamo0.1")

    def test_recipes(self):
        for recipe, message in (
            ("inline\nfuze", "2: error: in invoke_0, there is no step `fuze`"),
            ("invoke step", "1: error: there is no invoke `step`; the file has invoke_0"),
            ("tile 0 8", "1: error: in invoke_0, the form of this step is `tile LOOP X Y`"),
            ("tile 0 8 1.5", "1: error: in invoke_0, `1.5` is not a whole number"),
            ("openmp 3", "1: error: in invoke_0, the schedule has no loop 3"),
            ("openmp k", "1: error: in invoke_0, 3 of the schedule's loops have the kernel k"),
            ("reorder 2 0", "1: error: in invoke_0, cannot run k before k: k writes a, and then k"),
            ("version 2", "1: error: the form of this step is `version 1`"),
        ):
            self.write("recipe", recipe)
            self.assert_fails(f"recipe:{message}", "-s", "recipe")
        self.assert_fails("script.py:1: error: PSyclone's Python scripts", "-s", "script.py")

    def test_a_recipe_of_version_1_opens(self):
        result = self.psy("--view", "-s", Path(__file__).with_name("version_1") / "recipe.txt")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, r"loop 0: .*tiles of 32 x 8")
        self.assertNotIn("loop 1", result.stdout)

    def test_a_recipe_as_windows_saves_it(self):
        recipe = "Version 1\r\n\r\nINVOKE invoke_0 ! this one\r\n\tFuse 0, 1\r\n"
        for encoding in ("utf-8-sig", "utf-16"):
            Path("recipe").write_bytes(recipe.encode(encoding))
            self.assertNotIn("loop 2", self.generate("-s", "recipe", "--view").stdout)

    def test_files(self):
        self.assert_fails("cannot read gone", "-d", "gone")
        self.assert_fails("cannot write gone/rule", "--depfile", "gone/rule")
        self.assert_fails("it is also an input", "--depfile", "./k_mod.f90")
        self.assert_refused(heddle("psy", "gone.f90"), "cannot read gone.f90")
        self.write("one/k_mod.f90", KERNEL)
        self.assert_fails("the module k_mod is also in", "-d", ".")

    def test_the_rule_for_make(self):
        self.generate("--depfile", "rule")
        here = Path.cwd()
        wanted = f"{here}/psy.f90: {here}/k_mod.f90 {here}/model.f90\n"
        self.assertEqual(Path("rule").read_text(), wanted)

    def test_halos_are_exchanged_once_and_only_with_dm(self):
        self.generate("-dm")
        lines = [line.strip() for line in Path("psy.f90").read_text().splitlines()]
        exchanges = [line for line in lines if "halo" in line]
        self.assertEqual(exchanges, ["call b%halo_exchange(1)", "call a%halo_exchange(1)"])
        self.assertNotIn("halo", heddle("psy", "-nodm", "model.f90").stdout)


if __name__ == "__main__":
    unittest.main()
