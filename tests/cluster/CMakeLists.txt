add_executable(cluster_tests main.cpp spread_test.cpp tasks_test.cpp ../devices/no_cuda.cpp)
target_link_libraries(cluster_tests PRIVATE device_test_cases)
add_executable(cluster_specimens specimens.cpp)
target_link_libraries(cluster_specimens PRIVATE heddle)
add_executable(cluster_own_mpi own_mpi.cpp)
target_link_libraries(cluster_own_mpi PRIVATE heddle MPI::MPI_CXX)
foreach(target cluster_tests cluster_own_mpi)
  target_compile_options(${target} PRIVATE -O0)  # They take minutes to optimise.
endforeach()
set_target_properties(cluster_tests PROPERTIES UNITY_BUILD ON)

function(heddle_cluster_test name ranks filter)
  heddle_test(cluster.${name}
    COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:cluster_tests> --gtest_brief=1
            --gtest_filter=${filter}
    ENVIRONMENT ${on_loopback} ${on_pocl} HEDDLE_DEVICES=none ${ARGN})
endfunction()

heddle_cluster_test(3_ranks 3 Cluster* HEDDLE_THREADS=2)
# The random programs have 4,096 bytes, and one task may span them all.
heddle_cluster_test(little_memory 3 ClusterRandom* HEDDLE_NODE_MEMORY=4200)
if(HEDDLE_SANITIZE)
  return()
endif()

set(with_pocl HEDDLE_DEVICES=opencl:0 HEDDLE_DEVICE_MEMORY=4200)
heddle_cluster_test(1_rank 1 Cluster*)
heddle_cluster_test(1_rank_with_devices 1 ClusterRandom* ${with_pocl})
heddle_cluster_test(3_ranks_over_tcp 3 ClusterRandom* ${over_tcp})
foreach(ranks 2 5)
  heddle_cluster_test(${ranks}_ranks ${ranks} Cluster*)
  heddle_cluster_test(${ranks}_ranks_over_tcp ${ranks} Cluster* ${over_tcp})
endforeach()
foreach(ranks 2 3 5)
  heddle_cluster_test(${ranks}_ranks_with_devices ${ranks} ClusterRandom* ${with_pocl})
  heddle_cluster_test(${ranks}_ranks_with_devices_over_tcp ${ranks} ClusterRandom* ${with_pocl}
                      ${over_tcp})
endforeach()

if(can_test_command)
  heddle_test(cluster.jobs
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/jobs_test.py $<TARGET_FILE:heddle_command>
            ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:cluster_specimens> $<TARGET_FILE:cluster_own_mpi>
    ENVIRONMENT ${on_loopback} ${on_pocl} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools)
endif()
