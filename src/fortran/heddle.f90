! Heddle's Fortran API. docs/fortran.md is its manual.
module heddle
  use heddle_calls, only: heddle_ok, heddle_error, heddle_error_memory, heddle_error_exception, &
                          heddle_sum, heddle_product, heddle_min, heddle_max, heddle_bit_and, &
                          heddle_bit_or, heddle_bit_xor, heddle_cpu, heddle_cuda, heddle_opencl, &
                          heddle_scope, heddle_data, heddle_call, heddle_begin, heddle_message, &
                          heddle_fail, heddle_get_arguments, heddle_address, heddle_object, &
                          heddle_ordering_only, heddle_copy_only, heddle_queue, &
                          heddle_worker_count, heddle_node_count, heddle_this_node
  use heddle_loops
  use heddle_modes_of_double
  use heddle_modes_of_double_complex
  use heddle_modes_of_float
  use heddle_modes_of_float_complex
  use heddle_modes_of_int32
  use heddle_modes_of_int64
  use heddle_modes_of_objects
  use heddle_tasks
  implicit none
end module
