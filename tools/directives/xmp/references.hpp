// The uses of aligned arrays, and of XcalableMP's library, in ordinary code.
#pragma once

#include <deque>

#include "xmp/loops.hpp"

namespace heddle::directives::xmp {

void rewrite_references(const Names& names, const std::deque<Loop>& loops, Faults& faults);

/// Starts the runtime at the top of `main`, unless the program calls xmp_init.
void start_in_main(const Tree& tree);

}  // namespace heddle::directives::xmp
