! What the kernels share. A cell's shape comes from its coordinates, which are fields too.
module geometry_mod
  use lfric, only: dp, gaussian_quadrature_type
  implicit none

contains

  elemental real(dp) function wanted(x, y, z)
    real(dp), intent(in) :: x, y, z
    wanted = sin(3 * x) * cos(2 * y) + z**3
  end function wanted

  ! A function of the space at each point of the quadrature.
  pure function at_points(values, basis)
    real(dp), intent(in) :: values(:), basis(:, :, :, :)
    real(dp) :: at_points(size(basis, 2), size(basis, 3), size(basis, 4))
    integer :: df
    at_points = 0
    do df = 1, size(values)
      at_points = at_points + values(df) * basis(df, :, :, :)
    end do
  end function at_points

  ! The Jacobian's determinant at each point.
  pure function volumes(x, y, z, slopes)
    real(dp), intent(in) :: x(:), y(:), z(:), slopes(:, :, :, :, :)
    real(dp), dimension(size(slopes, 2), size(slopes, 3), size(slopes, 4)) :: volumes
    real(dp), dimension(size(slopes, 2), size(slopes, 3), size(slopes, 4), 3) :: dx, dy, dz
    integer :: axis, next, last
    do axis = 1, 3
      dx(:, :, :, axis) = at_points(x, slopes(:, :, :, :, axis))
      dy(:, :, :, axis) = at_points(y, slopes(:, :, :, :, axis))
      dz(:, :, :, axis) = at_points(z, slopes(:, :, :, :, axis))
    end do
    volumes = 0
    do axis = 1, 3
      next = mod(axis, 3) + 1
      last = mod(next, 3) + 1
      volumes = volumes + dx(:, :, :, axis) * (dy(:, :, :, next) * dz(:, :, :, last) &
                                               - dy(:, :, :, last) * dz(:, :, :, next))
    end do
  end function volumes

  ! The integral of f times each basis function.
  pure function tested(f, basis, gq)
    real(dp), intent(in) :: f(:, :, :), basis(:, :, :, :)
    type(gaussian_quadrature_type), intent(in) :: gq
    real(dp) :: tested(size(basis, 1))
    integer :: df
    do df = 1, size(tested)
      tested(df) = gq%integrate(f * basis(df, :, :, :))
    end do
  end function tested
end module geometry_mod
