! The C API as Fortran sees it, and the helpers of descriptors.cpp.
module heddle_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: mode_in = 1, mode_out = 2, mode_inout = 3, mode_commutative = 4, &
                               mode_concurrent = 5, mode_reduce = 6
  integer(c_int), parameter :: mode_ordering_only = 16, mode_copy_only = 32
  integer(c_int), parameter :: type_int32 = 67, type_int64 = 68, type_float = 73, type_double = 74, &
                               type_float_complex = 76, type_double_complex = 77

  integer, parameter :: heddle_ok = 0, heddle_error = -1, heddle_error_memory = -2, &
                        heddle_error_exception = -3
  integer, parameter :: heddle_sum = 0, heddle_product = 1, heddle_min = 2, heddle_max = 3, &
                        heddle_bit_and = 6, heddle_bit_or = 7, heddle_bit_xor = 8
  integer, parameter :: heddle_cpu = 1, heddle_cuda = 2, heddle_opencl = 4

  type, bind(c) :: heddle_data
    type(c_ptr) :: data
    integer(c_size_t) :: element_size
    integer(c_ptrdiff_t) :: extents(3), strides(3)
    integer(c_int) :: mode
    type(c_ptr) :: reducer
  end type

  type, bind(c) :: heddle_scope
    real(c_long_double) :: room(16)
  end type

  type, bind(c) :: c_options
    type(c_ptr) :: label = c_null_ptr
    integer(c_int) :: priority = 0, processors = 0, has_node = 0, node = 0
  end type

  type, bind(c) :: c_implementation
    integer(c_int) :: processor
    type(c_funptr) :: function
  end type

  interface
    subroutine heddle_begin(scope) bind(c)
      import
      type(heddle_scope), intent(inout), target :: scope
    end subroutine

    integer(c_int) function c_end(scope) bind(c, name="heddle_end")
      import
      type(heddle_scope), target :: scope
    end function

    integer(c_int) function c_wait(scope) bind(c, name="heddle_wait")
      import
      type(heddle_scope), target :: scope
    end function

    integer(c_int) function c_wait_noflush(scope) bind(c, name="heddle_wait_noflush")
      import
      type(heddle_scope), target :: scope
    end function

    integer(c_int) function c_wait_on(scope, data, count) bind(c, name="heddle_wait_on")
      import
      type(heddle_scope), target :: scope
      type(heddle_data), intent(in) :: data(*)
      integer(c_size_t), value :: count
    end function

    integer(c_int) function c_spawn_with(scope, options, function, arguments, bytes, data, count) &
      bind(c, name="heddle_spawn_with")
      import
      type(heddle_scope), target :: scope
      type(c_options), intent(in) :: options
      type(c_funptr), value :: function
      integer(c_int8_t), intent(in) :: arguments(*)
      integer(c_size_t), value :: bytes, count
      type(heddle_data), intent(in), optional :: data(*)
    end function

    integer(c_int) function c_spawn_named(scope, options, task, arguments, bytes, data, count) &
      bind(c, name="heddle_spawn_named")
      import
      type(heddle_scope), target :: scope
      type(c_options), intent(in) :: options
      type(c_ptr), value :: task
      integer(c_int8_t), intent(in) :: arguments(*)
      integer(c_size_t), value :: bytes, count
      type(heddle_data), intent(in), optional :: data(*)
    end function

    integer(c_int) function c_define_task(task, name, implementations, count) &
      bind(c, name="heddle_define_task")
      import
      type(c_ptr), intent(out) :: task
      character(kind=c_char), intent(in) :: name(*)
      type(c_implementation), intent(in) :: implementations(*)
      integer(c_size_t), value :: count
    end function

    integer(c_int) function c_parallel_for(begin, end, body, context) &
      bind(c, name="heddle_parallel_for")
      import
      integer(c_ptrdiff_t), value :: begin, end
      type(c_funptr), value :: body
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_parallel_reduce(begin, end, body, context, reducer, result) &
      bind(c, name="heddle_parallel_reduce")
      import
      integer(c_ptrdiff_t), value :: begin, end
      type(c_funptr), value :: body
      type(c_ptr), value :: context, reducer, result
    end function

    type(c_ptr) function c_operator(operation, type) bind(c, name="heddle_operator")
      import
      integer(c_int), value :: operation, type
    end function

    integer(c_int) function c_configure(name, value) bind(c, name="heddle_configure")
      import
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function

    integer(c_int) function c_use_cluster() bind(c, name="heddle_use_cluster")
      import
    end function

    integer(c_int) function c_fail(code, message) bind(c, name="heddle_fail")
      import
      integer(c_int), value :: code
      character(kind=c_char), intent(in) :: message(*)
    end function

    pure type(c_ptr) function c_message() bind(c, name="heddle_message")
      import
    end function

    pure integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function heddle_worker_count() bind(c)
      import
    end function

    integer(c_int) function heddle_node_count() bind(c)
      import
    end function

    integer(c_int) function heddle_this_node() bind(c)
      import
    end function

    type(c_ptr) function heddle_queue() bind(c)
      import
    end function

    ! If it cannot be described, its first extent is negative.
    subroutine describe(array, data) bind(c, name="heddle_fortran_describe")
      import
      type(*), intent(in), target :: array(..)
      type(heddle_data), intent(out) :: data
    end subroutine
  end interface
end module
