module galerkin_mod
  use geometry_mod, only: at_points, tested, volumes, wanted
  use lfric
  implicit none

  ! b gets the wanted function's load, and m_l the sums of the mass matrix's rows.
  type, extends(kernel_type) :: galerkin_rhs
    type(arg_type) :: meta_args(5) = [ &
      arg_type(gh_read, v0, fe, .true., .true., .true.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_inc, v0, fe, .false., .false., .false.), &
      arg_type(gh_inc, v0, fe, .false., .false., .false.)]
    integer :: iterates_over = cells
  contains
    procedure, nopass :: galerkin_rhs_code
  end type galerkin_rhs

  ! mu gets the mass matrix times u.
  type, extends(kernel_type) :: galerkin_action
    type(arg_type) :: meta_args(5) = [ &
      arg_type(gh_read, v0, fe, .true., .true., .true.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_inc, v0, fe, .false., .false., .false.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.)]
    integer :: iterates_over = cells
  contains
    procedure, nopass :: galerkin_action_code
  end type galerkin_action

  type, extends(kernel_type) :: galerkin_matrix_free_update
    type(arg_type) :: meta_args(5) = [ &
      arg_type(gh_inc, any_space), arg_type(gh_read, any_space), arg_type(gh_read, any_space), &
      arg_type(gh_read, any_space), arg_type(gh_sum, r_scalar)]
    integer :: iterates_over = dofs
  contains
    procedure, nopass :: galerkin_matrix_free_update_code
  end type galerkin_matrix_free_update

  type, extends(kernel_type) :: squared_error
    type(arg_type) :: meta_args(5) = [ &
      arg_type(gh_read, v0, fe, .true., .true., .true.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_read, v0, fe, .false., .false., .false.), &
      arg_type(gh_sum, r_scalar)]
    integer :: iterates_over = cells
  contains
    procedure, nopass :: squared_error_code
  end type squared_error

contains

  subroutine galerkin_rhs_code(nlayers, ndf, map, basis, slopes, x, y, z, b, m_l, gq)
    integer, intent(in) :: nlayers, ndf, map(ndf)
    real(dp), intent(in) :: basis(:, :, :, :, :), slopes(:, :, :, :, :), x(*), y(*), z(*)
    real(dp), intent(inout) :: b(*), m_l(*)
    type(gaussian_quadrature_type), intent(in) :: gq
    real(dp), dimension(gq%ngp, gq%ngp, gq%ngp) :: dv, f
    integer :: k
    do k = 0, nlayers - 1
      dv = volumes(x(map + k), y(map + k), z(map + k), slopes)
      f = wanted_at_points(x(map + k), y(map + k), z(map + k), basis(:, :, :, :, 1))
      b(map + k) = b(map + k) + tested(f * dv, basis(:, :, :, :, 1), gq)
      m_l(map + k) = m_l(map + k) + tested(dv, basis(:, :, :, :, 1), gq)
    end do
  end subroutine galerkin_rhs_code

  subroutine galerkin_action_code(nlayers, ndf, map, basis, slopes, x, y, z, mu, u, gq)
    integer, intent(in) :: nlayers, ndf, map(ndf)
    real(dp), intent(in) :: basis(:, :, :, :, :), slopes(:, :, :, :, :), x(*), y(*), z(*), u(*)
    real(dp), intent(inout) :: mu(*)
    type(gaussian_quadrature_type), intent(in) :: gq
    real(dp), dimension(gq%ngp, gq%ngp, gq%ngp) :: dv, f
    integer :: k
    do k = 0, nlayers - 1
      dv = volumes(x(map + k), y(map + k), z(map + k), slopes)
      f = at_points(u(map + k), basis(:, :, :, :, 1))
      mu(map + k) = mu(map + k) + tested(f * dv, basis(:, :, :, :, 1), gq)
    end do
  end subroutine galerkin_action_code

  subroutine galerkin_matrix_free_update_code(u, mu, b, m_l, res_norm)
    real(dp), intent(inout) :: u, res_norm
    real(dp), intent(in) :: mu, b, m_l
    u = u + (b - mu) / m_l
    res_norm = res_norm + (b - mu)**2 / m_l
  end subroutine galerkin_matrix_free_update_code

  subroutine squared_error_code(nlayers, ndf, map, basis, slopes, x, y, z, u, total, gq)
    integer, intent(in) :: nlayers, ndf, map(ndf)
    real(dp), intent(in) :: basis(:, :, :, :, :), slopes(:, :, :, :, :), x(*), y(*), z(*), u(*)
    real(dp), intent(inout) :: total
    type(gaussian_quadrature_type), intent(in) :: gq
    real(dp), dimension(gq%ngp, gq%ngp, gq%ngp) :: dv, f
    integer :: k
    do k = 0, nlayers - 1
      dv = volumes(x(map + k), y(map + k), z(map + k), slopes)
      f = wanted_at_points(x(map + k), y(map + k), z(map + k), basis(:, :, :, :, 1))
      total = total + gq%integrate((at_points(u(map + k), basis(:, :, :, :, 1)) - f)**2 * dv)
    end do
  end subroutine squared_error_code

  pure function wanted_at_points(x, y, z, basis) result(f)
    real(dp), intent(in) :: x(:), y(:), z(:), basis(:, :, :, :)
    real(dp) :: f(size(basis, 2), size(basis, 3), size(basis, 4))
    f = wanted(at_points(x, basis), at_points(y, basis), at_points(z, basis))
  end function wanted_at_points
end module galerkin_mod
