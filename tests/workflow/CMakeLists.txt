heddle_test_program(workflow_tests USES heddle_flow_parts heddle_coordinator heddle SOURCES parts_test.cpp)
target_compile_options(workflow_tests PRIVATE -O0)
heddle_test(workflow.parts COMMAND workflow_tests --gtest_brief=1)

heddle_find_python(PYTHON_WITH_NUMPY numpy)
heddle_part("workflow tests" PYTHON_WITH_NUMPY "python3-numpy graphviz")
if(NOT PYTHON_WITH_NUMPY OR HEDDLE_SANITIZE)
  return()
endif()

add_library(full_disk MODULE full_disk.cpp)
function(heddle_workflow_test topic)
  heddle_test(workflow.${topic}
    COMMAND ${PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py $<TARGET_FILE:heddle_command>
            ${MPIEXEC_EXECUTABLE} ${ARGN}
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools:${PROJECT_SOURCE_DIR}/tests/directives
                ${on_pocl} ${on_loopback})
endfunction()

heddle_workflow_test(failures $<TARGET_FILE:full_disk>)
foreach(topic check components ensemble examples run)
  heddle_workflow_test(${topic})
endforeach()
