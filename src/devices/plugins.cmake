# Each kind of device is a plugin, so that the library itself needs no vendor's files.
set(plugin_dir ${CMAKE_INSTALL_LIBDIR}/heddle/devices)

function(heddle_device_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" PACKAGE "SOURCES;USES")
  list(TRANSFORM plugin_SOURCES PREPEND devices/${name}/)
  add_library(heddle_${name} MODULE ${plugin_SOURCES})
  target_include_directories(heddle_${name} PRIVATE
                             $<TARGET_PROPERTY:heddle_devices,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(heddle_${name} PRIVATE ${plugin_USES})
  set_target_properties(heddle_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${plugin_dir}
    INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${plugin_SOURCES} PROPERTIES UNITY_GROUP UnifiedSource)
  install(TARGETS heddle_${name} LIBRARY DESTINATION ${plugin_dir} COMPONENT ${plugin_PACKAGE})
endfunction()

heddle_part("opencl devices" OpenCL_FOUND ocl-icd-opencl-dev)
if(OpenCL_FOUND)
  heddle_device_plugin(opencl PACKAGE heddle SOURCES calls.cpp kernels.cpp plugin.cpp USES OpenCL::OpenCL)
endif()

heddle_part("cuda devices" CUDAToolkit_FOUND "the CUDA toolkit" OPTIONAL PACKAGE heddle-cuda FILE ${plugin_dir}/cuda.so)
if(CUDAToolkit_FOUND)
  heddle_device_plugin(cuda PACKAGE heddle-cuda SOURCES plugin.cpp USES CUDA::cudart)
endif()
