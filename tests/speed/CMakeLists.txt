# The test compiles this itself, with each compiler. The target is for clang-tidy.
add_library(hot_paths OBJECT EXCLUDE_FROM_ALL hot_paths.cpp)
target_compile_options(hot_paths PRIVATE -fopenmp)
target_link_libraries(hot_paths PRIVATE heddle)

# The counts hold for one processor, and for the library as the first preset builds it.
if(NOT (CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\."
        AND CMAKE_BUILD_TYPE STREQUAL RelWithDebInfo AND CMAKE_CXX_COMPILER_ID STREQUAL GNU))
  return()
endif()
find_program(VALGRIND valgrind)
find_program(CLANG clang++-19)
if(VALGRIND AND CLANG)
  set(can_count TRUE)
endif()
heddle_part("counts of instructions" can_count "valgrind clang-19 libomp-19-dev")
if(can_count)
  heddle_test(instructions ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/instructions_test.py ${PROJECT_BINARY_DIR})
endif()
