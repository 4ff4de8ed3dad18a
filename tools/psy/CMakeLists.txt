set(llvm_prefix /usr/lib/llvm-19)
find_path(FLANG_INCLUDE_DIR flang/Parser/parsing.h HINTS ${llvm_prefix}/include)
set(has_flang ${FLANG_INCLUDE_DIR})
# These few are static, so the generator needs no LLVM to run, and starts at once.
foreach(name FortranParser FortranCommon FortranDecimal LLVMFrontendOpenMP LLVMFrontendOpenACC LLVMSupport LLVMDemangle)
  find_library(${name}_LIBRARY lib${name}.a HINTS ${llvm_prefix}/lib)
  list(APPEND flang_libraries ${${name}_LIBRARY})
  if(NOT ${name}_LIBRARY)
    set(has_flang FALSE)
  endif()
endforeach()
heddle_part("heddle psy" has_flang "libflang-19-dev llvm-19-dev"
            PACKAGE heddle-psy FILE ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools/psy)
if(NOT has_flang)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp algorithm/*.cpp fortran/*.cpp kernels/*.cpp layer/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|flang).cpp")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  string(REGEX MATCH "(fortran|kernels)$" group ${folder})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP psy_${group})
endforeach()

heddle_companion_library(psy)
target_sources(heddle_libpsy PRIVATE ${sources} fortran/flang.cpp)
target_include_directories(heddle_libpsy PRIVATE .)
target_include_directories(heddle_libpsy SYSTEM PRIVATE ${FLANG_INCLUDE_DIR})
target_compile_options(heddle_libpsy PRIVATE ${plumbing_options})
target_link_libraries(heddle_libpsy PUBLIC heddle
                      PRIVATE heddle_files heddle_schedule fmt::fmt-header-only ${flang_libraries})
set_target_properties(heddle_libpsy PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(fortran/flang.cpp PROPERTIES
  COMPILE_DEFINITIONS FLANG_${CMAKE_CXX_BYTE_ORDER}=1 COMPILE_OPTIONS -g0)

file(RELATIVE_PATH libraries_from_here ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle/tools ${CMAKE_INSTALL_FULL_LIBDIR})
add_executable(heddle_psy main.cpp)
target_compile_options(heddle_psy PRIVATE ${plumbing_options})
target_link_libraries(heddle_psy PRIVATE heddle_libpsy heddle_files CLI11::CLI11)
set_target_properties(heddle_psy PROPERTIES
  OUTPUT_NAME psy EXPORT_NAME psy_command INSTALL_RPATH $ORIGIN/${libraries_from_here}
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools)
add_executable(heddle::psy_command ALIAS heddle_psy)
include(${PROJECT_SOURCE_DIR}/cmake/heddle-psy.cmake)
