# A library of its own, so that only programs with distributed arrays need MPI.
heddle_layer(array
  SOURCES array.cpp collectives.cpp context.cpp exchange.cpp files.cpp grid.cpp layout.cpp listed.cpp
          memory.cpp mpi.cpp npy.cpp npy_header.cpp owned_loops.cpp plans.cpp sections.cpp
          selection.cpp shipment.cpp transfer.cpp
  USES heddle_files heddle_platform MPI::MPI_CXX)
set_target_properties(heddle_array PROPERTIES UNITY_BUILD ON)

heddle_companion_library(array)
target_link_libraries(heddle_libarray PUBLIC heddle MPI::MPI_CXX PRIVATE heddle_array heddle_files heddle_platform)
