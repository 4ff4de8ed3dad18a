# A user's project, which builds one of the manual's programs against the installed package.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
find_package(heddle 0.1 REQUIRED)
add_executable(user ${SOURCE})
target_link_libraries(user PRIVATE heddle::heddle)
