"""Fortran as people write it. Each model is built and run, plain and optimised."""

import unittest
from pathlib import Path

from models import Case, grid_kernel

ADD = grid_kernel(
    "add",
    ["go_write, go_ct, go_pointwise", "go_read, go_ct, go_pointwise", "go_read, go_r_scalar"],
    "a, b, s",
    "a(i, j) = b(i, j) + s",
)
WEST = grid_kernel(
    "west",
    ["go_write, go_ct, go_pointwise", "go_read, go_ct, go_stencil(000,100,000)"],
    "a, b",
    "a(i, j) = b(i - 1, j)",
)
SETUP = """\
module a_setup_mod
  use field_mod
  use grid_mod
  use kind_params_mod
  type(grid_type), target :: grid
contains
  type(r2d_field) function zeros()
    if (grid%nx == 0) then
      grid = grid_type(go_arakawa_c, [go_bc_periodic, go_bc_periodic, go_bc_none], go_offset_sw)
      call grid%decompose(4, 5)
      call grid_init(grid, 2d0, 3d0)
    end if
    zeros = r2d_field(grid, go_t_points)
  end function
  subroutine show(field)
    type(r2d_field) :: field
    print "(f0.2)", field_checksum(field) / 20
  end subroutine
end module
"""
UNTIDY = """\
! A model with 'quotes, and call invoke(in a comment).
MODULE Steps
  USE A_Setup_Mod
  Use Add_Mod, Only: Plus => ADD   ! renamed
  use west_mod
  type :: state_type
    type(r2d_field) :: u(2)
  end type
CONTAINS
  Subroutine Advance(state, rate) ! keep this
\tTYPE(state_type) :: state
\treal(go_wp) :: rate
\tCALL Invoke( PLUS(state % u(1), State%U(1), rate), &  ! first, with a ) and a '
\t  ! between the lines
\t  & we&
\t  &st(state%u( 2 ), state%u(1)) , NAME = "First Step" )  ! after
  End Subroutine
  subroutine once(x); type(r2d_field) x; call invoke(plus(x, x, 1)); call invoke(plus(x,x,-0.5))
  end subroutine
END MODULE

use steps
integer, parameter :: wp = go_wp
type(state_type) :: state
type(r2d_field) :: size, i, box
state%u = zeros()
size = zeros(); i = zeros(); box = zeros()
call advance(state, 2d0)
call show(state%u(2))
call once(i)
if (.false.) call invoke(plus(i, i, 100.0_go_wp))
10 if (.true.) &
  call invoke(plus(size, i, 2.0_wp), plus(box, size, 2 * 1.5d0), west(i, box))
call show(i)
end
"""


class Language(Case):
    def setUp(self):
        super().setUp()
        self.write("a_setup_mod.f90", SETUP)
        self.write("add_mod.f90", ADD)
        self.write("west_mod.f90", WEST)

    def assert_prints(self, wanted, *flags, source="model.f90", warns=False):
        for how in ([], ["--optimise"]):
            result = self.generate(*how, *flags, source=source)
            self.assertEqual(bool(result.stderr), warns, result.stderr)
            program = self.build("-fopenmp", "-fcheck=bounds", *(f for f in flags if f[1] in "DI"))
            self.assertEqual(self.succeed(program, threads=2).split(), wanted.split(), how)

    def test_an_untidy_algorithm(self):
        self.write("model.f90", UNTIDY)
        self.assert_prints("2.00 5.50")
        rewritten = Path("alg.f90").read_text()
        for comment in ("! first, with a ) and a '", "! between the lines", "  ! after"):
            self.assertIn(comment, rewritten)
        self.assertIn("use psy_steps, only: invoke_first_step\n", rewritten)
        self.assertIn("if (.false.) call invoke_3(i)\n", rewritten)
        untouched = [line for line in UNTIDY.splitlines() if "invoke" not in line.lower()]
        lost = [line for line in untouched if line not in rewritten.splitlines()]
        self.assertEqual(len(lost), 3, lost)  # The first invoke's continuation lines.

    def test_crlf_and_a_byte_order_mark_are_kept(self):
        self.write("model.f90", UNTIDY)
        self.generate()
        algorithm, layer = Path("alg.f90").read_bytes(), Path("psy.f90").read_bytes()
        for path in Path().glob("*.f90"):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        self.generate()
        wanted = b"\xef\xbb\xbf" + algorithm.replace(b"\n", b"\r\n")
        self.assertEqual(Path("alg.f90").read_bytes(), wanted)
        self.assertEqual(Path("psy.f90").read_bytes(), layer)

    def test_the_preprocessor(self):
        self.write("headers/step.h", "#define STEP 4d0\n")
        self.write(
            "model.F90",
            """\
            #include "step.h"
            program model
              use a_setup_mod
              use add_mod
              type(r2d_field) :: a
              a = zeros()
              call invoke(add(a, a, STEP), &
            #ifdef MORE
                          add(a, a, MORE), &
            #endif
                          add(a, a, 1d0))
            #if 0
              call invoke(add(a, a, 1d0))
            #endif
              call show(a)
            end program
            """,
        )
        self.assert_prints("5.00", "-Iheaders", source="model.F90", warns=True)
        self.assert_prints("7.00", "-Iheaders", "-DMORE=2", source="model.F90", warns=True)
        warning = self.generate("-Iheaders", source="model.F90").stderr
        self.assertIn("model.F90:13: warning: this invoke is on a conditional line", warning)

    def test_long_names_fit_the_line(self):
        names = [f"{letter * 60}_{letter}" for letter in "abc"]
        declared = "".join(f"type(r2d_field) :: {name}\n{name} = zeros()\n" for name in names)
        lines = declared.splitlines()
        self.write(
            "model.f90",
            f"program {'m' * 63}\nuse a_setup_mod\nuse add_mod\n"
            + "\n".join(lines[::2] + lines[1::2])
            + f"\n{' ' * 90}if (.true.) call invoke(name='{'n' * 5}&\n&{'n' * 51}', add( &\n"
            + f"{names[0]}, {names[1]}, &\n1d0), add({names[2]}, &\n{names[0]}, 1d0 &\n"
            + f")) ! {'comment ' * 15}\ncall show({names[2]})\nend\n",
        )
        self.assert_prints("2.00")
        self.assertLessEqual(max(map(len, Path("alg.f90").read_text().splitlines())), 132)

    def test_elements_that_turn_out_to_be_one_field(self):
        self.write(
            "model.f90",
            """\
            use a_setup_mod
            use add_mod
            use west_mod
            type(r2d_field) :: u(2), before, after
            integer :: old = 1, new
            before = zeros(); after = zeros()
            do new = 1, 2
              u = zeros()
              call invoke(west(before, u(old)), add(u(new), before, 1d0), west(after, u(old)))
              call show(after)
            end do
            end
            """,
        )
        self.assert_prints("1.00 .00")

    def test_scalars_of_other_kinds_and_from_fields(self):
        self.write("add_mod.f90", ADD.replace(", s\n", "\nreal, intent(in) :: s\n"))
        model = (
            "use a_setup_mod\nuse add_mod\ntype(r2d_field) :: a\nreal :: s = 2\na = zeros()\n"
            "associate (t => s, s => a)\ncall invoke(add(s, s, 1.5), add(s, s, t))\n"
            "end associate\ncall show(a)\nend\n"
        )
        self.write("model.f90", model)
        self.assert_prints("3.50")
        for scalar in ("s%data(2, 2)", "real(field_checksum(s))"):
            self.write("model.f90", model.replace("1.5", scalar))
            self.assert_refused(self.psy(), "depends on s, which add changes in this invoke")

    def test_a_stencil_deeper_than_the_halo_stops_the_program(self):
        entries = ["go_write, go_ct, go_pointwise", "go_read, go_grid_area_t"]
        self.write("west_mod.f90", grid_kernel("west", entries, "a, b", "a(i, j) = b(i - 2, j)"))
        model = "use a_setup_mod\nuse west_mod\ntype(r2d_field) a\na = zeros()\n"
        self.write("model.f90", model + "call invoke(west(a))\nend\n")
        self.assertEqual(self.generate("-nodm").stderr, "")
        self.assertIn("invoke_0 needs grid%decompose", self.execute(self.build()).stderr)

    def test_what_an_inlined_kernel_needs_comes_with_it(self):
        self.write("b_constants_mod.f90", "module b_constants_mod\nreal(8) :: a = 10\nend module")
        body = """\
            integer, parameter :: n = 2
            real(go_wp) :: weights(n), part
            integer :: nx
            weights = [hidden, ten]
            part = 0
            sum: do nx = 1, n
              if (nx > 5) exit sum
              part = part + weights(nx) * twice(shown)
            end do sum
            out(i, j) = part + s_dx * area(i + 1, j)
            if (part > 0) return
            out(i, j) = -1"""
        kernel = grid_kernel(
            "busy",
            [
                "go_write, go_ct, go_pointwise",
                "go_read, go_grid_dx_const",
                "go_read, go_grid_area_t",
            ],
            "out, s_dx, area",
            body,
            head="real(go_wp), parameter, private :: one = 1, hidden = 3 * one\n"
            "real(8) :: shown = 0.5",
            more="pure real(8) function twice(x)\nreal(8), intent(in) :: x\n"
            "twice = 2 * x\nend function",
        )
        use = "use b_constants_mod, only: ten => a\n  implicit none"
        self.write("busy_mod.f90", kernel.replace("implicit none", use))
        self.write(
            "model.f90",
            "use a_setup_mod\nuse busy_mod, only: busy\ntype(r2d_field) :: shown, weights\n"
            "shown = zeros(); weights = zeros()\ncall invoke(busy(shown), busy(weights))\n"
            "call show(shown); call show(weights)\nend\n",
        )
        self.assert_prints("25.00 25.00")
        self.assertIn("end block busy_body_1", Path("psy.f90").read_text())

    def test_the_early_metadata_in_a_file_of_another_name(self):
        self.write(
            "kernels/early.f90",
            """\
            module compute_cu_mod
              use early_kernel_mod
              type, extends(kernel_type) :: compute_cu_type
                type(arg), dimension(3) :: meta_args = &
                  (/ arg(WRITE, CU, POINTWISE), & ! cu
                     arg(READ, CT, POINTWISE),  & ! p
                     arg(READ, CU, POINTWISE)   & ! u
                  /)
                integer :: ITERATES_OVER = DOFS
              contains
                procedure, nopass :: code => compute_cu_code
              end type compute_cu_type
            contains
              subroutine compute_cu_code(i, j, cu, p, u)
                real(wp), dimension(:,:) :: cu, p, u
                CU(I,J) = .5*(P(I,J)+P(I-1,J))*U(I,J)
              end subroutine compute_cu_code
            end module compute_cu_mod
            """,
        )
        self.write(
            "model.f90",
            "use a_setup_mod\nuse add_mod\nuse compute_cu_mod, only: compute_cu_type\n"
            "type(r2d_field) :: cu, p\ncu = zeros(); p = zeros()\n"
            "call invoke(add(p, p, 3), compute_cu_type(CU, P, P))\ncall show(cu)\nend\n",
        )
        for how in ([], ["--optimise"]):
            result = self.generate("-api", "gocean1.0", "-d", "kernels", *how)
            self.assertIn("kernels/early.f90:16: warning", result.stderr)
            sources = ["a_setup_mod.f90", "add_mod.f90", "kernels/early.f90", "psy.f90", "alg.f90"]
            self.assertEqual(self.succeed(self.build(sources=sources)), "9.00\n")

    def test_the_first_gungho_kernel(self):
        self.write(
            "rhs_v3_mod.f90",
            """\
            module rhs_v3_mod
              use lfric
              type, public, extends(kernel_type) :: rhs_v3_type
                private
                type(arg_type) :: meta_args(1) = [arg_type(gh_rw,v3,fe,.true.,.false.,.true.)]
                integer :: iterates_over = cells
              contains
                procedure, nopass :: rhs_v3_code
              end type
            contains
              subroutine rhs_v3_code(nlayers,ndf,map,v3_basis,x,gq)
                integer, intent(in) :: nlayers, ndf, map(ndf)
                real(dp), intent(in) :: v3_basis(ndf,ngp,ngp,ngp,1)
                real(dp), intent(inout) :: x(*)
                type(gaussian_quadrature_type), intent(inout) :: gq
                integer :: k
                do k = 0, nlayers - 1
                  x(map(1) + k) = gq%integrate(v3_basis(1,:,:,:,1) * (k + 1))
                end do
              end subroutine
            end module
            """,
        )
        model = (
            "use lfric\nuse rhs_v3_mod\ntype(field_type) :: rhs\n"
            "rhs = field_type(function_space_type(periodic_plane(3, 4, 2), v3))\n"
            "call invoke(rhs_v3_type(rhs))\nprint '(f0.3)', sum(rhs%data)\nend\n"
        )
        self.write("model.f90", model)
        self.assertEqual(self.generate("-api", "dynamo0.1").stderr, "")
        call = "call rhs_v3_code(nlayers, ndf, map, v3_basis, rhs%data, rhs%gaussian_quadrature)"
        self.assertIn(call, Path("psy.f90").read_text())
        sources = ["rhs_v3_mod.f90", "psy.f90", "alg.f90"]
        program = self.build(library="gungho", sources=sources)
        self.assertEqual(self.succeed(program), "36.000\n")
        self.assertIn("generate it with -dm", self.execute(program, ranks=2).stderr)

        self.write("model.f90", model.replace(", v3)", ", v0)"))
        self.generate("-api", "dynamo0.1", "-dm")
        refusal = self.execute(self.build(library="gungho", sources=sources)).stderr
        self.assertIn("rhs in rhs_v3_type is not in the space", refusal)


if __name__ == "__main__":
    unittest.main()
