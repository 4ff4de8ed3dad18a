// For a host that loads XcalableMP code from libraries, and runs each on nodes of its choice.
#pragma once

#include <mpi.h>

#include <heddle/detail/config.hpp>
#include <map>
#include <string>

#include "array/exchange.hpp"

namespace heddle::xmp {

/// Those outside any function, by number.
using Directives = std::multimap<int, void (*)()>;

/// Memory for the arrays of these names: each node's own elements, with no shadow.
using Loans = std::map<std::string, arrays::Bytes>;

/// Those that have been loaded since the last call. xmp_init no longer runs them.
[[nodiscard]] HEDDLE_API Directives take_directives();

/// As xmp_init. An array without a shadow lives in its loan, and one with a shadow is a copy.
HEDDLE_API void start_guest(MPI_Comm communicator, const Directives& directives, Loans loans);
/// As xmp_finalize. The loans then have their arrays' values.
HEDDLE_API void finish_guest();

}  // namespace heddle::xmp
