# One library under every OpenMP runtime's name, so that a process loads it only once.
heddle_layer(openmp
  SOURCES affinity.cpp allocator_setting.cpp allocators.cpp display.cpp doacross.cpp entry.cpp
          leader.cpp lock.cpp loop.cpp parallel.cpp places.cpp region.cpp settings.cpp spawn.cpp
          task.cpp task_group.cpp taskloop.cpp workshare.cpp
          api/controls.cpp api/devices.cpp api/interop.cpp api/locks.cpp api/memory.cpp
          api/places.cpp
          gcc/allocatables.cpp gcc/loops.cpp gcc/reductions.cpp gcc/refusals.cpp gcc/regions.cpp
          gcc/target.cpp gcc/tasks.cpp
          llvm/atomics.cpp llvm/extensions.cpp llvm/loops.cpp llvm/microtask.cpp llvm/reductions.cpp
          llvm/regions.cpp llvm/taskloop.cpp llvm/tasks.cpp llvm/threadprivate.cpp llvm/ompss.cpp
          ompss/details.cpp ompss/frame.cpp ompss/kernels.cpp ompss/loops.cpp ompss/sites.cpp
          ompss/spawn.cpp ompss/waits.cpp
  USES heddle_capi)
heddle_precompile(heddle_openmp)
file(GLOB ompss_sources ${CMAKE_CURRENT_LIST_DIR}/ompss/*.cpp)
set_source_files_properties(${ompss_sources} PROPERTIES UNITY_GROUP UnifiedSourceOmpss)
# Its hundreds of entries are one template, and would take the path analyser minutes.
set_source_files_properties(openmp/llvm/atomics.cpp PROPERTIES UNITY_GROUP atomics)
# Many entries have the same code. Folding them would add a jump to every step of a dynamic loop.
target_compile_options(heddle_openmp PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-ipa-icf>)

include(${CMAKE_CURRENT_LIST_DIR}/versions.cmake)
set(versions ${CMAKE_CURRENT_LIST_DIR}/versions.map)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/openmp)
heddle_expand_versions(${versions} ${generated})
target_include_directories(heddle_openmp PRIVATE ${generated})
target_compile_definitions(heddle_openmp PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")

set(openmp_dir ${CMAKE_INSTALL_LIBDIR}/heddle/openmp)
set(built_openmp_dir ${PROJECT_BINARY_DIR}/${openmp_dir})
file(MAKE_DIRECTORY ${built_openmp_dir})

function(heddle_openmp_file target file soname)
  target_link_options(${target} PRIVATE LINKER:-soname,${soname} LINKER:--version-script=${versions})
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${file} NO_SONAME ON LINK_DEPENDS ${versions}
    LIBRARY_OUTPUT_DIRECTORY ${built_openmp_dir} INSTALL_RPATH $ORIGIN/../..)
  install(TARGETS ${target} LIBRARY DESTINATION ${openmp_dir})
endfunction()

add_library(heddle_libgomp SHARED)
target_link_libraries(heddle_libgomp PRIVATE heddle_openmp heddle_platform heddle
                                             ${generated}/aliases.ld)
# nodelete: the threads outlive a dlclose, so their code must too.
target_link_options(heddle_libgomp PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# With an RPATH, unlike a RUNPATH, the program's own is searched too. So an interpreter that brings a
# newer libstdc++ for its modules gets that one, even when this library is preloaded.
target_link_options(heddle_libgomp PRIVATE LINKER:--disable-new-dtags)
heddle_openmp_file(heddle_libgomp libgomp.so.1 libgomp.so.1)

# `heddle run` preloads the files named heddle-*. Their names are unique, so no RPATH hides them.
foreach(name libomp.so.5 libomp.so libiomp5.so heddle-openmp.so)
  file(CREATE_LINK libgomp.so.1 ${built_openmp_dir}/${name} SYMBOLIC)
  install(FILES ${built_openmp_dir}/${name} DESTINATION ${openmp_dir})
endforeach()

# The loader takes a library that is already loaded if its soname matches. These empty ones claim
# the other runtimes' sonames, and the symbols then come from the real one.
file(GENERATE OUTPUT ${generated}/empty.cpp CONTENT "")
foreach(soname libomp.so.5 libomp.so libiomp5.so)
  string(MAKE_C_IDENTIFIER heddle_as_${soname} target)
  add_library(${target} SHARED ${generated}/empty.cpp)
  target_link_options(${target} PRIVATE -nostdlib LINKER:--undefined-version)
  heddle_openmp_file(${target} heddle-as-${soname} ${soname})
endforeach()
