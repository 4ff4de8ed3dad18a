! Adaptive loops. A body gets its data and arguments as a task does.
module heddle_loops
  use heddle_calls
  implicit none
  private
  public :: heddle_loop_body, heddle_parallel_for

  abstract interface
    subroutine heddle_loop_body(first, last, task)
      import
      integer, intent(in) :: first, last
      type(heddle_call), intent(inout) :: task
    end subroutine
  end interface

  type :: loop
    procedure(heddle_loop_body), pointer, nopass :: body
    type(heddle_data), allocatable :: data(:)
    integer(c_int8_t), allocatable :: arguments(:)
    integer :: reduced  ! The position of the reduction in `data`, or 0.
  end type

contains

  integer(c_int) function run_part(context, begin, end, partial) bind(c, name="")
    type(c_ptr), value :: context, partial
    integer(c_ptrdiff_t), value :: begin, end
    type(loop), pointer :: whole
    type(heddle_data), allocatable, target :: own(:)
    type(heddle_call) :: task
    call c_f_pointer(context, whole)
    task%data => whole%data
    task%arguments => whole%arguments
    if (whole%reduced > 0) then
      allocate (own, source=whole%data)
      own(whole%reduced)%data = partial
      task%data => own
    end if
    call whole%body(int(begin), int(end - 1), task)
    run_part = outcome_of(task)
  end function

  integer(c_int) function run_plain_part(context, begin, end) bind(c, name="")
    type(c_ptr), value :: context
    integer(c_ptrdiff_t), value :: begin, end
    run_plain_part = run_part(context, begin, end, c_null_ptr)
  end function

  integer(c_int) function run_loop(begin, end, whole)
    integer(c_ptrdiff_t), intent(in) :: begin, end
    type(loop), intent(in), target :: whole
    if (any(whole%data%extents(1) < 0)) then
      run_loop = refusal("a loop's data has more than three dimensions, and gaps")
    else if (whole%reduced == 0) then
      run_loop = c_parallel_for(begin, end, c_funloc(run_plain_part), c_loc(whole))
    else if (count(whole%data%mode == mode_reduce) > 1 .or. any(whole%data(whole%reduced)%extents /= 1)) then
      run_loop = refusal("a loop may have one reduction, of a scalar")
    else
      associate (total => whole%data(whole%reduced))
        run_loop = c_parallel_reduce(begin, end, c_funloc(run_part), c_loc(whole), total%reducer, total%data)
      end associate
    end if
  end function

  subroutine heddle_parallel_for(first, last, body, data, arguments, status)
    integer, intent(in) :: first, last
    procedure(heddle_loop_body) :: body
    type(heddle_data), intent(in), optional :: data(:)
    type(*), intent(in), optional, target, contiguous :: arguments(..)
    integer, intent(out), optional :: status
    type(loop), target :: whole
    whole%body => body
    allocate (whole%data(0), whole%arguments(0))
    if (present(data)) whole%data = data
    if (present(arguments)) whole%arguments = [bytes_of(arguments)]
    whole%reduced = findloc(whole%data%mode, mode_reduce, dim=1)
    call settle(run_loop(int(first, c_ptrdiff_t), int(last, c_ptrdiff_t) + 1, whole), status)
  end subroutine
end module
