! The new time level, `tau` after the old one.
module advance_mod
  use argument_mod
  use grid_mod
  use kernel_mod
  use kind_params_mod, only: go_wp
  implicit none

  type, extends(kernel_type) :: advance_u
    type(go_arg) :: meta_args(7) = (/ &
      go_arg(go_write, go_cu, go_pointwise), &
      go_arg(go_read, go_cu, go_pointwise), &
      go_arg(go_read, go_cf, go_stencil(010,010,000)), &
      go_arg(go_read, go_cv, go_stencil(110,110,000)), &
      go_arg(go_read, go_ct, go_stencil(000,110,000)), &
      go_arg(go_read, go_r_scalar, go_pointwise), &
      go_arg(go_read, go_grid_dx_const) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => advance_u_code
  end type advance_u

  type, extends(kernel_type) :: advance_v
    type(go_arg) :: meta_args(7) = (/ &
      go_arg(go_write, go_cv, go_pointwise), &
      go_arg(go_read, go_cv, go_pointwise), &
      go_arg(go_read, go_cf, go_stencil(000,011,000)), &
      go_arg(go_read, go_cu, go_stencil(000,011,011)), &
      go_arg(go_read, go_ct, go_stencil(000,010,010)), &
      go_arg(go_read, go_r_scalar, go_pointwise), &
      go_arg(go_read, go_grid_dy_const) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => advance_v_code
  end type advance_v

  type, extends(kernel_type) :: advance_p
    type(go_arg) :: meta_args(7) = (/ &
      go_arg(go_write, go_ct, go_pointwise), &
      go_arg(go_read, go_ct, go_pointwise), &
      go_arg(go_read, go_cu, go_stencil(000,011,000)), &
      go_arg(go_read, go_cv, go_stencil(010,010,000)), &
      go_arg(go_read, go_r_scalar, go_pointwise), &
      go_arg(go_read, go_grid_dx_const), &
      go_arg(go_read, go_grid_dy_const) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => advance_p_code
  end type advance_p

contains

  subroutine advance_u_code(i, j, new, old, z, cv, h, tau, dx)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: new(:, :)
    real(go_wp), intent(in) :: old(:, :), z(:, :), cv(:, :), h(:, :), tau, dx
    new(i, j) = old(i, j) + (tau / 8) * (z(i, j + 1) + z(i, j)) &
                * (cv(i, j + 1) + cv(i - 1, j + 1) + cv(i - 1, j) + cv(i, j)) &
                - (tau / dx) * (h(i, j) - h(i - 1, j))
  end subroutine advance_u_code

  subroutine advance_v_code(i, j, new, old, z, cu, h, tau, dy)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: new(:, :)
    real(go_wp), intent(in) :: old(:, :), z(:, :), cu(:, :), h(:, :), tau, dy
    new(i, j) = old(i, j) - (tau / 8) * (z(i + 1, j) + z(i, j)) &
                * (cu(i + 1, j) + cu(i, j) + cu(i, j - 1) + cu(i + 1, j - 1)) &
                - (tau / dy) * (h(i, j) - h(i, j - 1))
  end subroutine advance_v_code

  subroutine advance_p_code(i, j, new, old, cu, cv, tau, dx, dy)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: new(:, :)
    real(go_wp), intent(in) :: old(:, :), cu(:, :), cv(:, :), tau, dx, dy
    new(i, j) = old(i, j) - (tau / dx) * (cu(i + 1, j) - cu(i, j)) &
                - (tau / dy) * (cv(i, j + 1) - cv(i, j))
  end subroutine advance_p_code
end module advance_mod
