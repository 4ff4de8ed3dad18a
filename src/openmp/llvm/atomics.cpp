// The `atomic` constructs that Intel's compilers leave to the runtime. An entry's name gives its
// type and operation; `rev` swaps the operands, and `cpt` returns the old value or the new.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "openmp/llvm/abi.hpp"
#include "openmp/lock.hpp"
#include "platform/address.hpp"

namespace heddle::openmp::llvm {
namespace {

// The entries' names for their types.
using fixed1 = std::int8_t;
using fixed2 = std::int16_t;
using fixed4 = std::int32_t;
using fixed8 = std::int64_t;
using fixed1u = std::uint8_t;
using fixed2u = std::uint16_t;
using fixed4u = std::uint32_t;
using fixed8u = std::uint64_t;
using float4 = float;
using float8 = double;
using float10 = long double;
__extension__ using cmplx4 = _Complex float;
__extension__ using cmplx8 = _Complex double;
__extension__ using cmplx10 = _Complex long double;

template <class T>
struct Change {
  T before;
  T after;

  [[nodiscard]] T captured(int wants_after) const noexcept {
    return wants_after != 0 ? after : before;
  }
};

/// The bytes of a T, aligned as an atomic instruction needs.
template <class T>
struct alignas(sizeof(T)) Aligned {
  T value;
};

template <class T>
Change<T> update_aligned(Aligned<T>& target, const auto& next_value) noexcept {
  const std::atomic_ref shared(target);
  Aligned<T> before = shared.load(std::memory_order_relaxed);
  Aligned<T> after{};
  do {
    after.value = static_cast<T>(next_value(before.value));
  } while (!shared.compare_exchange_weak(before, after));
  return {.before = before.value, .after = after.value};
}

template <class T>
Change<T> update(T* target, const auto& next_value) noexcept {
  if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    if (platform::address_of(target) % sizeof(T) == 0) {
      return update_aligned(*reinterpret_cast<Aligned<T>*>(target), next_value);
    }
  }
  Change<T> change{};
  const std::lock_guard guard(atomic_lock);
  std::memcpy(&change.before, target, sizeof(T));
  change.after = static_cast<T>(next_value(change.before));
  std::memcpy(target, &change.after, sizeof(T));
  return change;
}

template <class T>
Change<T> swap_if_equal(T* target, T expected, T desired) noexcept {
  return update(target, [&](T x) { return x == expected ? desired : x; });
}

using Combiner = void (*)(void* result, void* left, void* right);

template <class T>
void update_with(void* target, void* operand, Combiner combine) noexcept {
  update(static_cast<T*>(target), [&](T x) {
    combine(&x, &x, operand);
    return x;
  });
}

void update_locked(void* target, void* operand, Combiner combine) noexcept {
  const std::lock_guard guard(atomic_lock);
  combine(target, target, operand);
}

}  // namespace

// Each `value` is an expression of `x`, the variable, and `y`, the operand.
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse): some arguments are types.

#define UPDATE(T, name, Operand, value)                                                       \
  HEDDLE_ENTRY void __kmpc_atomic_##T##_##name(const Location*, ThreadId, T* at, Operand y) { \
    update(at, [&]([[maybe_unused]] T x) { return value; });                                  \
  }

#define RETURNING(T, name, value)                                                               \
  HEDDLE_ENTRY T __kmpc_atomic_##T##_##name(const Location*, ThreadId, T* at, T y, int after) { \
    return update(at, [&](T x) { return value; }).captured(after);                              \
  }

// The smallest complex type returns through a pointer.
#define THROUGH_POINTER(T, name, value)                                                          \
  HEDDLE_ENTRY void __kmpc_atomic_##T##_##name(const Location*, ThreadId, T* at, T y, T* result, \
                                               int after) {                                      \
    *result = update(at, [&](T x) { return value; }).captured(after);                            \
  }

#define FORWARD(T, CAPTURE, name, value) UPDATE(T, name, T, value) CAPTURE(T, name##_cpt, value)
#define BOTH_WAYS(T, CAPTURE, name, op) \
  FORWARD(T, CAPTURE, name, x op y)     \
  UPDATE(T, name##_rev, T, y op x) CAPTURE(T, name##_cpt_rev, y op x)

#define ARITHMETIC(T, CAPTURE)                                              \
  FORWARD(T, CAPTURE, add, x + y)                                           \
  FORWARD(T, CAPTURE, mul, (x * y))                                         \
  BOTH_WAYS(T, CAPTURE, sub, -)                                             \
  BOTH_WAYS(T, CAPTURE, div, /)                                             \
  UPDATE(T, wr, T, y)                                                       \
  HEDDLE_ENTRY T __kmpc_atomic_##T##_rd(const Location*, ThreadId, T* at) { \
    return update(at, [](T x) { return x; }).before;                        \
  }

#define SWAP(T)                                                                   \
  HEDDLE_ENTRY T __kmpc_atomic_##T##_swp(const Location*, ThreadId, T* at, T y) { \
    return update(at, [&](T) { return y; }).before;                               \
  }

#define REAL(T)                              \
  ARITHMETIC(T, RETURNING)                   \
  SWAP(T)                                    \
  FORWARD(T, RETURNING, min, std::min(x, y)) \
  FORWARD(T, RETURNING, max, std::max(x, y))

#define MIXED(T, name, Operand, op) \
  UPDATE(T, name##_##Operand, Operand, static_cast<Operand>(x) op y)
#define ALL_MIXED(T, Operand) \
  MIXED(T, add, Operand, +)   \
  MIXED(T, sub, Operand, -) MIXED(T, mul, Operand, *) MIXED(T, div, Operand, /)

#define INTEGER(size)                                                                  \
  REAL(fixed##size)                                                                    \
  FORWARD(fixed##size, RETURNING, andb, (x & y))                                       \
  FORWARD(fixed##size, RETURNING, orb, x | y)                                          \
  FORWARD(fixed##size, RETURNING, xor, x ^ y)                                          \
  FORWARD(fixed##size, RETURNING, andl, x != 0 && y != 0)                              \
  FORWARD(fixed##size, RETURNING, orl, x != 0 || y != 0)                               \
  FORWARD(fixed##size, RETURNING, eqv, ~(x ^ y))                                       \
  FORWARD(fixed##size, RETURNING, neqv, x ^ y)                                         \
  BOTH_WAYS(fixed##size, RETURNING, shl, <<)                                           \
  BOTH_WAYS(fixed##size, RETURNING, shr, >>)                                           \
  BOTH_WAYS(fixed##size##u, RETURNING, shr, >>)                                        \
  BOTH_WAYS(fixed##size##u, RETURNING, div, /)                                         \
  MIXED(fixed##size, mul, float8, *)                                                   \
  MIXED(fixed##size, div, float8, /)                                                   \
  COMPARING(size, fixed##size)                                                         \
  HEDDLE_ENTRY void __kmpc_atomic_##size(const Location*, ThreadId, void* at, void* y, \
                                         Combiner f) {                                 \
    update_with<fixed##size>(at, y, f);                                                \
  }

#define COMPARING(size, T)                                                                        \
  HEDDLE_ENTRY bool __kmpc_atomic_bool_##size##_cas(const Location*, ThreadId, T* at, T e, T d) { \
    return swap_if_equal(at, e, d).before == e;                                                   \
  }                                                                                               \
  HEDDLE_ENTRY T __kmpc_atomic_val_##size##_cas(const Location*, ThreadId, T* at, T e, T d) {     \
    return swap_if_equal(at, e, d).before;                                                        \
  }                                                                                               \
  HEDDLE_ENTRY bool __kmpc_atomic_bool_##size##_cas_cpt(const Location*, ThreadId, T* at, T e,    \
                                                        T d, T* if_unequal) {                     \
    const T before = swap_if_equal(at, e, d).before;                                              \
    if (before != e) {                                                                            \
      *if_unequal = before;                                                                       \
    }                                                                                             \
    return before == e;                                                                           \
  }                                                                                               \
  HEDDLE_ENTRY T __kmpc_atomic_val_##size##_cas_cpt(const Location*, ThreadId, T* at, T e, T d,   \
                                                    T* after) {                                   \
    const Change<T> change = swap_if_equal(at, e, d);                                             \
    *after = change.after;                                                                        \
    return change.before;                                                                         \
  }

#define LOCKED(size)                                                                   \
  HEDDLE_ENTRY void __kmpc_atomic_##size(const Location*, ThreadId, void* at, void* y, \
                                         Combiner f) {                                 \
    update_locked(at, y, f);                                                           \
  }

INTEGER(1)
INTEGER(2)
INTEGER(4)
INTEGER(8)
REAL(float4)
REAL(float8)
REAL(float10)
ALL_MIXED(float4, float8)
ARITHMETIC(cmplx4, THROUGH_POINTER)
ARITHMETIC(cmplx8, RETURNING)
ARITHMETIC(cmplx10, RETURNING)
SWAP(cmplx8)
SWAP(cmplx10)
ALL_MIXED(cmplx4, cmplx8)
LOCKED(10)
LOCKED(16)
LOCKED(20)
LOCKED(32)

// NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse)

HEDDLE_ENTRY void __kmpc_atomic_cmplx4_swp(const Location*, ThreadId, cmplx4* at, cmplx4 y,
                                           cmplx4* result) {
  *result = update(at, [&](cmplx4) { return y; }).before;
}

HEDDLE_ENTRY void __kmpc_atomic_start() { atomic_lock.lock(); }
HEDDLE_ENTRY void __kmpc_atomic_end() { atomic_lock.unlock(); }

}  // namespace heddle::openmp::llvm
