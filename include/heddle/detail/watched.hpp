// Words that one thread writes and others watch. Each operation is on the path of every task, so
// on x86-64 it is spelt as the instructions that compilers do not choose for an atomic.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>

// The braces hold each instruction in AT&T's syntax, and then in Intel's.
#if defined(__x86_64__) && !defined(HEDDLE_UNDER_THREAD_SANITIZER) && !defined(__CUDACC__)
#define HEDDLE_X86_STEPS
#endif

namespace heddle::detail {

/// A value of 8 bytes that one thread writes, and that others may watch.
template <class T>
class single_writer {
 public:
  constexpr explicit single_writer(T value) noexcept : value_(value) {}

  /// The writer only. A plain load, which the compiler may fold into the instruction that uses it.
  [[nodiscard]] T get() const noexcept { return value_; }

  /// The writer only. Pairs with observe().
  void publish(T value) noexcept { __atomic_store_n(&value_, value, __ATOMIC_RELEASE); }

  /// publish(get() + bytes)
  [[gnu::always_inline]] void advance(std::size_t bytes) noexcept {
#ifdef HEDDLE_X86_STEPS
    asm volatile("add{q %1, %0| qword ptr %0, %1}" : "+m"(value_) : "er"(bytes) : "memory");
#else
    publish(get() + bytes);
#endif
  }

  /// publish(~get())
  [[gnu::always_inline]] void invert() noexcept {
#ifdef HEDDLE_X86_STEPS
    asm volatile("not{q| qword ptr} %0" : "+m"(value_) : : "memory");
#else
    publish(~get());
#endif
  }

  /// Any thread.
  [[nodiscard]] T observe() const noexcept { return __atomic_load_n(&value_, __ATOMIC_ACQUIRE); }

 private:
  T value_;
};

using flag_word = std::atomic<std::uint32_t>;

/// An acquiring load that the compiler keeps behind every earlier store. The processor may not: a
/// thief makes up for that with membarrier.
[[nodiscard, gnu::always_inline]] inline std::uint32_t watch(const flag_word& word) noexcept {
  protocol_step();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return word.load(std::memory_order_acquire);
}

/// watch(word) != 0
[[nodiscard, gnu::always_inline]] inline bool is_set(const flag_word& word) noexcept {
#ifdef HEDDLE_X86_STEPS
  protocol_step();
  bool found = false;
  asm volatile("cmp{l $0, %1| dword ptr %1, 0}" : "=@ccnz"(found) : "m"(word) : "memory");
  return found;
#else
  return watch(word) != 0;
#endif
}

/// The same for two words, which are read in order.
[[nodiscard, gnu::always_inline]] inline bool is_set(const flag_word& first,
                                                     const flag_word& second) noexcept {
  std::uint32_t seen = watch(first);
#ifdef HEDDLE_X86_STEPS
  bool found = false;
  asm volatile("or{l %2, %1| %1, %2}" : "=@ccnz"(found), "+r"(seen) : "m"(second) : "memory");
  return found;
#else
  seen |= second.load(std::memory_order_relaxed);
  return seen != 0;
#endif
}

/// `place` again, for a rare call. Otherwise the compiler would hold its address in a register,
/// which the whole function must then save and restore.
template <class T>
[[nodiscard, gnu::always_inline]] inline T& found_again(T& place) noexcept {
  T* address = &place;
#ifdef HEDDLE_X86_STEPS
  asm volatile("lea{q %1, %0| %0, %1}" : "=r"(address) : "m"(place));
#endif
  return *address;
}

}  // namespace heddle::detail
