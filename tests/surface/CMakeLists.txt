# The lists are those of a whole build by GCC, which exports other instances of templates than Clang.
if(HEDDLE_REQUIRE_ALL AND TARGET heddle_psy AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_flags)
  list(JOIN mpi_flags " " mpi_flags)
  heddle_test(surface
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/surface_test.py $<TARGET_FILE:heddle_command> ${mpi_flags}
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools ${on_pocl} ${on_loopback})
endif()
