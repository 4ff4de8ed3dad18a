# A library of its own, so that only programs with distributed arrays need MPI.
heddle_layer(array
  SOURCES array.cpp collectives.cpp context.cpp exchange.cpp files.cpp grid.cpp layout.cpp listed.cpp
          mpi.cpp npy.cpp npy_header.cpp owned_loops.cpp plans.cpp selection.cpp transfer.cpp
  USES heddle_platform MPI::MPI_CXX)
set_target_properties(heddle_array PROPERTIES UNITY_BUILD ON)

add_library(heddle_libarray SHARED)
add_library(heddle::array ALIAS heddle_libarray)
target_link_libraries(heddle_libarray PUBLIC heddle MPI::MPI_CXX PRIVATE heddle_array heddle_platform)
# nodelete: MPI keeps pointers to its functions, and so does exit.
target_link_options(heddle_libarray PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(heddle_libarray PROPERTIES
  OUTPUT_NAME heddle-array EXPORT_NAME array
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
