set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
set(fortran_warnings -Wall -Wextra -std=f2018)
set(nvcc_options -Xcompiler=-Wall,-Wextra)
if(HEDDLE_WERROR)
  list(APPEND warnings -Werror)
  list(APPEND fortran_warnings -Werror)
  list(APPEND nvcc_options --Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>" "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>"
                    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${fortran_warnings}>")

# For code with grid kernels. The first three let their loops be vectorised, and change no result.
# The last keeps a point's bits the same in every loop and on every processor.
set(kernel_options -ftree-vectorize -fno-math-errno -fno-trapping-math -ffp-contract=off)

# For a target of many small files, half of whose time would go on the standard headers.
function(heddle_precompile target)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <chrono> <functional> <map>
                              <memory> <mutex> <optional> <ranges> <span> <string> <vector> ${ARGN})
  endif()
endfunction()

# The parent of a subproject may have no build type, which would leave the runtime unoptimised.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  add_compile_options(-O2)
endif()

set(strictly -fno-sanitize-recover=all -fno-omit-frame-pointer)
if(HEDDLE_SANITIZE)
  add_compile_options(-fsanitize=${HEDDLE_SANITIZE} ${strictly})
  add_link_options(-fsanitize=${HEDDLE_SANITIZE})
endif()

function(heddle_sanitize_tools)
  foreach(name IN LISTS ARGN)
    target_compile_options(heddle_${name} PRIVATE -fsanitize=${HEDDLE_SANITIZE_TOOLS} ${strictly})
    target_link_options(heddle_${name} PUBLIC -fsanitize=${HEDDLE_SANITIZE_TOOLS})
  endforeach()
endfunction()
