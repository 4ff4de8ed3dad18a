# A part whose dependency is missing is left out, and `heddle info` says what to install.

# Records whether the part `name` is built, which `found` decides. `packages` are Debian's.
# A last argument OPTIONAL says that even CI may lack it.
function(heddle_part name found packages)
  if(${found})
    set(packages "")
  elseif(HEDDLE_REQUIRE_ALL AND NOT "OPTIONAL" IN_LIST ARGN)
    message(FATAL_ERROR "Heddle's ${name} needs: ${packages}")
  else()
    message(STATUS "Leaving out ${name}, which needs: ${packages}")
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY heddle_parts
               "    Part{.name = \"${name}\", .missing = \"${packages}\"},\n")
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
