find_package(Threads REQUIRED)

# The files of a unity build are here, and clang-tidy looks for its settings beside them.
configure_file(.clang-tidy .clang-tidy COPYONLY)

# A layer sees the headers of the layers that it names, and no others: each layer's include folder
# holds only a link to that layer.
function(heddle_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)

  list(TRANSFORM layer_SOURCES PREPEND ${name}/)
  add_library(heddle_${name} OBJECT ${layer_SOURCES})
  target_include_directories(heddle_${name} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(heddle_${name} PRIVATE -fno-plt -fno-semantic-interposition)
  target_link_libraries(heddle_${name} PUBLIC ${layer_USES})
  # In a unity build, Clang's analyser enters the included files only under this name.
  set_target_properties(heddle_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${layer_SOURCES} PROPERTIES UNITY_GROUP UnifiedSource)
endfunction()

# libheddle-NAME, as the target heddle_libNAME and its alias heddle::NAME.
function(heddle_companion_library name)
  add_library(heddle_lib${name} SHARED)
  add_library(heddle::${name} ALIAS heddle_lib${name})
  # nodelete: MPI, exit and the workers' thread-local data keep pointers to its functions.
  target_link_options(heddle_lib${name} PRIVATE LINKER:-z,nodelete
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
  set_target_properties(heddle_lib${name} PROPERTIES
    OUTPUT_NAME heddle-${name} EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${heddle_soversion}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

heddle_layer(files SOURCES draft.cpp files.cpp)
heddle_layer(platform
  SOURCES cpus.cpp errors.cpp fence.cpp launch.cpp parker.cpp settings.cpp spinner.cpp
          stack.cpp symbols.cpp topology.cpp trace.cpp trace_file.cpp twin.cpp
  USES Threads::Threads ${CMAKE_DL_LIBS})
heddle_layer(sched
  SOURCES adaptive_task.cpp chunks.cpp frames.cpp group.cpp lifetime.cpp logs.cpp observation.cpp
          offer_list.cpp pool.cpp roster.cpp search.cpp shared_range.cpp sleepers.cpp source.cpp
          team.cpp wait.cpp worker.cpp
  USES heddle_platform)
heddle_layer(deps
  SOURCES builder.cpp declarations.cpp dispatch.cpp event.cpp exclusion.cpp graph.cpp outwork.cpp
          owner.cpp placement.cpp queues.cpp region.cpp region_index.cpp region_table.cpp
          scope.cpp team_tasks.cpp tracker.cpp visit.cpp window.cpp
  USES heddle_sched)
# They belong to that layer, but no hot path gains from compiling them apart.
file(GLOB observers CONFIGURE_DEPENDS deps/observers/*.cpp)
add_library(heddle_observers OBJECT deps/history.cpp ${observers})
target_compile_options(heddle_observers PRIVATE -fno-plt -fno-semantic-interposition)
target_link_libraries(heddle_observers PUBLIC heddle_deps)
set_target_properties(heddle_observers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
heddle_layer(data
  SOURCES byte_set.cpp cache.cpp copy_index.cpp directory.cpp directory_nodes.cpp footprint.cpp
          homes.cpp pieces.cpp router.cpp transfers.cpp
  USES heddle_deps)
heddle_layer(policy
  SOURCES board.cpp cost_file.cpp costs.cpp dada.cpp estimator.cpp heft.cpp nodes.cpp plan.cpp
          policies.cpp ready_queue.cpp scheduler.cpp simulated_cluster.cpp simulator.cpp
          worker_simulator.cpp
  USES heddle_data heddle_files)
heddle_layer(devices
  SOURCES employer.cpp haul.cpp launcher.cpp lifetime.cpp loader.cpp mover.cpp named_tasks.cpp
          runtime.cpp scope.cpp task.cpp
  USES heddle_policy)
heddle_layer(cluster
  SOURCES arena.cpp coordinator.cpp failures.cpp guests.cpp lifetime.cpp meeting.cpp pacer.cpp server.cpp spread.cpp
          store.cpp wire.cpp
  USES heddle_devices)
heddle_layer(capi
  SOURCES data.cpp errors.cpp loops.cpp named.cpp operators.cpp record.cpp scope.cpp
  USES heddle_deps)
# No hot path gains from compiling these apart, and together they take a third of the time.
set_target_properties(heddle_files heddle_data heddle_policy heddle_devices heddle_cluster heddle_capi
                      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
foreach(layer platform sched deps)
  heddle_precompile(heddle_${layer})
endforeach()
set(heddle_layers heddle_files heddle_platform heddle_sched heddle_deps heddle_observers heddle_data
                  heddle_policy heddle_devices heddle_cluster heddle_capi)
set(heddle_layers ${heddle_layers} PARENT_SCOPE)

find_path(HEDDLE_HWLOC_INCLUDE_DIR hwloc.h)
heddle_part(binding HEDDLE_HWLOC_INCLUDE_DIR libhwloc-dev PACKAGE libhwloc15 LOADS libhwloc.so.15)
if(HEDDLE_HWLOC_INCLUDE_DIR)
  target_sources(heddle_platform PRIVATE platform/topology_hwloc.cpp)
  target_include_directories(heddle_platform SYSTEM PRIVATE ${HEDDLE_HWLOC_INCLUDE_DIR})
else()
  target_sources(heddle_platform PRIVATE platform/topology_none.cpp)
endif()

find_path(HEDDLE_LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
heddle_part("source lines" HEDDLE_LIBDW_INCLUDE_DIR libdw-dev PACKAGE libdw1 LOADS libdw.so.1)
if(HEDDLE_LIBDW_INCLUDE_DIR)
  target_sources(heddle_platform PRIVATE platform/symbols_libdw.cpp)
  target_include_directories(heddle_platform SYSTEM PRIVATE ${HEDDLE_LIBDW_INCLUDE_DIR})
else()
  target_sources(heddle_platform PRIVATE platform/symbols_none.cpp)
endif()
if(HEDDLE_SANITIZE MATCHES thread)
  target_compile_definitions(heddle_platform PRIVATE HEDDLE_HAS_THREAD_SANITIZER)
endif()

add_library(heddle SHARED)
add_library(heddle::heddle ALIAS heddle)
target_link_libraries(heddle PRIVATE ${heddle_layers})
target_compile_features(heddle PUBLIC cxx_std_20)
target_include_directories(heddle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# nodelete: the workers outlive a dlclose, so their code must too.
target_link_options(heddle PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(heddle PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${heddle_soversion}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

if(HEDDLE_INJECT_DELAYS)
  target_sources(heddle_platform PRIVATE platform/delays.cpp)
  target_compile_definitions(heddle_platform PUBLIC HEDDLE_INJECT_DELAYS)
  target_compile_definitions(heddle PUBLIC HEDDLE_INJECT_DELAYS)
endif()

# The grids and the PSy generator share it, and it is built only for them.
heddle_layer(schedule SOURCES dependences.cpp schedule.cpp view.cpp)
set_target_properties(heddle_schedule PROPERTIES UNITY_BUILD ON EXCLUDE_FROM_ALL ON)

if(HEDDLE_PLUGINS)
  include(devices/plugins.cmake)
endif()
if(HEDDLE_OPENMP)
  include(openmp/library.cmake)
endif()
if(has_fortran)
  include(fortran/library.cmake)
endif()

if(HEDDLE_MPI)
  heddle_part("clusters and arrays" MPI_CXX_FOUND libopenmpi-dev
              PACKAGE heddle-mpi FILE ${CMAKE_INSTALL_LIBDIR}/libheddle-array.so)
endif()
if(HEDDLE_MPI AND MPI_CXX_FOUND)  # The parent of a subproject may have found it for itself.
  include(cluster/plugin.cmake)
  include(array/library.cmake)
  include(xmp/library.cmake)
  if(has_plumbing)
    include(workflow/program.cmake)
  endif()
endif()
if(HEDDLE_MPI)
  include(grid/library.cmake)
  include(psykal/libraries.cmake)
endif()
