# Each module is written twice, and the prefix of the install chooses. The `movable` one finds its
# folders from its own, and gives programs an rpath. Under /usr, neither is wanted.
install(CODE [[
  set(heddle_pc_kind movable)
  if(CMAKE_INSTALL_PREFIX STREQUAL "/usr")
    set(heddle_pc_kind system)
  endif()]] ALL_COMPONENTS)

# MOVABLE_LIBS are left out under /usr.
function(heddle_pkg_config name package description)
  cmake_parse_arguments(PARSE_ARGV 3 module "" "REQUIRES;VARIABLES" "CFLAGS;LIBS;MOVABLE_LIBS")
  set(folder ${PROJECT_BINARY_DIR}/pkgconfig)
  file(RELATIVE_PATH libraries_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includes_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  string(JOIN " " cflags ${module_CFLAGS})

  set(prefix /usr)
  string(JOIN " " libs ${module_LIBS})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.pc.in ${folder}/system/${name}.pc @ONLY)

  string(REGEX REPLACE "[^/]+" ".." prefix_from_libraries ${libraries_from_prefix})
  set(prefix "\${pcfiledir}/../${prefix_from_libraries}")
  string(JOIN " " libs ${module_MOVABLE_LIBS} ${module_LIBS})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.pc.in ${folder}/movable/${name}.pc @ONLY)

  install(FILES "${folder}/\${heddle_pc_kind}/${name}.pc"
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${package})
endfunction()
