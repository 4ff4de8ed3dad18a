// OpenACC, and the calls of libgomp's device plugins. They resolve, so that a program which only
// mentions them still loads.
#include "openmp/entry.hpp"

#define HEDDLE_REFUSE(name)                                                                        \
  HEDDLE_ENTRY void name() {                                                                       \
    heddle::openmp::stop("the program called " #name                                               \
                         ", but OpenACC and device plugins are not supported; run it on libgomp"); \
  }

// The build lists them, from versions.map.
#include "refused_entries.inc"
