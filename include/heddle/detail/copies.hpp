// Ways to fill a frame or a record in fewer instructions than GCC finds. `volatile` pins them down.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace heddle::detail {

// NOLINTNEXTLINE(modernize-use-using): GCC takes these attributes only on a typedef.
typedef std::uint64_t two_words __attribute__((may_alias, aligned(8), vector_size(16)));
typedef void* one_word __attribute__((may_alias));  // NOLINT(modernize-use-using)

/// With one store.
template <class T>
  requires(sizeof(T) == sizeof(two_words))
[[gnu::always_inline]] inline void store_pointer_and_zero(T& to, const void* pointer) noexcept {
  *reinterpret_cast<two_words*>(&to) = two_words{reinterpret_cast<std::uintptr_t>(pointer), 0};
}

/// With one load and one store, rather than by working each half out again.
template <class T>
  requires(sizeof(T) == sizeof(two_words))
[[gnu::always_inline]] inline void copy_constant(T& to, const T& from) noexcept {
  *reinterpret_cast<two_words*>(&to) = *reinterpret_cast<const volatile two_words*>(&from);
}

/// Such as a closure that captures by reference.
template <class T>
inline constexpr bool is_a_few_words =
    std::is_trivially_copyable_v<T> && alignof(T) == sizeof(void*) &&
    sizeof(T) <= 4 * sizeof(void*);

/// Straight from the registers that hold them, rather than by packing them into vectors first.
template <class T>
[[gnu::always_inline]] inline void copy_words(void* to, const T& from) noexcept {
#pragma GCC unroll 4
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a function's address.
  for (std::size_t at = 0; at < sizeof(T) / sizeof(one_word); ++at) {
    static_cast<volatile one_word*>(to)[at] = reinterpret_cast<const one_word*>(&from)[at];
  }
}

}  // namespace heddle::detail
