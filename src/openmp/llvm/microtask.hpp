#pragma once

#include <array>
#include <cfenv>
#include <cstdarg>
#include <cstddef>
#include <vector>

namespace heddle::openmp::llvm {

/// The body of a region, with one argument for each variable that it shares.
class Microtask {
 public:
  using Function = void (*)();

  Microtask(Function function, int count, std::va_list arguments);
  /// With at most one argument.
  Microtask(Function function, void* argument) noexcept : function_(function), few_{argument} {}

  static void run(void* self);

 private:
  static femode_t own_modes() noexcept {
    femode_t modes;
    fegetmode(&modes);
    return modes;
  }

  Function function_;
  femode_t modes_ = own_modes();  // libomp's programs count on the team getting the leader's.
  std::array<void*, 4> few_{};    // As many as registers take.
  std::vector<void*> many_;       // All of them, if there are more.
};

}  // namespace heddle::openmp::llvm
