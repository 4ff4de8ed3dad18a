! The model of examples/psy/shallow as three loops, which the compiler vectorises.
!
! usage: by_hand M N STEPS
module three_loops
  implicit none
  integer, parameter :: wp = kind(1d0)
  real(wp), parameter :: dx = 1e5_wp, dy = 1e5_wp

contains

  subroutine diagnose(m, n, u, v, p, cu, cv, z, h)
    integer, intent(in) :: m, n
    real(wp), dimension(0:m + 1, 0:n + 1), intent(in) :: u, v, p
    real(wp), dimension(0:m + 1, 0:n + 1), intent(inout) :: cu, cv, z, h
    integer :: i, j
    do j = 1, n
      !GCC$ ivdep
      do i = 1, m
        cu(i, j) = 0.5_wp * (p(i, j) + p(i - 1, j)) * u(i, j)
        cv(i, j) = 0.5_wp * (p(i, j) + p(i, j - 1)) * v(i, j)
        z(i, j) = ((4 / dx) * (v(i, j) - v(i - 1, j)) - (4 / dy) * (u(i, j) - u(i, j - 1))) &
                  / (p(i - 1, j - 1) + p(i, j - 1) + p(i, j) + p(i - 1, j))
        h(i, j) = p(i, j) + 0.25_wp * (u(i + 1, j)**2 + u(i, j)**2 + v(i, j + 1)**2 + v(i, j)**2)
      end do
    end do
  end subroutine

  subroutine advance(m, n, tau, uold, vold, pold, cu, cv, z, h, unew, vnew, pnew)
    integer, intent(in) :: m, n
    real(wp), intent(in) :: tau
    real(wp), dimension(0:m + 1, 0:n + 1), intent(in) :: uold, vold, pold, cu, cv, z, h
    real(wp), dimension(0:m + 1, 0:n + 1), intent(inout) :: unew, vnew, pnew
    integer :: i, j
    do j = 1, n
      !GCC$ ivdep
      do i = 1, m
        unew(i, j) = uold(i, j) + (tau / 8) * (z(i, j + 1) + z(i, j)) &
                     * (cv(i, j + 1) + cv(i - 1, j + 1) + cv(i - 1, j) + cv(i, j)) &
                     - (tau / dx) * (h(i, j) - h(i - 1, j))
        vnew(i, j) = vold(i, j) - (tau / 8) * (z(i + 1, j) + z(i, j)) &
                     * (cu(i + 1, j) + cu(i, j) + cu(i, j - 1) + cu(i + 1, j - 1)) &
                     - (tau / dy) * (h(i, j) - h(i, j - 1))
        pnew(i, j) = pold(i, j) - (tau / dx) * (cu(i + 1, j) - cu(i, j)) &
                     - (tau / dy) * (cv(i, j + 1) - cv(i, j))
      end do
    end do
  end subroutine

  subroutine rotate(m, n, alpha, unew, vnew, pnew, u, v, p, uold, vold, pold)
    integer, intent(in) :: m, n
    real(wp), intent(in) :: alpha
    real(wp), dimension(0:m + 1, 0:n + 1), intent(in) :: unew, vnew, pnew
    real(wp), dimension(0:m + 1, 0:n + 1), intent(inout) :: u, v, p, uold, vold, pold
    integer :: i, j
    do j = 1, n
      !GCC$ ivdep
      do i = 1, m
        uold(i, j) = u(i, j) + alpha * (unew(i, j) - 2 * u(i, j) + uold(i, j))
        vold(i, j) = v(i, j) + alpha * (vnew(i, j) - 2 * v(i, j) + vold(i, j))
        pold(i, j) = p(i, j) + alpha * (pnew(i, j) - 2 * p(i, j) + pold(i, j))
        u(i, j) = unew(i, j)
        v(i, j) = vnew(i, j)
        p(i, j) = pnew(i, j)
      end do
    end do
  end subroutine

  subroutine wrap(m, n, q)
    integer, intent(in) :: m, n
    real(wp), intent(inout) :: q(0:m + 1, 0:n + 1)
    integer :: j
    do j = 1, n
      q(0, j) = q(m, j)
      q(m + 1, j) = q(1, j)
    end do
    q(:, 0) = q(:, n)
    q(:, n + 1) = q(:, 1)
  end subroutine
end module

program by_hand
  use, intrinsic :: iso_fortran_env, only: int64
  use three_loops
  implicit none
  real(wp), parameter :: pi = 4 * atan(1.0_wp), amplitude = 1e6_wp, dt = 90
  real(wp), allocatable, target :: store(:)
  real(wp), pointer, contiguous, dimension(:, :) :: u, v, p, uold, vold, pold, unew, vnew, pnew
  real(wp), pointer, contiguous, dimension(:, :) :: cu, cv, z, h
  integer :: sizes(3), m, n, step, i, j, stride, taken
  integer(int64) :: started, ended, ticks
  character(32) :: text

  do i = 1, 3
    call get_command_argument(i, text)
    read (text, *) sizes(i)
  end do
  m = sizes(1)
  n = sizes(2)
  ! Each array starts five cache lines further into its page. At one offset, they run half as fast.
  stride = ((m + 2) * (n + 2) + 511) / 512 * 512 + 40
  allocate (store(13 * stride), source=0.0_wp)
  taken = 0
  call take(u)
  call take(v)
  call take(p)
  call take(uold)
  call take(vold)
  call take(pold)
  call take(unew)
  call take(vnew)
  call take(pnew)
  call take(cu)
  call take(cv)
  call take(z)
  call take(h)
  do j = 0, n - 1
    do i = 0, m - 1
      p(i + 1, j + 1) = (pi * amplitude / (n * dx))**2 * (cos(4 * pi * i / m) + cos(4 * pi * j / n)) + 50000
      u(i + 1, j + 1) = -(stream(i, j + 1) - stream(i, j)) / dy
      v(i + 1, j + 1) = (stream(i + 1, j) - stream(i, j)) / dx
    end do
  end do
  uold = u
  vold = v
  pold = p

  call system_clock(started, ticks)
  do step = 1, sizes(3)
    call wrap(m, n, u)
    call wrap(m, n, v)
    call wrap(m, n, p)
    call diagnose(m, n, u, v, p, cu, cv, z, h)
    call wrap(m, n, cu)
    call wrap(m, n, cv)
    call wrap(m, n, z)
    call wrap(m, n, h)
    call advance(m, n, merge(dt, 2 * dt, step == 1), uold, vold, pold, cu, cv, z, h, unew, vnew, pnew)
    call rotate(m, n, merge(0.0_wp, 0.001_wp, step == 1), unew, vnew, pnew, u, v, p, uold, vold, pold)
  end do
  call system_clock(ended)
  print "('sum_u ', es23.16)", sum(abs(u(1:m, 1:n)))
  print "('ns ', f0.3)", 1e9_wp * (ended - started) / ticks / sizes(3) / m / n

contains

  subroutine take(array)
    real(wp), pointer, contiguous, intent(out) :: array(:, :)
    array(0:m + 1, 0:n + 1) => store(taken + 1:taken + stride)
    taken = taken + stride
  end subroutine

  real(wp) function stream(x, y)
    integer, intent(in) :: x, y
    stream = amplitude * sin((x + 0.5_wp) * (2 * pi / m)) * sin((y + 0.5_wp) * (2 * pi / n))
  end function
end program
