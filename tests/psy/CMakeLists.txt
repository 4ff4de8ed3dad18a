add_subdirectory(${PROJECT_SOURCE_DIR}/examples/psy examples)
