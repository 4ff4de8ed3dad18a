# What cpack makes: one tarball of everything, and a .deb of each install component.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Heddle project")
set(CPACK_PACKAGE_FILE_NAME heddle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/generators.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# dpkg-shlibdeps finds the system's libraries. The packages have no shlibs file of their own, which
# would offer Heddle's libgomp.so.1 to other packages as if it were GCC's.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/heddle)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/heddle)
# What the manual links to, apart from the sources.
install(FILES tests/surface/commands.txt tests/surface/json_fields.txt tests/surface/symbols.txt
        DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/heddle/tests/surface)
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_DATADIR}/doc/heddle ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(CREATE_LINK ${headers} ${PROJECT_BINARY_DIR}/links/include SYMBOLIC)
file(CREATE_LINK ../../heddle/examples ${PROJECT_BINARY_DIR}/links/examples SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/heddle)

# The code of these is compiled in, and their licences ask that a notice go with it.
foreach(package libcli11-dev libflang-19-dev libfmt-dev nlohmann-json3-dev node-d3 tao-pegtl-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} RENAME ${package}.txt DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/heddle/notices OPTIONAL)
endforeach()

# WITH names Heddle's other packages. They share private symbols, so their versions must be equal.
function(heddle_package name summary)
  cmake_parse_arguments(PARSE_ARGV 2 package "" "" "WITH;DEPENDS;RECOMMENDS;SUGGESTS")
  get_cmake_property(built COMPONENTS)
  foreach(sibling IN LISTS package_WITH)
    if(sibling IN_LIST built)
      list(APPEND package_DEPENDS "${sibling} (= ${PROJECT_VERSION})")
    endif()
  endforeach()
  string(TOUPPER CPACK_DEBIAN_${name} key)
  set(${key}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(${key}_DESCRIPTION "${summary}" PARENT_SCOPE)
  foreach(field DEPENDS RECOMMENDS SUGGESTS)
    string(JOIN ", " value ${package_${field}})
    set(${key}_PACKAGE_${field} "${value}" PARENT_SCOPE)
  endforeach()
endfunction()

if(MPI_CXX_LIBRARIES MATCHES mpich)
  set(mpi_packages libmpich-dev mpich)
else()
  set(mpi_packages libopenmpi-dev openmpi-bin)
endif()
# The toolkit is not Debian's, and may be there without any package. These are NVIDIA's names.
set(cuda_release ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
if(CMAKE_CUDA_COMPILER)
  set(cuda_for_demos heddle-cuda libcublas-${cuda_release} libcusolver-${cuda_release})
endif()

heddle_package(heddle "Dataflow runtime: library, headers, OpenMP runtime and command"
  RECOMMENDS libdw1 libhwloc15 SUGGESTS g++ pkgconf opencl-icd heddle-demos)
heddle_package(heddle-mpi "Heddle's clusters, distributed arrays and grid models"
  WITH heddle DEPENDS ${mpi_packages})
heddle_package(heddle-cuda "Heddle's plugin for CUDA devices" WITH heddle RECOMMENDS cuda-cudart-${cuda_release})
heddle_package(heddle-fortran "Heddle's Fortran module" WITH heddle DEPENDS gfortran)
heddle_package(heddle-cc "Heddle's compiler of OmpSs and XcalableMP directives"
  WITH heddle DEPENDS g++ libclang-common-19-dev SUGGESTS heddle-mpi)
heddle_package(heddle-flow "Heddle's workflows of parallel components"
  WITH heddle heddle-cc heddle-mpi RECOMMENDS graphviz SUGGESTS libfftw3-dev)
heddle_package(heddle-psy "Heddle's generator of PSy layers, and its Fortran field libraries"
  WITH heddle heddle-fortran heddle-mpi)
# Of Debian's builds of OpenBLAS, the serial one gives wrong results when two threads call it.
heddle_package(heddle-demos "Heddle's demos that need BLAS or MPI"
  WITH heddle heddle-mpi DEPENDS libopenblas0-pthread RECOMMENDS ${cuda_for_demos})

include(CPack)
