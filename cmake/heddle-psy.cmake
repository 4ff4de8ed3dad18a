# heddle_add_psy(TARGET ALGORITHM [API gocean|dynamo0.1] [DIRECTORIES DIR...] [RECIPE FILE]
#                [OPTIMISE] [OPENMP] [NO_DM] [OWN_FIELDS])
#
# Generates an algorithm's PSy layer, and adds both to the target. docs/psy.md has the details.
function(heddle_add_psy target algorithm)
  cmake_parse_arguments(PARSE_ARGV 2 psy "OPTIMISE;OPENMP;NO_DM;OWN_FIELDS" "API;RECIPE" "DIRECTORIES")
  if(psy_UNPARSED_ARGUMENTS OR psy_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "heddle_add_psy cannot use: ${psy_UNPARSED_ARGUMENTS} ${psy_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT psy_API)
    set(psy_API gocean)
  endif()

  cmake_path(ABSOLUTE_PATH algorithm NORMALIZE)
  cmake_path(GET algorithm PARENT_PATH folder)
  cmake_path(GET algorithm STEM LAST_ONLY stem)
  cmake_path(GET algorithm EXTENSION LAST_ONLY extension)
  string(REGEX REPLACE "^.x" ".f" extension ${extension})
  string(REGEX REPLACE "^.X" ".F" extension ${extension})
  set(work ${CMAKE_CURRENT_BINARY_DIR}/${target}_psy)
  set(outputs ${work}/${stem}_alg${extension} ${work}/${stem}_psy.f90)
  file(MAKE_DIRECTORY ${work})
  target_include_directories(${target} PRIVATE ${folder})

  set(definitions $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  set(flags $<IF:$<BOOL:${psy_NO_DM}>,-nodm,-dm> $<$<BOOL:${psy_OPTIMISE}>:--optimise>)
  foreach(directory IN LISTS psy_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory NORMALIZE)
    list(APPEND flags -d ${directory})
  endforeach()
  if(psy_RECIPE)
    cmake_path(ABSOLUTE_PATH psy_RECIPE NORMALIZE)
    list(APPEND flags --recipe ${psy_RECIPE})
  endif()
  add_custom_command(
    OUTPUT ${work}/${stem}_psy.f90 ${work}/${stem}_alg${extension}
    COMMAND heddle::psy_command -api ${psy_API} ${flags}
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
            "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
            -oalg ${work}/${stem}_alg${extension} -opsy ${work}/${stem}_psy.f90
            --depfile ${work}/${stem}.d ${algorithm}
    DEPENDS heddle::psy_command ${algorithm} ${psy_RECIPE}
    DEPFILE ${work}/${stem}.d
    COMMENT "Generating the PSy layer of ${stem}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${outputs})

  if(NOT psy_OWN_FIELDS)
    target_link_libraries(${target} PUBLIC $<IF:$<STREQUAL:${psy_API},dynamo0.1>,heddle::gungho,heddle::gocean>)
  endif()
  if(psy_OPENMP)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:Fortran>:-fopenmp>)
    target_link_options(${target} PUBLIC -fopenmp
                        LINKER:-rpath,$<TARGET_FILE_DIR:heddle::heddle>/heddle/openmp)
  endif()
endfunction()
