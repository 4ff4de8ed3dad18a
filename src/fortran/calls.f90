! What a task or a loop's body is given, and how errors reach the program.
module heddle_calls
  use, intrinsic :: iso_fortran_env, only: error_unit
  use heddle_bindings
  implicit none

  type :: heddle_call
    type(heddle_data), pointer :: data(:) => null()
    integer(c_int8_t), pointer :: arguments(:) => null()
    integer :: code = heddle_ok
    character(:), allocatable :: message
  end type

contains

  ! Not of deferred length: gfortran would keep that in a variable that all threads share.
  function heddle_message() result(message)
    character(c_length(c_message())) :: message
    character(len(message)), pointer :: text
    call c_f_pointer(c_message(), text)
    message = text
  end function

  ! As with Fortran's own `stat`, an error that nobody asked for stops the program.
  subroutine settle(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    if (present(status)) then
      status = code
    else if (code /= heddle_ok) then
      write (error_unit, "(a)") heddle_message()
      error stop 1, quiet=.true.
    end if
  end subroutine

  integer(c_int) function refusal(cause)
    character(*), intent(in) :: cause
    refusal = c_fail(heddle_error, "heddle: "//cause//c_null_char)
  end function

  subroutine heddle_fail(task, code, message)
    type(heddle_call), intent(inout) :: task
    integer, intent(in) :: code
    character(*), intent(in) :: message
    task%code = code
    task%message = trim(message)
  end subroutine

  integer(c_int) function outcome_of(task)
    type(heddle_call), intent(in) :: task
    outcome_of = heddle_ok
    if (task%code /= heddle_ok) outcome_of = c_fail(task%code, task%message//c_null_char)
  end function

  ! `value` is contiguous.
  function bytes_of(value) result(bytes)
    type(*), intent(in), target :: value(..)
    integer(c_int8_t), pointer :: bytes(:)
    type(heddle_data) :: data
    call describe(value, data)
    call c_f_pointer(data%data, bytes, [data%element_size*product(data%extents)])
  end function

  subroutine heddle_get_arguments(task, arguments, status)
    type(heddle_call), intent(in) :: task
    type(*), intent(inout), target, contiguous :: arguments(..)
    integer, intent(out), optional :: status
    integer(c_int8_t), pointer :: bytes(:)
    bytes => bytes_of(arguments)
    if (size(bytes) /= size(task%arguments)) then
      call settle(refusal("heddle_get_arguments asks for another size than was given"), status)
      return
    end if
    bytes = task%arguments
    call settle(heddle_ok, status)
  end subroutine

  integer(c_int) function check_entry(task, position)
    type(heddle_call), intent(in) :: task
    integer, intent(in) :: position
    character(80) :: cause
    check_entry = heddle_ok
    if (position < 1 .or. position > size(task%data)) then
      write (cause, "(a, i0, a, i0)") "there is no entry ", position, " in a list of ", size(task%data)
      check_entry = refusal(trim(cause))
    end if
  end function

  ! For data of a derived type, and for an OpenCL implementation's buffers.
  type(c_ptr) function heddle_address(task, position)
    type(heddle_call), intent(in) :: task
    integer, intent(in) :: position
    call settle(check_entry(task, position))
    heddle_address = task%data(position)%data
  end function

  type(heddle_data) function heddle_object(object)
    type(*), intent(in), target :: object(..)
    call describe(object, heddle_object)
  end function

  ! For `particles%y`, gfortran 12 passes all of `particles`. Elements of no size are refused later.
  type(heddle_data) function if_elements_have(bytes, data) result(checked)
    integer, intent(in) :: bytes
    type(heddle_data), intent(in) :: data
    checked = data
    if (data%element_size /= bytes) checked%element_size = 0
  end function

  type(heddle_data) function heddle_ordering_only(data)
    type(heddle_data), intent(in) :: data
    heddle_ordering_only = with_mode(data, ior(data%mode, mode_ordering_only))
  end function

  type(heddle_data) function heddle_copy_only(data)
    type(heddle_data), intent(in) :: data
    heddle_copy_only = with_mode(data, ior(data%mode, mode_copy_only))
  end function

  type(heddle_data) function with_mode(data, mode)
    type(heddle_data), intent(in) :: data
    integer(c_int), intent(in) :: mode
    with_mode = data
    with_mode%mode = mode
  end function
end module
