! The Galerkin projection of a function into a continuous space on a spherical shell. The mass matrix
! is never stored: each iteration corrects u by the residual over the lumped mass.
!
! It runs on two meshes, and checks that halving the cells' size quarters the error.
program galerkin
  use lfric
  use galerkin_mod, only: galerkin_rhs, galerkin_action, galerkin_matrix_free_update, squared_error
  implicit none

  real(dp) :: coarse, fine

  coarse = projection_error(6)
  fine = projection_error(12)
  if (abs(coarse / fine - 4) > 0.5_dp) error stop "the error is not of the second order"

contains

  real(dp) function projection_error(side) result(error)
    integer, intent(in) :: side
    type(function_space_type) :: space
    type(field_type) :: x, y, z, u, mu, b, m_l
    real(dp) :: res_norm
    integer :: iteration

    space = function_space_type(cubed_sphere(side, side / 6, height=0.25_dp), v0)
    x = coordinate_field(space, 1)
    y = coordinate_field(space, 2)
    z = coordinate_field(space, 3)
    u = field_type(space)
    mu = field_type(space)
    b = field_type(space)
    m_l = field_type(space)

    call invoke(galerkin_rhs(x, y, z, b, m_l), name="load")
    do iteration = 1, 1000
      call invoke(set(res_norm, 0.0), set(mu, 0.0), &
                  galerkin_action(x, y, z, mu, u), &
                  galerkin_matrix_free_update(u, mu, b, m_l, res_norm), &
                  name="iterate")
      if (sqrt(res_norm) < 1e-4_dp) exit
    end do
    call invoke(set(error, 0.0), squared_error(x, y, z, u, error), name="measure")
    error = sqrt(error)
    if (on_master()) then
      print "(i0, a, i0, a, es23.16)", space%mesh%get_whole_cells(), " columns, ", iteration, &
        " iterations, error ", error
    end if
  end function projection_error
end program galerkin
