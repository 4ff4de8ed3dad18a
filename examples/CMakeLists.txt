# Each demo is a program of its own, which `heddle demo` finds in libexec/heddle.
set(demo_dir ${CMAKE_INSTALL_LIBEXECDIR}/heddle)
file(RELATIVE_PATH lib_from_demos ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle ${CMAKE_INSTALL_FULL_LIBDIR})

function(heddle_demo name found packages)
  cmake_parse_arguments(PARSE_ARGV 3 demo "" "" "SOURCES;USES")
  if(NOT has_plumbing)
    set(${found} FALSE)
    string(STRIP "${plumbing_packages} ${packages}" packages)
  endif()
  heddle_part("demo ${name}" ${found} "${packages}")
  if(${found})
    add_executable(demo_${name} ${demo_SOURCES})
    target_link_libraries(demo_${name} PRIVATE demo_support ${demo_USES})
    set_target_properties(demo_${name} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${demo_dir}
      INSTALL_RPATH $ORIGIN/${lib_from_demos})
    install(TARGETS demo_${name} DESTINATION ${demo_dir})
  endif()
endfunction()

if(has_plumbing)
  add_library(demo_support STATIC support/demo.cpp)
  target_include_directories(demo_support PUBLIC .)
  target_compile_options(demo_support PRIVATE ${plumbing_options})
  target_link_libraries(demo_support PUBLIC heddle fmt::fmt-header-only
                                     PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
endif()

# Debian's serial OpenBLAS gives wrong results when two threads call it, so prefer the pthread one.
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-pthread)
find_path(OPENBLAS_INCLUDE_DIR f77blas.h PATH_SUFFIXES openblas-pthread openblas)
if(OPENBLAS_LIBRARY AND OPENBLAS_INCLUDE_DIR)
  set(has_blas TRUE)
  add_library(openblas INTERFACE IMPORTED)
  target_link_libraries(openblas INTERFACE ${OPENBLAS_LIBRARY})
  target_include_directories(openblas INTERFACE ${OPENBLAS_INCLUDE_DIR})
endif()

find_library(CHOLMOD_LIBRARY cholmod)
find_path(CHOLMOD_INCLUDE_DIR cholmod.h PATH_SUFFIXES suitesparse)
if(has_blas AND CHOLMOD_LIBRARY AND CHOLMOD_INCLUDE_DIR)
  set(has_sparse TRUE)
  add_library(cholmod INTERFACE IMPORTED)
  target_link_libraries(cholmod INTERFACE ${CHOLMOD_LIBRARY})
  target_include_directories(cholmod INTERFACE ${CHOLMOD_INCLUDE_DIR})
endif()

heddle_demo(cholesky has_blas libopenblas-pthread-dev SOURCES cholesky.cpp USES openblas)
heddle_demo(skyline has_sparse "libopenblas-pthread-dev libsuitesparse-dev" USES openblas cholmod
  SOURCES skyline/disc_laplacian.cpp skyline/matrix_market.cpp skyline/skyline.cpp)
heddle_demo(nbody has_plumbing "" SOURCES nbody.cpp)
heddle_demo(fib has_plumbing "" SOURCES fib.cpp)
heddle_demo(queens has_plumbing "" SOURCES queens.cpp)
