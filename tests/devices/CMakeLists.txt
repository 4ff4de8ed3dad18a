# The same tests run on PoCL, on a fake CUDA runtime, and on a real GPU if there is one.
if(NOT OpenCL_FOUND)
  return()
endif()

add_library(device_test_cases OBJECT data_test.cpp named_test.cpp policy_test.cpp random_test.cpp)
add_executable(device_tests faults_test.cpp faulty_opencl.cpp)
add_library(test_cuda OBJECT)
foreach(target device_test_cases device_tests test_cuda)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PUBLIC HEDDLE_IS_SANITIZED=${is_sanitized})
  target_compile_options(${target} PRIVATE -O0)  # They take minutes to optimise.
  target_link_libraries(${target} PUBLIC heddle OpenCL::OpenCL GTest::gmock_main)
endforeach()
set_target_properties(device_test_cases PROPERTIES UNITY_BUILD ON)
set_target_properties(device_tests PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD OFF)
target_link_libraries(device_tests PRIVATE device_test_cases test_cuda)

# PoCL and its compiler are not instrumented, so the sanitizers get only the fake.
set(memories 4200)  # The random programs have 4,096 bytes, and one task may span them all.
if(NOT HEDDLE_SANITIZE)
  set(kinds opencl)
  list(APPEND memories auto 400)
endif()
if(CUDAToolkit_FOUND)
  target_sources(test_cuda PRIVATE fake_cuda.cpp)
  target_include_directories(test_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  list(APPEND kinds cuda)
else()
  target_sources(test_cuda PRIVATE no_cuda.cpp)
endif()

function(heddle_device_test name filter)
  heddle_test(devices.${name} COMMAND device_tests --gtest_brief=1 --gtest_filter=${filter}
              ENVIRONMENT ${on_pocl} ${ARGN})
endfunction()

foreach(kind IN LISTS kinds)
  set(one HEDDLE_DEVICES=${kind}:0 HEDDLE_DEVICE_MEMORY=16M)
  foreach(workers 1 3)
    heddle_device_test(${kind}.${workers}_workers OneDevice.*:Named.*:Faults.* ${one}
                       HEDDLE_THREADS=${workers})
  endforeach()
  heddle_device_test(${kind}.lost LostDevice.* ${one})
  heddle_device_test(${kind}.own_policy OwnPolicy.* HEDDLE_DEVICES=${kind})
  foreach(policy steal fifo locality heft dada)
    foreach(memory IN LISTS memories)
      heddle_device_test(${kind}.random.${policy}.${memory} Random* HEDDLE_DEVICES=${kind}
                         HEDDLE_POLICY=${policy} HEDDLE_DEVICE_MEMORY=${memory} HEDDLE_THREADS=2)
    endforeach()
  endforeach()
  heddle_device_test(${kind}.random.1_worker Random* HEDDLE_DEVICES=${kind} HEDDLE_THREADS=1)
endforeach()

heddle_device_test(none.random WithoutDevices.* HEDDLE_DEVICES=none HEDDLE_THREADS=3)

if(kinds STREQUAL "opencl;cuda")
  heddle_device_test(mixed.own_policy OwnPolicy.* HEDDLE_DEVICES=cuda:1,opencl:0)
  heddle_device_test(mixed.random Random* HEDDLE_DEVICES=cuda,opencl HEDDLE_DEVICE_MEMORY=4200)
endif()

if(CMAKE_CUDA_COMPILER)
  add_executable(cuda_tests real_cuda.cu real_cuda_test.cpp)
  target_compile_options(cuda_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(cuda_tests PRIVATE device_test_cases CUDA::cudart_static)
endif()
