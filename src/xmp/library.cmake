heddle_layer(xmp
  SOURCES aligned.cpp collectives.cpp moves.cpp node_sets.cpp objects.cpp runtime.cpp spaces.cpp
  USES heddle_array)
set_target_properties(heddle_xmp PROPERTIES UNITY_BUILD ON)

heddle_companion_library(xmp)
target_link_libraries(heddle_libxmp PUBLIC heddle_libarray PRIVATE heddle_xmp heddle_platform)
install(TARGETS heddle_libxmp COMPONENT heddle-mpi)
