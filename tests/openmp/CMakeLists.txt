find_package(OpenMP QUIET COMPONENTS CXX)
heddle_part("OpenMP tests" OpenMP_CXX_FOUND libomp-19-dev)
if(NOT OpenMP_CXX_FOUND)
  return()
endif()

# Built as any OpenMP program is, so each preset tests the entry points of its own compiler.
set(sources incumbents_test.cpp on_heddle.cpp random_tasks_test.cpp tasks_test.cpp teams_test.cpp)
heddle_test_program(openmp_tests USES heddle OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS} SOURCES ${sources})
heddle_precompile(openmp_tests <gmock/gmock.h>)
# Clang warns about the code that it writes itself for a taskloop.
set(taskloop_warnings
    "$<$<CXX_COMPILER_ID:Clang>:-Wno-sign-conversion$<SEMICOLON>-Wno-sign-compare$<SEMICOLON>-Wno-shorten-64-to-32>")
set(taskloop_warnings ${taskloop_warnings} PARENT_SCOPE)
target_compile_options(openmp_tests PRIVATE ${taskloop_warnings})
add_dependencies(openmp_tests heddle_libgomp)
if(HEDDLE_SANITIZE)
  set(openmp_filter TEST_FILTER "-Fork.*:Memory.*")
endif()
function(heddle_discover_openmp_tests program prefix)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix} ${openmp_filter} DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT ${timeout}
    PROPERTIES TIMEOUT ${timeout} ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/heddle/openmp)
endfunction()
heddle_discover_openmp_tests(openmp_tests openmp.)
# Those allow cancellation, which keeps tasks off their fast paths.
heddle_test(openmp.without_cancellation
  COMMAND openmp_tests --gtest_brief=1 --gtest_filter=*Tasks*:-*Cancel*:Memory.*:Fork.*
  ENVIRONMENT OMP_CANCELLATION=false LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/heddle/openmp)

set(HEDDLE_OPENMP_CLANG "" CACHE STRING "In a GCC build, a Clang that compiles the OpenMP tests again")
if(HEDDLE_OPENMP_CLANG)
  list(TRANSFORM sources REPLACE ".+" "#include \"openmp/\\0\"\n" OUTPUT_VARIABLE includes)
  list(JOIN includes "" includes)
  file(GENERATE OUTPUT by_clang.cpp CONTENT "${includes}")
  add_custom_command(OUTPUT by_clang.o DEPFILE by_clang.d COMMAND_EXPAND_LISTS VERBATIM
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/by_clang.cpp
    COMMAND ${HEDDLE_OPENMP_CLANG} -std=c++20 -O1 -g1 -fPIC -fopenmp -MD -c by_clang.cpp
            "-I$<JOIN:$<TARGET_PROPERTY:openmp_tests,INCLUDE_DIRECTORIES>,;-I>"
            "-D$<JOIN:$<TARGET_PROPERTY:openmp_tests,COMPILE_DEFINITIONS>,;-D>")
  heddle_test_program(openmp_clang_tests USES heddle ${CMAKE_DL_LIBS} -l:libgomp.so.1
                      SOURCES ${CMAKE_CURRENT_BINARY_DIR}/by_clang.o)
  target_link_directories(openmp_clang_tests PRIVATE $<TARGET_FILE_DIR:heddle_libgomp>)
  set_target_properties(openmp_clang_tests PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(openmp_clang_tests heddle_libgomp)
  heddle_discover_openmp_tests(openmp_clang_tests openmp.clang.)
endif()

if(HEDDLE_SANITIZE OR NOT can_test_command)
  return()
endif()
find_program(CLANG clang++-19)
find_program(MSGMERGE msgmerge)
find_program(CONVERT convert-im6)
find_program(PRIMECOUNT primecount)
find_library(FFTW_OMP fftw3_omp)
find_library(OPENBLAS_OMP openblas-openmp/libopenblas.so.0)
if(CLANG AND MSGMERGE AND CONVERT AND PRIMECOUNT AND FFTW_OMP AND OPENBLAS_OMP)
  set(has_programs TRUE)
endif()
heddle_part("tests of heddle run" has_programs
            "clang-19 libomp-19-dev gettext imagemagick primecount-bin libfftw3-dev libopenblas0-openmp")
if(NOT has_programs)
  return()
endif()

# The scripts build these themselves. This is for the warnings, and for clang-tidy.
add_library(openmp_programs OBJECT programs/fake_cgroup.cpp programs/fft.cpp programs/mixed.cpp
                                   programs/plugin.cpp programs/report.cpp programs/solve.cpp)
target_link_libraries(openmp_programs PRIVATE heddle OpenMP::OpenMP_CXX)
set_target_properties(openmp_programs PROPERTIES UNITY_BUILD OFF)

heddle_test(openmp.run COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_test.py
                               ${PROJECT_BINARY_DIR})
heddle_test(openmp.debian COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/debian_test.py
                                  $<TARGET_FILE:heddle_command>)
