# A project of its own, so that it measures the installed library as a user's program would see it.
# GCC builds everything. With GCC_KERNELS set, Clang builds the OpenMP program again, for libomp.
cmake_minimum_required(VERSION 3.25)
project(heddle_bench LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-O2 -g -Wall -Wextra -Werror)
# A RUNPATH, unlike an RPATH, lets LD_LIBRARY_PATH choose a newer peer.
add_link_options(LINKER:--enable-new-dtags)

find_package(PkgConfig REQUIRED)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

# Every runtime calls the same machine code for the work itself.
if(GCC_KERNELS)
  add_library(kernels STATIC IMPORTED)
  set_target_properties(kernels PROPERTIES IMPORTED_LOCATION ${GCC_KERNELS})
else()
  add_library(kernels STATIC workloads/kernels.cpp)
  # Where a loop falls in a cache line can change its time by half, so it is the same in every program.
  target_compile_options(kernels PRIVATE -O3 -falign-functions=64 -falign-loops=32)
endif()

function(benchmark name source)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE . ../examples)
  target_link_libraries(${name} PRIVATE kernels PkgConfig::OPENBLAS ${ARGN})
endfunction()

find_package(OpenMP REQUIRED)
benchmark(on_openmp runtimes/openmp.cpp OpenMP::OpenMP_CXX)
if(GCC_KERNELS)
  return()
endif()

find_package(heddle REQUIRED COMPONENTS array grid)
find_package(TBB REQUIRED)
pkg_check_modules(STARPU REQUIRED IMPORTED_TARGET starpu-1.3)
benchmark(on_heddle runtimes/heddle.cpp heddle::heddle)
benchmark(on_tbb runtimes/tbb.cpp TBB::tbb)
benchmark(on_starpu runtimes/starpu.cpp PkgConfig::STARPU)
benchmark(limits limits.cpp heddle::heddle)
benchmark(slow_programs slow_programs.cpp heddle::heddle OpenMP::OpenMP_CXX)
benchmark(machine machine.cpp)

add_executable(one_task small/one_task.cpp)
target_link_libraries(one_task PRIVATE heddle::heddle)
add_executable(empty small/empty.cpp)
add_executable(empty_with_libstdcxx small/empty.cpp)
target_link_options(empty PRIVATE LINKER:--as-needed)
target_link_options(empty_with_libstdcxx PRIVATE LINKER:--no-as-needed)
# small_rows.py compiles these itself. This is for clang-tidy.
add_library(small_programs OBJECT EXCLUDE_FROM_ALL small/heddle.cpp small/tbb.cpp)
target_link_libraries(small_programs PRIVATE heddle::heddle TBB::tbb)

pkg_check_modules(SCALAPACK REQUIRED IMPORTED_TARGET scalapack-openmpi)
benchmark(moves arrays/moves.cpp heddle::array PkgConfig::SCALAPACK)
benchmark(jacobi arrays/jacobi.cpp heddle::array)
target_compile_options(jacobi PRIVATE -O3 -march=native -funroll-loops -fopenmp-simd)

benchmark(grid_kernels grids/kernels.cpp heddle::grid)
target_compile_options(grid_kernels PRIVATE -O3)
benchmark(grid_by_hand grids/by_hand.cpp heddle::grid OpenMP::OpenMP_CXX)
# Unlike the kernels, these may fuse multiplications with additions.
set_source_files_properties(grids/by_hand.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-mprefer-vector-width=512;-ffp-contract=fast")

# These go through the installed driver, as a user's Makefile would.
find_program(HEDDLE heddle REQUIRED)
function(through_driver name source driver)
  add_custom_command(OUTPUT ${name} DEPFILE ${name}.d DEPENDS kernels ${HEDDLE}
    COMMAND ${HEDDLE} ${driver} ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN} -I${CMAKE_CURRENT_SOURCE_DIR}
            -g -Wall -Wextra -MD -MF ${name}.d -o ${name})
  add_custom_target(make_${name} ALL DEPENDS ${name})
endfunction()
through_driver(tasks_in_c directives/tasks_in_c.c cc -O2)
through_driver(tiles_in_ompss directives/tiles_in_ompss.cpp c++ --ompss -std=c++20 -O2 $<TARGET_FILE:kernels>)
through_driver(jacobi_xmp directives/jacobi_xmp.c cc --xmp -O3 -march=native)
through_driver(jacobi_mpi directives/jacobi_mpi.c cc --compiler=mpicc -O3 -march=native -fopenmp-simd)

benchmark(gauss_jordan flow/gauss_jordan.cpp heddle::heddle)

pkg_check_modules(STARPU_MPI REQUIRED IMPORTED_TARGET starpumpi-1.3)
benchmark(cluster cluster/heddle.cpp heddle::heddle)
benchmark(cluster_peers cluster/peers.cpp heddle::array PkgConfig::SCALAPACK PkgConfig::STARPU_MPI)

find_package(OpenCL REQUIRED)
benchmark(launches devices/launches.cpp heddle::heddle OpenCL::OpenCL)
find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  benchmark(gpu_peers devices/gpu_peers.cpp heddle::heddle CUDA::cusolver CUDA::cublas CUDA::cudart_static)
  # For `./dev gpu-check`.
  through_driver(ompss_launches_cuda ../tests/directives/ompss/launches.cu c++ --ompss -O2)
  through_driver(ompss_cholesky_cuda ../examples/ompss/cholesky.c cc --ompss -O2 -DWITH_CUDA -lcublas -lm)
  through_driver(ompss_nbody_cuda ../examples/ompss/nbody.c cc --ompss -O2 -DWITH_CUDA
    ${CMAKE_CURRENT_SOURCE_DIR}/../examples/ompss/nbody_cuda.cu -lm)
endif()
