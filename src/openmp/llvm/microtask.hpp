#pragma once

#include <array>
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
  Function function_;
  std::array<void*, 4> few_{};  // As many as registers take.
  std::vector<void*> many_;     // All of them, if there are more.
};

}  // namespace heddle::openmp::llvm
