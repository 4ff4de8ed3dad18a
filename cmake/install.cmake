# A relocatable install: every path in it is relative to the file that holds it. A component is named
# after its Debian package, and whatever names none is in the core.
include(CMakePackageConfigHelpers)
include(cmake/pkg_config.cmake)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)

# The targets behind find_package's component `name`.
function(heddle_export name package)
  install(TARGETS ${ARGN} EXPORT heddle_${name}
          LIBRARY COMPONENT ${package}
          RUNTIME COMPONENT ${package} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools)
  install(EXPORT heddle_${name} NAMESPACE heddle:: FILE heddle-${name}-targets.cmake
          DESTINATION ${package_dir} COMPONENT ${package})
endfunction()

heddle_export(core heddle heddle)
install(DIRECTORY include/heddle TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/heddle)
heddle_pkg_config(heddle heddle "${PROJECT_DESCRIPTION}"
  CFLAGS [[-I${includedir}]] LIBS [[-L${libdir}]] -lheddle MOVABLE_LIBS [[-Wl,-rpath,${libdir}]])

# Programs keep working in later releases, whatever their major version.
write_basic_package_version_file(heddle-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/heddle-config.cmake.in package/heddle-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/heddle-config.cmake ${PROJECT_BINARY_DIR}/heddle-config-version.cmake
        DESTINATION ${package_dir})

if(TARGET heddle_libarray)
  heddle_export(array heddle-mpi heddle_libarray)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND "-isystem " OUTPUT_VARIABLE mpi_includes)
  list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
  heddle_pkg_config(heddle-array heddle-mpi "Heddle's distributed arrays" REQUIRES heddle
    CFLAGS ${mpi_includes} ${mpi_definitions} LIBS -lheddle-array ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
endif()

if(TARGET heddle_libgrid)
  heddle_export(grid heddle-mpi heddle_libgrid)
  heddle_pkg_config(heddle-grid heddle-mpi "Heddle's grid models" REQUIRES heddle-array
    CFLAGS ${kernel_options} LIBS -lheddle-grid)
endif()

if(TARGET heddle_libfortran)
  heddle_export(fortran heddle-fortran heddle_libfortran)
  heddle_pkg_config(heddle-fortran heddle-fortran "Heddle's Fortran module" REQUIRES heddle
    CFLAGS [[-I${libdir}/heddle/fortran]] -frecursive LIBS -lheddle-fortran)
endif()

if(TARGET heddle_psy)
  heddle_export(psy heddle-psy heddle_psy heddle_libpsy)
  install(FILES cmake/heddle-psy.cmake DESTINATION ${package_dir} COMPONENT heddle-psy)
  heddle_pkg_config(heddle-psy heddle-psy "Heddle's generator of PSy layers, as a library"
    REQUIRES heddle LIBS -lheddle-psy)
endif()

foreach(fields gocean gungho)
  if(TARGET heddle_lib${fields})
    heddle_pkg_config(heddle-${fields} heddle-psy "Heddle's Fortran fields, for the layers that `heddle psy` writes"
      VARIABLES [[
# OpenMP threads run on Heddle. For OpenACC, which needs GCC's own runtime, empty this variable.
openmp=-Wl,-rpath,${libdir}/heddle/openmp
]]    REQUIRES heddle CFLAGS "-I\${libdir}/heddle/${fields}" ${model_options} LIBS [[${openmp}]] -lheddle-${fields})
  endif()
endforeach()
