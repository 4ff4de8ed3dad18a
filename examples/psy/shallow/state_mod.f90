! The command line, the first state and the last.
module state_mod
  use field_mod, only: r2d_field
  use gocean_mod, only: gocean_stop
  use kind_params_mod, only: go_wp
  use parallel_mod, only: on_master
  implicit none

  real(go_wp), parameter :: spacing = 1e5_go_wp, amplitude = 1e6_go_wp, depth = 50000
  real(go_wp), parameter :: pi = 4 * atan(1.0_go_wp)

contains

  integer function argument(number, default)
    integer, intent(in) :: number, default
    character(32) :: text
    integer :: status
    argument = default
    if (command_argument_count() < number) return
    call get_command_argument(number, text)
    read (text, *, iostat=status) argument
    if (status /= 0 .or. argument < 1) call gocean_stop("usage: shallow [M N STEPS [FILE]]")
  end function argument

  ! x and y count the whole grid's cells from 0. The first faces take the values of the last.
  subroutine set_initial_state(u, v, p, m, n)
    type(r2d_field), intent(inout) :: u, v, p
    integer, intent(in) :: m, n
    integer :: i, j, x, y, face_x, face_y
    real(go_wp) :: ripple
    ripple = pi * pi * amplitude * amplitude / ((n * spacing) * (n * spacing))
    do j = p%internal%ystart, p%internal%ystop
      y = j - p%internal%ystart + p%grid%subdomain%global%ystart - 1
      face_y = merge(n, y, y == 0)
      !GCC$ novector
      do i = p%internal%xstart, p%internal%xstop
        x = i - p%internal%xstart + p%grid%subdomain%global%xstart - 1
        face_x = merge(m, x, x == 0)
        p%data(i, j) = ripple * (cos(2 * x * (2 * pi / m)) + cos(2 * y * (2 * pi / n))) + depth
        u%data(i, j) = -(stream(face_x, y + 1) - stream(face_x, y)) / spacing
        v%data(i, j) = (stream(x + 1, face_y) - stream(x, face_y)) / spacing
      end do
    end do
  contains
    real(go_wp) function stream(x, y)
      integer, intent(in) :: x, y
      stream = amplitude * sin((x + 0.5_go_wp) * (2 * pi / m)) * sin((y + 0.5_go_wp) * (2 * pi / n))
    end function stream
  end subroutine set_initial_state

  subroutine save_state(u, v, p)
    type(r2d_field), intent(in) :: u, v, p
    real(go_wp), allocatable :: whole_p(:, :), whole_u(:, :), whole_v(:, :)
    character(4096) :: path
    integer :: unit
    call p%gather_inner_data(whole_p)
    call u%gather_inner_data(whole_u)
    call v%gather_inner_data(whole_v)
    if (.not. on_master()) return
    call get_command_argument(4, path)
    open (newunit=unit, file=path, access="stream", status="replace")
    write (unit) whole_p, whole_u, whole_v
    close (unit)
  end subroutine save_state
end module state_mod
