// A task's accesses in the C API's terms, for whatever its few inline spans cannot say.
#pragma once

#include <heddle/detail/ompss.h>

#include <cstdint>
#include <memory>
#include <span>

#include "platform/small_vector.hpp"

namespace heddle::openmp::ompss {

/// How to find a base from the task's data, wherever that is.
struct Anchor {
  long entry;     // Negative if none of its data moves.
  long distance;  // From the base to that entry's first byte.
};

[[nodiscard]] inline heddle_data data_of(const heddle_ompss_span& span) noexcept {
  const auto bytes = static_cast<std::ptrdiff_t>(span.bytes_and_mode / 8);
  return heddle_use(static_cast<int>(span.bytes_and_mode % 8),
                    heddle_span(const_cast<const void*>(span.first), 1, bytes));
}

class Details {
 public:
  static Details& of(heddle_ompss_task& task);
  /// Adds the inline spans, and leaves the task with no details.
  static std::unique_ptr<Details> take(heddle_ompss_task& task);

  void set_base(int base, const volatile void* pointer);
  void add(heddle_data entry);
  void keep_on_node();

  [[nodiscard]] std::span<const heddle_data> data() const noexcept {
    return {data_.begin(), data_.end()};
  }
  /// The part of it that a device task reaches by the host's addresses.
  [[nodiscard]] std::span<const heddle_data> unmoved() const noexcept {
    return {unmoved_.begin(), unmoved_.end()};
  }

  [[nodiscard]] std::size_t base_count() const noexcept { return bases_.size(); }
  void find_anchors(std::span<Anchor> anchors) const noexcept;

 private:
  bool try_merge(const heddle_data& entry, bool across_gaps) noexcept;

  platform::SmallVector<heddle_data, 6> data_;
  platform::SmallVector<heddle_data, 1> unmoved_;
  platform::SmallVector<std::uintptr_t, 6> bases_;
  int base_ = 0;
};

}  // namespace heddle::openmp::ompss
