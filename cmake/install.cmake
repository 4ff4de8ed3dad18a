# A relocatable install: every path in it is relative to the file that holds it.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)
install(TARGETS heddle EXPORT heddle)
install(DIRECTORY include/heddle TYPE INCLUDE)
install(EXPORT heddle NAMESPACE heddle:: FILE heddle-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(heddle-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/heddle-config.cmake ${PROJECT_BINARY_DIR}/heddle-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH includes_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/heddle.pc.in heddle.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/heddle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)

if(MPI_CXX_FOUND)
  install(TARGETS heddle_libarray EXPORT heddle_array)
  install(EXPORT heddle_array NAMESPACE heddle:: FILE heddle-array-targets.cmake
          DESTINATION ${package_dir})
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND "-isystem " OUTPUT_VARIABLE mpi_includes)
  list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
  string(JOIN " " mpi_compile_flags ${mpi_includes} ${mpi_definitions})
  string(JOIN " " mpi_link_flags ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
  configure_file(cmake/heddle-array.pc.in heddle-array.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/heddle-array.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(TARGET heddle_libgrid)
  install(TARGETS heddle_libgrid EXPORT heddle_grid)
  install(EXPORT heddle_grid NAMESPACE heddle:: FILE heddle-grid-targets.cmake
          DESTINATION ${package_dir})
  list(JOIN kernel_options " " kernel_flags)
  configure_file(cmake/heddle-grid.pc.in heddle-grid.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/heddle-grid.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(has_fortran)
  install(TARGETS heddle_libfortran EXPORT heddle_fortran)
  install(EXPORT heddle_fortran NAMESPACE heddle:: FILE heddle-fortran-targets.cmake
          DESTINATION ${package_dir})
  configure_file(cmake/heddle-fortran.pc.in heddle-fortran.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/heddle-fortran.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(TARGET heddle_psy)
  install(TARGETS heddle_psy heddle_libpsy EXPORT heddle_psy
          RUNTIME DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools)
  install(EXPORT heddle_psy NAMESPACE heddle:: FILE heddle-psy-targets.cmake DESTINATION ${package_dir})
  install(FILES cmake/heddle-psy.cmake DESTINATION ${package_dir})
  configure_file(cmake/heddle-psy.pc.in heddle-psy.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/heddle-psy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
