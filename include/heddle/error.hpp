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

 protected:
  /// For Heddle's own subclasses, whose text does not start with "heddle: ".
  explicit error(const std::runtime_error& whole) : std::runtime_error(whole) {}
};

}  // namespace heddle
