#pragma once

#include <cstddef>
#include <string>

namespace heddle::data {

/// Numbers an address space. Each device has one, from 1 up, and then each other node.
using Space = std::size_t;
inline constexpr Space host = 0;

/// An address space other than the host's, as the directory sees it.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Throws if it cannot.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* buffer) noexcept = 0;

  /// Otherwise data comes from there by way of the host.
  [[nodiscard]] virtual bool can_copy_from(const Memory& other) const noexcept = 0;

  std::string name;  // For messages.
  std::size_t capacity = 0;
  std::size_t largest_buffer = 0;
  /// A node keeps the orders for each buffer in sequence, and passes data on to other nodes.
  bool is_node = false;
};

}  // namespace heddle::data
