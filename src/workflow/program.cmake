find_path(XXHASH_INCLUDE_DIR xxhash.h)
find_library(XXHASH_LIBRARY xxhash)
if(NOT XXHASH_INCLUDE_DIR OR NOT XXHASH_LIBRARY)
  return()
endif()

# What the launcher and the ranks share.
heddle_layer(workflow
  SOURCES digest.cpp folder.cpp journal.cpp notes.cpp plan.cpp
  USES heddle_array heddle_files fmt::fmt nlohmann_json::nlohmann_json ${XXHASH_LIBRARY})
target_include_directories(heddle_workflow SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

file(GLOB coordinator CONFIGURE_DEPENDS workflow/coordinator/*.cpp)
add_library(heddle_coordinator OBJECT ${coordinator})
target_link_libraries(heddle_coordinator PUBLIC heddle_workflow heddle_deps)

# It takes the engine and the arrays from their libraries, which it shares with the components.
file(GLOB rank CONFIGURE_DEPENDS workflow/rank/*.cpp)
add_executable(heddle_flow_rank ${rank})
target_include_directories(heddle_flow_rank PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/layers/xmp
                                                    ${CMAKE_CURRENT_BINARY_DIR}/layers/devices)
target_link_libraries(heddle_flow_rank PRIVATE heddle_coordinator heddle_workflow heddle_files heddle_platform heddle_libxmp)
add_dependencies(heddle_flow_rank heddle_libgomp)
file(RELATIVE_PATH libraries_from_tools ${CMAKE_INSTALL_FULL_LIBEXECDIR}/heddle/tools ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(heddle_flow_rank PROPERTIES
  OUTPUT_NAME flow-rank ENABLE_EXPORTS ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools
  INSTALL_RPATH $ORIGIN/${libraries_from_tools} INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(heddle_workflow heddle_coordinator heddle_flow_rank
                      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS heddle_flow_rank DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools COMPONENT heddle-flow)
