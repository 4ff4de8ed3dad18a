#pragma once

#include <cstddef>
#include <heddle/scope.hpp>

namespace heddle::detail {

/// For Heddle's front ends, which write records of their own.
class log_writer {
 public:
  explicit log_writer(scope& tasks) noexcept : tasks_(tasks) {}

  [[nodiscard]] task_log& get() const noexcept { return tasks_.log_; }
  /// Whether reserve() has nothing to do.
  [[nodiscard]] bool can_take(std::size_t bytes) const noexcept { return tasks_.can_take(bytes); }
  [[nodiscard, gnu::always_inline]] std::byte* reserve(std::size_t bytes) const {
    return tasks_.reserve(bytes);
  }
  [[gnu::always_inline]] void publish(std::size_t bytes, bool is_dispatched,
                                      bool has_priority) const {
    tasks_.publish(bytes, is_dispatched, has_priority);
  }

 private:
  scope& tasks_;
};

}  // namespace heddle::detail
