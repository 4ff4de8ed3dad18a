# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(psy_examples LANGUAGES Fortran)
if(NOT COMMAND heddle_add_psy)
  find_package(heddle REQUIRED COMPONENTS psy)
endif()

# The rest of the arguments are heddle_add_psy's.
function(add_model name model)
  file(GLOB_RECURSE modules ${model}/*_mod.f90)
  add_executable(${name} ${modules})
  set_target_properties(${name} PROPERTIES Fortran_MODULE_DIRECTORY ${name}_modules)
  heddle_add_psy(${name} ${model}/${model}.f90 DIRECTORIES ${model}/kernels ${ARGN})
endfunction()

add_model(shallow_plain shallow)
foreach(step bounds inlined fused)
  add_model(shallow_${step} shallow RECIPE shallow/recipes/${step}.txt)
endforeach()
add_model(shallow_optimised shallow OPTIMISE OPENMP)

add_model(galerkin_plain galerkin API dynamo0.1)
add_model(galerkin_optimised galerkin API dynamo0.1 OPTIMISE OPENMP)
