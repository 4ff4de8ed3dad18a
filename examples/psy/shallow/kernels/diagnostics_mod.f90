! The mass fluxes, the potential vorticity and the height of the surface.
module diagnostics_mod
  use argument_mod
  use grid_mod
  use kernel_mod
  use kind_params_mod, only: go_wp
  implicit none

  type, extends(kernel_type) :: flux_u
    type(go_arg) :: meta_args(3) = (/ &
      go_arg(go_write, go_cu, go_pointwise), &
      go_arg(go_read, go_ct, go_stencil(000,110,000)), &
      go_arg(go_read, go_cu, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => flux_u_code
  end type flux_u

  type, extends(kernel_type) :: flux_v
    type(go_arg) :: meta_args(3) = (/ &
      go_arg(go_write, go_cv, go_pointwise), &
      go_arg(go_read, go_ct, go_stencil(000,010,010)), &
      go_arg(go_read, go_cv, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => flux_v_code
  end type flux_v

  type, extends(kernel_type) :: vorticity
    type(go_arg) :: meta_args(6) = (/ &
      go_arg(go_write, go_cf, go_pointwise), &
      go_arg(go_read, go_ct, go_stencil(000,110,110)), &
      go_arg(go_read, go_cu, go_stencil(000,010,010)), &
      go_arg(go_read, go_cv, go_stencil(000,110,000)), &
      go_arg(go_read, go_grid_dx_const), &
      go_arg(go_read, go_grid_dy_const) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => vorticity_code
  end type vorticity

  type, extends(kernel_type) :: height
    type(go_arg) :: meta_args(4) = (/ &
      go_arg(go_write, go_ct, go_pointwise), &
      go_arg(go_read, go_ct, go_pointwise), &
      go_arg(go_read, go_cu, go_stencil(000,011,000)), &
      go_arg(go_read, go_cv, go_stencil(010,010,000)) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => height_code
  end type height

contains

  subroutine flux_u_code(i, j, cu, p, u)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: cu(:, :)
    real(go_wp), intent(in) :: p(:, :), u(:, :)
    cu(i, j) = 0.5_go_wp * (p(i, j) + p(i - 1, j)) * u(i, j)
  end subroutine flux_u_code

  subroutine flux_v_code(i, j, cv, p, v)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: cv(:, :)
    real(go_wp), intent(in) :: p(:, :), v(:, :)
    cv(i, j) = 0.5_go_wp * (p(i, j) + p(i, j - 1)) * v(i, j)
  end subroutine flux_v_code

  subroutine vorticity_code(i, j, z, p, u, v, dx, dy)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: z(:, :)
    real(go_wp), intent(in) :: p(:, :), u(:, :), v(:, :), dx, dy
    z(i, j) = ((4 / dx) * (v(i, j) - v(i - 1, j)) - (4 / dy) * (u(i, j) - u(i, j - 1))) &
              / (p(i - 1, j - 1) + p(i, j - 1) + p(i, j) + p(i - 1, j))
  end subroutine vorticity_code

  subroutine height_code(i, j, h, p, u, v)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: h(:, :)
    real(go_wp), intent(in) :: p(:, :), u(:, :), v(:, :)
    h(i, j) = p(i, j) + 0.25_go_wp * (u(i + 1, j)**2 + u(i, j)**2 + v(i, j + 1)**2 + v(i, j)**2)
  end subroutine height_code
end module diagnostics_mod
