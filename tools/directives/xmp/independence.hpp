// Whether an innermost loop may be vectorised with no test of its arrays' addresses.
#pragma once

#include "counted_loop.hpp"
#include "xmp/names.hpp"

namespace heddle::directives::xmp {

enum class Independence {
  unknown,
  of_arrays,  // No element that one iteration writes is used by another.
  complete,   // Nor does it write any other variable from outside.
};

[[nodiscard]] Independence independence_of(const CountedLoop& loop, const Names& names);

}  // namespace heddle::directives::xmp
