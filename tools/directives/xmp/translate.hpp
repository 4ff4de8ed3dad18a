// `--xmp`. docs/xmp.md says what is accepted, and src/xmp what the result calls.
#pragma once

#include "unit.hpp"

namespace heddle::directives::xmp {

/// Changes the unit's files, or throws Fault. Returns whether a loop uses threads.
bool translate(Unit& unit);

}  // namespace heddle::directives::xmp
