# The field libraries for `heddle psy`. Both have modules named kernel_mod and argument_mod, so each
# has a folder of its own.
if(NOT has_fortran OR NOT TARGET heddle_libgrid OR NOT HEDDLE_COMMAND)
  return()
endif()

# The first lets loops with branches be vectorised. The second keeps a point's bits the same in every loop.
set(model_options -fno-trapping-math -ffp-contract=off)
set(model_options ${model_options} PARENT_SCOPE)

function(heddle_field_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SOURCES;MODULES")
  set(module_dir ${CMAKE_INSTALL_LIBDIR}/heddle/${name})
  list(TRANSFORM library_SOURCES PREPEND psykal/${name}/)
  add_library(heddle_lib${name} SHARED psykal/job.f90 ${library_SOURCES})
  add_library(heddle::${name} ALIAS heddle_lib${name})
  target_link_libraries(heddle_lib${name} PRIVATE $<BUILD_INTERFACE:heddle_libfortran>
                                                  $<BUILD_INTERFACE:heddle_libgrid>)
  target_compile_options(heddle_lib${name} PUBLIC "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${model_options}>")
  target_include_directories(heddle_lib${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/${module_dir}> $<INSTALL_INTERFACE:${module_dir}>)
  set_target_properties(heddle_lib${name} PROPERTIES
    OUTPUT_NAME heddle-${name} EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${heddle_soversion} INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
    Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/${module_dir})
  install(TARGETS heddle_lib${name} EXPORT heddle_psy COMPONENT heddle-psy)
  foreach(module IN LISTS library_MODULES)
    install(FILES ${PROJECT_BINARY_DIR}/${module_dir}/${module}.mod DESTINATION ${module_dir} COMPONENT heddle-psy)
  endforeach()
endfunction()

heddle_field_library(gocean SOURCES metadata.f90 gocean_mod.f90 grid_mod.f90 field_mod.f90
  MODULES argument_mod decomposition_mod early_kernel_mod field_mod gocean_mod grid_mod halo_mod kernel_mod
          kind_params_mod parallel_mod region_mod)
heddle_field_library(gungho SOURCES metadata.f90 bindings.f90 spaces.f90 fields.f90
  MODULES argument_mod kernel_mod lfric lfric_layer)
