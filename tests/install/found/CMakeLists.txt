# A user's project, which asks for the components in WANTED.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
find_package(heddle ${VERSION} REQUIRED COMPONENTS ${WANTED} OPTIONAL_COMPONENTS ${WELCOME})
foreach(component IN LISTS WELCOME)
  message(STATUS "${component} found: ${heddle_${component}_FOUND}")
endforeach()

list(TRANSFORM WANTED PREPEND heddle::)
add_executable(user ${SOURCE})
target_link_libraries(user PRIVATE heddle::heddle ${WANTED})
