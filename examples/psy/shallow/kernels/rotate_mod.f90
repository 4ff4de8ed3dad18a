! Robert and Asselin's filter, and the rotation of the time levels.
module rotate_mod
  use argument_mod
  use grid_mod
  use kernel_mod
  use kind_params_mod, only: go_wp
  implicit none

  type, extends(kernel_type) :: smooth_u
    type(go_arg) :: meta_args(4) = (/ &
      go_arg(go_readwrite, go_cu, go_pointwise), &
      go_arg(go_read, go_cu, go_pointwise), &
      go_arg(go_read, go_cu, go_pointwise), &
      go_arg(go_read, go_r_scalar, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => smooth_code
  end type smooth_u

  type, extends(kernel_type) :: smooth_v
    type(go_arg) :: meta_args(4) = (/ &
      go_arg(go_readwrite, go_cv, go_pointwise), &
      go_arg(go_read, go_cv, go_pointwise), &
      go_arg(go_read, go_cv, go_pointwise), &
      go_arg(go_read, go_r_scalar, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => smooth_code
  end type smooth_v

  type, extends(kernel_type) :: smooth_p
    type(go_arg) :: meta_args(4) = (/ &
      go_arg(go_readwrite, go_ct, go_pointwise), &
      go_arg(go_read, go_ct, go_pointwise), &
      go_arg(go_read, go_ct, go_pointwise), &
      go_arg(go_read, go_r_scalar, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => smooth_code
  end type smooth_p

  type, extends(kernel_type) :: copy_u
    type(go_arg) :: meta_args(2) = (/ &
      go_arg(go_write, go_cu, go_pointwise), &
      go_arg(go_read, go_cu, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => copy_code
  end type copy_u

  type, extends(kernel_type) :: copy_v
    type(go_arg) :: meta_args(2) = (/ &
      go_arg(go_write, go_cv, go_pointwise), &
      go_arg(go_read, go_cv, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => copy_code
  end type copy_v

  type, extends(kernel_type) :: copy_p
    type(go_arg) :: meta_args(2) = (/ &
      go_arg(go_write, go_ct, go_pointwise), &
      go_arg(go_read, go_ct, go_pointwise) /)
    integer :: iterates_over = go_internal_pts
    integer :: index_offset = go_offset_sw
  contains
    procedure, nopass :: code => copy_code
  end type copy_p

contains

  subroutine smooth_code(i, j, old, now, new, alpha)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: old(:, :)
    real(go_wp), intent(in) :: now(:, :), new(:, :), alpha
    old(i, j) = now(i, j) + alpha * (new(i, j) - 2 * now(i, j) + old(i, j))
  end subroutine smooth_code

  subroutine copy_code(i, j, now, new)
    integer, intent(in) :: i, j
    real(go_wp), intent(inout) :: now(:, :)
    real(go_wp), intent(in) :: new(:, :)
    now(i, j) = new(i, j)
  end subroutine copy_code
end module rotate_mod
