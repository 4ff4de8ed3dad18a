heddle_test_program(phrases_test USES heddle heddle_phrases SOURCES phrases_test.cpp)
target_compile_options(phrases_test PRIVATE -O0)
heddle_test(directives.phrases COMMAND phrases_test --gtest_brief=1)

# The rest compile with both compilers, and run on PoCL and on ranks.
find_program(CLANG_19 clang-19)
if(can_test_command AND CLANG_19 AND has_fortran AND MPI_CXX_FOUND AND OpenCL_FOUND)
  set(can_test_directives TRUE)
endif()
heddle_part("directive tests" can_test_directives "clang-19 gfortran libopenmpi-dev ocl-icd-opencl-dev")
if(NOT can_test_directives OR HEDDLE_SANITIZE)
  return()
endif()

set(fake_cuda none)
if(CUDAToolkit_FOUND)
  add_library(fake_cuda SHARED ../devices/fake_cuda.cpp)
  target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(fake_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(fake_cuda PRIVATE -O0)
  target_link_libraries(fake_cuda PRIVATE heddle GTest::gtest)
  set_target_properties(fake_cuda PROPERTIES NO_SONAME ON)
  set(fake_cuda $<TARGET_FILE:fake_cuda>)
endif()

function(heddle_directive_test topic)
  heddle_test(directives.${topic}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py $<TARGET_FILE:heddle_command>
            ${MPIEXEC_EXECUTABLE} ${ARGN}
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools ${on_pocl} ${on_loopback})
endfunction()

heddle_directive_test(ompss ${fake_cuda})
foreach(topic apis driver examples fuzz xmp)
  heddle_directive_test(${topic})
endforeach()
