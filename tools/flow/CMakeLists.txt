find_package(pugixml QUIET)
if(pugixml_FOUND AND TARGET heddle_flow_rank AND TARGET heddle_compile)
  set(has_workflows TRUE)
endif()
heddle_part("heddle flow" has_workflows
            "libpugixml-dev libxxhash-dev libopenmpi-dev libclang-19-dev tao-pegtl-dev"
            PACKAGE heddle-flow FILE ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools/flow)
if(NOT has_workflows)
  return()
endif()

file(GLOB language CONFIGURE_DEPENDS language/*.cpp)
file(GLOB check CONFIGURE_DEPENDS check/*.cpp)
file(GLOB run CONFIGURE_DEPENDS run/*.cpp)
foreach(group language check run)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
# It reads the headers of .npy files as the arrays do, and traces as the report does, but has no use
# for the rest of either.
add_library(heddle_flow_parts STATIC ${language} ${check} ${run}
            ${PROJECT_SOURCE_DIR}/src/array/npy_header.cpp ../report/trace_reader.cpp)
list(JOIN kernel_options "\",\"" kernel_flags)
target_compile_definitions(heddle_flow_parts PRIVATE HEDDLE_KERNEL_FLAGS="${kernel_flags}")
target_include_directories(heddle_flow_parts PUBLIC . ..)
target_include_directories(heddle_flow_parts PRIVATE $<TARGET_PROPERTY:heddle_deps,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(heddle_flow_parts SYSTEM PRIVATE ${PEGTL_INCLUDE_DIR})
target_compile_options(heddle_flow_parts PRIVATE -O1)  # It builds in half the time, and is as fast.
target_link_libraries(heddle_flow_parts PUBLIC heddle_workflow heddle_files heddle_platform heddle_processes pugixml::pugixml)
set_target_properties(heddle_flow_parts PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

add_executable(heddle_flow main.cpp)
target_compile_options(heddle_flow PRIVATE ${plumbing_options})
target_link_libraries(heddle_flow PRIVATE heddle_flow_parts CLI11::CLI11)
target_link_options(heddle_flow PRIVATE LINKER:--as-needed)
add_dependencies(heddle_flow heddle_flow_rank heddle_compile)
set_target_properties(heddle_flow PROPERTIES OUTPUT_NAME flow INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools)
install(TARGETS heddle_flow DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/heddle/tools COMPONENT heddle-flow)
