#include "platform/stack.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "platform/address.hpp"
#include "platform/errors.hpp"

namespace heddle::platform {
namespace {

constexpr std::size_t new_stack_bytes = std::size_t{8} << 20U;
constexpr std::size_t guard_bytes = std::size_t{64} << 10U;

/// The last part of the stack in use, which is left for the tasks' own calls.
struct Reserve {
  std::uintptr_t lowest = 0;  // Zero until it is first needed.
  std::size_t bytes = 0;
};

struct Call {
  void (*function)(void*) noexcept = nullptr;
  void* argument = nullptr;
};

thread_local constinit Reserve reserve;
thread_local constinit Call next_call;  // makecontext cannot pass pointers.

Reserve reserve_of(const void* stack, std::size_t bytes) noexcept {
  return {.lowest = reinterpret_cast<std::uintptr_t>(stack),
          .bytes = std::min(bytes, new_stack_bytes) / 8};
}

/// For that thread, pthread_getattr_np would parse /proc/self/maps, which delays a program's start.
/// The kernel puts the program's name at the very top of its stack.
std::optional<Reserve> reserve_of_main_thread() noexcept {
  const std::uintptr_t top = getauxval(AT_EXECFN);
  const std::uintptr_t used = top - address_of(__builtin_frame_address(0));
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur > new_stack_bytes ||
      used > limit.rlim_cur) {
    return std::nullopt;  // Another thread, or a stack that may have neighbours within its limit.
  }
  const std::size_t bytes = limit.rlim_cur - PATH_MAX;
  return reserve_of(pointer_to<void>(top - bytes), bytes);
}

Reserve reserve_of_this_thread() noexcept {
  if (const std::optional<Reserve> found = reserve_of_main_thread()) {
    return *found;
  }
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
    return {.lowest = 1, .bytes = 0};
  }
  void* stack = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &stack, &bytes);
  pthread_attr_destroy(&attributes);
  return reserve_of(stack, bytes);
}

}  // namespace

bool stack_is_low() noexcept {
  if (reserve.lowest == 0) {
    reserve = reserve_of_this_thread();
  }
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here - reserve.lowest < reserve.bytes;
}

void call_on_new_stack(void (*function)(void*) noexcept, void* argument) noexcept {
  void* stack = mmap(nullptr, new_stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, guard_bytes, PROT_NONE) != 0) {
    fatal("scopes are nested so deeply that there is no memory left for a stack");
  }
  const auto contexts = std::make_unique<std::pair<ucontext_t, ucontext_t>>();
  auto& [caller, callee] = *contexts;
  getcontext(&callee);
  callee.uc_stack.ss_sp = stack;
  callee.uc_stack.ss_size = new_stack_bytes;
  callee.uc_link = &caller;
  makecontext(&callee, [] { next_call.function(next_call.argument); }, 0);

  next_call = {.function = function, .argument = argument};
  const Reserve outer = std::exchange(reserve, reserve_of(stack, new_stack_bytes));
  swapcontext(&caller, &callee);
  reserve = outer;
  munmap(stack, new_stack_bytes);
}

}  // namespace heddle::platform
