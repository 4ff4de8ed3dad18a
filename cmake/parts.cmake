# A part whose dependency is missing is left out, and `heddle info` says what to install.

# Records whether the part `name` is built, which `found` decides. `packages` are Debian's.
function(heddle_part name found packages)
  if(${found})
    set(packages "")
  elseif(HEDDLE_REQUIRE_ALL)
    message(FATAL_ERROR "Heddle's ${name} needs: ${packages}")
  else()
    message(STATUS "Leaving out ${name}, which needs: ${packages}")
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY heddle_parts
               "    Part{.name = \"${name}\", .missing = \"${packages}\"},\n")
endfunction()
