find_library(METIS_LIBRARY metis)
find_path(METIS_INCLUDE_DIR metis.h)
find_library(NETCDF_LIBRARY netcdf)
find_path(NETCDF_INCLUDE_DIR netcdf_mem.h)
if(MPI_CXX_FOUND AND METIS_LIBRARY AND METIS_INCLUDE_DIR AND NETCDF_LIBRARY AND NETCDF_INCLUDE_DIR)
  set(has_grid_needs TRUE)
endif()
heddle_part("grid models" has_grid_needs "libopenmpi-dev libmetis-dev libnetcdf-dev"
            PACKAGE heddle-mpi FILE ${CMAKE_INSTALL_LIBDIR}/libheddle-grid.so)
if(NOT has_grid_needs)
  return()
endif()

heddle_layer(grid
  SOURCES accumulator.cpp calls.cpp device_work.cpp domain.cpp user_schedule.cpp
          files/checkpoint.cpp files/conventions.cpp files/dataset.cpp files/input.cpp
          files/output.cpp
          foreign/blocks.cpp foreign/columns.cpp foreign/job.cpp
          mesh/mesh.cpp mesh/mesh_field.cpp mesh/mesh_loops.cpp mesh/on_device.cpp mesh/part.cpp
          mesh/space.cpp mesh/topology.cpp
          staggered/batch.cpp staggered/chooser.cpp staggered/chores.cpp staggered/geometry.cpp
          staggered/grid_field.cpp staggered/on_device.cpp staggered/pass.cpp staggered/plans.cpp
          staggered/scratch_rows.cpp staggered/staggered.cpp staggered/storage.cpp
          staggered/sweep.cpp
  USES heddle_schedule heddle_array heddle_capi)
target_include_directories(heddle_grid SYSTEM PRIVATE ${METIS_INCLUDE_DIR} ${NETCDF_INCLUDE_DIR})
target_compile_options(heddle_grid PRIVATE ${kernel_options})
set_target_properties(heddle_grid PROPERTIES UNITY_BUILD ON)

heddle_companion_library(grid)
target_link_libraries(heddle_libgrid PUBLIC heddle_libarray
  PRIVATE heddle_grid heddle_schedule heddle_files heddle_platform ${METIS_LIBRARY} ${NETCDF_LIBRARY})
list(JOIN kernel_options , host_options)
target_compile_options(heddle_libgrid INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${kernel_options}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Xcompiler=${host_options}>")
