# Tasks run on several threads, so their local arrays must not be static.
set(fortran_options $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-frecursive>)
set(module_dir ${CMAKE_INSTALL_LIBDIR}/heddle/fortran)

add_library(heddle_libfortran SHARED fortran/bindings.f90 fortran/calls.f90 fortran/descriptors.cpp
                                     fortran/heddle.f90 fortran/loops.f90 fortran/modes.F90 fortran/tasks.f90)
add_library(heddle::fortran ALIAS heddle_libfortran)
target_link_libraries(heddle_libfortran PUBLIC heddle)
target_compile_options(heddle_libfortran PUBLIC ${fortran_options})
target_include_directories(heddle_libfortran INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/${module_dir}>
                                                       $<INSTALL_INTERFACE:${module_dir}>)
target_link_options(heddle_libfortran PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include
                OUTPUT_VARIABLE fortran_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
# That one header must come before Clang's own, which has Flang's descriptors under the same name.
set(binding_dir ${CMAKE_CURRENT_BINARY_DIR}/fortran_binding)
configure_file(${fortran_headers}/ISO_Fortran_binding.h ${binding_dir}/ISO_Fortran_binding.h COPYONLY)
target_include_directories(heddle_libfortran SYSTEM PRIVATE ${binding_dir})
set_target_properties(heddle_libfortran PROPERTIES
  OUTPUT_NAME heddle-fortran EXPORT_NAME fortran
  VERSION ${PROJECT_VERSION} SOVERSION ${heddle_soversion} INSTALL_RPATH $ORIGIN
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
  Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/${module_dir})
install(FILES ${PROJECT_BINARY_DIR}/${module_dir}/heddle.mod DESTINATION ${module_dir} COMPONENT heddle-fortran)
