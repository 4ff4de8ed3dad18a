// The state of the runtime, and its way with errors. One thread at a time runs directives.
#pragma once

#include <heddle/detail/xmp.h>

#include <exception>
#include <heddle/array/node_grid.hpp>

namespace heddle::xmp {

/// Every node. Throws `heddle::error` unless the runtime has started.
[[nodiscard]] const node_grid& all_nodes();

/// Ends the program, with the place of the directive that is running.
[[noreturn]] void stop(const std::exception& fault) noexcept;

/// Generated C cannot take an exception.
auto or_stop(const auto& action) noexcept {
  try {
    return action();
  } catch (const std::exception& fault) {
    stop(fault);
  }
}

void finish_asynchronous_work();

}  // namespace heddle::xmp
