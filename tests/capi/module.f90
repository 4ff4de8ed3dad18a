! The Fortran module. It stops at the first thing that is wrong.
module bodies
  use, intrinsic :: iso_c_binding
  use heddle
  implicit none

  type, bind(c) :: particle
    real(c_double) :: x, y
    integer(c_int) :: kind
  end type

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine

  subroutine axpy(task)
    type(heddle_call), intent(inout) :: task
    real(8), pointer :: x(:), y(:)
    real(8) :: a
    call heddle_get_arguments(task, a)
    call heddle_get(task, 1, x)
    call heddle_get(task, 2, y)
    y = y + a*x
  end subroutine

  subroutine number(task)
    type(heddle_call), intent(inout) :: task
    integer, pointer :: block(:, :, :)
    integer :: i
    call heddle_get(task, 1, block)
    block = 2*block + reshape([(i, i=1, size(block))], shape(block))
  end subroutine

  subroutine tally(task)
    type(heddle_call), intent(inout) :: task
    integer(8), pointer :: counts(:)
    complex, pointer :: turn
    real, pointer :: most
    integer :: which(2)
    call heddle_get_arguments(task, which)
    call heddle_get(task, 1, counts)
    call heddle_get(task, 2, turn)
    call heddle_get(task, 3, most)
    counts(which(1)) = counts(which(1)) + which(2)
    turn = turn*(0, 1)
    most = max(most, real(which(2)))
  end subroutine

  subroutine relabel(task)
    type(heddle_call), intent(inout) :: task
    type(particle), pointer :: one
    call c_f_pointer(heddle_address(task, 1), one)
    one%kind = nint(one%y)
  end subroutine

  subroutine misuse(task)
    type(heddle_call), intent(inout) :: task
    real, pointer :: narrow(:, :)
    real(8), pointer :: line(:)
    integer :: codes(4), too_short
    call heddle_get(task, 1, narrow, codes(1))
    call heddle_get(task, 1, line, codes(2))
    call heddle_get(task, 2, line, codes(3))
    call heddle_get_arguments(task, too_short, codes(4))
    if (all(codes == heddle_error)) call heddle_fail(task, 12, "all four are refused")
  end subroutine

  subroutine where_am_i(task)
    type(heddle_call), intent(inout) :: task
    integer, pointer :: row(:)
    call heddle_get(task, 1, row)
    row = row + heddle_this_node()
  end subroutine

  subroutine squares(first, last, task)
    integer, intent(in) :: first, last
    type(heddle_call), intent(inout) :: task
    integer(8), pointer :: values(:), total
    integer :: i, offset
    call heddle_get_arguments(task, offset)
    call heddle_get(task, 1, values)
    call heddle_get(task, 2, total)
    do i = first, last
      values(i) = int(i, 8)**2 + offset
      total = total + values(i)
    end do
  end subroutine

  subroutine refuse_seven(first, last, task)
    integer, intent(in) :: first, last
    type(heddle_call), intent(inout) :: task
    if (first <= 7 .and. last >= 7) call heddle_fail(task, 7, "seven")
  end subroutine
end module

program module_test
  use bodies
  implicit none
  type(heddle_scope) :: tasks
  type(heddle_task) :: located
  real(8), target :: a(5, 5), hyper(2, 2, 2, 2)
  real(8) :: expected(5, 5)
  integer, target :: cube(4, 5, 6), table(3, 4)
  integer :: expected_cube(4, 5, 6), i, status
  integer(8), target :: counts(6), values(1000), total
  complex, target :: turn
  real, target :: most
  type(particle), target :: particles(5)
  real(8), pointer :: ys(:)

  call heddle_define_task(located, "located", cpu=where_am_i)
  call heddle_use_cluster()
  call heddle_begin(tasks)

  a = reshape([(i, i=1, 25)], shape(a))
  expected = a
  do i = 2, 5
    call heddle_spawn(tasks, axpy, [heddle_in(a(i - 1, :)), heddle_inout(a(i, 5:1:-1))], arguments=2d0, priority=i)
    expected(i, 5:1:-1) = expected(i, 5:1:-1) + 2*expected(i - 1, :)
  end do
  particles = particle(1, 0, 0)
  call heddle_spawn(tasks, axpy, [heddle_in(a(:, 2)), heddle_inout(particles%y)], arguments=0d0, status=status)
  call check(status == heddle_ok .or. index(heddle_message(), "needs a pointer") > 0, "a component with no pointer")
  ys => particles%y
  call heddle_spawn(tasks, axpy, [heddle_in(a(:, 2)), heddle_commutative(ys)], arguments=1d0, label="to a component")
  call heddle_spawn(tasks, relabel, [heddle_inout(heddle_object(particles(4)))])
  call heddle_wait_on(tasks, [heddle_in(particles(4)%kind)])
  call check(particles(4)%kind == nint(expected(4, 2)), "sections, components and objects")

  cube = 1
  expected_cube = 1
  call heddle_spawn(tasks, number, [heddle_inout(cube(::2, 1:5:2, 6:1:-3))])
  call heddle_spawn(tasks, number, [heddle_inout(cube(3:4, 3:4, :))])
  call heddle_spawn(tasks, number, [heddle_out(cube(2:1, :, :))])
  expected_cube(::2, 1:5:2, 6:1:-3) = 2 + reshape([(i, i=1, 12)], [2, 3, 2])
  expected_cube(3:4, 3:4, :) = 2*expected_cube(3:4, 3:4, :) + reshape([(i, i=1, 24)], [2, 2, 6])
  counts = 1
  turn = 2
  most = -1
  do i = 1, 6
    call heddle_spawn(tasks, tally, [heddle_reduce(counts(::2), heddle_sum), heddle_reduce(turn, heddle_product), &
                                     heddle_reduce(most, heddle_max)], arguments=[1 + mod(i, 3), i])
  end do
  table = 0
  do i = 1, 3
    call heddle_spawn(tasks, located, [heddle_inout(table(i, :))], node=i)
  end do
  call heddle_wait(tasks, noflush=.true.)
  call heddle_wait(tasks)
  call check(all(nint(a) == nint(expected)) .and. all(cube == expected_cube), "strided blocks")
  call check(all(counts == [10, 1, 6, 1, 8, 1]) .and. nint(real(turn)) == -2 .and. nint(most) == 6, "reductions")
  call check(all(table(:, 4) == mod([1, 2, 3], heddle_node_count())), "named tasks")

  call heddle_spawn(tasks, misuse, [heddle_in(a)], arguments=1d0)
  call heddle_wait(tasks, status=status)
  call check(status == 12 .and. heddle_message() == "all four are refused", "a task's failure")
  call heddle_spawn(tasks, axpy, [heddle_in(hyper(:, 1:1, :, :))], status=status)
  call check(status == heddle_error .and. index(heddle_message(), "three dimensions") > 0, "gaps in four dimensions")
  call heddle_end(tasks)

  total = 5
  call heddle_parallel_for(1, 1000, squares, [heddle_out(values), heddle_reduce(total, heddle_sum)], arguments=3)
  call check(total == 5 + sum(values) .and. values(1000) == 1000003, "a loop")
  call heddle_parallel_for(1, 100, refuse_seven, status=status)
  call check(status == 7 .and. heddle_worker_count() > 0, "a loop's failure")
  print "(a)", "right"
  call heddle_parallel_for(1, 100, refuse_seven)
end program
