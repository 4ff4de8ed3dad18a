find_package(OpenMP QUIET COMPONENTS CXX)
# Twins and ThreadSanitizer's fibers both need a Heddle with no sanitizer of its own.
if(HEDDLE_SANITIZE OR NOT OpenMP_CXX_FOUND OR NOT CLANG)
  return()
endif()

foreach(name declarations runs races openmp)
  add_executable(specimen_${name} ${name}.cpp)
  target_include_directories(specimen_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(specimen_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
target_link_libraries(specimen_declarations PRIVATE heddle)
target_link_libraries(specimen_runs PRIVATE heddle)
target_link_libraries(specimen_races PRIVATE heddle -fsanitize=thread)
target_compile_options(specimen_races PRIVATE -fsanitize=thread)
target_link_libraries(specimen_openmp PRIVATE OpenMP::OpenMP_CXX)
# Clang warns about the code that it writes itself for a taskloop.
target_compile_options(specimen_openmp PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:-Wno-sign-conversion;-Wno-sign-compare;-Wno-shorten-64-to-32>")

add_custom_command(OUTPUT openmp_by_clang DEPENDS openmp.cpp specimens.hpp
  COMMAND ${CLANG} -std=c++20 -O1 -g -fopenmp -I${PROJECT_SOURCE_DIR}/tests
          ${CMAKE_CURRENT_SOURCE_DIR}/openmp.cpp -o openmp_by_clang)
add_custom_target(specimen_openmp_by_clang ALL DEPENDS openmp_by_clang)

foreach(topic Check Tracing Shuffle Stall Races)
  string(TOLOWER ${topic} name)
  heddle_command_test(observers.${name} observers_test.py ${CMAKE_CURRENT_BINARY_DIR} ${topic})
endforeach()
