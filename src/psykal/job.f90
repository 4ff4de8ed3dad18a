! The ranks, for both field libraries.
module heddle_job
  use, intrinsic :: iso_c_binding
  use heddle_calls, only: refusal, settle
  implicit none
  private
  public :: get_rank, get_num_ranks, on_master, add_exactly, settle, refuse, text_of

  integer(c_int) :: rank = -1, ranks = 0

  interface
    integer(c_int) function c_ranks(rank, ranks) bind(c, name="heddle_job_ranks")
      import
      integer(c_int), intent(out) :: rank, ranks
    end function
    integer(c_int) function c_sum(total, values, count) bind(c, name="heddle_job_sum")
      import
      real(c_double), intent(inout) :: total
      real(c_double), intent(in) :: values(*)
      integer(c_int64_t), value :: count
    end function
  end interface

contains

  integer function get_num_ranks()
    if (ranks == 0) call settle(c_ranks(rank, ranks))
    get_num_ranks = ranks
  end function

  ! From 1.
  integer function get_rank()
    if (ranks == 0) call settle(c_ranks(rank, ranks))
    get_rank = rank + 1
  end function

  logical function on_master()
    on_master = get_rank() == 1
  end function

  ! Collective. It rounds once, so no order of the values changes the total.
  subroutine add_exactly(total, values)
    real(c_double), intent(inout) :: total
    real(c_double), intent(in), contiguous :: values(:)
    call settle(c_sum(total, values, size(values, kind=c_int64_t)))
  end subroutine

  subroutine refuse(cause)
    character(*), intent(in) :: cause
    call settle(refusal(cause))
  end subroutine

  function text_of(number)
    integer, intent(in) :: number
    character(:), allocatable :: text_of
    character(12) :: digits
    write (digits, "(i0)") number
    text_of = trim(digits)
  end function
end module
