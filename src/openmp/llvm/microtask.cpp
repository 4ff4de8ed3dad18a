// C++ cannot make a call whose argument count is known only at run time. But the caller pops the
// arguments on every Linux ABI, so it is harmless to pass too many.
#include "openmp/llvm/microtask.hpp"

#include <span>
#include <string>
#include <utility>

#include "openmp/llvm/abi.hpp"

namespace heddle::openmp::llvm {
namespace {

constexpr std::array<std::size_t, 3> padded_counts{16, 96, 1024};

template <std::size_t>
using Argument = void*;

template <std::size_t... I>
__attribute__((no_sanitize("undefined"))) void call(Microtask::Function function,
                                                    void* const* arguments,
                                                    std::index_sequence<I...> /*indices*/) {
  ThreadId thread = any_thread;
  auto rank = static_cast<std::int32_t>(running_task->rank);
  using Typed = void (*)(ThreadId*, std::int32_t*, Argument<I>...);
  reinterpret_cast<Typed>(function)(&thread, &rank, arguments[I]...);
}

template <std::size_t Step>
[[gnu::noinline]] void call_padded(Microtask::Function function, void* const* arguments) {
  call(function, arguments, std::make_index_sequence<padded_counts[Step]>{});
}

}  // namespace

Microtask::Microtask(Function function, int count, std::va_list arguments) : function_(function) {
  const auto wanted = static_cast<std::size_t>(count);
  if (wanted > few_.size()) {
    if (wanted > padded_counts.back()) {
      stop("a parallel region uses " + std::to_string(count) + " outer variables; the limit is " +
           std::to_string(padded_counts.back()));
    }
    many_.resize(*std::ranges::lower_bound(padded_counts, wanted));
  }
  for (void*& argument : std::span(many_.empty() ? few_.data() : many_.data(), wanted)) {
    argument = va_arg(arguments, void*);
  }
}

void Microtask::run(void* self) {
  const auto& task = *static_cast<const Microtask*>(self);
  if (running_task->rank != 0) {
    fesetmode(&task.modes_);
  }
  switch (task.many_.size()) {
    case 0:
      return call(task.function_, task.few_.data(), std::make_index_sequence<4>{});
    case padded_counts[0]:
      return call_padded<0>(task.function_, task.many_.data());
    case padded_counts[1]:
      return call_padded<1>(task.function_, task.many_.data());
    default:
      return call_padded<2>(task.function_, task.many_.data());
  }
}

}  // namespace heddle::openmp::llvm
