// An OpenCL kernel's source goes into the program, which then needs no file to run.
#pragma once

#include <span>
#include <string>

#include "ompss/clauses.hpp"
#include "ompss/context.hpp"

namespace heddle::directives::ompss {

/// The argument of `file` or `name`, which may be a literal or bare.
[[nodiscard]] std::string unquoted(std::string_view argument);

/// Returns the name of a string in the preamble. A buffer cannot be passed at an offset, so there
/// the kernel has one more parameter for each pointer, and starts by adding it. Throws Fault.
[[nodiscard]] std::string embed_kernel(Context& context, const Clauses& clauses,
                                       const std::string& name,
                                       std::span<const Variable> parameters);

}  // namespace heddle::directives::ompss
