if(NOT has_plumbing)
  return()
endif()

find_file(D3_SCRIPT d3.min.js PATHS /usr/share/nodejs/d3/dist NO_DEFAULT_PATH DOC "D3, version 5")
heddle_part("report page" D3_SCRIPT node-d3)

# Written last, when every part has been looked for.
get_property(parts GLOBAL PROPERTY heddle_parts)
file(RELATIVE_PATH openmp_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/heddle/openmp)
file(RELATIVE_PATH plugins_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/heddle/devices)
file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/heddle)
configure_file(heddle/build.hpp.in heddle/build.hpp @ONLY)

add_executable(heddle_command heddle/demo.cpp heddle/executable.cpp heddle/info.cpp
                              heddle/machine_file.cpp heddle/main.cpp heddle/parts.cpp heddle/predict.cpp
                              heddle/report.cpp heddle/run.cpp heddle/simulate.cpp heddle/simulate_nodes.cpp
                              heddle/supervisor.cpp heddle/workloads.cpp)
target_include_directories(heddle_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/heddle)
target_compile_options(heddle_command PRIVATE ${plumbing_options})
target_link_libraries(heddle_command PRIVATE heddle_report CLI11::CLI11)
set_target_properties(heddle_command PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 OUTPUT_NAME heddle RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
install(TARGETS heddle_command)
configure_file(heddle/heddle.1.in heddle.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES heddle/completion.sh RENAME heddle DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

function(heddle_data_files folder)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/${folder}/${name} COPYONLY)
  endforeach()
  install(FILES ${ARGN} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

heddle_data_files(heddle cluster.json eight_gpus.json)
if(D3_SCRIPT)
  file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
  heddle_data_files(heddle/report ${page_files} ${D3_SCRIPT})
endif()
