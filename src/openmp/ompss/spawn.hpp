// Where the compilers' entry points hand a task over.
#pragma once

#include <heddle/detail/ompss.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace heddle::openmp::ompss {

/// The task that the caller's next `omp task` stands for, if any.
extern __thread heddle_ompss_task* announced __attribute__((tls_model("initial-exec")));

/// Call it before the compiler's code copies anything, since a constructor may make tasks too.
[[nodiscard]] inline heddle_ompss_task& take_announced() noexcept {
  return *std::exchange(announced, nullptr);
}

/// How to call a body with its captures.
enum class Convention : std::uint8_t {
  gcc,
  gcc_on_heap,  // The captures are a pointer to the real ones, which are freed afterwards.
  clang,
  clang_on_heap,
};

struct Closure {
  Convention convention;
  void (*body)();
  std::span<const std::byte> captures;  // They may be moved as bytes, to an address aligned to 16.
};

inline constexpr std::size_t capture_alignment = 16;

void spawn(heddle_ompss_task& task, const Closure& closure) noexcept;

/// ../llvm defines it.
void call_clang_body(void (*body)(), void* captures, bool is_on_heap) noexcept;

}  // namespace heddle::openmp::ompss
