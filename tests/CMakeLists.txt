find_package(Threads REQUIRED)
set(has_seccomp TRUE)
if(CMAKE_CROSSCOMPILING)
  add_subdirectory(support)
  include(support/not_emulated.cmake)
else()
  find_package(GTest QUIET)
  find_package(rapidcheck QUIET)
endif()
if(TARGET GTest::gmock_main AND (rapidcheck_FOUND OR CMAKE_CROSSCOMPILING))
  set(has_frameworks TRUE)
endif()
heddle_part(tests has_frameworks "libgmock-dev librapidcheck-dev")
if(NOT has_frameworks)
  return()
endif()
include(GoogleTest)

add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-g1>)  # Full debug information takes a third longer.
set(timeout 300)
string(COMPARE NOTEQUAL "${HEDDLE_SANITIZE}" "" is_sanitized)

# Two devices, and nothing kept outside the build.
set(on_pocl "POCL_DEVICES=pthread pthread" POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl HEDDLE_COSTS=none)

# Open MPI stays on this machine, and may have more ranks than cores.
set(on_loopback OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_tcp_if_include=lo
                OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1
                OMPI_MCA_hwloc_base_binding_policy=none OMPI_ALLOW_RUN_AS_ROOT=1
                OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
# It frees little at exit. Workflows' tests bound a rank's memory, preload a library, and crash.
if(HEDDLE_SANITIZE_TOOLS)
  set(for_workflows :quarantine_size_mb=64:verify_asan_link_order=0:handle_segv=0)
endif()
list(APPEND on_loopback ASAN_OPTIONS=detect_leaks=0${for_workflows})
# So does MPICH, which Debian builds on UCX. Over TCP its version 4.0 hangs in MPI_Finalize, so there
# it takes its network's path through shared memory.
list(APPEND on_loopback HYDRA_IFACE=lo UCX_TLS=self,sm UCX_NET_DEVICES=lo UCX_HANDLE_ERRORS=none)
set(over_tcp OMPI_MCA_btl=self,tcp MPIR_CVAR_NOLOCAL=1)

function(heddle_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;PROPERTIES")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  if(HEDDLE_SANITIZE STREQUAL thread)
    list(APPEND test_ENVIRONMENT
         TSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/tsan_suppressions.txt)
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} ENVIRONMENT "${test_ENVIRONMENT}"
                       ${test_PROPERTIES})
endfunction()

# A script in the caller's folder, whose first argument is the heddle command.
function(heddle_command_test name script)
  heddle_test(${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:heddle_command> ${ARGN}
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools HEDDLE_COSTS=none)
endfunction()

# Another Python may come first on the path, and lack the system's modules.
function(heddle_has_module result candidate)
  execute_process(COMMAND ${candidate} -c "import ${module}" RESULT_VARIABLE fault ERROR_QUIET)
  if(fault)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
function(heddle_find_python variable module)
  find_program(${variable} python3 VALIDATOR heddle_has_module)
endfunction()

function(heddle_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;USES")
  add_executable(${name} ${program_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE HEDDLE_IS_SANITIZED=${is_sanitized})
  target_link_libraries(${name} PRIVATE ${program_USES} GTest::gmock_main)
endfunction()

# The documented behaviour, through the shared library, at each worker count.
heddle_test_program(api_tests USES heddle
  SOURCES capi/capi_test.cpp deps/access_test.cpp deps/failure_test.cpp deps/random_program_test.cpp
          deps/outline_test.cpp deps/scope_test.cpp sched/loops_test.cpp sched/promises_test.cpp)
heddle_precompile(api_tests <gmock/gmock.h>)
set(worker_counts 1 2 3 8 64)
if(HEDDLE_SANITIZE)
  set(worker_counts 2 8)
  set(larger_stack prlimit --stack=134217728)  # Instrumented frames are several times larger.
endif()
set(api_tests ${larger_stack} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:api_tests> --gtest_brief=1)
foreach(workers IN LISTS worker_counts)
  heddle_test(api.${workers}_workers COMMAND ${api_tests}
              ENVIRONMENT HEDDLE_THREADS=${workers})
endforeach()
# Observers must change no result, and the checker must find nothing in honest programs.
heddle_test(api.traced COMMAND ${api_tests} --gtest_filter=Random*:Failure*:Parallel*:WaitOn*
            ENVIRONMENT HEDDLE_THREADS=3 HEDDLE_TRACE=/dev/null)
heddle_test(api.shuffled COMMAND ${api_tests} --gtest_filter=Random* ENVIRONMENT HEDDLE_SHUFFLE=1)
if(NOT HEDDLE_SANITIZE)
  heddle_test(api.checked COMMAND ${api_tests} --gtest_filter=Random* ENVIRONMENT HEDDLE_CHECK=1)
endif()
if(has_seccomp)
  add_executable(without_membarrier process/without_membarrier.cpp)
  heddle_test(api.without_membarrier COMMAND without_membarrier ${api_tests}
              ENVIRONMENT HEDDLE_THREADS=3)
endif()

# Internals, which the shared library hides. They have one thread.
if(NOT HEDDLE_SANITIZE STREQUAL thread)
  heddle_test_program(unit_tests USES ${heddle_layers}
    SOURCES data/byte_set_test.cpp data/directory_test.cpp deps/history_test.cpp
            platform/cpus_test.cpp platform/settings_test.cpp policy/costs_test.cpp policy/dada_test.cpp)
  target_compile_definitions(unit_tests PRIVATE HEDDLE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/policy/version_1")
  set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(rapidcheck_FOUND)  # Debian has no source package of it to cross-build.
    target_sources(unit_tests PRIVATE deps/region_test.cpp)
    target_link_libraries(unit_tests PRIVATE rapidcheck)
  endif()
  if(HEDDLE_HWLOC_INCLUDE_DIR)
    target_sources(unit_tests PRIVATE platform/topology_test.cpp)
  endif()
  heddle_test(internals COMMAND unit_tests --gtest_brief=1)
endif()

heddle_test_program(outwork_test USES heddle SOURCES deps/outwork_test.cpp)
target_include_directories(outwork_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(outwork_test PRIVATE -O0)
heddle_test(outwork COMMAND outwork_test ENVIRONMENT HEDDLE_THREADS=3)

# ThreadSanitizer refuses threads after a fork, and the sanitizers need unlimited address space.
heddle_test_program(process_tests USES heddle SOURCES process/process_test.cpp)
if(HEDDLE_SANITIZE)
  set(process_filter TEST_FILTER "-Fork.*:*CannotBeCreated*")
endif()
gtest_discover_tests(process_tests TEST_PREFIX process. ${process_filter} DISCOVERY_MODE PRE_TEST
                     PROPERTIES TIMEOUT ${timeout} ENVIRONMENT HEDDLE_THREADS=3)

add_library(plugin MODULE process/plugin.cpp)
target_link_libraries(plugin PRIVATE heddle)
add_executable(plugin_host process/plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
string(REPEAT "constructor 4950\ncall 499500\ndestructor 19900\n" 3 plugin_output)
heddle_test(process.dlclose COMMAND plugin_host $<TARGET_FILE:plugin> ENVIRONMENT HEDDLE_THREADS=3
            PROPERTIES PASS_REGULAR_EXPRESSION "^${plugin_output}$")

add_executable(statics process/plugin.cpp process/statics_main.cpp)
target_link_libraries(statics PRIVATE heddle)
heddle_test(process.statics COMMAND statics ENVIRONMENT HEDDLE_THREADS=3
            PROPERTIES PASS_REGULAR_EXPRESSION "^constructor 4950\ndestructor 19900\n$")

find_package(Python3 QUIET COMPONENTS Interpreter)
if(HEDDLE_COMMAND)
  if(TARGET demo_skyline AND Python3_FOUND)
    set(can_test_command TRUE)
  endif()
  heddle_part("command tests" can_test_command "python3")
endif()
if(can_test_command)
  heddle_command_test(command tools/command_test.py)
  set(devices_test Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/devices_test.py
                   $<TARGET_FILE:heddle_command> $<TARGET_FILE:devices_first>)
  heddle_test(command.simulate COMMAND ${devices_test} Simulate)
  if(OpenCL_FOUND AND NOT HEDDLE_SANITIZE)
    heddle_test(command.devices COMMAND ${devices_test} Demos Settings CostFile ENVIRONMENT ${on_pocl})
  endif()
endif()

if(MPI_CXX_FOUND)
  add_subdirectory(array)
endif()
if(TARGET heddle::grid)
  add_subdirectory(grid)
endif()
add_subdirectory(devices)
if(MPI_CXX_FOUND AND OpenCL_FOUND)
  add_subdirectory(cluster)
endif()
add_subdirectory(openmp)
if(TARGET heddle_compile)
  add_subdirectory(directives)
endif()
if(TARGET heddle_psy AND TARGET heddle::gocean)
  add_subdirectory(psy)
endif()
if(TARGET heddle_flow)
  add_subdirectory(workflow)
endif()
if(can_test_command)
  add_subdirectory(observers)
  add_subdirectory(report)
endif()
if(MPI_CXX_FOUND AND NOT HEDDLE_SANITIZE)
  add_subdirectory(soak)
endif()

# With no case chosen, they compile.
set(misuses compile_errors/misuse.cpp compile_errors/grid_misuse.cpp)
add_library(no_misuse OBJECT ${misuses})
target_compile_options(no_misuse PRIVATE -O0)
target_link_libraries(no_misuse PRIVATE heddle)
set_target_properties(no_misuse PROPERTIES UNITY_BUILD OFF)
if(HEDDLE_SANITIZE)
  return()
endif()

add_executable(deep_nesting process/deep_nesting.cpp)
target_compile_options(deep_nesting PRIVATE -O0)
target_link_libraries(deep_nesting PRIVATE heddle)
foreach(workers 1 3)
  heddle_test(process.deep_nesting.${workers} COMMAND deep_nesting ENVIRONMENT HEDDLE_THREADS=${workers}
              PROPERTIES PASS_REGULAR_EXPRESSION "^depth 30000")
endforeach()

# Each case is a line "#elif defined(NAME)  // MESSAGE".
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuses})
foreach(misuse IN LISTS misuses)
  file(STRINGS ${misuse} cases REGEX "defined.*//")
  foreach(case IN LISTS cases)
    string(REGEX MATCH "defined\\(([a-z_0-9]*)\\) +// (.*)" matched "${case}")
    heddle_test(compile_error.${CMAKE_MATCH_1}
      COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
              -D${CMAKE_MATCH_1} ${CMAKE_CURRENT_SOURCE_DIR}/${misuse}
      PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${CMAKE_MATCH_2}")
  endforeach()
endforeach()

if(HEDDLE_INJECT_DELAYS OR CMAKE_CROSSCOMPILING)
  return()
endif()
if(can_test_command)
  add_subdirectory(install)
  add_subdirectory(speed)
  add_subdirectory(surface)
endif()

find_program(SPIN spin)
heddle_part("model checks" SPIN spin)
function(heddle_model_test outcome model)
  list(JOIN ARGN . variant)
  list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE definitions)
  heddle_test(model.${model}.${outcome}.${variant}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sched/check_model.sh ${outcome}
            ${PROJECT_SOURCE_DIR}/src/sched/${model}.pml ${definitions})
endfunction()
if(SPIN)
  heddle_model_test(holds steal AS_SHIPPED)
  heddle_model_test(holds steal NO_MEMBARRIER)
  heddle_model_test(fails steal NO_THIEF_FENCE)
  heddle_model_test(fails steal NO_MEMBARRIER NO_OWNER_FENCE)
  heddle_model_test(holds sleep AS_SHIPPED)
  foreach(fence OFFER UNLIST NOTIFY SLEEP)
    heddle_model_test(fails sleep NO_${fence}_FENCE)
  endforeach()
endif()
