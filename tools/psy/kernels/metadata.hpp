// Reads a kernel's type.
#pragma once

#include "fortran/modules.hpp"
#include "kernels/kernel.hpp"

namespace heddle::psy {

/// With its code and its signature, and nothing yet from its body.
[[nodiscard]] Kernel read_metadata(const Meaning& type, Api api, Modules& modules);

/// One of GungHo's, or null.
[[nodiscard]] const Kernel* builtin_named(Word name);
/// `set`, for a real variable.
[[nodiscard]] const Kernel& scalar_setter();

}  // namespace heddle::psy
