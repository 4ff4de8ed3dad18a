heddle_test_program(array_tests USES heddle::array
  SOURCES grid_test.cpp main.cpp misuse_test.cpp random_test.cpp transfer_test.cpp)
add_executable(array_specimens specimens.cpp)
target_link_libraries(array_specimens PRIVATE heddle::array)
foreach(target array_tests array_specimens)
  target_compile_options(${target} PRIVATE -O0)  # They take minutes to optimise.
endforeach()
set_target_properties(array_tests PROPERTIES UNITY_BUILD ON)

function(heddle_array_test name ranks)
  heddle_test(arrays.${name}
    COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:array_tests> --gtest_brief=1
    ENVIRONMENT ${on_loopback} ${ARGN})
endfunction()

heddle_array_test(3_ranks 3 HEDDLE_THREADS=2)
if(HEDDLE_SANITIZE)
  return()
endif()
heddle_array_test(1_rank 1 HEDDLE_THREADS=3)
heddle_array_test(2_ranks 2)
heddle_array_test(5_ranks 5)
heddle_array_test(6_ranks_over_tcp 6 ${over_tcp})

heddle_find_python(PYTHON_WITH_NUMPY numpy)
heddle_part("array tests" PYTHON_WITH_NUMPY python3-numpy)
if(PYTHON_WITH_NUMPY AND can_test_command)
  foreach(topic Files Jobs)
    string(TOLOWER ${topic} name)
    heddle_test(arrays.${name}
      COMMAND ${PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/jobs_test.py
              $<TARGET_FILE:heddle_command> ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:array_specimens> ${topic}
      ENVIRONMENT ${on_loopback} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools)
  endforeach()
endif()
