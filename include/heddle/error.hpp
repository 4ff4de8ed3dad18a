#pragma once

#include <heddle/detail/config.hpp>
#include <stdexcept>
#include <string>

namespace heddle {

/// Misuse of Heddle, a bad setting, or a resource that the system refused.
/// A task's own exception reaches `wait` unchanged, not as this type.
class HEDDLE_API error : public std::runtime_error {
 public:
  explicit error(const std::string& cause);
};

}  // namespace heddle
