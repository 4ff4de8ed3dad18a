find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS /usr/lib/llvm-19/include)
find_library(LIBCLANG_LIBRARY NAMES clang-19 clang HINTS /usr/lib/llvm-19/lib)
find_path(PEGTL_INCLUDE_DIR tao/pegtl.hpp)
cmake_path(SET clang_resources NORMALIZE ${LIBCLANG_INCLUDE_DIR}/../lib/clang/19)
if(LIBCLANG_LIBRARY AND PEGTL_INCLUDE_DIR AND EXISTS ${clang_resources}/include/stddef.h)
  set(has_parsers TRUE)
endif()
heddle_part("heddle cc" has_parsers "libclang-19-dev tao-pegtl-dev"
            PACKAGE heddle-cc FILE ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools/compile)
if(NOT has_parsers)
  return()
endif()

set(driver_dir ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools)
file(RELATIVE_PATH includes_from_here ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle/tools ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH commands_from_here ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle/tools ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH libraries_from_here ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle/tools ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(installation.hpp.in installation.hpp @ONLY)
# So that the driver also works where it is built.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/heddle ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR}/heddle SYMBOLIC)

add_library(heddle_phrases STATIC phrases.cpp)
target_include_directories(heddle_phrases PUBLIC .)
target_include_directories(heddle_phrases SYSTEM PRIVATE ${PEGTL_INCLUDE_DIR})
target_compile_options(heddle_phrases PRIVATE ${plumbing_options})

# `heddle flow` runs compilers too.
add_library(heddle_processes STATIC processes.cpp)
target_include_directories(heddle_processes PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(heddle_processes PUBLIC heddle_files)

file(GLOB common CONFIGURE_DEPENDS *.cpp)
list(FILTER common EXCLUDE REGEX "/(phrases|processes).cpp")
file(GLOB ompss CONFIGURE_DEPENDS ompss/*.cpp)
file(GLOB xmp CONFIGURE_DEPENDS xmp/*.cpp)
foreach(group common ompss xmp)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
add_executable(heddle_compile ${common} ${ompss} ${xmp})
target_include_directories(heddle_compile PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(heddle_compile SYSTEM PRIVATE ${LIBCLANG_INCLUDE_DIR})
target_compile_options(heddle_compile PRIVATE ${plumbing_options})
target_link_libraries(heddle_compile PRIVATE heddle_phrases heddle_processes fmt::fmt-header-only ${LIBCLANG_LIBRARY})
add_dependencies(heddle_compile heddle_libgomp)
set_target_properties(heddle_compile PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP OUTPUT_NAME compile INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${driver_dir})
install(TARGETS heddle_compile DESTINATION ${driver_dir} COMPONENT heddle-cc)
