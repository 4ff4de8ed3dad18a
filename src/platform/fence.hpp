#pragma once

#include <atomic>
#include <heddle/detail/config.hpp>

namespace heddle::platform {

/// Keeps this thread's earlier stores ahead of its later loads.
inline void full_fence() noexcept {
  detail::protocol_step();
  std::atomic_thread_fence(std::memory_order_seq_cst);
  detail::protocol_step();
}

/// Asks the kernel for process_fence(), once for each process. False if it has no `membarrier`.
[[nodiscard]] bool enable_process_fence() noexcept;

/// Acts as a full_fence() on every thread of the process. It takes microseconds.
void process_fence() noexcept;

}  // namespace heddle::platform
