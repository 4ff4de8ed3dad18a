if(NOT has_plumbing)
  return()
endif()

# Written last, when every part has been looked for.
get_property(parts GLOBAL PROPERTY heddle_parts)
file(RELATIVE_PATH demos_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle)
file(RELATIVE_PATH openmp_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/heddle/openmp)
file(RELATIVE_PATH plugins_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/heddle/devices)
file(RELATIVE_PATH machines_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/heddle)
configure_file(heddle/build.hpp.in heddle/build.hpp @ONLY)

add_executable(heddle_command heddle/demo.cpp heddle/executable.cpp heddle/info.cpp
                              heddle/machine_file.cpp heddle/main.cpp heddle/run.cpp
                              heddle/simulate.cpp heddle/workloads.cpp)
target_include_directories(heddle_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/heddle)
target_compile_options(heddle_command PRIVATE ${plumbing_options})
target_link_libraries(heddle_command PRIVATE ${heddle_layers} CLI11::CLI11 fmt::fmt-header-only
                                             nlohmann_json::nlohmann_json)
set_target_properties(heddle_command PROPERTIES
  UNITY_BUILD ON OUTPUT_NAME heddle RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
install(TARGETS heddle_command)

configure_file(eight_gpus.json ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/heddle/eight_gpus.json COPYONLY)
install(FILES eight_gpus.json DESTINATION ${CMAKE_INSTALL_DATADIR}/heddle)
