#include "platform/stack.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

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

Reserve reserve_of_this_thread() noexcept {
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
