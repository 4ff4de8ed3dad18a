heddle_test_program(grid_tests USES heddle::grid
  SOURCES ../array/main.cpp elements_test.cpp random_grid_test.cpp random_mesh_test.cpp schedule_test.cpp)
add_executable(grid_specimens specimens.cpp)
target_link_libraries(grid_specimens PRIVATE heddle::grid)
foreach(target grid_tests grid_specimens)
  target_compile_options(${target} PRIVATE -O0)  # They take minutes to optimise.
endforeach()
set_target_properties(grid_tests PROPERTIES UNITY_BUILD ON ENABLE_EXPORTS ON)

target_sources(grid_tests PRIVATE vector_test.cpp)
set_source_files_properties(vector_test.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)

function(heddle_grid_test name ranks filter)
  heddle_test(grids.${name}
    COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:grid_tests> --gtest_brief=1 --gtest_filter=${filter}
    ENVIRONMENT ${on_loopback} HEDDLE_COSTS=none ${ARGN})
endfunction()

if(CUDAToolkit_FOUND)
  target_sources(grid_tests PRIVATE ../devices/fake_cuda.cpp)
  set_source_files_properties(../devices/fake_cuda.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(grid_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(grid_tests PRIVATE HEDDLE_HAS_FAKE_CUDA)
  heddle_grid_test(fake_cuda 2 Random* HEDDLE_DEVICES=cuda:0)
endif()
heddle_grid_test(3_ranks 3 * HEDDLE_DEVICES=none HEDDLE_THREADS=2)
if(HEDDLE_SANITIZE)
  return()
endif()
heddle_grid_test(1_rank 1 * HEDDLE_DEVICES=none HEDDLE_THREADS=3)
heddle_grid_test(8_ranks 8 Random* HEDDLE_DEVICES=none)

heddle_find_python(PYTHON_WITH_NETCDF netCDF4)
heddle_part("grid tests" PYTHON_WITH_NETCDF python3-netcdf4)
if(PYTHON_WITH_NETCDF AND can_test_command AND TARGET demo_shallow)
  foreach(topic Demos Files)
    string(TOLOWER ${topic} name)
    heddle_test(grids.${name}
      COMMAND ${PYTHON_WITH_NETCDF} ${CMAKE_CURRENT_SOURCE_DIR}/jobs_test.py
              $<TARGET_FILE:heddle_command> ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:grid_specimens> ${topic}
      ENVIRONMENT ${on_loopback} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools)
  endforeach()
endif()

if(CMAKE_CUDA_COMPILER)
  add_executable(grid_cuda_test real_cuda.cu)
  target_include_directories(grid_cuda_test PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(grid_cuda_test PRIVATE heddle::grid CUDA::cudart_static)
endif()
