# Loaded only by use_cluster() under a launcher, so that no other program needs MPI.
set(cluster_plugin_dir ${CMAKE_INSTALL_LIBDIR}/heddle/cluster)
add_library(heddle_mpi MODULE cluster/mpi/plugin.cpp)
target_include_directories(heddle_mpi PRIVATE
                           $<TARGET_PROPERTY:heddle_cluster,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(heddle_mpi PRIVATE MPI::MPI_CXX)
set_target_properties(heddle_mpi PROPERTIES
  PREFIX "" OUTPUT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${cluster_plugin_dir}
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS heddle_mpi LIBRARY DESTINATION ${cluster_plugin_dir} COMPONENT heddle-mpi)
