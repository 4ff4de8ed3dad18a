// The intrinsic functions that have no effects.
#pragma once

#include <string_view>

namespace heddle::psy {

[[nodiscard]] bool is_intrinsic(std::string_view name);

/// Whether it looks at no value of its first argument.
[[nodiscard]] bool is_inquiry(std::string_view name);

/// Whether a compiler may take it from a vector library, which rounds differently.
[[nodiscard]] bool is_transcendental(std::string_view name);

}  // namespace heddle::psy
