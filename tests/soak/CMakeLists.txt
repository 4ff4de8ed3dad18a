# Not liblsan: GCC 12's reads its table of threads without a lock, and crashes when that grows.
execute_process(COMMAND g++ -print-file-name=libasan.so OUTPUT_VARIABLE leak_sanitizer
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(TARGET cluster_tests AND TARGET grid_tests AND TARGET openmp_tests AND Python3_FOUND
   AND IS_ABSOLUTE "${leak_sanitizer}")
  set(can_soak TRUE)
endif()
heddle_part(soak can_soak "g++ python3 and what clusters, grids and OpenCL devices need")
if(NOT can_soak)
  return()
endif()

find_package(OpenMP REQUIRED QUIET COMPONENTS CXX)
heddle_test_program(soak_tests USES device_test_cases test_cuda OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS}
  SOURCES mixed_test.cpp specimens.cpp ../openmp/on_heddle.cpp)
target_compile_options(soak_tests PRIVATE -O0 ${taskloop_warnings})
set_target_properties(soak_tests PROPERTIES UNITY_BUILD ON ENABLE_EXPORTS ON)
add_dependencies(soak_tests heddle_libgomp)

add_library(soak_rounds OBJECT rounds.cpp)
target_compile_options(soak_rounds PRIVATE -O0)
target_link_libraries(soak_rounds PRIVATE heddle GTest::gtest)

set(programs api_tests array_tests cluster_tests device_tests grid_tests openmp_tests soak_tests)
if(TARGET openmp_clang_tests)
  list(APPEND programs openmp_clang_tests)
endif()
foreach(program IN LISTS programs)
  target_link_libraries(${program} PRIVATE soak_rounds)
endforeach()
list(APPEND programs without_membarrier)

set(device_kinds opencl)
if(CUDAToolkit_FOUND)
  list(APPEND device_kinds cuda)
endif()

# All that `./dev soak` builds.
list(TRANSFORM device_kinds PREPEND heddle_ OUTPUT_VARIABLE plugins)
add_custom_target(soak_programs)
add_dependencies(soak_programs ${programs} ${plugins} heddle_mpi)

# What trials.py reads.
set(environment ${on_loopback} ${on_pocl} LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/heddle/openmp)
list(FILTER environment EXCLUDE REGEX "^ASAN")
list(TRANSFORM programs REPLACE ".+" [["\0": "$<TARGET_FILE:\0>"]])
list(JOIN programs ", " programs)
list(JOIN environment [[", "]] environment)
list(JOIN device_kinds [[", "]] device_kinds)
string(CONFIGURE [[{
  "programs": {@programs@, "mpiexec": "@MPIEXEC_EXECUTABLE@", "leak_sanitizer": "@leak_sanitizer@"},
  "environment": ["@environment@"],
  "device_kinds": ["@device_kinds@"]
}]] description @ONLY)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/soak.json CONTENT "${description}\n")

heddle_test(soak.detectors
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/detectors_test.py ${PROJECT_BINARY_DIR})
heddle_test(soak.briefly
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run.py --build ${PROJECT_BINARY_DIR}
          --minutes 0.04 --life short --load 1 --only mixed)
