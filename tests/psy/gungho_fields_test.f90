! The GungHo field library, on any number of ranks.
module shapes
  use lfric
  use lfric_layer
  implicit none
contains
  real(dp) function radius(position)
    real(dp), intent(in) :: position(3)
    radius = norm2(position)
  end function
end module

program gungho_fields_test
  use lfric
  use lfric_layer
  use shapes, only: radius
  implicit none
  type(mesh_type) :: mesh
  integer :: order

  mesh = cubed_sphere(5, 2)
  do order = 0, 2
    call check_scalars(function_space_type(mesh, v0, order, points=order + 2))
    call check_scalars(function_space_type(mesh, v3, order))
    call check_stokes(function_space_type(mesh, v2, order, points=order + 2), 1)
    call check_stokes(function_space_type(mesh, v1, order, points=order + 2), 3)
  end do

contains

  subroutine require(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop "failed: "//what
  end subroutine

  ! The functions add up to one, and an exchange brings every dof of the ring.
  subroutine check_scalars(space)
    type(function_space_type), intent(in) :: space
    type(field_type) :: field
    real(dp), pointer :: basis(:, :, :, :, :), slopes(:, :, :, :, :)
    call space%get_basis(basis)
    call space%get_diff_basis(slopes)
    call require(abs(space%gaussian_quadrature%integrate(sum(basis(:, :, :, :, 1), 1)) - 1) < 1e-13, "unity")
    call require(all(abs(sum(slopes, 1)) < 1e-11), "the gradient of one")
    field = field_type(space)
    call field%assign(radius)
    call require(field%is_dirty(1) .eqv. get_num_ranks() > 1, "dirty after assign")
    call field%halo_exchange(1)
    call require(.not. field%is_dirty(1) .and. all(field%data > 0.9), "the halo")
  end subroutine

  ! Over a closed shell, a divergence or a curl's vertical part has only what crosses the top and the
  ! bottom. That holds only if neighbours agree on the sign of each dof that they share.
  subroutine check_stokes(space, component)
    type(function_space_type), intent(in) :: space
    integer, intent(in) :: component
    type(field_type) :: field
    real(dp), pointer :: slopes(:, :, :, :, :)
    real(dp), allocatable :: parts(:)
    integer, pointer :: map(:)
    real(dp) :: total
    integer :: cell, df, horizontal
    field = field_type(space)
    field%data = [(sin(1.7_dp * df), df=1, size(field%data))]
    call field%halo_exchange(0)
    allocate (parts(field%get_owned_cells()), source=0.0_dp)
    horizontal = 2 * space%get_ndf() / 3
    do cell = 1, size(parts)
      call space%get_cell_dofmap(cell, map)
      call space%get_cell_diff_basis(cell, slopes)
      do df = 1, horizontal
        parts(cell) = parts(cell) + field%data(map(df)) * &
                      space%gaussian_quadrature%integrate(slopes(df, :, :, :, component))
      end do
    end do
    total = 0
    call add_exactly(total, parts)
    call require(abs(total) < 1e-11, "Stokes's theorem")
    call add_exactly(total, abs(parts))
    call require(total > 1e-3, "a field with slopes")
  end subroutine
end program
