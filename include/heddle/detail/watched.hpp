// Words that one thread writes and others watch.
#pragma once

#include <heddle/detail/steps.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>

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
  [[gnu::always_inline]] void advance(std::size_t bytes) noexcept { HEDDLE_ADVANCE(value_, bytes); }

  /// publish(~get())
  [[gnu::always_inline]] void invert() noexcept { HEDDLE_INVERT(value_); }

  /// Any thread.
  [[nodiscard]] T observe() const noexcept { return __atomic_load_n(&value_, __ATOMIC_ACQUIRE); }

 private:
  T value_;
};

using flag_word = std::atomic<std::uint32_t>;

[[nodiscard, gnu::always_inline]] inline const std::uint32_t& bits_of(
    const flag_word& word) noexcept {
  return reinterpret_cast<const std::uint32_t&>(word);
}

/// An acquiring load that the compiler keeps behind every earlier store. The processor may not: a
/// thief makes up for that with membarrier.
[[nodiscard, gnu::always_inline]] inline std::uint32_t watch(const flag_word& word) noexcept {
  protocol_step();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return word.load(std::memory_order_acquire);
}

/// watch(word) != 0
[[nodiscard, gnu::always_inline]] inline bool is_set(const flag_word& word) noexcept {
  protocol_step();
  bool found = false;
  HEDDLE_TEST(found, bits_of(word));
  return found;
}

/// The same for two words, which are read in order.
[[nodiscard, gnu::always_inline]] inline bool is_set(const flag_word& first,
                                                     const flag_word& second) noexcept {
  std::uint32_t seen = watch(first);
  bool found = false;
  HEDDLE_TEST_WITH(found, bits_of(second), seen);
  return found;
}

/// `place` again, for a rare call.
template <class T>
[[nodiscard, gnu::always_inline]] inline T& found_again(T& place) noexcept {
  T* address = nullptr;
  HEDDLE_FIND_AGAIN(address, place);
  return *address;
}

}  // namespace heddle::detail
