# A part whose dependency is missing is left out, and `heddle info` says what to install.

# Records whether the part `name` is built, which `found` decides. `packages` are Debian's.
#   OPTIONAL                   Even CI may lack it.
#   PACKAGE NAME FILE PATH     It is not in the core. That package has it, if the prefix has that file.
#   PACKAGE NAME LOADS SONAME  It loads that library, from that package.
function(heddle_part name found packages)
  cmake_parse_arguments(PARSE_ARGV 3 part OPTIONAL "PACKAGE;FILE;LOADS" "")
  if(${found})
    set(packages "")
  elseif(HEDDLE_REQUIRE_ALL AND NOT part_OPTIONAL)
    message(FATAL_ERROR "Heddle's ${name} needs: ${packages}")
  else()
    message(STATUS "Leaving out ${name}, which needs: ${packages}")
  endif()
  set(tests ${PROJECT_SOURCE_DIR}/tests)
  cmake_path(IS_PREFIX tests ${CMAKE_CURRENT_SOURCE_DIR} is_test)
  if(is_test)  # Nothing of it is installed.
    return()
  endif()
  if(part_FILE)
    cmake_path(ABSOLUTE_PATH part_FILE BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH part_FILE ${CMAKE_INSTALL_FULL_BINDIR} ${part_FILE})
  endif()
  string(CONFIGURE [[
    Part{.name = "@name@", .missing = "@packages@",
         .package = "@part_PACKAGE@", .file = "@part_FILE@", .loads = "@part_LOADS@"},
]] entry @ONLY)
  set_property(GLOBAL APPEND_STRING PROPERTY heddle_parts "${entry}")
endfunction()

# What the `heddle` command and the demos need, and the library does not. Sets has_plumbing.
macro(heddle_find_plumbing)
  set(plumbing_packages "libcli11-dev libfmt-dev nlohmann-json3-dev")
  set(plumbing_options -O0)  # Optimising the argument parser would take a fifth of the build.
  find_package(CLI11 QUIET)
  find_package(fmt QUIET)
  find_package(nlohmann_json QUIET)
  if(CLI11_FOUND AND fmt_FOUND AND nlohmann_json_FOUND)
    set(has_plumbing TRUE)
  endif()
  heddle_part(command has_plumbing "${plumbing_packages}")
endmacro()
