heddle_test_program(psy_library_test USES heddle::psy SOURCES library_test.cpp)
target_compile_options(psy_library_test PRIVATE -O0)
heddle_test(psy.library COMMAND psy_library_test --gtest_brief=1
            PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples/psy)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/psy examples)
foreach(library gocean gungho)
  add_executable(${library}_fields_test ${library}_fields_test.f90)
  target_link_libraries(${library}_fields_test PRIVATE heddle::${library})
  target_compile_options(${library}_fields_test PRIVATE -O0 -fcheck=all -Wno-compare-reals)
  heddle_test(psy.${library}_fields COMMAND ${library}_fields_test)
  foreach(ranks 3 4)
    heddle_test(psy.${library}_fields.${ranks}_ranks ENVIRONMENT ${on_loopback}
                COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${library}_fields_test>)
  endforeach()
endforeach()

foreach(topic bodies examples language messages random)
  heddle_test(psy.${topic}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py $<TARGET_FILE:heddle_command>
            ${MPIEXEC_EXECUTABLE}
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools ${on_loopback})
endforeach()
