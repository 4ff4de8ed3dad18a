! The body of a module with the modes for one type. The generic names of all such modules merge.
!
! DATA declares the dummy argument. For an intrinsic type it is a pointer with intent(in), so the
! actual one must be a target, and is never a temporary copy.
  use heddle_calls
  implicit none
  private
  public :: heddle_in, heddle_out, heddle_inout, heddle_commutative, heddle_concurrent

  interface heddle_in
    module procedure as_in
  end interface
  interface heddle_out
    module procedure as_out
  end interface
  interface heddle_inout
    module procedure as_inout
  end interface
  interface heddle_commutative
    module procedure as_commutative
  end interface
  interface heddle_concurrent
    module procedure as_concurrent
  end interface

#ifdef ELEMENT
#define DATA ELEMENT, pointer, intent(in) :: data(..)
#define DESCRIBED if_elements_have(storage_size(data)/8, heddle_object(data))
  public :: heddle_reduce, heddle_get

  interface heddle_reduce
    module procedure as_reduction
  end interface
  interface heddle_get
    module procedure get_0, get_1, get_2, get_3
  end interface

  interface
    integer(c_int) function point(array, data) bind(c, name=POINT)
      import
      ELEMENT, pointer, intent(inout) :: array(..)
      type(heddle_data), intent(in) :: data
    end function
  end interface
#else
#define DATA type(heddle_data), intent(in) :: data
#define DESCRIBED data
#endif

contains

  type(heddle_data) function as_in(data)
    DATA
    as_in = with_mode(DESCRIBED, mode_in)
  end function

  type(heddle_data) function as_out(data)
    DATA
    as_out = with_mode(DESCRIBED, mode_out)
  end function

  type(heddle_data) function as_inout(data)
    DATA
    as_inout = with_mode(DESCRIBED, mode_inout)
  end function

  type(heddle_data) function as_commutative(data)
    DATA
    as_commutative = with_mode(DESCRIBED, mode_commutative)
  end function

  type(heddle_data) function as_concurrent(data)
    DATA
    as_concurrent = with_mode(DESCRIBED, mode_concurrent)
  end function

#ifdef ELEMENT
  type(heddle_data) function as_reduction(data, operation)
    DATA
    integer, intent(in) :: operation
    as_reduction = with_mode(DESCRIBED, mode_reduce)
    as_reduction%reducer = c_operator(operation, TYPE_CODE)
  end function

  ! One for each rank: a caller would read its undefined pointer to pass it as assumed-rank.
  subroutine get_0(task, position, array, status)
    ELEMENT, pointer, intent(out) :: array
#include "get.inc"
  end subroutine

  subroutine get_1(task, position, array, status)
    ELEMENT, pointer, intent(out) :: array(:)
#include "get.inc"
  end subroutine

  subroutine get_2(task, position, array, status)
    ELEMENT, pointer, intent(out) :: array(:, :)
#include "get.inc"
  end subroutine

  subroutine get_3(task, position, array, status)
    ELEMENT, pointer, intent(out) :: array(:, :, :)
#include "get.inc"
  end subroutine
#endif

#undef DATA
#undef DESCRIBED
#undef ELEMENT
#undef POINT
#undef TYPE_CODE
